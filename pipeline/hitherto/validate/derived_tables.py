"""Checks roll-ups and computed columns, and fills in what follows from the columns that they are made of."""

from graphlib import CycleError, TopologicalSorter

from hitherto.catalog.aggregations import AGGREGATIONS
from hitherto.spec.base import SpecError, placed_at, refuse
from hitherto.spec.columns import Column
from hitherto.spec.dependencies import build_order
from hitherto.spec.expression import tested_for_missing
from hitherto.spec.expression_types import type_of
from hitherto.spec.links import Field, column_named, table_named
from hitherto.spec.root import Spec
from hitherto.spec.tables import TableSpec
from hitherto.validate.features import check_summary, check_visible

_DECLARED_AS = {
    "flag": ("flag", "number", "category", "id"),
    "number": ("number", "category", "id"),
    "text": ("category", "id", "text"),
    "date": ("date",),
    "timestamp": ("timestamp", "date"),
    "duration": (),
}


def resolve_tables(spec: Spec) -> Spec:
    """The spec in which a roll-up has the time, key and typed columns of any other table. Roll-ups come last."""
    for name in [*spec.source_tables, *_rollups_in_order(spec)]:
        table = _with_computed_settings(name, _resolved_rollup(spec, name))
        others = {other: each for other, each in spec.tables.items() if other != name}
        spec = spec.model_copy(update={"tables": others | {name: table}})
    return spec


def with_rollup(spec: Spec, name: str, table: TableSpec) -> Spec:
    """A resolved spec with one more roll-up."""
    spec = spec.model_copy(update={"tables": spec.tables | {name: table}})
    return spec.model_copy(update={"tables": spec.tables | {name: _resolved_rollup(spec, name)}})


def check_build_order(spec: Spec) -> None:
    """Refuses a circle, and groups that are named by what is known only later."""
    for name, table in spec.tables.items():
        if table.rollup:
            with placed_at("tables", name, "rollup", "by"):
                for part in table.rollup.by:
                    _check_group_column(spec, Field(table.rollup.of, part))
    try:
        build_order(spec)
    except CycleError as error:
        circle = error.args[1]
        first = circle[0]
        place = (first.table, "columns", first.column) if isinstance(first, Field) else (first, "rollup")
        raise _circle(("tables", *place), circle) from None


def _check_group_column(spec: Spec, field: Field) -> None:
    table = spec.tables[field.table]
    if clock := table.hidden_with(field.column):
        must_pass = clock == field.column and table.columns[clock].is_date and not table.columns[clock].known
        refuse(must_pass, f'"{clock}" is hidden until it has passed. If it is fixed with its row, say known: ahead.')
        check_visible(spec, field)


def _circle(place: tuple[str, ...], circle: list[object]) -> SpecError:
    return SpecError(place, f"depends on itself: {' -> '.join(map(str, reversed(circle)))}. Break the circle.")


def _rollups_in_order(spec: Spec) -> list[str]:
    """Each after the tables whose types it takes."""
    graph = {}
    for name, table in spec.tables.items():
        if table.rollup:
            with placed_at("tables", name, "rollup", "of"):
                source = table_named(spec, table.rollup.of)
            read = [*table.rollup.by, *(column.of or "" for column in table.columns.values())]
            links = [source.columns.get(each.partition(".")[0]) for each in read if "." in each]
            graph[name] = [table.rollup.of, *(link.to for link in links if link and link.to)]
    try:
        return [name for name in TopologicalSorter(graph).static_order() if name in graph]
    except CycleError as error:
        raise _circle(("tables", error.args[1][0], "rollup"), error.args[1]) from None


