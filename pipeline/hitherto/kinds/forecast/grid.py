"""The periods of a forecast, numbered so that lags and distances count periods and never rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.spec.duration import Duration
from hitherto.time.calendar import DAY, Calendar, Instants

Periods = NDArray[np.int64]


@dataclass(frozen=True)
class Grid:
    calendar: Calendar
    step: Duration
    origin: int
    """The first instant of period 0."""

    def containing(self, instants: Instants) -> Periods:
        if self.step.unit in ("min", "h"):
            return (instants - self.origin) // round(self.step.days * DAY)
        codes, distinct = pd.factorize(instants)
        units = self._wall(distinct) - self._wall(np.array([self.origin]))
        return (units.astype(np.int64) // self._units)[codes]

    def start(self, periods: Periods) -> Instants:
        if self.step.unit in ("min", "h"):
            return self.origin + periods * round(self.step.days * DAY)
        codes, distinct = pd.factorize(periods.ravel())
        wall = self._wall(np.array([self.origin])) + distinct * self._units
        return self.calendar.instants(wall.astype("datetime64[us]"))[codes].reshape(periods.shape)

    @property
    def _units(self) -> int:
        return self.step.months or round(self.step.days)

    def _wall(self, instants: Instants) -> NDArray[np.datetime64]:
        """The day, or the month, on the project's clock."""
        wall = self.calendar.stamps(instants).tz_localize(None).to_numpy()
        return wall.astype("datetime64[M]" if self.step.months else "datetime64[D]")


def periods_in(length: Duration, step: Duration) -> int:
    """How many periods it takes to cover a length of time."""
    return int(np.ceil(length.days / step.days - 1e-9))


def calendar_seasons(step: Duration) -> list[int]:
    """The day, the week and the year in periods, where they hold several. A year of days or weeks is 52 weeks."""
    cycles = [365.25] if step.months else [1, 7] if step.days < 1 else [7, 364]
    lengths = [cycle / step.days for cycle in cycles]
    return [round(length) for length in lengths if length > 1.5 and abs(length - round(length)) < 1e-6]
