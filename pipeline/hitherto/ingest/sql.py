"""Sources that are a database table or query."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

from hitherto.ingest.database import read_database
from hitherto.ingest.files import file_state
from hitherto.ingest.headers import Wanted, find_columns
from hitherto.ingest.raw import join_parts, one_type
from hitherto.spec.tables import TableSpec

CHUNK_ROWS = 50_000
_CHANGE_COUNTERS = sa.text("""
    SELECT relfilenode, n_tup_ins, n_tup_upd, n_tup_del FROM pg_stat_user_tables JOIN pg_class ON oid = relid
    WHERE relid = to_regclass(:name) AND relkind = 'r' AND NOT relhassubclass
      AND NOT pg_is_in_recovery() AND current_setting('track_counts')::boolean
""")


def relation(table: str | None, query: str | None = None) -> sa.FromClause:
    if query:
        # Escaped, because SQLAlchemy would take the ":30" of '12:30' for a parameter.
        text = query.strip().rstrip(";").replace(":", r"\:")
        return sa.text(f"{text}\n").columns().subquery("source")
    schema, _, name = str(table).rpartition(".")
    return sa.table(name, schema=schema or None)


def select_columns(connection: sa.Connection, source: sa.FromClause, wanted: Wanted, place: str) -> dict[str, Any]:
    names = list(connection.execute(sa.select(sa.text("*")).select_from(source).where(sa.false())).keys())
    return {name: sa.column(names[position]) for name, position in find_columns(names, wanted, place).items()}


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


def read_rows(
    url: sa.URL, table: TableSpec, numbers: Sequence[str], earlier: pd.DataFrame | None, place: str
) -> pd.DataFrame:
    """All rows. With a `cursor` and the `earlier` rows, only those from the highest earlier cursor on are fetched."""
    source = relation(table.table, table.query)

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

    return read_database(url, place, read)


def _as_python(value: Any) -> Any:
    return value.to_pydatetime() if isinstance(value, pd.Timestamp) else getattr(value, "item", lambda: value)()


def database_state(url: sa.URL, table: TableSpec, quick: bool, place: str) -> Any:
    """A value that changes when the rows do, found without fetching them. docs/data.md says what each kind sees."""
    backend = url.get_backend_name()
    if backend == "sqlite" and Path(url.database or "").is_file():
        file = Path(str(url.database)).resolve()
        with file.open("rb") as header:
            commits = header.read(28)[24:]  # SQLite's change counter, for writes closer than the file system's clock.
        log = Path(f"{file}-wal")
        # A reader may leave an empty log behind, and touches the status time of one that it opens.
        return file_state(file), commits, file_state(log)[:2] if log.exists() and log.stat().st_size else None
    source = relation(table.table, table.query)

    def read(connection: sa.Connection) -> Any:
        if backend == "postgresql" and quick and isinstance(source, sa.TableClause):
            name = connection.dialect.identifier_preparer.format_table(source)
            if counters := connection.execute(_CHANGE_COUNTERS, {"name": name}).all():
                return counters
        columns = select_columns(connection, source, table.source_columns, place)
        if backend == "postgresql":
            measures = [sa.func.sum(sa.func.hashtextextended(sa.cast(sa.func.row(*columns.values()), sa.Text), 0))]
        elif quick:
            measures = [of(each) for each in columns.values() for of in (sa.func.count, sa.func.min, sa.func.max)]
        else:
            return time.time_ns()  # Nothing short of a read proves that the rows are the same.
        return connection.execute(sa.select(sa.func.count(), *measures).select_from(source)).all()

    return read_database(url, place, read)
