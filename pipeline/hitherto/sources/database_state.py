"""Whether a table in a database has changed. It is apart from `signatures`, so that files need no SQLAlchemy."""

import time
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from hitherto.sources.database import database_url, is_nestable, read_database, relation, select_columns
from hitherto.sources.signatures import file_state
from hitherto.spec import Spec

_CHANGE_COUNTERS = sa.text("""
    SELECT relfilenode, n_tup_ins, n_tup_upd, n_tup_del FROM pg_stat_user_tables JOIN pg_class ON oid = relid
    WHERE relid = to_regclass(:name) AND relkind = 'r' AND NOT relhassubclass
      AND NOT pg_is_in_recovery() AND current_setting('track_counts')::boolean
""")


def database_state(spec: Spec, name: str, quick: bool) -> Any:
    """A value that changes when the rows do, found without fetching them. docs/sources.md says what each sees."""
    table, place = spec.tables[name], f"tables.{name}"
    url = database_url(str(table.source), spec.folder, f"{place}.source")
    backend = url.get_backend_name()
    if backend == "sqlite" and Path(url.database or "").is_file():
        file = Path(str(url.database)).resolve()
        # The file is not opened: closing it would drop every lock that this process holds on it.
        log = Path(f"{file}-wal")
        # A reader may leave an empty log behind, and touches the status time of one that it opens.
        return file, file_state(file), file_state(log)[:2] if log.exists() and log.stat().st_size else None
    source = relation(table.table, table.query)

    def read(connection: sa.Connection) -> Any:
        if table.query and not is_nestable(connection, table.query):
            return time.time_ns()
        if backend == "postgresql" and quick and isinstance(source, sa.TableClause):
            name = connection.dialect.identifier_preparer.format_table(source)
            if counters := connection.execute(_CHANGE_COUNTERS, {"name": name}).all():
                return counters
        columns = select_columns(connection, source, table.source_columns, place)
        measures: list[Any]
        if backend == "postgresql":
            measures = [sa.func.sum(sa.func.hashtextextended(sa.cast(sa.func.row(*columns.values()), sa.Text), 0))]
        elif quick:
            # Some databases have no minimum of a flag or of long text.
            ordered = [
                each
                for key, each in columns.items()
                if key not in table.columns or table.columns[key].type not in ("flag", "text")
            ]
            measures = [*map(sa.func.count, columns.values()), *map(sa.func.min, ordered), *map(sa.func.max, ordered)]
        else:
            return time.time_ns()  # Nothing short of a read proves that the rows are the same.
        return connection.execute(sa.select(sa.func.count(), *measures).select_from(source)).all()

    return url.host, url.port, url.database, read_database(url, place, read)
