"""The periods of a series, numbered so that lags and distances count periods and never rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.spec.duration import Duration
from hitherto.time.calendar import DAY, Calendar, Instants

Periods = NDArray[np.int64]
Dated = Literal["start", "end", "within"]
HOUR, WEEK = DAY // 24, 7 * DAY


@dataclass(frozen=True)
class Grid(ABC):
    calendar: Calendar
    step: Duration
    dated: Dated | None = field(default=None, kw_only=True)
    """Where a row's time lies in the period that the row stands for. None where rows are events."""

    def containing(self, instants: Instants) -> Periods:
        codes, distinct = pd.factorize(instants)
        periods = self._number(self.calendar.to_wall_clock(distinct))
        # The first pass of a repeated hour is before a period that starts in the second.
        return (periods - (self.start(periods) > distinct))[codes]

    def start(self, periods: Periods) -> Instants:
        codes, distinct = pd.factorize(periods.ravel())
        return self.calendar.from_wall_clock(self._wall_start(distinct))[codes].reshape(periods.shape)

    @property
    def clock_change(self) -> int:
        """How many periods a clock change repeats or skips."""
        return 0

    def on_clock(self, periods: Periods) -> Periods:
        """The periods as the project's clock counts them, which is what seasons follow."""
        return periods

    def off_clock(self, counted: Periods) -> Periods:
        """The reverse of `on_clock`. A skipped period is the next, and a repeated one the later."""
        return counted

    def read_on_clock(self, read: Callable[[Periods, int], NDArray], last: Periods, width: int, ahead: int) -> NDArray:
        """For each row, the `width` periods up to `last` and `ahead` more, as the clock counts them.

        `read` gives each row's periods up to a last one, as many as are asked for.
        """
        if not (spare := self.clock_change):
            return read(last + ahead, width + ahead)
        distinct, row = np.unique(last, return_inverse=True)
        steps = self.off_clock(self.on_clock(distinct)[:, None] + np.arange(1 - width, ahead + 1)) - distinct[:, None]
        steps[:, :width] = np.minimum(steps[:, :width], 0)
        wide = read(last + ahead + spare, width + ahead + 2 * spare)
        return np.take_along_axis(wide, (steps + width + spare - 1).clip(0, wide.shape[1] - 1)[row], axis=1)

    def fits(self, written: Instants) -> NDArray[np.bool_]:
        """Whether each row's time lies where the table's rows are dated."""
        if self.dated not in ("start", "end"):
            return np.ones(len(written), bool)
        edges = written if self.dated == "start" else self.calendar.shift(written, Duration(1, "d"))
        return self.start(self.containing(edges)) == edges

    def days(self, periods: Periods) -> NDArray[np.int64]:
        """The first day of each period, counted from 1970."""
        return self.calendar.to_wall_clock(self.start(periods)) // DAY

    @abstractmethod
    def _number(self, wall: Instants) -> Periods: ...

    @abstractmethod
    def _wall_start(self, periods: Periods) -> Instants: ...


@dataclass(frozen=True)
class ClockGrid(Grid):
    """Weeks, days or parts of a day, which start at the same time of day whatever the clocks do."""

    origin: int
    """When period 0 starts."""

    def _number(self, wall: Instants) -> Periods:
        return (wall - self.origin) // length_of(self.step)

    def _wall_start(self, periods: Periods) -> Instants:
        return self.origin + periods * length_of(self.step)


@dataclass(frozen=True)
class ElapsedGrid(ClockGrid):
    """Periods of one length, so that a repeated hour is two of them."""

    def containing(self, instants: Instants) -> Periods:
        return self._number(instants)

    def start(self, periods: Periods) -> Instants:
        return self._wall_start(periods)

    @property
    def clock_change(self) -> int:
        return 0 if self.calendar.zone == "UTC" or HOUR % length_of(self.step) else HOUR // length_of(self.step)

    def on_clock(self, periods: Periods) -> Periods:
        if not self.clock_change:
            return periods
        codes, distinct = pd.factorize(periods.ravel())
        return self._number(self.calendar.to_wall_clock(self.start(distinct)))[codes].reshape(periods.shape)

    def off_clock(self, counted: Periods) -> Periods:
        if not self.clock_change:
            return counted
        codes, distinct = pd.factorize(counted.ravel())
        # A zone such as Adelaide's is not a whole number of hours from UTC.
        offset = (self.calendar.to_wall_clock(self.start(distinct)) - self.origin) % length_of(self.step)
        return self._number(self.calendar.from_wall_clock(self.start(distinct) + offset))[codes].reshape(counted.shape)


@dataclass(frozen=True)
class MonthGrid(Grid):
    """Months, quarters or years."""

    first_month: int = 0
    """A month in which a period starts, where January is 0."""
    offset: int = 0
    """How long after the start of its month a period starts."""

    def _number(self, wall: Instants) -> Periods:
        return (months_of(wall - self.offset) - self.first_month) // self.step.months

    def _wall_start(self, periods: Periods) -> Instants:
        months = (self.first_month + periods * self.step.months).astype("datetime64[M]")
        return months.astype("datetime64[us]").astype(np.int64) + self.offset


@dataclass(frozen=True)
class RetailGrid(Grid):
    """Fiscal months of whole weeks, such as 4-4-5. A 53rd week joins the last month of its year."""

    origin: int
    """When one fiscal year starts."""
    weeks: tuple[int, int, int]
    earliest: int | None = None
    """How long before `origin` its year could have started, where years are tied to a date. Else all have 52 weeks."""

    def _number(self, wall: Instants) -> Periods:
        year = np.round((wall - self.origin) / (52 * WEEK if self.earliest is None else 365.2425 * DAY)).astype(int)
        year -= self._year_start(year) > wall
        return 12 * year + np.searchsorted(self._month_starts, wall - self._year_start(year), side="right") - 1

    def _wall_start(self, periods: Periods) -> Instants:
        return self._year_start(periods // 12) + self._month_starts[periods % 12]

    @property
    def _month_starts(self) -> Instants:
        return np.cumsum([0, *self.weeks * 4])[:12] * WEEK

    def _year_start(self, years: Periods) -> Instants:
        if self.earliest is None:
            return self.origin + years * 52 * WEEK
        first = np.array([self.origin - self.earliest])
        months = MonthGrid(self.calendar, Duration(1, "y"), int(months_of(first)[0]))
        dates = months._wall_start(years) + first - months._wall_start(np.zeros(1, np.int64))
        return dates + (self.origin - dates) % WEEK


def length_of(step: Duration) -> int:
    return round(step.days * DAY)


def months_of(wall: Instants) -> NDArray[np.int64]:
    """Months since January 1970."""
    return wall.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)


def periods_in(length: Duration, step: Duration) -> int:
    """How many periods it takes to cover a length of time."""
    return int(np.ceil(length.days / step.days - 1e-9))


def calendar_seasons(step: Duration) -> list[int]:
    """The day, the week and the year in periods, where they hold several. A year of days or weeks is 52 weeks."""
    cycles = [365.25] if step.months else [1, 7] if step.days < 1 else [7, 364]
    lengths = [cycle / step.days for cycle in cycles]
    return [round(length) for length in lengths if length > 1.5 and abs(length - round(length)) < 1e-6]
