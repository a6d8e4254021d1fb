"""Dates and times, from text or from typed columns."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from hitherto.clean.spellings import Mask, Unclear
from hitherto.spec.columns import COUNTED_FORMATS, Column
from hitherto.spec.duration import Duration
from hitherto.time.calendar import DAY, Calendar, Instants

NO_TIME = np.iinfo(np.int64).min
"""NumPy's and pandas' missing time."""

_OFFSET = r"(?:Z|[+-]\d\d(?::?\d\d)?)"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
_ISO = rf"\d{{4}}-\d\d-\d\d(?:[T ]{_CLOCK} ?{_OFFSET}?)?"
_DAY_AND_CLOCK = rf"^(?P<day>.+?)(?:[T ,]+(?P<clock>{_CLOCK}) ?(?P<half>[AaPp][Mm])? ?(?P<zone>UTC|GMT|{_OFFSET})?)?$"
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d")
_EXCEL_1970 = 25_569
_YEARS_1_TO_9999 = (-62_135_596_800e6, 253_402_300_800e6)


@dataclass(frozen=True)
class Times:
    """Times as their source wrote them."""

    clock: Instants
    """Microseconds since 1970: in UTC where `zoned`, and else on the project's clock."""
    zoned: Mask | bool = False
    bare: Mask | bool = False
    """Written as a date, with no time of day."""

    def in_zone(self, column: Column) -> "Times":
        """With the column's `timezone` given to the times that have none. A date stays the same date everywhere."""
        if not column.timezone:
            return self
        local = ~(self.zoned | self.bare | (self.clock == NO_TIME))
        if column.type == "date" and not (self.clock[local] % DAY).any():
            return self
        instants = Calendar(column.timezone).instants(self.clock.view("datetime64[us]"))
        return Times(np.where(local, instants, self.clock), self.zoned | local, self.bare)

    def instants(self, calendar: Calendar, whole_days: bool) -> Instants:
        if calendar.zone == "UTC" and not whole_days:
            return self.clock
        local = self.clock if np.all(self.zoned) else calendar.instants(self.clock.view("datetime64[us]"))
        instants = np.where(self.zoned, self.clock, local) if np.any(self.zoned) else local
        if whole_days:
            days = calendar.start_of_day(instants)
            instants = np.where(instants < days + 2 * DAY, days, instants)  # The calendar ends before 9999-12-31.
        return np.where(self.clock == NO_TIME, NO_TIME, instants)


def typed_times(values: pd.Series, whole_days: bool) -> Times:
    """A column of a timestamp or date type. Timestamps are exact instants, also at midnight."""
    bare = isinstance(values.dtype, pd.ArrowDtype) and pa.types.is_date(values.dtype.pyarrow_dtype)
    if isinstance(values.dtype, pd.ArrowDtype):
        zone = getattr(values.dtype.pyarrow_dtype, "tz", None)
        values = pa.array(values).cast(pa.timestamp("us", zone), safe=False).to_pandas()
    index = pd.DatetimeIndex(values, copy=False)
    if index.tz and whole_days:
        wall = index.tz_localize(None)
        if wall.dropna().is_normalized:  # Dates that a program gave a zone: in another they would be the day before.
            index = wall
    return Times((index if index.unit == "us" else index.as_unit("us")).asi8, bool(index.tz), bare)


def parse_times(text: pd.Series, column: Column, period: Duration | None) -> Times:
    """Each text's time. `period` is how long the rows cover, where this column is their time."""
    if column.format in COUNTED_FORMATS:
        return _counted(text, column)
    if column.format:
        iso = _iso_from_format(text, column.format).fillna(text.where(text.str.fullmatch(_ISO)))
    else:
        other = text.notna() & ~text.str.fullmatch(_ISO)
        iso = text.mask(other, _iso_from_words(text[other], period)) if other.any() else text
    return _from_iso(iso, column)


def _from_iso(iso: pd.Series, column: Column) -> Times:
    if column.type == "date":
        midnight = rf"[T ]00:00(?::00(?:\.0+)?)? ?{_OFFSET}$"
        if (iso.str.contains(midnight) == iso.str.contains(f":.*{_OFFSET}$")).all():
            iso = iso.str.replace(midnight, "", regex=True)  # As for typed dates with a zone.
    iso = iso.str.replace(r"(\.\d{6})\d+", r"\1", regex=True)
    zoned = iso.str.contains(f":.*{_OFFSET}$").to_numpy()
    clock = np.full(len(iso), NO_TIME)
    for rows in (zoned, ~zoned):  # Apart, so that no offset is carried over to a time that has none.
        times = pd.to_datetime(iso[rows], format="ISO8601", utc=True, errors="coerce", cache=False)
        clock[rows] = pd.DatetimeIndex(times).as_unit("us").asi8
    return Times(clock, zoned, (iso.str.len() == len("2024-01-31")).to_numpy())


