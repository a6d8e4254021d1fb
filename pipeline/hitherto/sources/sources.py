"""From a table's `source` to its rows."""

import pandas as pd

from hitherto.errors import InputError
from hitherto.sources.files import read_file
from hitherto.sources.headers import find_columns
from hitherto.sources.locations import find_files, source_of
from hitherto.sources.raw import Part, RawTable, join_parts, one_type
from hitherto.spec import Spec


def read_table(
    spec: Spec, name: str, frame: pd.DataFrame | None = None, earlier: pd.DataFrame | None = None
) -> RawTable:
    """A table's declared columns, from `frame` if given. `earlier` is the last run's `RawTable.frame`, for `cursor`."""
    table, place = spec.tables[name], f"tables.{name}"
    numbers = [column for column in table.columns if table.columns[column].type == "number"]
    if frame is not None:
        return _numbered(name, _declared(frame, table.source_columns, numbers, place), name, ordered=True)
    source = source_of(spec, name)
    if table.table or table.query:
        from hitherto.sources.database import database_url
        from hitherto.sources.sql import read_rows

        rows = read_rows(database_url(source, spec.folder, f"{place}.source"), table, numbers, earlier, place)
        return _numbered(name, rows, table.table or name, ordered=False)
    read = [
        each
        for path, label in find_files(source, spec.folder, f"{place}.source").items()
        for each in read_file(path, label, table.source_columns, numbers, table.encoding, table.sheet).values()
    ]
    return RawTable(name, join_parts([rows for rows, _ in read], numbers), tuple(part for _, part in read))


def _declared(frame: pd.DataFrame, wanted: dict[str, str], numbers: list[str], place: str) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        kind = f"{type(frame).__module__}.{type(frame).__name__}"
        raise InputError(f"{place}: got a {kind}. Pass a pandas DataFrame.")
    if any(name in wanted.values() and name not in frame for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    # A frame that replaces a source may well use the declared names already.
    wanted = {name: name if name in frame and source not in frame else source for name, source in wanted.items()}
    frame = frame.reset_index(drop=True)
    columns = {name: frame.iloc[:, at] for name, at in find_columns(list(frame.columns), wanted, place).items()}
    typed = {name: one_type(each, name in numbers) if each.dtype == object else each for name, each in columns.items()}
    return pd.DataFrame(typed, copy=False)


def _numbered(name: str, frame: pd.DataFrame, label: str, ordered: bool) -> RawTable:
    return RawTable(name, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), (Part(label, len(frame)),), ordered)
