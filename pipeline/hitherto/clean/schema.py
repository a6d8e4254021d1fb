"""What is wrong with a table's values: those that cannot be read, and those that break its pandera schema."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.clean.columns import Parsed
from hitherto.clean.spellings import respell
from hitherto.spec.columns import Column
from hitherto.spec.tables import TableSpec

if TYPE_CHECKING:
    import pandera.pandas as pandera

EMPTY = "but every row needs one"
RAGGED = "on a line that does not fit the header"
_DATE_FORMATS = "the column's `format` can name a spelling, or excel or unix for numbers"
_UNREADABLE = {
    "id": "which is an id that has lost digits (export the column as text)",
    "number": "which is not a number (see the column's `missing`, `units` and `decimal` settings)",
    "flag": "which is not true, false, yes, no, 1 or 0 (see the column's `map` setting)",
    "date": f"which is not a date ({_DATE_FORMATS})",
    "timestamp": f"which is not a date or time ({_DATE_FORMATS})",
}


@dataclass(frozen=True)
class Fault:
    """Some rows' values in one column, and what is wrong with them."""

    column: str
    rows: NDArray[np.intp]
    why: str


def find_faults(table: TableSpec, parsed: dict[str, Parsed], frame: pd.DataFrame, needed: list[str]) -> list[Fault]:
    """`frame` holds the parsed values by position. Every row must have a value in the `needed` columns."""
    faults = [
        Fault(name, np.flatnonzero(each.unreadable), _UNREADABLE[table.columns[name].type])
        for name, each in parsed.items()
        if each.unreadable is not None
    ]
    required = [name for name in frame if name in needed or table.columns[name].required]
    # pandera is slow to import and to run, so it is spared the columns that cannot fail.
    doubtful = [name for name in frame if _may_fail(frame[name], table.columns[name], name in required)]
    if not doubtful:
        return faults
    import pandera.pandas as pandera
    from pandera.config import ValidationDepth, config_context

    columns = {name: _schema_of(table.columns[name], name in required) for name in doubtful}
    try:
        # The environment may switch pandera off, for another program's sake.
        with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            pandera.DataFrameSchema(columns).validate(frame[doubtful], lazy=True, inplace=True)
    except pandera.errors.SchemaErrors as errors:
        for (name, check), cases in errors.failure_cases.groupby(["column", "check"], sort=False):
            faults.append(
                Fault(name, cases["index"].to_numpy(dtype=np.intp), EMPTY if check == "not_nullable" else check)
            )
    return faults


def _may_fail(values: pd.Series, column: Column, required: bool) -> bool:
    return (
        column.allowed is not None
        or (required and values.hasnans)
        or (column.min is not None and values.min() < column.min)
        or (column.max is not None and values.max() > column.max)
    )


def _schema_of(column: Column, required: bool) -> "pandera.Column":
    import pandera.pandas as pandera

    checks = []
    if column.min is not None:
        checks.append(pandera.Check.ge(column.min, error=f"which is below the min of {column.min:g}"))
    if column.max is not None:
        checks.append(pandera.Check.le(column.max, error=f"which is above the max of {column.max:g}"))
    if column.allowed is not None:
        names = respell(column.allowed, column)
        allowed = pd.to_numeric(names, errors="coerce").tolist() if column.type == "number" else names
        checks.append(pandera.Check.isin(allowed, error=f"which is not among those allowed: {', '.join(names)[:200]}"))
    return pandera.Column(checks=checks, nullable=not required)
