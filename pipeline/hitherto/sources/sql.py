"""Sources that are a database table or query."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa

from hitherto.sources.database import database_url, read_database, relation, select_columns
from hitherto.sources.raw import RawTable, join_parts, number_columns, one_type
from hitherto.spec import Spec

CHUNK_ROWS = 50_000


def fetch(
    connection: sa.Connection, source: sa.FromClause, columns: dict[str, Any], numbers: Sequence[str], *where: Any
) -> pd.DataFrame:
    """The rows, streamed in chunks, so that only one chunk is ever held as Python objects."""
    select = sa.select(*(column.label(f"c{index}") for index, column in enumerate(columns.values())))
    result = connection.execute(select.select_from(source).where(*where).execution_options(yield_per=CHUNK_ROWS))
    chunks = [pd.DataFrame(columns=list(columns), dtype="str")]
    for rows in result.partitions():
        cells = zip(columns, zip(*rows, strict=True), strict=True)
        chunks.append(pd.DataFrame({name: one_type(values, name in numbers) for name, values in cells}))
    return join_parts(chunks, numbers)


def read_rows(spec: Spec, name: str, earlier: pd.DataFrame | None) -> RawTable:
    """All rows. With a `cursor` and the `earlier` rows, only those from the highest earlier cursor on are fetched."""
    table, place = spec.tables[name], f"tables.{name}"
    source, numbers = relation(table.table, table.query), number_columns(table)

    def read(connection: sa.Connection) -> pd.DataFrame:
        columns = select_columns(connection, source, table.source_columns, place)
        if table.cursor and earlier is not None and list(earlier) == list(columns) and earlier[table.cursor].count():
            cursor, seen = columns[table.cursor], earlier[table.cursor]
            highest = seen.max()
            kept = earlier[(seen < highest).fillna(False)]
            mark = sa.bindparam("mark", _as_python(highest), type_=sa.types.NullType())
            # Another count below the mark means that rows were deleted, moved or committed late: read them all.
            if connection.scalar(sa.select(sa.func.count()).select_from(source).where(cursor < mark)) == len(kept):
                newer = fetch(connection, source, columns, numbers, (cursor >= mark) | cursor.is_(None))
                return join_parts([kept, newer], numbers)
        return fetch(connection, source, columns, numbers)

    url = database_url(str(table.source), spec.folder, f"{place}.source")
    return RawTable.numbered(name, read_database(url, place, read), table.table or name, ordered=False)


def _as_python(value: Any) -> Any:
    return value.to_pydatetime() if isinstance(value, pd.Timestamp) else getattr(value, "item", lambda: value)()
