"""Times to an event, some of them censored."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Side = Literal["left", "right"]

ONE_SECOND = 1 / 86_400


@dataclass(frozen=True)
class Durations:
    days: Floats
    """Until the event where it was observed. Elsewhere, the event takes at least this long."""
    observed: NDArray[np.bool_]
    resolution: float = 0.0
    """The days that an event's time covers: 1 for a date, 0 for a timestamp."""

    @classmethod
    def of(cls, labels: pd.DataFrame, resolution: float) -> "Durations":
        return cls(labels["label"].to_numpy(np.float64), (labels["observed"] == 1).to_numpy(bool), resolution)

    def __len__(self) -> int:
        return len(self.days)

    @property
    def midpoints(self) -> Floats:
        """The days, with each event in the middle of the time that it covers."""
        return self.days + self.observed * self.resolution / 2

    @property
    def mean_wait(self) -> float:
        """Days at risk for each event, which is the mean time where the hazard is constant."""
        return max(float(self.midpoints.sum()), ONE_SECOND) / max(int(self.observed.sum()), 1)

    def take(self, rows: NDArray) -> "Durations":
        return Durations(self.days[rows], self.observed[rows], self.resolution)

    def censored_at(self, days: Floats | float) -> "Durations":
        return Durations(np.minimum(self.days, days), self.observed & (self.days < days), self.resolution)


def kaplan_meier(durations: Durations, days: ArrayLike, weights: Floats | None = None) -> Floats:
    """The estimated chance of no event before each of `days`. A row censored at t is at risk only before t."""
    times, events, censored, at_risk = _life_table(durations, weights)
    return _share_left(times, events, at_risk - censored, days, "left")


def aalen_johansen(days: Floats, endings: NDArray[np.intp], weights: Floats, at: Floats) -> Floats:
    """The estimated chance of each ending before each of `at`, a line an ending. -1 is a row that is censored."""
    times, position = np.unique(days, return_inverse=True)
    ended = np.array(
        [np.bincount(position, weights * (endings == each), len(times)) for each in range(endings.max() + 1)]
    )
    hazards = ended / np.cumsum(np.bincount(position, weights)[::-1])[::-1]
    still_there = np.cumprod(np.r_[1, 1 - hazards.sum(axis=0)[:-1]])
    chances = np.cumsum(still_there * hazards, axis=1, dtype=np.float64)
    return np.pad(chances, ((0, 0), (1, 0)))[:, np.searchsorted(times, at)]


def chance_followed(durations: Durations, days: ArrayLike) -> Floats:
    """The estimated chance that a row is watched for at least each of `days`, if it has no event by then."""
    times, _, censored, at_risk = _life_table(durations, None)
    return _share_left(times, censored, at_risk, days, "left")


def chance_event_seen(durations: Durations, days: ArrayLike) -> Floats:
    """The estimated chance that an event at each of `days` is observed, which takes watching for longer than that."""
    times, _, censored, at_risk = _life_table(durations, None)
    return _share_left(times, censored, at_risk, days, "right")


def _life_table(durations: Durations, weights: Floats | None) -> tuple[NDArray, ...]:
    """The distinct times, and at each the events, the censored rows, and the rows that had lasted so long."""
    times, position = np.unique(durations.days, return_inverse=True)
    weights = np.ones(len(durations)) if weights is None else weights
    events = np.bincount(position, weights * durations.observed, len(times))
    censored = np.bincount(position, weights * ~durations.observed, len(times))
    return times, events, censored, np.cumsum((events + censored)[::-1])[::-1]


def _share_left(times: Floats, ended: Floats, at_risk: Floats, days: ArrayLike, side: Side) -> Floats:
    hazard = np.divide(ended, at_risk, out=np.zeros(len(times)), where=ended > 0)
    left = np.concatenate([[1.0], np.cumprod(1 - np.minimum(hazard, 1), dtype=np.float64)])
    return left[np.searchsorted(times, np.asarray(days), side)]
