"""The periods in which a series never has a value, or always has zero: weekends, nights and holidays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from hitherto.kinds.forecast.events import holidays_in
from hitherto.kinds.forecast.kernels import Integers, Mask, Values
from hitherto.time.grid import Grid, Periods

OPEN, ZERO, ABSENT = 0, 1, 2
# A time is closed once an open one would have been this unlikely to stay empty so often.
CHANCE = 1e-4
# No series is taken to be surer than this of a value, so that it takes four empty weeks.
SUREST = 0.92


@dataclass(frozen=True)
class Closures:
    grid: Grid
    place: str | None
    names: pd.MultiIndex
    states: Integers
    """A line for each of `names`, and one for any other series. A column a time of the cycle, and one for holidays."""

    @classmethod
    def fit(cls, grid: Grid, origin: int, names: pd.MultiIndex, values: Values, place: str | None) -> "Closures":
        """From windows that end just before the period `origin`. What is closed for all series is so for each."""
        place = place if grid.step.days <= 1 else None
        periods = grid.on_clock(np.array([origin])) + np.arange(-values.shape[1], 0)
        times = sparse.eye_array(_cycle(grid) + 1, format="csr")[_times(grid, place, periods)]

        def closed(used: Mask) -> Mask:
            used = np.vstack([used, used.any(axis=0)])
            is_running = np.maximum.accumulate(used, axis=1) & np.maximum.accumulate(used[:, ::-1], axis=1)[:, ::-1]
            chances, uses = is_running @ times, used @ times
            usual = uses.sum(axis=1) / np.maximum((chances * (uses > 0)).sum(axis=1), 1)
            found = (uses == 0) & ((1 - np.minimum(usual, SUREST))[:, None] ** chances < CHANCE)
            return found | found[-1]

        present = np.isfinite(values)
        states = np.select([closed(present), closed(present & (values != 0))], [ABSENT, ZERO], OPEN)
        return cls(grid, place, names, states.astype(np.int8))

    def at(self, names: pd.MultiIndex, periods: Periods) -> Integers:
        """The state of each row's periods, which are counted on the clock."""
        series = self.names.get_indexer(names)[:, None]
        if not self.states.any():
            return np.zeros(periods.shape, np.int8)
        span = np.arange(periods.min(), periods.max() + 1)
        on_holidays = self.states[series, _times(self.grid, self.place, span)[periods - span[0]]]
        return np.maximum(self.states[series, periods % _cycle(self.grid)], on_holidays)


def _cycle(grid: Grid) -> int:
    """The periods in a week, or for months in a year. 1 where no whole number fits."""
    count = (365.25 if grid.step.months else 7) / grid.step.days
    return round(count) if count > 1 and abs(count - round(count)) < 1e-6 else 1


def _times(grid: Grid, place: str | None, periods: Periods) -> Integers:
    is_holiday = holidays_in(place, grid, grid.off_clock(periods)) > 0 if place else False
    return np.where(is_holiday, _cycle(grid), periods % _cycle(grid))
