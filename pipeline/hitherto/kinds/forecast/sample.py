"""The training targets of a cutoff: a seeded sample of series x point x distance, within the budget."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.catalog.models import SEED
from hitherto.kinds.forecast.batch import Batch
from hitherto.kinds.forecast.closures import OPEN
from hitherto.kinds.forecast.kernels import Integers, Values
from hitherto.kinds.forecast.setup import Setup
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

    def open(self) -> "LabelledTargets":
        is_open = self.batch.closure == OPEN
        return self if is_open.all() or not is_open.any() else self.take(np.flatnonzero(is_open))


@dataclass(frozen=True)
class DrawnRows:
    """Feature rows, each with a line of distances and their labels as they stood at the cutoff."""

    rows: pd.DataFrame
    distances: Integers
    labels: Values
    known_at: Instants

    def only(self, targets: Integers) -> "DrawnRows":
        """Without the other targets' labels, or the rows that are then left with none. Positions are in `closed`."""
        labels = np.full(self.labels.shape, np.nan)
        labels.flat[self.closed[targets]] = self.labels.flat[self.closed[targets]]
        kept = np.flatnonzero(np.isfinite(labels).any(axis=1))
        return DrawnRows(self.rows.iloc[kept], self.distances[kept], labels[kept], self.known_at[kept])

    @cached_property
    def closed(self) -> Integers:
        """The flat positions of the targets that have a label."""
        return np.flatnonzero(np.isfinite(self.labels))

    @property
    def row(self) -> Integers:
        """Each labelled target's row."""
        return self.closed // self.labels.shape[1]

    def labelled(self, kind: "Forecast", setup: Setup, forget: bool = False) -> LabelledTargets:
        batch = Batch.of(kind, setup, self.rows, self.distances, forget)
        return LabelledTargets(batch, self.labels.ravel(), self.known_at.ravel()).take(self.closed)


def draw_sample(kind: "Forecast", features: pd.DataFrame, cutoff: pd.Timestamp) -> DrawnRows:
    """A row that counts more is drawn more often, so that estimators need not take weights."""
    weights = kind.schedule.weights(features["as_of"], cutoff)
    candidates, random, count = np.flatnonzero(weights), np.random.default_rng(SEED), len(kind.distances)
    if not len(candidates):
        return DrawnRows(features.iloc[:0], np.zeros((0, 1), np.int64), np.zeros((0, 1)), np.zeros((0, 1), np.int64))
    budget = kind.spec.training.max_rows or MAX_TARGETS
    each = min(max(budget // len(candidates), DISTANCES_A_POINT), count)
    chances = weights[candidates] / weights.sum() if np.ptp(weights[candidates]) else None
    size = min(SPARE_DRAWS * budget // each, len(candidates))
    drawn = random.choice(candidates, size, replace=chances is not None, p=chances)
    columns = (random.integers(count, size=(size, 1)) + np.arange(each) * count // each) % count

    labels, known_at = kind.labels_by_distance(features[kind.id_columns].iloc[drawn], cutoff)
    labels, known_at = np.take_along_axis(labels, columns, axis=1), np.take_along_axis(known_at, columns, axis=1)
    closed = np.isfinite(labels).sum(axis=1)
    kept = np.flatnonzero((closed > 0) & (closed.cumsum() <= budget))
    kept = kept[np.argsort(drawn[kept], kind="stable")]
    return DrawnRows(features.iloc[drawn[kept]], kind.distances[columns[kept]], labels[kept], known_at[kept])
