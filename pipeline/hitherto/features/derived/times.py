"""Parts of a time, and the days between it and the dates in a calendar."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.errors import InputError, suggest
from hitherto.features.derived.reference import Reference
from hitherto.frames import distinct
from hitherto.time.calendar import Calendar

PARTS_OF_DAY = np.array(["night", "morning", "afternoon", "evening"], dtype=object)
Days = NDArray[np.datetime64]
DatesIn = Callable[[NDArray], Days]
"""Gives a calendar's dates in these years."""


def wall_clock(time: pd.Series, zone: pd.Series | None = None) -> pd.Series:
    """What the clock showed: in each row's own zone, with its daylight saving, or else in the project's."""
    if zone is None:
        return time.dt.tz_localize(None)
    wall = np.full(len(time), "NaT", dtype="datetime64[us]")
    codes, names = distinct(zone)
    known = available_timezones() | {"UTC"}
    for code, rows in pd.Series(codes).groupby(codes).indices.items():
        if code < 0:
            continue
        if names[code] not in known:
            raise InputError(f'"{names[code]}" is not a time zone. {suggest(names[code], sorted(known))[:120]}')
        wall[rows] = time.iloc[rows].dt.tz_convert(names[code]).dt.tz_localize(None)
    return pd.Series(wall)


def part(time: Sequence[pd.Series], of_clock: Callable[[pd.DatetimeIndex], Any]) -> Any:
    """`of_clock` of each distinct time. Words become a category."""
    codes, clock = pd.factorize(wall_clock(*time))
    values = np.asarray(of_clock(clock))
    if values.dtype.kind == "O" and pd.api.types.infer_dtype(values) in ("string", "empty"):
        return pd.Categorical(pd.array(values, dtype="str")).take(codes, allow_fill=True)
    return np.append(values.astype(float), np.nan)[codes]


def days_between(start: pd.Series, end: pd.Series) -> NDArray:
    calendar = Calendar(str(start.dt.tz))
    return calendar.days_between(calendar.instants(start), calendar.instants(end))


def is_on(time: Sequence[pd.Series], dates_in: DatesIn) -> NDArray:
    return _against(time, dates_in, np.isin)


def days_to(time: Sequence[pd.Series], dates_in: DatesIn, within: float = np.inf) -> NDArray:
    return _against(time, dates_in, lambda days, dates: _to_next(days, dates, within))


def days_since(time: Sequence[pd.Series], dates_in: DatesIn, within: float = np.inf) -> NDArray:
    return _against(time, dates_in, lambda days, dates: _to_next(-days, -dates[::-1], within))


def _to_next(days: NDArray, dates: NDArray, within: float) -> NDArray:
    gaps = np.append(dates, np.nan)[np.searchsorted(dates, days)] - days
    return np.where(gaps <= within, gaps, np.nan)


def _against(time: Sequence[pd.Series], dates_in: DatesIn, measure: Callable[[NDArray, NDArray], NDArray]) -> NDArray:
    def of_clock(clock: pd.DatetimeIndex) -> NDArray:
        # Two years each way hold every date that is within reach of any row, whichever rows share its batch.
        years = np.unique(np.add.outer(np.unique(clock.year), np.arange(-2, 3)).clip(1, 9998))
        days = clock.to_numpy().astype("datetime64[D]")
        return measure(days.astype(np.int64), np.unique(dates_in(years)).astype(np.int64))

    return part(time, of_clock)


@dataclass(frozen=True)
class Holidays:
    country: str
    region: str | None
    named: str | None

    def __call__(self, years: NDArray) -> Days:
        from holidays import country_holidays

        # Without a language the names would follow the machine's locale.
        calendar = country_holidays(self.country, self.region, years.tolist(), language="en_US")
        dates = [day for day, name in calendar.items() if (self.named or "").lower() in name.lower()]
        return np.array(dates, dtype="datetime64[D]")


@dataclass(frozen=True)
class Paydays:
    days: Sequence[int | str]
    fortnightly_from: date | None
    weekends: str

    def __call__(self, years: NDArray) -> Days:
        months = np.add.outer((years - 1970) * 12, np.arange(12)).ravel().astype("datetime64[M]")
        first, last = months.astype("datetime64[D]"), (months + 1).astype("datetime64[D]") - 1
        dates = [last if day == "last" else np.minimum(first + (int(day) - 1), last) for day in self.days]
        if self.fortnightly_from:
            soonest = first + (np.datetime64(self.fortnightly_from) - first).astype(int) % 14
            dates += [soonest, soonest + 14, soonest + 28]
        due = np.concatenate(dates)
        if self.weekends == "same":
            return due
        return np.busday_offset(due, 0, "preceding" if self.weekends == "before" else "following")


def listed(dates: list[date] | None, table: Reference | None) -> DatesIn:
    days = np.array(dates or [], dtype="datetime64[D]")
    if table:
        days = np.append(days, wall_clock(table.values.dropna()).to_numpy().astype("datetime64[D]"))
    return lambda years: days
