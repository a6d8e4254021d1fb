"""Global models: one regression of the treated target, over all series."""

from collections.abc import Iterator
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
ROWS_FOR_OWN_AIM = 200
# From the anchor, in the series' largest recent values. Reversing a log can make a wild output absurd.
LARGEST_MOVE = 20.0


class TreatedTargets:
    """What the global models learn from."""

    def __init__(self, problem: Problem, targets: LabelledTargets) -> None:
        self.batch, self.values, known_at = targets.batch, targets.labels, problem.calendar.stamps(targets.known_at)
        self.labels = self.batch.setup.bounded(self.batch.treated.apply(targets.labels))
        inputs = self.batch.inputs.assign(label_known_at=known_at).reset_index(drop=True)
        self.encoded = EncodedCache(problem, inputs, self.labels)


@dataclass(frozen=True)
class ByDistance:
    """A target goes to the estimator of the nearest distance, so a lone estimator serves them all."""

    distances: Integers
    estimators: list[FittedEstimator]

    def split(self, distance: Integers) -> list[tuple[FittedEstimator, Integers]]:
        nearest = np.searchsorted((self.distances[1:] + self.distances[:-1]) / 2, distance)
        return [(self.estimators[at], np.flatnonzero(nearest == at)) for at in np.unique(nearest)]


@dataclass(frozen=True)
class GlobalModel(Forecaster):
    preprocessor: Preprocessor
    by_aim: dict[bool, ByDistance]
    """By whether the targets want a mean. Where too few of one sort were seen, they keep their anchor."""

    @classmethod
    def fit(cls, kind: "Forecast", line: ModelSpec, targets: TreatedTargets) -> "GlobalModel":
        wants_mean, by_aim = targets.batch.wants_mean, {}
        encoding = _config(kind, line, len(targets.labels), False).encoding
        matrix = targets.encoded[encoding]
        for mean in (False, True):
            if len(own := np.flatnonzero(wants_mean == mean)) < min(ROWS_FOR_OWN_AIM, len(wants_mean) / 2):
                continue
            config, distance = _config(kind, line, len(own), mean), targets.batch.distance[own]
            distances, counts = np.unique(distance, return_counts=True)
            apart = kind.question.per_distance
            if apart is None:
                apart = line.model == "linear" and float(np.median(counts)) >= ROWS_FOR_OWN_MODEL
            if apart and len(distances := distances[counts >= MIN_ROWS]):
                groups = [own[distance == each] for each in distances]
            else:
                groups, distances = [own], distance[:1]
            labels = [WeightedLabels(targets.labels[group], np.ones(len(group))) for group in groups]
            fitted = [config.fit(matrix[group], each, {}) for group, each in zip(groups, labels, strict=True)]
            by_aim[mean] = ByDistance(distances, fitted)
        return cls(targets.encoded.preprocessors[encoding], by_aim)

    def forecast(self, batch: Batch) -> Values:
        matrix, treated = batch.encoded.matrix(self.preprocessor), np.zeros(len(batch))
        for estimator, group in self._groups(batch):
            treated[group] = estimator.scores(matrix[group])
        # A series that has never changed has no scale for a change to be measured in.
        moved = batch.treated.reverse(batch.setup.bounded(np.where(batch.flat, 0, treated)))
        anchor = batch.treated.reverse(np.zeros(len(batch)))
        most = LARGEST_MOVE * np.maximum(batch.peak, np.abs(anchor))
        return np.clip(moved, anchor - most, anchor + most)

    def attributions(self, batch: Batch) -> pd.DataFrame | None:
        rows = batch.encoded
        matrix, shares = rows.matrix(self.preprocessor), np.zeros((len(batch), len(rows.columns)))
        for estimator, group in self._groups(batch):
            if (found := estimator.attributions(matrix[group])) is None:
                return None
            shares[group] = rows.by_feature(self.preprocessor, found)
        return pd.DataFrame(shares, columns=rows.columns)

    def _groups(self, batch: Batch) -> Iterator[tuple[FittedEstimator, Integers]]:
        for mean, estimators in self.by_aim.items():
            own = np.flatnonzero(batch.wants_mean == mean)
            yield from ((estimator, own[group]) for estimator, group in estimators.split(batch.distance[own]))


def _config(kind: "Forecast", line: ModelSpec, rows: int, mean: bool) -> ModelConfig:
    """A general model, set for many rows that each say little."""
    suited: dict[str, dict[str, Any]] = {
        "linear": {"penalty": max(0.03, 10 / rows)},
        "boosted": {
            "max_iter": 180 if rows > 20_000 else 120 if rows > 2000 else 50,
            "learning_rate": 0.1 if rows > 20_000 else 0.08,
            "max_leaf_nodes": 48 if rows > 20_000 else 12,
            "min_samples_leaf": int(np.clip(rows // 1000, 20, 100)),
            "max_columns": 200,
        },
    }
    line = line.model_copy(update={"params": suited.get(line.model, {}) | line.params})
    return ModelConfig.of(line, Task("number", "rmse" if mean else "mae", rows), kind.spec.folder)
