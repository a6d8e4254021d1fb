"""Global models: one regression of the treated target, over all series."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.catalog.models import Task
from hitherto.encoders.preprocessor import Preprocessor
from hitherto.kinds.forecast.batch import Batch, Forecaster
from hitherto.kinds.forecast.kernels import Integers, Values
from hitherto.kinds.forecast.sample import LabelledTargets
from hitherto.learn.encoding import EncodedCache
from hitherto.learn.estimators import FittedEstimator, ModelConfig
from hitherto.learn.examples import MIN_ROWS, WeightedLabels
from hitherto.learn.problem import Problem
from hitherto.spec.training import ModelSpec

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

ROWS_FOR_OWN_MODEL = 500


class TreatedTargets:
    """What the global models learn from."""

    def __init__(self, problem: Problem, targets: LabelledTargets) -> None:
        batch, known_at = targets.batch, problem.calendar.stamps(targets.known_at)
        self.labels, self.distance = batch.setup.bounded(batch.treated.apply(targets.labels)), batch.distance
        inputs = batch.inputs.assign(label_known_at=known_at).reset_index(drop=True)
        self.encoded = EncodedCache(problem, inputs, self.labels)


@dataclass(frozen=True)
class GlobalModel(Forecaster):
    preprocessor: Preprocessor
    distances: Integers
    """The distance of each estimator. A target goes to the nearest, so a lone estimator serves them all."""
    estimators: list[FittedEstimator]

    @classmethod
    def fit(cls, kind: "Forecast", line: ModelSpec, targets: TreatedTargets) -> "GlobalModel":
        config = _config(kind, line, len(targets.labels))
        matrix = targets.encoded[config.encoding]
        distances, counts = np.unique(targets.distance, return_counts=True)
        apart = kind.question.per_distance
        if apart is None:
            apart = line.model == "linear" and float(np.median(counts)) >= ROWS_FOR_OWN_MODEL
        groups: list[Any] = [slice(None)]
        if apart and len(distances := distances[counts >= MIN_ROWS]):
            groups = [np.flatnonzero(targets.distance == each) for each in distances]
        labels = [targets.labels[group] for group in groups]
        estimators = [
            config.fit(matrix[group], WeightedLabels(own, np.ones(len(own))), {})
            for group, own in zip(groups, labels, strict=True)
        ]
        return cls(targets.encoded.preprocessors[config.encoding], distances, estimators)

    def forecast(self, batch: Batch) -> Values:
        matrix, treated = batch.encoded.matrix(self.preprocessor), np.empty(len(batch))
        for estimator, group in self._groups(batch):
            treated[group] = estimator.scores(matrix[group])
        return batch.treated.reverse(batch.setup.bounded(treated))

    def attributions(self, batch: Batch) -> pd.DataFrame | None:
        rows = batch.encoded
        matrix, shares = rows.matrix(self.preprocessor), np.zeros((len(batch), len(rows.columns)))
        for estimator, group in self._groups(batch):
            if (found := estimator.attributions(matrix[group])) is None:
                return None
            shares[group] = rows.by_feature(self.preprocessor, found)
        return pd.DataFrame(shares, columns=rows.columns)

    def _groups(self, batch: Batch) -> list[tuple[FittedEstimator, Any]]:
        if len(self.estimators) == 1:
            return [(self.estimators[0], slice(None))]
        nearest = np.searchsorted((self.distances[1:] + self.distances[:-1]) / 2, batch.distance)
        return [(self.estimators[at], np.flatnonzero(nearest == at)) for at in np.unique(nearest)]


def _config(kind: "Forecast", line: ModelSpec, rows: int) -> ModelConfig:
    """A general model, set for many rows that each say little. All metrics but RMSE ask for a median."""
    suited: dict[str, dict[str, Any]] = {
        "linear": {"penalty": max(0.03, 10 / rows)},
        "boosted": {
            "max_iter": 150,
            "learning_rate": 0.1,
            "max_leaf_nodes": 31 if rows > 20_000 else 12,
            "min_samples_leaf": int(np.clip(rows // 1000, 20, 100)),
            "max_columns": 200,
        },
    }
    line = line.model_copy(update={"params": suited.get(line.model, {}) | line.params})
    return ModelConfig.of(
        line, Task("number", "rmse" if kind.question.metric == "rmse" else "mae", rows), kind.spec.folder
    )
