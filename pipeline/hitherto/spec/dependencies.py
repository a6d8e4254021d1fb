"""What roll-ups and computed columns are made from, and so the order in which they are built."""

from graphlib import TopologicalSorter

from hitherto.spec.links import Field, join_columns, lookup_source
from hitherto.spec.root import Spec

Step = str | Field
"""A table, or one of its columns."""


def made_from(spec: Spec, step: Step) -> list[Step]:
    """What must be there before a table or a column can be read."""
    if isinstance(step, str):
        table = spec.tables[step]
        if not table.rollup:
            return []
        names = [*table.rollup.by, *(name for column in table.columns.values() for name in column.summarised)]
        return _read_with_filter(spec, table.rollup.of, names)
    table = spec.tables[step.table]
    if source := lookup_source(spec, *step):
        join = join_columns(spec, *step)
        ours = [Field(step.table, name) for name in join]
        return [step.table, *ours, *_read_with_filter(spec, source.table, [source.column, *join.values()])]
    expr = table.columns[step.column].expr
    return [step.table, *(Field(step.table, name) for name in (expr.names if expr else ()))]


def _read_with_filter(spec: Spec, table: str, names: list[str]) -> list[Step]:
    where = spec.tables[table].where
    return [table, *(Field(table, name) for name in (*names, *(where.names if where else ())))]


def behind(spec: Spec, *steps: Step) -> dict[Step, list[Step]]:
    """These steps and all that they rest on, each with what it is made from."""
    graph: dict[Step, list[Step]] = {}
    waiting = list(steps)
    while waiting:
        if (step := waiting.pop()) not in graph:
            graph[step] = made_from(spec, step)
            waiting += graph[step]
    return graph


def build_order(spec: Spec) -> list[Step]:
    """The roll-ups, and the computed columns that cleaning cannot make. Raises `CycleError` for a circle."""
    wanted: list[Step] = [name for name, table in spec.tables.items() if table.rollup]
    for name, table in spec.tables.items():
        wanted += [Field(name, column) for column in table.computed if not table.is_from_source(column)]
    return [step for step in TopologicalSorter(behind(spec, *wanted)).static_order() if step in wanted]
