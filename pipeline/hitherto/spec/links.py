"""How tables, columns and the entity connect. Each function raises `ValueError` where a name leads nowhere."""

from typing import NamedTuple

from hitherto.errors import suggest
from hitherto.spec.columns import Column
from hitherto.spec.features import EVERYONE, Aggregate, Function, inputs_of
from hitherto.spec.root import Spec
from hitherto.spec.tables import TableSpec


class Field(NamedTuple):
    table: str
    column: str

    def __str__(self) -> str:
        return f"{self.table}.{self.column}"


def table_named(spec: Spec, name: str) -> TableSpec:
    if name not in spec.tables:
        raise ValueError(f'there is no table "{name}". {suggest(name, spec.tables)}')
    return spec.tables[name]


def column_named(spec: Spec, table: str, name: str) -> Column:
    """A declared column, or with `link.column` a column of the table that the link points to."""
    columns = table_named(spec, table).columns
    if "." in name and name not in columns and (source := lookup_source(spec, table, name)):
        return column_named(spec, *source)
    if name not in columns:
        raise ValueError(f'table "{table}" has no column "{name}". {suggest(name, columns)}')
    return columns[name]


def field_named(spec: Spec, name: str) -> Field:
    """`table.column`, or a column alone where only one of the entity's tables has it."""
    table, _, column = name.partition(".")
    if column:
        column_named(spec, table, column)
        return Field(table, column)
    if spec.row_table and name in spec.given:
        return Field(spec.row_table, name)
    linked = [table for table in spec.tables if entity_link(spec, table)]
    holders = [table for table in linked if name in spec.tables[table].columns]
    if len(holders) == 1 or (holders and name in spec.entity):
        return Field(holders[0], name)
    if holders:
        raise ValueError(f'several tables have "{name}". Write {" or ".join(f"{each}.{name}" for each in holders)}.')
    known = [f"{table}.{column}" for table in linked for column in spec.tables[table].columns]
    raise ValueError(f'no table of the entity has a column "{name}". {suggest(name, known)}')


def pointed_at(spec: Spec, table: str, link: str) -> Field:
    """The column that an id with `to` holds values of: its namesake, else the table's key, else the entity."""
    target = column_named(spec, table, link).to
    if target is None:
        raise ValueError(f'"{table}.{link}" points to no table. Declare it as {{type: id, to: TABLE}}.')
    parent = table_named(spec, target)
    for candidates in ([link] if target != table else [], parent.key, spec.entity):
        if len(candidates) == 1 and candidates[0] in parent.columns:
            return Field(target, candidates[0])
    raise ValueError(f'"{table}.{link}" points to "{target}", which needs a `key` of one column.')


def lookup_source(spec: Spec, table: str, name: str) -> Field | None:
    """Where a column that is not in the table's own source comes from."""
    columns = spec.tables[table].columns
    if name in columns:
        lookup = columns[name].lookup
        return field_named(spec, lookup) if lookup else None
    link, _, column = name.partition(".")
    return Field(pointed_at(spec, table, link).table, column)


def join_columns(spec: Spec, table: str, name: str) -> dict[str, str]:
    """For a looked-up column: each column of `table` that is matched, and its partner in the other table."""
    source, columns = lookup_source(spec, table, name), spec.tables[table].columns
    assert source
    if name not in columns:
        link = name.partition(".")[0]
        return {link: pointed_at(spec, table, link).column}
    theirs = spec.tables[source.table].columns
    own = [other for other, column in columns.items() if not column.lookup]
    if shared := [each for each in spec.entity if each in own and each in theirs]:
        return {each: each for each in shared}
    for link in own:
        if columns[link].to == source.table:
            return {link: pointed_at(spec, table, link).column}
    if shared := [each for each in own if each in theirs and columns[each].type in ("id", "category")]:
        return {each: each for each in shared if each != source.column}
    raise ValueError(f'"{table}" and "{source.table}" share no id. Point an id to it with `to: {source.table}`.')


def entity_link(spec: Spec, table: str) -> dict[str, str]:
    """Each part of the entity that the table has, and the column that holds it: its own, or its parent's."""
    columns = table_named(spec, table).columns
    if own := {part: part for part in spec.entity if part in columns}:
        return own
    for link, column in columns.items():
        parent = spec.tables.get(column.to or "")
        if parent and (parts := [part for part in spec.entity if part in parent.columns]):
            target = pointed_at(spec, table, link).column
            return {part: link if part == target else f"{link}.{part}" for part in parts}
    return {}


