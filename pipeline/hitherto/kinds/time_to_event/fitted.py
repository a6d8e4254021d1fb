"""A cutoff's fitted survival models, and the predictions and reasons that they give."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from hitherto.catalog.models import SEED
from hitherto.kinds.time_to_event.curves import SurvivalCurves
from hitherto.kinds.time_to_event.durations import Floats
from hitherto.kinds.time_to_event.estimators import Estimator, WeibullEstimator
from hitherto.kinds.time_to_event.metrics import expected_label
from hitherto.kinds.time_to_event.samples import Rows, TrainingSet
from hitherto.learn.attributions import sharing
from hitherto.learn.examples import feature_columns
from hitherto.learn.reasons import reasons_in_words, typical_values
from hitherto.learn.repeatable import repeatable

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind
    from hitherto.kinds.time_to_event.kind import TimeToEvent

BATCH_ROWS = 20_000
STUDIED_ROWS = 1000


@dataclass
class Answer:
    curves: SurvivalCurves
    alpha: Floats | float = np.nan
    beta: Floats | float = np.nan


@dataclass
class SurvivalModels:
    estimators: dict[str, Estimator]
    preprocessor: Any
    blend: dict[str, float]
    trained_on: pd.DataFrame
    details: dict[str, Any] = field(default_factory=dict)
    typical: dict[str, Any] = field(default_factory=dict)
    usual: Floats | float = 0.0
    """The mean attributions of training rows, from which a row's are measured."""

    def predict(self, kind: "Kind", features: pd.DataFrame) -> pd.DataFrame:
        parts: dict[str, list[pd.DataFrame]] = {name: [] for name in (*self.estimators, "best")}
        with repeatable():
            for rows in self._batches(kind, features):
                answers = {name: _answer(estimator, rows) for name, estimator in self.estimators.items()}
                mixed = [answers[name] for name in self.blend]
                curves = SurvivalCurves.mixture([answer.curves for answer in mixed], list(self.blend.values()))
                answers["best"] = mixed[0] if len(mixed) == 1 else Answer(curves)
                for name, answer in answers.items():
                    parts[name].append(_outputs(rows, name, answer))
        return pd.concat([frame for frames in parts.values() for frame in frames], ignore_index=True)

    def reasons(self, kind: "Kind", features: pd.DataFrame) -> pd.Series:
        with repeatable():
            words = [
                reasons_in_words(self._attributions(rows) - self.usual, rows.features, self.typical, kind.descriptions)
                for rows in self._batches(kind, features)
            ]
        return pd.concat(words)

    def study(self, kind: "TimeToEvent", training: TrainingSet) -> dict[str, float]:
        """Learns what is usual from a fair sample of training rows, and returns each feature's share of the effect."""
        features = training.rows.features
        sample = features.sample(STUDIED_ROWS, replace=True, weights=training.weights, random_state=SEED)
        self.typical = typical_values(sample[feature_columns(kind, sample)])
        pushes = self._attributions(Rows.prepared(kind, sample.reset_index(drop=True), self.preprocessor))
        self.usual = pushes.mean().to_numpy()
        effects = (pushes - self.usual).abs().mean().sort_values(ascending=False, kind="stable")
        return {str(name): float(effect / effects.sum()) for name, effect in effects.items() if effect > 1e-12}

    def _attributions(self, rows: Rows) -> pd.DataFrame:
        """About how far each feature moves the log of the hazard that `best` gives."""
        pushes = np.zeros(rows.matrix.shape)
        for name, weight in self.blend.items() if len(pushes) else ():
            pushes += weight * self.estimators[name].attributions(rows.inputs(self.estimators[name]))
        columns = feature_columns(rows.kind, rows.features)
        return pd.DataFrame(pushes @ sharing(self.preprocessor.sources_, columns), columns=columns)

    def _batches(self, kind: "Kind", features: pd.DataFrame) -> Iterator[Rows]:
        """At least one, so that no rows still give a frame with every column."""
        for start in range(0, max(len(features), 1), BATCH_ROWS):
            yield Rows.prepared(cast("TimeToEvent", kind), features.iloc[start : start + BATCH_ROWS], self.preprocessor)


def _answer(estimator: Estimator, rows: Rows) -> Answer:
    if rows.features.empty:
        return Answer(SurvivalCurves(estimator.knots, np.ones((0, len(estimator.knots)))))
    if not isinstance(estimator, WeibullEstimator):
        return Answer(estimator.predict(rows.inputs(estimator)))
    alpha, beta = estimator.parameters(rows.inputs(estimator))
    return Answer(SurvivalCurves.weibull(estimator.knots, alpha, beta), alpha, beta)


def _outputs(rows: Rows, model: str, answer: Answer) -> pd.DataFrame:
    kind, curves = rows.kind, answer.curves
    horizon = kind.horizon_days(rows.features)
    return rows.features[kind.label_id_columns].assign(
        model=model,
        prediction=curves.quantile(0.5),
        probability=curves.probability(horizon),
        expected=expected_label(curves, horizon, kind.resolution),
        alpha=answer.alpha,
        beta=answer.beta,
        **curves.columns(),
    )
