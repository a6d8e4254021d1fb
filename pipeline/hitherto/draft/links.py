"""Guessing the entity, each table's key, and the ids that point from one table to another."""

from itertools import permutations

import pandas as pd

from hitherto.draft.found import NEARLY_ALL, FoundColumn, FoundTable, identifier, says
from hitherto.draft.timing import BIRTH_WORDS, regular_step
from hitherto.errors import InputError

CONTAINED = 0.9
ONLY_SERIES = "all"
MATCHED = "matched by its values: check that it is the same id"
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


def find_shared_ids(tables: list[FoundTable]) -> None:
    """A column that two tables have, with the same values, is an id if it helps to name the rows of one of them."""
    for table, other in permutations(tables, 2):
        theirs = other.of_type("id", "category", "number")
        for name in (name for name in table.of_type("id", "category", "number") if name in theirs):
            pair = table.columns[name], other.columns[name]
            is_open = any(each.type != "id" for each in pair) and not any("sensitive" in each.settings for each in pair)
            if is_open and _names_rows(other, name) and _is_within(table, name, other, name):
                for column in pair:
                    column.make_id()


def _names_rows(table: FoundTable, name: str) -> bool:
    """Whether the column alone, or with the time, tells the rows apart, as an airport does in hourly weather."""
    column = table.columns[name]
    if column.type == "number" and (column.values % 1 != 0).any():
        return False
    if column.type == "id" or table.is_unique(name):
        return True
    if not table.time or table.count_distinct(name, table.time) < NEARLY_ALL * table.rows:
        return False
    return regular_step(table, [name])[1] is not None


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

    candidates = (name for table in tables for name in table.of_type("id", "category"))
    names = dict.fromkeys(name for name in candidates if not says(name, BIRTH_WORDS))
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
                table.columns[name].make_id()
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
                if _belongs_to(table, target, entity):
                    del table.settings["static"]
                    table.settings["time"] = f"{target.name}.{target.time}"
                    table.comments["time"] = "these rows have no date of their own"


def is_linked(table: FoundTable, tables: list[FoundTable], entity: list[str]) -> bool:
    """Whether features can reach the table from the entity."""
    holders = [each for each in tables if set(entity) & set(each.columns)]
    return any(each is table or _points_to(table, each) or shared_ids(each, table) for each in holders)


def shared_ids(table: FoundTable, other: FoundTable) -> set[str]:
    return set(table.of_type("id")) & set(other.of_type("id"))


def _points_to(table: FoundTable, other: FoundTable) -> bool:
    return any(column.settings.get("to") == other.name for column in table.columns.values())


def _belongs_to(table: FoundTable, parent: FoundTable, entity: list[str]) -> bool:
    """Whether undated rows came about with the dated row that they point to: an order's lines, a campaign's members."""
    if "static" not in table.settings or not parent.time or parent.settings["key"] in entity:
        return False
    return any(name in table.columns or name in parent.columns for name in entity)


def _adopt_other_names(tables: list[FoundTable], entity: str) -> None:
    """One export's `EmpNo` is another's `employee_id`. A table that an id links already needs no such guess."""
    holders = [table for table in tables if entity in table.columns]
    for table in tables:
        if entity in table.columns or any(shared_ids(table, holder) for holder in holders):
            continue
        for name in table.of_type("id"):
            if any(_is_same_id(table, name, holder, entity) for holder in holders):
                table.rename(name, entity)
                table.columns[entity].comment = MATCHED
                break


def _is_same_id(table: FoundTable, name: str, holder: FoundTable, entity: str) -> bool:
    """Any two ids that count up from 1 share their values, so for those the names must begin alike too."""
    if not (_is_within(table, name, holder, entity) or _is_within(holder, entity, table, name)):
        return False
    both = _distinct(table, name).union(_distinct(holder, entity))
    counts_up = both.str.fullmatch(r"\d{1,9}").all() and len(both) > both.astype("int64").max() / 4
    return not counts_up or name[:3] == entity[:3]


def _target(tables: list[FoundTable], table: FoundTable, name: str, entity: list[str]) -> FoundTable | None:
    for other in tables:
        key = other.settings.get("key")
        named = (key == name and table.settings.get("key") != name) or ([key] == entity and says(name, POINTER_WORDS))
        if key and named and _is_within(table, name, other, key):
            return other
    return None


def _is_within(table: FoundTable, name: str, other: FoundTable, other_name: str) -> bool:
    ours = _distinct(table, name)
    return len(ours) > 0 and ours.isin(_distinct(other, other_name)).mean() >= CONTAINED


def _distinct(table: FoundTable, name: str) -> pd.Index:
    return pd.Index(table.values(name).dropna().unique()).astype("str").str.removesuffix(".0")
