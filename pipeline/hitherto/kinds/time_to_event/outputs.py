"""A fitted survival model's answer for a batch of rows, and the columns that are made of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hitherto.encoders.preprocessor import Preprocessor
from hitherto.kinds.time_to_event.curves import SurvivalCurves
from hitherto.kinds.time_to_event.durations import Floats
from hitherto.kinds.time_to_event.estimators import Estimator, Inputs, WeibullEstimator
from hitherto.kinds.time_to_event.metrics import expected_label
from hitherto.kinds.time_to_event.samples import SurvivalRows


@dataclass(frozen=True)
class SurvivalPrediction:
    curves: SurvivalCurves
    alpha: Floats | float = np.nan
    beta: Floats | float = np.nan

    @classmethod
    def mix(cls, predictions: Mapping[str, "SurvivalPrediction"], weights: Mapping[str, float]) -> "SurvivalPrediction":
        parts = [predictions[name] for name in weights]
        if len(parts) == 1:
            return parts[0]
        return cls(SurvivalCurves.mixture([part.curves for part in parts], list(weights.values())))


@dataclass(frozen=True)
class SurvivalLearner:
    estimator: Estimator
    preprocessor: Preprocessor

    def predict(self, rows: SurvivalRows) -> SurvivalPrediction:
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
        return None if found is None else rows.by_feature(self.preprocessor, found)

    def _inputs(self, rows: SurvivalRows) -> Inputs:
        return rows.inputs(self.estimator, rows.matrix(self.preprocessor))


@dataclass(frozen=True)
class CurveOutputs:
    knots: Floats

    @property
    def types(self) -> dict[str, str]:
        stored = SurvivalCurves(self.knots, np.zeros((0, len(self.knots)))).columns()
        return dict.fromkeys(["prediction", "probability", "expected", "alpha", "beta", *stored], "float64")

    def columns(self, batch: SurvivalRows, predictions: dict[str, SurvivalPrediction]) -> dict[str, dict[str, Any]]:
        horizon = batch.kind.horizon_days(batch.features)
        return {
            name: {
                "prediction": each.curves.quantile(0.5),
                "probability": each.curves.probability(horizon),
                "expected": expected_label(each.curves, horizon, batch.kind.resolution),
                "alpha": each.alpha,
                "beta": each.beta,
                **each.curves.columns(),
            }
            for name, each in predictions.items()
        }
