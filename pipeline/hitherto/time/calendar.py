"""Instants, and steps between them on the project's calendar.

Inside the engine an instant is a count of microseconds since 1970 in UTC. Frames hold zoned timestamps.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.spec.duration import Duration

Instants = NDArray[np.int64]

DAY = 86_400_000_000
_QUARTER_HOUR = DAY // 96  # Every zone's day starts on one, and there are few enough to convert cheaply.
# Both are far outside any calendar, and far enough inside int64 that a step from them cannot overflow.
NEVER = 2**62
ALWAYS = -NEVER
_NAT = np.iinfo(np.int64).min
# Zone rules end with Python's calendar, and 9999-12-31 is a common way to write "never".
_FIRST, _LAST = (int(np.datetime64(day, "us").astype(np.int64)) for day in ("0001-01-03", "9999-01-01"))


@dataclass(frozen=True)
class Calendar:
    zone: str = "UTC"

    def instants(self, times: Any) -> Instants:
        """The instants of a column of times. Those without a zone are in the project's; a missing one is `NEVER`."""
        index = pd.DatetimeIndex(times, copy=False)
        index = index if index.unit == "us" else index.as_unit("us")
        values = index.asi8
        if index.hasnans:
            values = np.where(values == _NAT, NEVER, values)
        return values if index.tz else self.from_wall_clock(values)

    def instant(self, time: Any) -> int:
        return int(self.instants([pd.Timestamp(time)])[0])

    def stamps(self, instants: Instants) -> pd.DatetimeIndex:
        """Zoned timestamps, missing for `NEVER` and `ALWAYS`."""
        values = np.where(self.is_real(instants), instants, _NAT)
        return pd.DatetimeIndex(values.view("datetime64[us]"), copy=False).tz_localize("UTC").tz_convert(self.zone)

    def stamp(self, instant: int) -> pd.Timestamp:
        return self.stamps(np.array([instant], dtype=np.int64))[0]

    def cutoff(self, month: Any) -> pd.Timestamp:
        """The first instant of the month that is named ("2024-01"), or that holds a time."""
        return self.stamp(self.instant(self.stamp(self.instant(month)).date().replace(day=1)))

    def shift(self, instants: Instants, by: Duration) -> Instants:
        """Each instant, `by` later (earlier, if negative). A month before March 31 is the last day of February."""
        if not by:
            return instants
        if by.unit in ("min", "h") or (self.zone == "UTC" and not by.months):
            moved = instants + round(by.days * DAY)
            are_timed = instants.max(initial=0) < NEVER and instants.min(initial=0) > ALWAYS
            return moved if are_timed else np.where(np.abs(instants) < NEVER, moved, instants)
        codes, distinct = pd.factorize(instants)
        wall = self._as_meant(distinct)
        if by.months:
            moved = (pd.DatetimeIndex(wall.view("datetime64[us]")) + pd.DateOffset(months=by.months)).asi8
        else:
            moved = wall + round(by.days) * DAY
        return np.where((distinct > _FIRST) & (distinct < _LAST), self.from_wall_clock(moved), distinct)[codes]

    def after(self, time: pd.Timestamp, by: Duration) -> pd.Timestamp:
        """`shift` for one timestamp."""
        return self.stamp(self.shift(self.instants([time]), by)[0])

    def steps(self, start: pd.Timestamp, step: Duration, end: pd.Timestamp) -> list[pd.Timestamp]:
        """From `start` up to and including `end`. Each is counted from `start`, so month ends do not drift."""
        if step.unit in ("min", "h"):
            return list(pd.date_range(start, end, freq=str(step), unit="us"))
        count = int((end - start) / pd.Timedelta(days=step.days)) + 2
        offset = pd.DateOffset(months=step.months) if step.months else pd.DateOffset(days=round(step.days))
        wall = pd.Timestamp(self._as_meant(self.instants([start]))[0], unit="us")
        times = self.stamps(self.instants([wall + offset * index for index in range(max(count, 0))]))
        return list(times[times <= end])

    def start_of_day(self, instants: Instants) -> Instants:
        return self.from_wall_clock(self.to_wall_clock(instants) // DAY * DAY)

    def is_real(self, instants: Instants) -> NDArray[np.bool_]:
        """Which instants are on the calendar, unlike `NEVER`, `ALWAYS` and the last day of 9999."""
        return (instants > _FIRST) & (instants < _LAST)

    def days(self, instants: Instants) -> NDArray[np.int64]:
        """The day of each instant, numbered from 1970-01-01 on the project's clock."""
        if self.zone == "UTC":
            return instants // DAY
        codes, distinct = pd.factorize(instants // _QUARTER_HOUR)
        return (self.to_wall_clock(distinct * _QUARTER_HOUR) // DAY)[codes]

    def day(self, instant: int) -> int:
        return int(self.to_wall_clock(np.array([instant]))[0] // DAY)

    def midnights(self, days: NDArray[np.int64]) -> Instants:
        """The first instant of each numbered day."""
        return self.from_wall_clock(days * DAY)

    def midnight(self, day: int) -> int:
        return int(self.midnights(np.array([day]))[0])

    def days_between(self, earlier: Instants, later: Instants) -> NDArray[np.float64]:
        """Days on the project's clock, so that two midnights are whole days apart even across a clock change."""
        days = (self.to_wall_clock(later) - self.to_wall_clock(earlier)) / DAY
        return np.where((np.abs(earlier) < _LAST) & (np.abs(later) < _LAST), days, np.nan)

    def _as_meant(self, instants: Instants) -> Instants:
        """The wall clock, but midnight for the start of a day whose midnight was skipped."""
        wall = self.to_wall_clock(instants)
        return np.where(self.start_of_day(instants) == instants, wall // DAY * DAY, wall)

    def to_wall_clock(self, instants: Instants) -> Instants:
        """What the project's clock shows, counted as if it were UTC."""
        values = np.clip(instants, _FIRST + 1, _LAST - 1)
        return values if self.zone == "UTC" else self.stamps(values).tz_localize(None).asi8

    def from_wall_clock(self, wall: Instants) -> Instants:
        """A skipped time moves forward, and a repeated one is read as the later, so that nothing is known too soon."""
        if self.zone == "UTC":
            return wall
        inside = (wall > _FIRST) & (wall < _LAST)
        index = pd.DatetimeIndex(np.where(inside, wall, 0).view("datetime64[us]"))
        zoned = index.tz_localize(self.zone, ambiguous=np.zeros(len(wall), dtype=bool), nonexistent="shift_forward")
        return np.where(inside, zoned.asi8, wall)
