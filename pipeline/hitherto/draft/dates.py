"""Finding the format in which a column's values are dates, if there is one."""

import re
from collections.abc import Callable
from itertools import product
from typing import Any

import pandas as pd

from hitherto.draft.found import FoundColumn, says
from hitherto.draft.reader import HALF, MOSTLY, ColumnReader

DATE_WORDS = "date|day|time|timestamp|ts|at|on|when|created|hired|started|left"
MONTH_WORDS = "month|period|yyyymm"
_COUNTED = {"excel": (20_000, 80_000), "unix": (5e8, 5e9), "unix_ms": (5e11, 5e12)}
_COMPACT = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d"
_NUMERIC_DATE = re.compile(r"\d\d?([/.-])(\d\d?|[A-Za-z]{3})\1(\d{4}|\d\d)( \d\d?:\d\d)?(:\d\d)?( ?[AaPp][Mm])?( UTC)?")
_MONTHS = {r"\d{4}[/-]\d\d?": "%Y{}%m", r"\d\d?[/-]\d{4}": "%m{}%Y", r"[A-Za-z]{3}[ -]\d{4}": "%b{}%Y"}
_MONTHS |= {r"[A-Za-z]{3,9} \d{4}": "%B{}%Y"}

DayFirst = Callable[[str], bool]
"""Given a date that could be either, with its place, says whether the day comes first."""


def as_date(reader: ColumnReader, name: str, day_first: DayFirst) -> FoundColumn | None:
    for share, settings in product((MOSTLY, HALF), _date_settings(reader, name, day_first)):
        if column := reader.fits(share, **settings, type="timestamp"):
            if column.left_out:
                return column
            times = column.values.dropna()
            if not times.dt.year.between(1800, 2200).mean() >= MOSTLY / 2:
                continue
            # Exports often add 00:00:00 to a date. Read as an instant, the day would be known as it began.
            own_clock = reader.raw.dropna().dt if isinstance(reader.raw.dtype, pd.DatetimeTZDtype) else times.dt
            if (own_clock.hour == 0).all() and (own_clock.minute == 0).all():
                column = reader.read(**settings, type="date")
            # strptime puts the years 00 to 68 in this century.
            if "%y" in settings.get("format", "") and times.dt.year.max() > pd.Timestamp.now().year + 20:
                column.leave_out(f"has two-digit years, and one would be read as {times.dt.year.max()}")
            return column
    return None


def _date_settings(reader: ColumnReader, name: str, day_first: DayFirst) -> list[dict[str, Any]]:
    """The ways in which the column might be a date."""
    if reader.raw.dtype.kind == "M":
        return [{}]
    typical = reader.names[len(reader.names) // 2]
    if reader.share_like(r"-?\d*[.,]?\d*") >= MOSTLY:
        return _settings_of_numbers(reader, name, typical)
    for pattern, form in _MONTHS.items():
        if reader.share_like(pattern) >= MOSTLY:
            return [{"format": form.format(re.sub(r"\w", "", typical))}]
    if says(name, MONTH_WORDS) and reader.share_like(r"[A-Za-z]{3}-\d\d") == 1:
        return [{"format": "%b-%y"}]
    if written := _NUMERIC_DATE.fullmatch(typical):
        return _settings_of_days_and_months(reader, written, day_first)
    return [{}] if reader.share_like(r".*\d{4}.*|.*\d\D+\d.*") else []


def _settings_of_numbers(reader: ColumnReader, name: str, typical: str) -> list[dict[str, Any]]:
    if name == "year":
        return [{"format": "%Y"}]
    if says(name, MONTH_WORDS) and reader.share_like(r"\d{6}") == 1:
        return [{"format": "%Y%m"}]
    if not says(name, DATE_WORDS):
        # Running numbers pass for such dates only within a single month.
        is_compact = reader.share_like(_COMPACT) == 1 and reader.names.str[:6].nunique() > 2
        return [{}] if is_compact else []
    number = pd.to_numeric(typical, errors="coerce")
    return [*({"format": form} for form, (low, high) in _COUNTED.items() if low < number < high), {}]


def _settings_of_days_and_months(
    reader: ColumnReader, written: re.Match[str], day_first: DayFirst
) -> list[dict[str, Any]]:
    mark, middle, year, clock, seconds, half, zone = written.groups("")
    tail = mark + ("%Y" if len(year) == 4 else "%y")
    if clock:
        tail += " %I:%M" if half else " %H:%M"
    if seconds:
        tail += ":%S"
    if half:
        tail += f"{half[:-2]}%p"
    if zone:
        tail += " %Z"
    if middle.isalpha():
        return [{"format": f"%d{mark}%b{tail}"}]
    day, month = {"format": f"%d{mark}%m{tail}"}, {"format": f"%m{mark}%d{tail}"}
    as_day, as_month = (reader.read(type="timestamp", **each).values.count() for each in (day, month))
    if as_day == as_month and mark != ".":
        doubt = f'{reader.table.raw.parts[0].label}: "{reader.raw.name}" has dates like "{written[0]}"'
        return [day if day_first(doubt) else month]
    # The format is written down, so that a later export with only early days is read the same way.
    return [day if as_day >= as_month else month, {}]
