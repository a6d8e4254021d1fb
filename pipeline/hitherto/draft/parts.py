"""Times that are spread over several columns, and columns that only repeat a part of a time."""

from collections.abc import Iterator
from itertools import pairwise, product, takewhile

import pandas as pd

from hitherto.draft.dates import DayFirst, as_date
from hitherto.draft.found import FoundColumn, FoundTable
from hitherto.draft.reader import MOSTLY, ColumnReader
from hitherto.sources.raw import side_by_side
from hitherto.time.calendar import Calendar

CALENDAR_PARTS = {"year": ["%Y"], "month": ["%m", "%B", "%b"], "day": ["%d"], "hour": ["%H"], "minute": ["%M"]}
SAME_PART = 0.8
"""Weeks that begin on another day than the calendar's agree with it on six days of seven."""


def join_times(table: FoundTable, calendar: Calendar, day_first: DayFirst) -> None:
    """A year and a month, or a date and a time of day, become one column."""

    def reader(parts: list[str]) -> ColumnReader:
        text = side_by_side([table.raw.frame[table.columns[part].source_name] for part in parts])
        return ColumnReader(table, text.rename(" and ".join(parts)), calendar)

    for parts, form in _calendar_parts(table):
        if column := reader(parts).fits(type="timestamp" if "%H" in form else "date", format=form):
            if whole := _same_time(table, column, pd.Timedelta(days=1 if "%d" in form else 31)):
                for part in parts:
                    table.columns[part].leave_out(f"repeats a part of {whole}")
            else:
                table.join(parts, "date", column)
            break
    if "year" in table.dates and not _is_timed_by_year(table):
        years = table.raw.frame[table.columns["year"].source_name]
        table.columns["year"] = ColumnReader(table, years, calendar).read(type="number")
    for parts in _days_and_clocks(table):
        if column := as_date(reader(parts), parts[0], day_first):
            table.join(parts, parts[0], column)


def _calendar_parts(table: FoundTable) -> Iterator[tuple[list[str], str]]:
    """The columns that may complete a year, with a format. The finest come first."""
    parts = list(takewhile(table.columns.__contains__, CALENDAR_PARTS)) if "year" in table.dates else []
    for count in range(len(parts), 1, -1):
        for formats in product(*(CALENDAR_PARTS[part] for part in parts[:count])):
            yield parts[:count], " ".join(formats)


def _same_time(table: FoundTable, joined: FoundColumn, within: pd.Timedelta) -> str | None:
    """The column that already has the time that the parts make, perhaps in another zone."""
    others = (name for name in table.dates if name != "year")
    return next(
        (name for name in others if ((table.values(name) - joined.values).abs() < 1.5 * within).mean() >= MOSTLY), None
    )


def _is_timed_by_year(table: FoundTable) -> bool:
    """Beside a fuller date, or in a list with one row for each thing, a year is a fact such as when it was built."""
    is_list = any(table.is_unique(name) for name in table.of_type("id")) and not table.is_unique("year")
    return table.dates == ["year"] and not is_list


def _days_and_clocks(table: FoundTable) -> list[list[str]]:
    """Each date that is followed by a column of its name, with "time" for "date"."""
    return [
        [day, clock]
        for day, clock in pairwise(table.columns)
        if day in table.of_type("date") and clock == day.replace("date", "time") and table.columns[clock].left_out
    ]


def leave_out_calendar_numbers(table: FoundTable) -> None:
    """A week's or a month's number is no amount: its sums and trends would only tell a model the date."""
    if not table.time:
        return
    times = table.values(table.time)
    parts = {
        "year": times.dt.year,
        "quarter": times.dt.quarter,
        "month": times.dt.month,
        "week": times.dt.isocalendar()["week"].astype("int64"),
        "running week": (times - times.min()).dt.days // 7,
        "day": times.dt.day,
        "weekday": times.dt.day_of_week,
        "hour": times.dt.hour,
    }
    # With a row a week, a figure that happens to grow by one each time would match a running week.
    if times.is_unique:
        del parts["running week"]
    for name in table.of_type("number"):
        values = table.values(name)
        if (values % 1 == 0).all() and (part := next((each for each in parts if _repeats(values, parts[each])), None)):
            table.columns[name].leave_out(f"repeats the {part} of {table.time}")


def _repeats(values: pd.Series, part: pd.Series) -> bool:
    """Whether the values are the part, counted from any start."""
    if part.nunique() <= 2:
        return bool((values == part).all()) and part.min() > 1000  # Only a year is too large to match by chance.
    return (values - part).value_counts(normalize=True).iloc[0] >= SAME_PART > part.value_counts(normalize=True).iloc[0]
