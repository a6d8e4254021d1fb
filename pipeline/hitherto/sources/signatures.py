"""Whether a source has changed, found without reading it. An idle run needs only this, so it imports no pandas."""

import hashlib
import re
import time
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from hitherto.sources.database import database_url, is_nestable, read_database, relation, select_columns
from hitherto.sources.locations import SourceFile, find_files, type_of_source
from hitherto.spec import Spec

_TICK_SECONDS, _COARSE_TICK_SECONDS = 0.02, 2
_VERSION = re.compile("etag|md5|mtime|modif|updated|created", re.IGNORECASE)
_CHANGE_COUNTERS = sa.text("""
    SELECT relfilenode, n_tup_ins, n_tup_upd, n_tup_del FROM pg_stat_user_tables JOIN pg_class ON oid = relid
    WHERE relid = to_regclass(:name) AND relkind = 'r' AND NOT relhassubclass
      AND NOT pg_is_in_recovery() AND current_setting('track_counts')::boolean
""")


def source_signature(spec: Spec, name: str, quick: bool = False) -> str:
    """A digest that changes when the source's rows do. `quick` is cheaper on a database server, but sees less."""
    return hashlib.sha256(ascii(type_of_source(spec, name).state(spec, name, quick)).encode()).hexdigest()[:32]


def files_state(spec: Spec, name: str, quick: bool) -> Any:
    files = find_files(str(spec.tables[name].source), spec.folder, f"tables.{name}.source")
    return [(file.location, _remote_state(file) if file.remote else _file_state(Path(file.location))) for file in files]


def _remote_state(file: SourceFile) -> Any:
    versions = sorted((key, str(value)) for key, value in file.info.items() if value and _VERSION.search(key))
    return file.info.get("size"), versions or time.time_ns()  # A size alone proves nothing.


def _file_state(path: Path) -> tuple[int, ...]:
    """What any write changes, even one that keeps the size and puts the modification time back.

    Writes within one tick of the file system's clock get the same time, so the tick of the last one is waited out.
    """
    changed = path.stat().st_ctime_ns
    tick = _TICK_SECONDS if changed % 10**9 else _COARSE_TICK_SECONDS
    if 0 <= (age := time.time() - changed / 1e9) < tick:
        time.sleep(tick - age)
    state = path.stat()
    return state.st_size, state.st_mtime_ns, state.st_ctime_ns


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
        return file, _file_state(file), _file_state(log)[:2] if log.exists() and log.stat().st_size else None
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