def shared_id(spec: Spec, table: str) -> str | None:
    """For a table without the entity: the `table.column` that leads to it, such as a store's region."""

    def names_of(name: str) -> dict[str, Column]:
        declared = spec.tables[name]
        names = {each: column for each, column in declared.columns.items() if column.type in ("id", "category")}
        return {each: names[each] for each in names if not names[each].sensitive and not declared.hidden_with(each)}

    if entity_link(spec, table):
        return None
    theirs = names_of(table)
    for home in (name for name in spec.tables if entity_link(spec, name)):
        for name, column in names_of(home).items():
            # Two categories may share a name, such as `type`, by chance.
            if column.to == table or (name in theirs and "id" in (column.type, theirs[name].type)):
                return f"{home}.{name}"
    return None


def group_of(spec: Spec, feature: Aggregate) -> Field | None:
    """The column whose value a row shares with the events that it summarises, where that is not the entity."""
    name = feature.by or feature.via or feature.among
    return field_named(spec, name) if name and name != EVERYONE else None


def group_column(spec: Spec, feature: Aggregate, group: Field) -> str | None:
    """The column of the feature's table that holds the group. None where it comes from each event's entity."""
    columns = spec.tables[feature.table].columns
    if feature.via:
        target = pointed_at(spec, *group)
        holder = target.column if target.column in columns else entity_link(spec, feature.table).get(target.column)
        if holder is None:
            raise ValueError(f'"{feature.table}" has no column "{target.column}" for {group} to point to.')
        return holder
    if group.column in columns or group.table == feature.table:
        return group.column
    if column_named(spec, *group).to == feature.table and not entity_link(spec, feature.table):
        return pointed_at(spec, *group).column
    if not entity_link(spec, feature.table):
        raise ValueError(f'"{feature.table}" has neither "{group.column}" nor the entity, so it has no such groups.')
    return None


def clock_of(spec: Spec, table: str, column: str | None) -> str | None:
    """The date column at which a column's values are events. None for the row's own time (time rule 5).

    A column with a lag has its events at the row's time, but they are known later. It has a clock that is no date.
    """
    declared = spec.tables[table]
    if column not in declared.columns or column == declared.time or declared.columns[column].lookup:
        return None
    clock = column if declared.columns[column].is_date else declared.hidden_with(column)
    return None if clock == declared.time else clock


def identity_of(spec: Spec, name: str) -> list[str]:
    """The columns by which a row is recognised in another export. Without a key, they need not be unique."""
    table = spec.tables[name]
    read = {each: column for each, column in table.columns.items() if column.parts or each in table.source_columns}
    entity = [each for each in entity_link(spec, name).values() if each in read]
    owner = entity or [each for each, column in read.items() if column.type == "id"]
    columns = [*(table.key or [*owner, table.time or ""]), table.recorded]
    return [each for each in dict.fromkeys(columns) if each and each in read and each != table.export_date]


def date_clock(spec: Spec, table: str, column: str | None) -> str | None:
    """`clock_of`, but None wherever the events are at the row's own time, however late they are known."""
    clock = clock_of(spec, table, column)
    return clock if clock and spec.tables[table].columns[clock].is_date else None


def time_column(spec: Spec, table: str, column: str | None) -> Column:
    """The date column that times these events: their clock, the table's own time, or its parent's."""
    declared, clock = spec.tables[table], date_clock(spec, table, column)
    if declared.parent and not clock:
        return column_named(spec, declared.parent, str(declared.time).partition(".")[2])
    if not clock and not declared.time:
        return Column(type="date")  # The rows happen on the day of the export that first showed them.
    return column_named(spec, table, clock or str(declared.time))


def listing_tables(spec: Spec) -> list[str]:
    """The tables that list the entities. With no `population`, any timed table that has the whole entity does."""
    if spec.population:
        return [spec.population.of]
    whole = [name for name in spec.tables if len(entity_link(spec, name)) == len(spec.entity)]
    return [name for name in whole if not spec.tables[name].static] or whole


def tables_read(spec: Spec) -> list[str]:
    """The source tables that features read. Automatic features may read any."""
    named = {feature.of for feature in spec.features.values() if isinstance(feature, Aggregate | Function)}
    named |= {name for feature in spec.features.values() for name in inputs_of(feature) if "." in name}
    read = {spec.origin(table) for name in named if (table := name.partition(".")[0]) in spec.tables}
    return [name for name in spec.source_tables if spec.automatic or name in read]
