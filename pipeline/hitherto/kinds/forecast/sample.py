"""The training targets of a cutoff: a seeded sample of series x point x distance, within the budget."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.catalog.models import SEED
from hitherto.errors import CannotTrain
from hitherto.kinds.forecast.batch import Batch, Setup
from hitherto.kinds.forecast.kernels import Integers, Values
from hitherto.time.calendar import Instants

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

MAX_TARGETS = 100_000
# One point's distances share their history and much of their error, so more points teach more than more distances.
DISTANCES_A_POINT = 6
# Rows of ended series have no labels, so spare rows are drawn to take their places.
SPARE_DRAWS = 4


@dataclass(frozen=True)
class LabelledTargets:
    batch: Batch
    labels: Values
    known_at: Instants

    def take(self, targets: Integers) -> "LabelledTargets":
        return LabelledTargets(self.batch.take(targets), self.labels[targets], self.known_at[targets])


@dataclass(frozen=True)
class DrawnRows:
    """Feature rows, each with a line of distances and their labels as they stood at the cutoff."""

    rows: pd.DataFrame
    distances: Integers
    labels: Values
    known_at: Instants

    def labelled(self, kind: "Forecast", setup: Setup) -> LabelledTargets:
        every = LabelledTargets(
            Batch.of(kind, setup, self.rows, self.distances), self.labels.ravel(), self.known_at.ravel()
        )
        return every.take(np.flatnonzero(np.isfinite(every.labels)))


def draw_sample(kind: "Forecast", features: pd.DataFrame, cutoff: pd.Timestamp) -> DrawnRows:
    """A row that counts more is drawn more often, so that estimators need not take weights."""
    weights = kind.schedule.weights(features["as_of"], cutoff)
    if not len(candidates := np.flatnonzero(weights)):
        raise CannotTrain("there are no earlier rows to train on")
    random, count = np.random.default_rng(SEED), len(kind.distances)
    budget = kind.spec.training.max_rows or MAX_TARGETS
    each = min(max(budget // len(candidates), DISTANCES_A_POINT), count)
    chances = weights[candidates] / weights.sum() if np.ptp(weights[candidates]) else None
    size = min(SPARE_DRAWS * budget // each, len(candidates))
    drawn = random.choice(candidates, size, replace=chances is not None, p=chances)
    columns = (random.integers(count, size=(size, 1)) + np.arange(each) * count // each) % count

    labels, known_at = kind.labels_by_distance(features[kind.id_columns].iloc[drawn], cutoff)
    labels, known_at = np.take_along_axis(labels, columns, axis=1), np.take_along_axis(known_at, columns, axis=1)
    closed = np.isfinite(labels).sum(axis=1)
    if not closed.any():
        raise CannotTrain("no label had closed")
    kept = np.flatnonzero((closed > 0) & (closed.cumsum() <= budget))
    kept = kept[np.argsort(drawn[kept], kind="stable")]
    return DrawnRows(features.iloc[drawn[kept]], kind.distances[columns[kept]], labels[kept], known_at[kept])
