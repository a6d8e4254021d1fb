"""Holidays and moving events, and the days around them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
from dateutil.easter import easter
from dateutil.relativedelta import TH, relativedelta

from hitherto.kinds.forecast.kernels import Integers, Values
from hitherto.time.grid import Grid, Periods

Stretch = tuple[int, int]
"""The first and last of some days that share an effect, counted from the event's own day."""

NEXT_DAYS: list[Stretch] = [(-1, -1), (0, 0), (1, 1)]
NEXT_WEEKS: list[Stretch] = [(-14, -8), (-7, -4), *((day, day) for day in range(-3, 5)), (5, 7), (8, 14)]
RAMADAN: list[Stretch] = [(-30, -1), *NEXT_WEEKS]
THANKSGIVING = NEXT_WEEKS[1:-2]
# A holiday such as "the last Monday in May" stays within a week. One that moves further follows the moon.
FIXED_WITHIN_DAYS = 7
# The years by which a holiday is judged to move, so that the verdict is the same at every cutoff.
SAMPLE_YEARS = range(2015, 2025)


@dataclass(frozen=True)
class Event:
    name: str
    days: Integers
    """When it falls, in days since 1970."""
    stretches: list[Stretch]

    @property
    def moves(self) -> bool:
        return self.stretches != NEXT_DAYS

    def days_in(self, grid: Grid, periods: Periods) -> Values:
        """A line a period, and for each stretch its days in the period, scaled so that a period's add up to about 1."""
        first, end = _day_bounds(grid, periods)
        columns = []
        for low, high in self.stretches:
            days = np.sort(self.days[:, None] + np.arange(low, high + 1), axis=None)
            size = np.sqrt(min(high - low + 1, grid.step.days) * grid.step.days)
            columns.append((days.searchsorted(end) - days.searchsorted(first)) / size)
        return np.column_stack(columns)


@lru_cache(maxsize=8)
def events_of(place: str, first_year: int, last_year: int) -> list[Event]:
    """Easter, Thanksgiving with Black Friday, and the place's other holidays. Shops keep the first two anywhere."""
    years = range(min(first_year, SAMPLE_YEARS[0]), max(last_year, SAMPLE_YEARS[-1]) + 1)
    thursdays = [date(year, 11, 1) + relativedelta(weekday=TH(4)) for year in years]
    events = [
        Event("Easter", _numbered([easter(year) for year in years]), NEXT_WEEKS),
        Event("Thanksgiving and Black Friday", _numbered(thursdays), THANKSGIVING),
    ]
    for name, dates in _holidays_by_name(place, years).items():
        days = _numbered([day for day in dates if day - timedelta(days=1) not in dates])
        is_part_of_another = any(
            np.abs(days[:, None] - event.days).min(axis=1).max() <= 4 for event in events if event.moves
        )
        if len(days) > 1 and not is_part_of_another:
            events.append(Event(name, days, _stretches(name, dates)))
    return events


def holidays_in(place: str, grid: Grid, periods: Periods) -> Values:
    """The number of holidays that each period touches."""
    distinct, codes = np.unique(periods, return_inverse=True)
    first, end = _day_bounds(grid, distinct)
    named = _holidays_by_name(place, range(year_of(first.min()), year_of(end.max()) + 1))
    days = np.unique(_numbered([day for dates in named.values() for day in dates]))
    return (days.searchsorted(end) - days.searchsorted(first))[codes].astype(float)


def year_of(day: int) -> int:
    return int(np.datetime64(int(day), "D").astype("datetime64[Y]").astype(int)) + 1970


@lru_cache(maxsize=32)
def _holidays_by_name(place: str, years: range) -> dict[str, list[date]]:
    from holidays import country_holidays

    country, _, region = place.partition("-")
    calendar, named = country_holidays(country, region or None, years=years, language="en_US"), defaultdict(list)
    for day in sorted(calendar):
        for name in calendar.get_list(day):
            named[name.partition(" (")[0]].append(day)  # Without "(observed)" or "(estimated)".
    return named


def _stretches(name: str, dates: list[date]) -> list[Stretch]:
    if "Fitr" in name:
        return RAMADAN
    firsts = {day.year: day.timetuple().tm_yday for day in reversed(dates) if day.year in SAMPLE_YEARS}
    return NEXT_WEEKS if firsts and np.ptp(list(firsts.values())) > FIXED_WITHIN_DAYS else NEXT_DAYS


def _numbered(dates: list[date]) -> Integers:
    return np.array(dates, "datetime64[D]").astype(np.int64)


def _day_bounds(grid: Grid, periods: Periods) -> tuple[Integers, Integers]:
    first = grid.days(periods)
    return first, np.maximum(grid.days(periods + 1), first + 1)