def _resolved_rollup(spec: Spec, name: str) -> TableSpec:
    table = spec.tables[name]
    if not table.rollup:
        return table
    of, source = table.rollup.of, spec.tables[table.rollup.of]
    columns: dict[str, Column] = {}
    with placed_at("tables", name, "rollup", "by"):
        for part in table.rollup.by:
            refuse("." in part, f'"{part}" is in another table. Add it to "{of}" as a `lookup`, and name that.')
            columns[part] = _copy_of(column_named(spec, of, part))
    time, period = source.time, source.period
    with placed_at("tables", name, "rollup", "of"):
        if time:
            home, time = time.split(".", 1) if source.parent else (of, time)
            columns[time] = _copy_of(column_named(spec, home, time)).model_copy(update={"known": None})
    for column, declared in table.columns.items():
        with placed_at("tables", name, "columns", column):
            refuse(column in columns, f'the roll-up has this column already, from "{of}". Remove or rename it.')
            columns[column] = _summary_column(spec, name, column) if declared.agg else declared
    inherited = {setting: getattr(source, setting) for setting in ("delay", "ahead", "static")}
    resolved = table.model_copy(
        update=inherited | {"time": time, "period": period, "key": table.rollup.by, "columns": columns}
    )
    with placed_at("tables", name):
        try:
            resolved.check_names()
        except SpecError as error:
            raise SpecError(("tables", name, *error.place), str(error)) from None
    return resolved


def _copy_of(column: Column) -> Column:
    """A column that holds values of another. They were visible in the source, so a date is not hidden again."""
    kept = {setting: getattr(column, setting) for setting in ("type", "to", "fold", "sensitive", "vouched")}
    return Column.model_validate(kept | {"known": "ahead" if column.is_date else None})


def _summary_column(spec: Spec, table: str, name: str) -> Column:
    declared, summary = spec.tables[table].columns[name], spec.tables[table].summary(name)
    check_summary(spec, ("tables", table, "columns", name), summary)
    aggregation = AGGREGATIONS[summary.agg]
    refuse(aggregation.moves_with_time, f"{summary.agg} changes as time passes. Write it as a feature of the roll-up.")
    inputs = [column_named(spec, summary.table, each) for each in declared.summarised]
    result = _copy_of(inputs[0]) if aggregation.gives == "value" else Column.model_validate(aggregation.gives)
    refuse(declared.type not in ("number", result.type), f"{summary.agg} gives a {result.type}. Remove `type`.")
    settings = {
        "type": result.type,
        "fold": result.fold,
        "to": declared.to or (result.to if summary.column and "." not in summary.column else None),
        "known": declared.known or result.known,
        "sensitive": declared.sensitive or any(each.sensitive for each in inputs),
    }
    return declared.model_copy(update=settings)


def _with_computed_settings(name: str, table: TableSpec) -> TableSpec:
    columns = dict(table.columns)
    for column in table.computed:
        declared = columns[column]
        with placed_at("tables", name, "columns", column, "expr"):
            _check_computed(table, column)
        # A computed date is known with its inputs, and need not pass first.
        is_ahead = declared.is_date and column not in (table.time, table.recorded)
        columns[column] = declared.model_copy(
            update={
                "sensitive": declared.sensitive or any(columns[each].sensitive for each in table.inputs_of(column)),
                "known": declared.known or ("ahead" if is_ahead else None),
            }
        )
    return table.model_copy(update={"columns": columns})


def _check_computed(table: TableSpec, name: str) -> None:
    declared = table.columns[name]
    assert declared.expr
    found = type_of(declared.expr, table.types)
    refuse(found == "duration", "a duration goes after a date, as in due + 30d.")
    refuse(
        declared.type not in _DECLARED_AS[found],
        f'"{declared.expr}" gives a {found}, not a {declared.type}. Declare it as {" or ".join(_DECLARED_AS[found])}.',
    )
    for each in tested_for_missing(declared.expr):
        refuse(
            table.hidden_with(each) == each and table.columns[each].is_date and not table.lag(each),
            f'"{each}" is hidden until it has passed, and so is a column made from it, which could never be missing. '
            "Write this as a `where`, which asks how things stood at each instant.",
        )
