"""Columns that are computed from others of their row."""

from hitherto.clean.columns import Parsed, parse_column
from hitherto.errors import blaming
from hitherto.expr.evaluate import Columns, column_from
from hitherto.spec import Spec
from hitherto.spec.links import Field
from hitherto.time.calendar import Calendar


def computed_column(spec: Spec, field: Field, columns: Columns, size: int) -> Parsed:
    """The expression's values, as the column's declared type."""
    table, calendar = spec.tables[field.table], Calendar(spec.timezone)
    declared = table.columns[field.column]
    assert declared.expr
    with blaming(f"columns.{field.column}.expr", f"tables.{field.table}"):
        values = column_from(declared.expr, columns, size, calendar, table.columns)
    if declared.type == "date":
        values = calendar.stamps(calendar.start_of_day(calendar.instants(values))).where(values.notna())
    return Parsed(values.array) if declared.is_date else parse_column(values, declared, calendar)
