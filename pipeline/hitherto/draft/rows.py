"""Finding the rows that are about nobody, and would stop a run as bad rows."""

from hitherto.draft.found import FoundTable
from hitherto.spec.columns import DATES


def skip_rows_of_nobody(table: FoundTable, entity: list[str]) -> list[str]:
    """Sets the table's `where` to leave out guests' orders and rows of totals. Gives a note on each."""
    conditions: dict[str, str] = {}
    for name in (name for name in entity if name in table.columns):
        gaps = table.values(name).isna().sum()
        # A few gaps are accidents, which may hide an outcome: a run points those out.
        if gaps >= max(10, table.rows / 100):
            conditions[f"{name} is not missing"] = (
                f"the rows of {table.name} without {name}: {gaps:,} of {table.rows:,}"
            )
    for condition in _conditions_against_totals(table, entity):
        conditions.setdefault(condition, f"what looks like a row of totals in {table.name}")
    if conditions:
        table.settings["where"] = " and ".join(conditions)
        table.comments["where"] = "the other rows belong to nobody"
    return [f"Left out {rows}." for rows in dict.fromkeys(conditions.values())]


def _conditions_against_totals(table: FoundTable, entity: list[str]) -> list[str]:
    """A row of totals has no date, and names no entity: it has a gap there, or a word that no dated row has."""
    name = next((name for name in entity if name in table.undated), None)
    if name is None:
        return []
    words = table.undated[[each for each in table.of_type("id", "category", "text", *DATES) if each in table.undated]]
    labels = words[words.count(axis="columns") <= 1][name]
    new = [label for label in labels.dropna().unique() if not (table.values(name) == label).any()]
    conditions = [f"{name} != {label!r}" for label in new if not any(map(str.isdigit, label))]
    # More than one to a file are no totals, but rows that lost their dates.
    if len(conditions) > len(table.raw.parts):
        return []
    return [*conditions, *([f"{name} is not missing"] if labels.hasnans else [])]
