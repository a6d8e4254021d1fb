"""Finding tables that hold the same rows again and again, as they stood on different days."""

import pandas as pd

from hitherto.draft.found import NEARLY_ALL, FoundTable
from hitherto.sources.snapshots import date_in_name

REPEATS = 1.2
"""The fewest rows an id must have on average."""


def find_snapshots(table: FoundTable, dates: list[str]) -> None:
    """Taken as one list, copies would show a leaver's old row open, and the last copy would show today's values.

    `dates` are the columns that might say on which day a copy was taken.
    """
    files = pd.Series(table.raw.files(table.index.to_numpy()), table.index)
    if files.nunique() > 1 and (key := _repeated_id(table, files)):
        if all(date_in_name(part.label) for part in table.raw.parts):
            _set(table, key, "snapshots", True, "each file is the whole table on the date in its name")
        else:
            _set(table, key, "duplicates", "last", "the files repeat rows: the last by name stands")
        return
    for date in (date for date in dates if date != table.time):
        days = table.values(date)
        if days.nunique() <= table.rows / 5 and (key := _repeated_id(table, days)):
            if any(_is_filled_in_once(table, key, other) for other in table.dates):
                _set(table, key, "snapshots", date, "the rows of each date are the whole table on that date")
            else:
                table.settings["time"] = date  # The date that was taken for the time is a fact about the id.
            return


def _repeated_id(table: FoundTable, copies: pd.Series) -> str | None:
    """The id that is in each copy once, and has the same time in all of them."""
    for name in table.of_type("id", "category"):
        ids = table.values(name)
        count = ids.nunique()
        if ids.hasnans or table.rows < REPEATS * count or pd.DataFrame({"id": ids, "copy": copies}).duplicated().any():
            continue
        if not table.time or count >= NEARLY_ALL * table.count_distinct(name, table.time):
            return name
    return None


def _is_filled_in_once(table: FoundTable, key: str, date: str) -> bool:
    """As the day on which someone left is: empty until then, and the same ever after."""
    values = table.values(date)
    return values.hasnans and (values.groupby(table.values(key), observed=True).nunique() <= 1).mean() >= NEARLY_ALL


def _set(table: FoundTable, key: str, setting: str, value: object, comment: str) -> None:
    table.columns[key].make_id()
    table.settings |= {"key": key, setting: value}
    table.comments[setting] = comment
    if setting == "snapshots":
        table.settings.pop("static", None)
    copies = table.values(value) if isinstance(value, str) and setting == "snapshots" else table.index.to_series()
    table.keep(~table.values(key)[copies.sort_values(kind="stable").index].duplicated(keep="last").sort_index())
