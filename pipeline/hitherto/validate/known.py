"""What follows from when the label is known."""

from collections.abc import Iterable

from hitherto.spec.base import SpecError
from hitherto.spec.duration import NO_TIME, Duration
from hitherto.spec.links import entity_link
from hitherto.spec.root import Spec
from hitherto.spec.shown import is_withheld
from hitherto.spec.tables import TableSpec


def with_label_timing(spec: Spec) -> Spec:
    """The spec with what its label implies: when the rest of an event's row is known, or how long outcomes take."""
    question, table = spec.predict, spec.tables[spec.predict.table]
    if spec.label_window:
        read = [question.column, *(question.where.names if question.where else ())]
        lag = _longest_lag(spec, question.table, read)
        if lag.days <= (question.settle.days if question.settle else 0):
            return spec
        return spec.model_copy(update={"predict": question.model_copy(update={"settle": lag})})

    label = table.columns.get(question.column or "")
    if label is None or label.lookup:
        return spec
    known = _known_as(table, str(question.column))
    if known is None and not _is_vouched(spec, table, str(question.column)) and not _says_when_rows_arrive(spec, table):
        raise SpecError(("tables", question.table, "columns", str(question.column)), _choices(table))
    timed = {name: table.columns[name].model_copy(update={"known": known}) for name in _known_with_label(spec)}
    table = table.model_copy(update={"columns": table.columns | timed})
    return spec.model_copy(update={"tables": spec.tables | {question.table: table}})


def _longest_lag(spec: Spec, name: str, columns: Iterable[str | None]) -> Duration:
    """Of these columns, and of all that they are computed or rolled up from."""
    table, lags = spec.tables[name], [NO_TIME]
    for column in (each for read in columns if read in table.columns for each in (read, *table.inputs_of(read))):
        lags.append(table.lag(column))
        if table.rollup:
            lags.append(_longest_lag(spec, table.rollup.of, table.columns[column].summarised))
    return max(lags, key=lambda each: each.days)


def _known_as(table: TableSpec, label: str) -> Duration | str | None:
    """The `known` of a column that is to be known with the label, which may have that from its inputs."""
    clock = table.hidden_with(label)
    return clock and (table.lag(clock) if len(table.clocks_of(label)) == 1 and table.lag(clock) else clock)


def _is_vouched(spec: Spec, table: TableSpec, label: str) -> bool:
    """A computed label is also known at once if all that it is made of is."""
    inputs = {name: table.columns[name] for name in table.inputs_of(label) if name not in (table.time, *spec.given)}
    are_vouched = all(each.vouched or each.expr or each.known == "ahead" for each in inputs.values())
    return table.columns[label].vouched or (bool(inputs) and are_vouched)


def _says_when_rows_arrive(spec: Spec, table: TableSpec) -> bool:
    parent = spec.tables.get(table.parent or "")
    return any(each.recorded or each.delay or each.snapshots for each in (table, parent) if each)


def _choices(table: TableSpec) -> str:
    dates = [name for name in table.columns if table.hidden_with(name) == name and table.columns[name].is_date]
    return (
        "this is the label, so say when it is known, or earlier rows' outcomes would be read too soon. Write "
        f"`known: {dates[0] if dates else 'DATE_COLUMN'}` if a date in its row says so, `known: 12h` "
        "if it follows its row's time by that long, or `vouched: true` if it is known at once. The table's `recorded` "
        "or `delay` will do too."
    )


def _known_with_label(spec: Spec) -> list[str]:
    """The columns of an event's row that are not given, say nothing of their own, and do not place or link the row."""
    name = spec.predict.table
    table = spec.tables[name]
    elsewhere = {column for other, each in spec.tables.items() if other != name for column in each.columns}
    placing = {*spec.given, *spec.entity, *entity_link(spec, name).values(), *table.key, table.deleted, table.cursor}
    placing |= {each for column in (*placing, table.time, table.recorded) for each in table.inputs_of(column)}
    return [
        column
        for column, declared in table.columns.items()
        if column not in placing
        and column in table.source_columns
        and not (declared.known is not None or declared.vouched or declared.is_date or is_withheld(spec, name, column))
        and not (declared.to or (declared.type == "id" and column in elsewhere))
    ]
