"""Finding times that are spread over several columns: a year and a month, or a date and a time of day."""

from collections.abc import Iterator
from itertools import pairwise, product, takewhile

from hitherto.draft.found import FoundTable

CALENDAR_PARTS = {"year": ["%Y"], "month": ["%m", "%B", "%b"], "day": ["%d"], "hour": ["%H"], "minute": ["%M"]}


def calendar_parts(table: FoundTable) -> Iterator[tuple[list[str], str]]:
    """Where a year is the only date: the columns that may complete it, with a format. The finest come first."""
    parts = list(takewhile(table.columns.__contains__, CALENDAR_PARTS)) if table.dates == ["year"] else []
    for count in range(len(parts), 1, -1):
        for formats in product(*(CALENDAR_PARTS[part] for part in parts[:count])):
            yield parts[:count], " ".join(formats)


def days_and_clocks(table: FoundTable) -> list[list[str]]:
    """Each date that is followed by a column of its name, with "time" for "date"."""
    return [
        [day, clock]
        for day, clock in pairwise(table.columns)
        if day in table.of_type("date") and clock == day.replace("date", "time") and table.columns[clock].left_out
    ]