def _counted(text: pd.Series, column: Column) -> Times:
    """Days since 1900 as spreadsheets count them, or seconds or milliseconds since 1970 in UTC."""
    counts = pd.to_numeric(text, errors="coerce").to_numpy(dtype=float)
    if column.format == "excel":
        micro = np.round((counts - _EXCEL_1970) * 86_400) * 1e6
    else:
        micro = np.round(counts * (1e6 if column.format == "unix" else 1e3))
    valid = (micro >= _YEARS_1_TO_9999[0]) & (micro < _YEARS_1_TO_9999[1])
    clock = np.where(valid, micro, 0).astype(np.int64)
    iso = _from_iso(text.where(text.str.fullmatch(_ISO)), column)
    at_midnight = clock % DAY == 0
    zoned = column.format != "excel" and not (column.type == "date" and at_midnight.all())
    bare = at_midnight & (column.format == "excel")
    return Times(np.where(valid, clock, iso.clock), np.where(valid, zoned, iso.zoned), np.where(valid, bare, iso.bare))


def _iso_from_format(text: pd.Series, pattern: str) -> pd.Series:
    zoned = bool(re.search("%[zZ]", pattern))
    try:
        # pandas reads "now" and "today" under any format.
        times = pd.to_datetime(text.where(text.str.contains(r"\d")), format=pattern, errors="coerce", utc=zoned)
    except (ValueError, re.error) as error:
        raise Unclear(int(text.notna().argmax()), f'but format "{pattern}" is not valid: {error}.') from None
    timed = zoned or re.search("%[HI]", pattern)
    iso = np.datetime_as_string(times.dt.tz_localize(None).to_numpy(), unit="us" if timed else "D")
    return (pd.Series(iso, index=text.index, dtype="str") + ("Z" if zoned else "")).where(times.notna())


def _iso_from_words(text: pd.Series, period: Duration | None) -> pd.Series:
    parts = text.str.extract(_DAY_AND_CLOCK, flags=re.ASCII)
    days = parts["day"].dropna().drop_duplicates()
    day = parts["day"].map(dict(zip(days, _iso_days(days, period), strict=True))).astype("str")
    hour = pd.to_numeric(parts["clock"].str.replace(":.*", "", regex=True))
    half = parts["half"].str.lower().map({"am": 0, "pm": 12}).astype(float)
    hour = hour.where(half.isna() | (hour > 12), hour % 12 + half).astype("Int64").astype("str")
    zone = parts["zone"].replace(["UTC", "GMT"], "Z").fillna("")
    return day + (" " + hour.str.zfill(2) + parts["clock"].str.replace(r"^\d+", "", regex=True) + zone).fillna("")


def _iso_days(days: pd.Series, period: Duration | None) -> pd.Series:
    words = days.str.replace(r"(\d)(?:st|nd|rd|th)\b", r"\1", regex=True).str.replace(r"[\s/.,-]+", " ", regex=True)
    words = words.str.strip().str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    patterns = ["%Y %m %d", *_NAMED_MONTHS]
    # A month or a year is a time only for rows that cover all of it. Elsewhere it would be known too soon.
    if period and period.months:
        patterns += ["%Y %m", "%m %Y", "%b %Y", "%B %Y", *(["%Y"] if period.months >= 12 else [])]
    iso = _iso_from_format(words, _day_month_order(days, words))
    for pattern in patterns:
        iso = iso.fillna(_iso_from_format(words, pattern))
    return iso


def _day_month_order(days: pd.Series, words: pd.Series) -> str:
    day_first, month_first = _iso_from_format(words, "%d %m %Y"), _iso_from_format(words, "%m %d %Y")
    only_day, only_month = day_first.notna() & month_first.isna(), month_first.notna() & day_first.isna()
    # Nobody writes the month first with points between.
    either = day_first.notna() & month_first.notna() & (day_first != month_first) & ~days.str.contains(".", regex=False)
    fix = 'Set the column\'s format: "%d/%m/%Y" or "%m/%d/%Y", with its own separators and any time of day.'
    if only_day.any() and only_month.any():
        raise Unclear(only_month.idxmax(), f'but "{days[only_day].iloc[0]}" has the day first. {fix}')
    if either.any() and not (only_day | only_month).any():
        raise Unclear(either.idxmax(), f"and no value shows whether the day or the month comes first. {fix}")
    return "%m %d %Y" if only_month.any() else "%d %m %Y"
