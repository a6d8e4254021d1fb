"""Sources that are a database table or query."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import pandas as pd
import sqlalchemy as sa

from hitherto.sources.database import (
    MYSQL,
    database_url,
    is_nestable,
    read_database,
    relation,
    select_columns,
    statement,
)
from hitherto.sources.options import ReadOptions
from hitherto.sources.raw import RawTable, join_parts
from hitherto.spec import Spec

CHUNK_ROWS = 50_000
_MYSQL_TIMESTAMP = 7  # The protocol's code for that type.


def fetch(connection: sa.Connection, query: sa.Executable, options: ReadOptions, place: str) -> pd.DataFrame:
    """The rows, streamed in chunks, so that only one chunk is ever held as Python objects."""
    with connection.execute(query.execution_options(yield_per=CHUNK_ROWS)) as result:
        positions = options.positions(list(result.keys()), place)
        in_utc = []
        if connection.dialect.name in MYSQL:
            types = [description[1] for description in result.cursor.description]
            in_utc = [name for name, at in positions.items() if types[at] == _MYSQL_TIMESTAMP]
            in_utc = [name for name in in_utc if not options.column(name).timezone]
        chunks = [pd.DataFrame(columns=list(positions), dtype="str")]
        for rows in result.partitions():
            cells = list(zip(*rows, strict=True))
            columns = {name: _in_utc(cells[at], name in in_utc) for name, at in positions.items()}
            chunks.append(pd.DataFrame({name: options.typed(name, each, place) for name, each in columns.items()}))
    return join_parts(chunks, options.numbers)


def _in_utc(cells: Sequence[Any], is_utc: bool) -> Sequence[Any]:
    """Instants come in the connection's zone, which says nothing of the data. MySQL's come with no zone at all."""
    if is_utc:
        return [cell.replace(tzinfo=UTC) if isinstance(cell, datetime) else cell for cell in cells]
    if not getattr(next((cell for cell in cells if cell is not None), None), "tzinfo", None):
        return cells
    # The first and last years stand for "always" and "never", and may have no equal in another zone.
    return [
        (cell.astimezone(UTC) if 1 < cell.year < 9999 else cell.replace(tzinfo=UTC))
        if isinstance(cell, datetime)
        else cell
        for cell in cells
    ]


def read_rows(spec: Spec, name: str, earlier: pd.DataFrame | None) -> RawTable:
    """All rows. With a `cursor` and the `earlier` rows, only those from the highest earlier cursor on are fetched."""
    table, place = spec.tables[name], f"tables.{name}"
    source, options = relation(table.table, table.query), ReadOptions.of(table)

    def read(connection: sa.Connection) -> pd.DataFrame:
        if table.query and not is_nestable(connection, table.query):
            return fetch(connection, statement(table.query), options, place)
        columns = select_columns(connection, source, table.source_columns, place)
        select = sa.select(*{column.name: column for column in columns.values()}.values()).select_from(source)
        if table.cursor and earlier is not None and list(earlier) == list(columns) and earlier[table.cursor].count():
            cursor, seen = columns[table.cursor], earlier[table.cursor]
            highest = seen.max()
            kept = earlier[(seen < highest).fillna(False)]
            mark = sa.bindparam("mark", _as_python(highest), type_=sa.types.NullType())
            # Another count below the mark means that rows were deleted, moved or committed late: read them all.
            if connection.scalar(sa.select(sa.func.count()).select_from(source).where(cursor < mark)) == len(kept):
                newer = fetch(connection, select.where((cursor >= mark) | cursor.is_(None)), options, place)
                return join_parts([kept, newer], options.numbers)
        return fetch(connection, select, options, place)

    url = database_url(str(table.source), spec.folder, f"{place}.source")
    return RawTable.numbered(name, read_database(url, place, read), table.table or name, ordered=False)


def _as_python(value: Any) -> Any:
    return value.to_pydatetime() if isinstance(value, pd.Timestamp) else getattr(value, "item", lambda: value)()
