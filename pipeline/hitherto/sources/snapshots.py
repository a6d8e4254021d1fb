"""The date in a file's name, for a table whose files are dated exports."""

import re
from contextlib import suppress

import pandas as pd

_MONTHS = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
_MONTH_NAME = rf"(?<![a-z])(?P<month>{_MONTHS}|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?!\d)"
# The most exact first. Dates like 03-04-2024 are left out, since a name does not say which of the two is the day.
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}(?P<gap>[-_./ ])(?P<month>\d\d?)(?P=gap){_DAY}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?(?!\d)",
        rf"year={_YEAR}/month=(?P<month>\d\d?)(?:/day={_DAY})?",
        rf"{_YEAR}[-_./ ]?{_MONTH_NAME}(?:[-_./ ]?{_DAY})?",
        rf"{_MONTH_NAME}[-_. ]?{_DAY}[-_., ]+{_YEAR}(?!\d)",
        rf"(?:(?<!\d){_DAY}[-_. ]?)?{_MONTH_NAME}[-_. ]?{_YEAR}(?!\d)",
        rf"(?<!\d[-_./ ]\d\d[-_./ ]){_YEAR}[-_./ ]?(?P<month>\d\d)(?!\d)",
    )
]


def date_in_name(name: str) -> pd.Period | None:
    """The day or the month that a file's path names, if any. Of several, the latest counts."""
    for spelling in _SPELLINGS:
        if dates := [date for match in spelling.finditer(name.lower()) if (date := _period(match.groupdict()))]:
            return max(dates, key=lambda date: date.end_time)
    return None


def _period(parts: dict[str, str | None]) -> pd.Period | None:
    month, day = str(parts["month"]), parts.get("day")
    with suppress(ValueError):
        number = int(month) if month.isdigit() else pd.to_datetime(month[:3], format="%b").month
        return pd.Timestamp(int(str(parts["year"])), number, int(day or 1)).to_period("D" if day else "M")
    return None
