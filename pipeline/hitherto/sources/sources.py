"""From a table's `source` to its rows."""

import pandas as pd

from hitherto.errors import InputError
from hitherto.sources.headers import find_columns
from hitherto.sources.locations import type_of_source
from hitherto.sources.options import ReadOptions
from hitherto.sources.raw import RawTable
from hitherto.spec import Spec
from hitherto.spec.tables import TableSpec


def read_table(
    spec: Spec, name: str, frame: pd.DataFrame | None = None, earlier: pd.DataFrame | None = None
) -> RawTable:
    """A table's declared columns, from `frame` if given. `earlier` is the last run's `RawTable.frame`, for `cursor`."""
    if frame is None:
        return type_of_source(spec, name).read(spec, name, earlier)
    return RawTable.numbered(name, _declared(frame, spec.tables[name], f"tables.{name}"), name, ordered=True)


def _declared(frame: pd.DataFrame, table: TableSpec, place: str) -> pd.DataFrame:
    wanted, options = table.source_columns, ReadOptions.of(table)
    if not isinstance(frame, pd.DataFrame):
        kind = f"{type(frame).__module__}.{type(frame).__name__}"
        raise InputError(f"{place}: got a {kind}. Pass a pandas DataFrame.")
    if any(name in wanted.values() and name not in frame for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    # A frame that replaces a source may well use the declared names already.
    wanted = {name: name if name in frame and source not in frame else source for name, source in wanted.items()}
    frame = frame.reset_index(drop=True)
    columns = {name: frame.iloc[:, at] for name, at in find_columns(list(frame.columns), wanted, place).items()}
    typed = {name: options.typed(name, each, place) if each.dtype == object else each for name, each in columns.items()}
    return pd.DataFrame(typed, copy=False)
