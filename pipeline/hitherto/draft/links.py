"""Guessing the entity, each table's key, and the ids that point from one table to another."""

import pandas as pd

from hitherto.draft.found import FoundColumn, FoundTable, identifier, says
from hitherto.draft.timing import NEARLY_ALL, regular_step
from hitherto.errors import InputError

CONTAINED = 0.9
ONLY_SERIES = "all"
POINTER_WORDS = "manager|supervisor|boss|parent|referrer"


def name_bare_ids(tables: list[FoundTable]) -> None:
    """Calls the `id` of `customers` `customer_id`, as other tables would."""
    for table in tables:
        others = [name for other in tables if other is not table for name in other.of_type("id")]
        stems = [
            table.name.removesuffix("s") or "row",
            table.name.removesuffix("es"),
            table.name.removesuffix("ies") + "y",
        ]
        name = next((f"{stem}_id" for stem in stems if f"{stem}_id" in others), f"{stems[0]}_id")
        if "id" in table.columns and name not in table.columns and (name in others or table.is_unique("id")):
            shared = [other for other in tables if "id" in other.columns and not other.is_unique("id")]
            if not any(_is_within(other, "id", table, "id") for other in shared):
                table.rename("id", name)


def name_single_series(tables: list[FoundTable]) -> None:
    """Gives an id to a table of dates and numbers that are about one thing, such as a company's daily sales."""
    has_names = any(_recurs(table, name) for table in tables for name in table.of_type("id", "category"))
    ids = [(table, name) for table in tables for name in table.of_type("id")]
    if len({name for _, name in ids}) < len(ids) or any(_recurs(*each) for each in ids):
        return
    name = identifier("series", {name for table in tables for name in table.columns})
    for table in tables:
        if table.time and not table.end and table.of_type("number"):
            is_regular = table.count_distinct(table.time) >= NEARLY_ALL * table.rows and regular_step(table, [])[1]
            if is_regular or not (has_names or ids):
                values = pd.Series(ONLY_SERIES, table.values(table.time).index, "category")
                column = FoundColumn(name, {"type": "id", "value": ONLY_SERIES}, values, "all rows are one series")
                table.columns = {name: column} | table.columns


def entity_choices(tables: list[FoundTable]) -> list[str]:
    """The likeliest first: an id whose rows have an end, then one that most tables have, then one that recurs."""

    def promise(name: str) -> tuple[float, ...]:
        holders = [table for table in tables if name in table.columns]
        ends = any(table.has_spells(name) for table in holders)
        is_id = any(name in table.of_type("id") for table in holders)
        recurs = any(_recurs(table, name) for table in holders)
        is_series = any(table.columns[name].is_fixed for table in holders)
        return (
            is_series,
            ends and is_id,
            is_id and (recurs or len(holders) > 1),
            recurs,
            is_id,
            len(holders),
            max(table.values(name).nunique() for table in holders),
        )

    names = dict.fromkeys(name for table in tables for name in table.of_type("id", "category"))
    if not names:
        raise InputError("init: no column says whom or what a row is about. Name one with --entity, or add one.")
    return sorted(names, key=promise, reverse=True)


def _recurs(table: FoundTable, name: str) -> bool:
    """Whether a value comes back at another time, as a customer does, and an order's number on its lines does not."""
    return bool(table.time) and 1 < table.values(name).nunique() < table.count_distinct(name, str(table.time))


def link_tables(tables: list[FoundTable], entity: list[str]) -> None:
    for table in tables:
        for name in set(entity) & set(table.columns):
            if not table.columns[name].is_fixed:
                table.columns[name].settings, table.columns[name].left_out = {"type": "id"}, False
    if len(entity) == 1:
        _adopt_other_names(tables, entity[0])
    for table in tables:
        unique = [name for name in table.of_type("id") if table.is_unique(name)]
        if unique and "key" not in table.settings:
            table.settings["key"] = min(
                unique, key=lambda name: (not says(name, table.name.rstrip("s")), name not in entity)
            )
    for table in tables:
        for name in table.of_type("id"):
            if name not in entity and (target := _target(tables, table, name, entity)):
                table.columns[name].settings["to"] = target.name
                if "static" in table.settings and target.time and target.settings["key"] not in entity:
                    _take_time_from(table, target, entity)


def skip_anonymous_rows(table: FoundTable, entity: list[str]) -> list[str]:
    """Guests' orders are nobody's, and would stop a run as bad rows. Gives a note on each id that has gaps."""
    gaps = {name: table.values(name).isna().sum() for name in entity if name in table.columns}
    # A few gaps are accidents, which may hide an outcome: a run points those out.
    gaps = {name: count for name, count in gaps.items() if count >= max(10, table.rows / 100)}
    if gaps:
        table.settings["where"] = " and ".join(f"{name} is not missing" for name in gaps)
        table.comments["where"] = "the other rows belong to nobody"
    return [f"Left out the rows of {table.name} without {name}: {gaps[name]:,} of {table.rows:,}." for name in gaps]


def is_linked(table: FoundTable, tables: list[FoundTable], entity: list[str]) -> bool:
    """Whether features can reach the table from the entity."""
    holders = [each for each in tables if set(entity) & set(each.columns)]
    return any(each is table or _points_to(each, table) or _points_to(table, each) for each in holders)


def _points_to(table: FoundTable, other: FoundTable) -> bool:
    return any(column.settings.get("to") == other.name for column in table.columns.values())


def _take_time_from(table: FoundTable, parent: FoundTable, entity: list[str]) -> None:
    if not set(entity) & set(table.columns) and set(entity) & set(parent.columns):
        del table.settings["static"]
        table.settings["time"] = f"{parent.name}.{parent.time}"
        table.comments["time"] = "these rows have no date of their own"


def _adopt_other_names(tables: list[FoundTable], entity: str) -> None:
    """One export's `EmpNo` is another's `employee_id`."""
    holders = [table for table in tables if entity in table.columns]
    for table in tables:
        elsewhere = {name for other in tables if other is not table for name in other.columns}
        for name in [] if entity in table.columns else table.of_type("id"):
            if name not in elsewhere and any(
                _is_within(table, name, each, entity) or _is_within(each, entity, table, name) for each in holders
            ):
                table.rename(name, entity)
                table.columns[entity].comment = "matched by its values: check that it is the same id"
                break


def _target(tables: list[FoundTable], table: FoundTable, name: str, entity: list[str]) -> FoundTable | None:
    for other in tables:
        key = other.settings.get("key")
        named = (key == name and table.settings.get("key") != name) or ([key] == entity and says(name, POINTER_WORDS))
        if key and named and _is_within(table, name, other, key):
            return other
    return None


def _is_within(table: FoundTable, name: str, other: FoundTable, other_name: str) -> bool:
    ours, theirs = (
        each.values(column).dropna().astype("str").unique() for each, column in ((table, name), (other, other_name))
    )
    return len(set(ours) & set(theirs)) >= CONTAINED * len(ours) > 0
