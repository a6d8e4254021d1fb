"""A fitted survival model's answer for a batch of rows, and the columns that are made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hitherto.catalog.metrics import PROBABILITY_PREFIX
from hitherto.encoders.preprocessor import Preprocessor
from hitherto.kinds.time_to_event.curves import SurvivalCurves
from hitherto.kinds.time_to_event.durations import Floats
from hitherto.kinds.time_to_event.estimators import Estimator, Inputs, KaplanMeier, WeibullEstimator
from hitherto.kinds.time_to_event.exits import ExitModels
from hitherto.kinds.time_to_event.metrics import expected_label
from hitherto.kinds.time_to_event.samples import SurvivalRows


@dataclass(frozen=True)
class SurvivalPrediction:
    curves: SurvivalCurves
    alpha: Floats | float = np.nan
    beta: Floats | float = np.nan
    exits: Mapping[str, SurvivalCurves] = field(default_factory=dict)
    """The curves of each other way out."""

    def among(
        self, exits: ExitModels | None, estimator: Estimator, rows: SurvivalRows, matrix: Floats
    ) -> "SurvivalPrediction":
        """The estimator's answer, once the other ways out have had their share."""
        if exits is None:
            return self
        curves, others = exits.incidences(estimator, self.curves, rows, matrix)
        return replace(self, curves=curves, exits=others)

    @classmethod
    def mix(cls, predictions: Mapping[str, "SurvivalPrediction"], weights: Mapping[str, float]) -> "SurvivalPrediction":
        parts = [predictions[name] for name in weights]
        if len(parts) == 1:
            return parts[0]
        shares = list(weights.values())
        exits = {way: SurvivalCurves.mixture([part.exits[way] for part in parts], shares) for way in parts[0].exits}
        return cls(SurvivalCurves.mixture([part.curves for part in parts], shares), exits=exits)


@dataclass(frozen=True)
class SurvivalLearner:
    estimator: Estimator
    preprocessor: Preprocessor
    exits: ExitModels | None = None

    def predict(self, rows: SurvivalRows) -> SurvivalPrediction:
        return self._own(rows).among(self.exits, self.estimator, rows, rows.matrix(self.preprocessor))

    def _own(self, rows: SurvivalRows) -> SurvivalPrediction:
        if not isinstance(self.estimator, WeibullEstimator):
            return SurvivalPrediction(self.estimator.predict(self._inputs(rows)))
        alpha, beta = self.estimator.parameters(self._inputs(rows))
        return SurvivalPrediction(SurvivalCurves.weibull(self.estimator.knots, alpha, beta), alpha, beta)

    def margin(self, rows: SurvivalRows, output: int) -> Floats:
        """The log of the hazard within the horizon."""
        at_horizon = np.abs(self.estimator.knots - self.estimator.horizon).argmin()
        return np.log(self.predict(rows).curves.cumulative_hazard[:, at_horizon])

    def attributions(self, rows: SurvivalRows, output: int) -> Floats | None:
        found = self.estimator.attributions(self._inputs(rows))
        if found is not None and self.exits and not isinstance(self.estimator, KaplanMeier):
            found = self.exits.attributions(found, self._own(rows).curves, rows, rows.matrix(self.preprocessor))
        return None if found is None else rows.by_feature(self.preprocessor, found)

    def _inputs(self, rows: SurvivalRows) -> Inputs:
        return rows.inputs(self.estimator, rows.matrix(self.preprocessor))


@dataclass(frozen=True)
class CurveOutputs:
    knots: Floats
    ways_out: tuple[str, ...] = ()

    @property
    def types(self) -> dict[str, str]:
        stored = SurvivalCurves(self.knots, np.zeros((0, len(self.knots)))).columns()
        others = [PROBABILITY_PREFIX + way for way in self.ways_out]
        names = ["prediction", "lower", "upper", "probability", *others, "expected", "alpha", "beta", *stored]
        return dict.fromkeys(names, "float64")

    def columns(self, batch: SurvivalRows, predictions: dict[str, SurvivalPrediction]) -> dict[str, dict[str, Any]]:
        horizon = batch.kind.horizon_days(batch.features)
        return {
            name: {
                "prediction": each.curves.quantile(0.5),
                "lower": each.curves.quantile(0.1),
                "upper": each.curves.quantile(0.9),
                "probability": each.curves.probability(horizon),
                **{PROBABILITY_PREFIX + way: curves.probability(horizon) for way, curves in each.exits.items()},
                "expected": expected_label(each.curves, horizon, batch.kind.resolution),
                "alpha": each.alpha,
                "beta": each.beta,
                **each.curves.columns(),
            }
            for name, each in predictions.items()
        }
