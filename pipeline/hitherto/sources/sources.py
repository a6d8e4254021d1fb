"""From a table's `source` to its rows."""

from typing import Any

import pandas as pd
import pyarrow as pa

from hitherto.errors import InputError
from hitherto.sources.arrow import to_series
from hitherto.sources.headers import find_columns
from hitherto.sources.locations import type_of_source
from hitherto.sources.options import ReadOptions
from hitherto.sources.raw import RawTable
from hitherto.spec import Spec
from hitherto.spec.tables import TableSpec


def read_table(spec: Spec, name: str, frame: Any = None, earlier: pd.DataFrame | None = None) -> RawTable:
    """A table's declared columns, from `frame` if given. `earlier` is the last run's `RawTable.frame`, for `cursor`."""
    if frame is None:
        return type_of_source(spec, name).read(spec, name, earlier)
    return RawTable.numbered(name, _declared(frame, spec.tables[name], f"tables.{name}"), name, ordered=True)


def _declared(frame: Any, table: TableSpec, place: str) -> pd.DataFrame:
    options = ReadOptions.of(table)
    if not isinstance(frame, pd.DataFrame):
        arrow = _as_arrow(frame, place)
        found = _positions(arrow.column_names, table, place)
        return pd.DataFrame(
            {name: to_series(arrow[at], name, place, options) for name, at in found.items()}, copy=False
        )
    if any(name in table.source_columns.values() and name not in frame for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.reset_index(drop=True)
    columns = {name: frame.iloc[:, at] for name, at in _positions(list(frame.columns), table, place).items()}
    typed = {name: options.typed(name, each, place) if each.dtype == object else each for name, each in columns.items()}
    return pd.DataFrame(typed, copy=False)


def _as_arrow(frame: Any, place: str) -> pa.Table:
    if not hasattr(frame, "__arrow_c_stream__") or isinstance(frame, pd.Series):
        kind = f"{type(frame).__module__}.{type(frame).__name__}"
        raise InputError(f"{place}: got a {kind}. Pass a pandas, Polars or Arrow frame. Collect a lazy one first.")
    # Polars' own conversion avoids the view types, which Arrow cannot yet hand to pandas in a category.
    return frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame)


def _positions(header: list[Any], table: TableSpec, place: str) -> dict[str, int]:
    """A frame that replaces a source may well use the declared names already."""
    wanted = table.source_columns
    wanted = {name: name if name in header and source not in header else source for name, source in wanted.items()}
    return find_columns(header, wanted, place)
