"""What follows from when the label is known."""

from hitherto.spec.base import SpecError
from hitherto.spec.links import entity_link
from hitherto.spec.root import Spec
from hitherto.spec.tables import TableSpec


def with_label_timing(spec: Spec) -> Spec:
    """The spec with what its label implies: when the rest of an event's row is known, or how long outcomes take."""
    question, table = spec.predict, spec.tables[spec.predict.table]
    if spec.label_window:
        read = [question.column, *(question.where.names if question.where else ())]
        lag = max((table.lag(name) for name in read), key=lambda each: each.days)
        if lag.days <= (question.settle.days if question.settle else 0):
            return spec
        return spec.model_copy(update={"predict": question.model_copy(update={"settle": lag})})

    label = table.columns.get(question.column or "")
    if label is None or label.lookup:
        return spec
    if label.known is None and not label.vouched and not _says_when_rows_arrive(spec, table):
        raise SpecError(("tables", question.table, "columns", str(question.column)), _choices(table))
    timed = {name: table.columns[name].model_copy(update={"known": label.known}) for name in _known_with_label(spec)}
    table = table.model_copy(update={"columns": table.columns | timed})
    return spec.model_copy(update={"tables": spec.tables | {question.table: table}})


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
    return [
        column
        for column, declared in table.columns.items()
        if column not in placing
        and column in table.source_columns
        and not (declared.known is not None or declared.vouched or declared.sensitive or declared.is_date)
        and not (declared.to or (declared.type == "id" and column in elsewhere))
    ]
