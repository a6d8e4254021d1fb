"""Connections to a user's database: read-only, retried, and with no secret in any error."""

import os
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
import tenacity
from sqlalchemy.exc import (
    ArgumentError,
    DBAPIError,
    InterfaceError,
    InternalError,
    NoSuchModuleError,
    OperationalError,
    SQLAlchemyError,
)

from hitherto.errors import HithertoError, InputError
from hitherto.sources.headers import Wanted, find_columns
from hitherto.sources.secrets import NOT_A_URL, expand, redact, refuse_mistyped_url

T = TypeVar("T")

ATTEMPTS = 5
FIRST_WAIT_SECONDS = 0.5
CONNECT_SECONDS = 10
MYSQL = ("mysql", "mariadb")
IN_A_FILE = ("sqlite", "duckdb")
# Drivers give a failed connection, a busy table and a wrong query the same class, so their words must tell them apart.
_LASTING = re.compile(
    "authentication|password|denied|not allowed|does not exist|unknown database|login failed|hba|certificate|"
    "unable to open|cannot open|not a (valid|database)|different configuration",
    re.IGNORECASE,
)
_BUSY = re.compile(r"is locked|deadlock|lock wait|set lock|could not serialize|conflict", re.IGNORECASE)


def database_url(source: str, folder: Path, place: str) -> sa.URL:
    """The URL that a source stands for. A path is a SQLite or DuckDB file, and a relative one starts at `folder`."""
    text = expand(source, place)
    if "://" not in text and not (folder / text).is_file():
        refuse_mistyped_url(text, place)
    in_a_file = "duckdb" if text.lower().endswith(".duckdb") else "sqlite"
    try:
        url = sa.make_url(text) if "://" in text else sa.URL.create(in_a_file, database=text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or "@" in (url.host or ""):
        raise InputError(f"{place}: {NOT_A_URL}")
    # The drivers that the extras install.
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg2")
    if url.drivername in MYSQL and not find_spec("MySQLdb"):
        return url.set(drivername=f"{url.drivername}+pymysql")
    if url.get_backend_name() in IN_A_FILE and url.database:
        return url.set(database=str(folder / Path(url.database.removeprefix("file:")).expanduser()))
    return url


def open_database(url: sa.URL, **options: Any) -> sa.Engine:
    """MySQL sends a TIMESTAMP in the connection's zone without naming it, so its connections are in UTC."""
    backend = url.get_backend_name()
    if backend in ("postgresql", *MYSQL):
        url = url.set(query={"connect_timeout": str(CONNECT_SECONDS), **url.query})
    engine = sa.create_engine(url, poolclass=sa.NullPool, **options)
    if backend in MYSQL:
        sa.event.listen(
            engine, "connect", lambda connection, _: connection.cursor().execute("SET time_zone = '+00:00'")
        )
    return engine


def read_database(url: sa.URL, place: str, read: Callable[[sa.Connection], T]) -> T:
    """Calls `read` in a transaction that is never committed, and that is read-only where the database has such."""
    backend = url.get_backend_name()
    file = Path(url.database or "").absolute()
    if backend in IN_A_FILE and not file.is_file():
        raise InputError(redact(f'{place}: there is no database file "{file.name}". Paths start at the YAML file.'))
    options: dict[str, Any] = {}
    if backend == "sqlite":
        url, options = sa.make_url("sqlite://"), {"creator": lambda: _read_only_sqlite(file.resolve())}
    elif backend == "duckdb":
        options = {"connect_args": {"read_only": True}}
    elif backend == "postgresql":
        options = {"execution_options": {"postgresql_readonly": True}, "isolation_level": "REPEATABLE READ"}

    def attempt() -> T:
        with open_database(url, **options).connect() as connection:
            if backend in MYSQL:
                connection.exec_driver_sql("START TRANSACTION READ ONLY")
            return read(connection)

    return with_retries(attempt, place)


def _read_only_sqlite(file: Path) -> sqlite3.Connection:
    """A database with a write-ahead log needs a shared index beside it, which a read-only folder has no room for."""
    uri = f"{file.as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname not in ("SQLITE_CANTOPEN", "SQLITE_READONLY_DIRECTORY"):
            raise
        # No index means that no program has the database open, so it can be read without locks.
        if not Path(f"{file}-wal").exists():
            return sqlite3.connect(f"{uri}&immutable=1", uri=True)
        if not Path(f"{file}-shm").exists():
            connection = sqlite3.connect(f"{uri}&vfs={'win32' if os.name == 'nt' else 'unix'}-none", uri=True)
            connection.execute("PRAGMA locking_mode=EXCLUSIVE")  # Keeps the index in memory.
            return connection
    return sqlite3.connect(uri, uri=True)


def statement(query: str) -> sa.TextClause:
    # Escaped, because SQLAlchemy would take the ":30" of '12:30' for a parameter.
    return sa.text(query.strip().rstrip(";").replace(":", r"\:") + "\n")


def is_nestable(connection: sa.Connection, query: str) -> bool:
    """Whether the query can stand inside another. SQL Server allows only the plainest there."""
    plain = re.match(r"\s*select\b", query, re.I) and not re.search(r"\b(order\s+by|option)\b", query, re.I)
    return connection.dialect.name != "mssql" or bool(plain)


def relation(table: str | None, query: str | None = None) -> sa.FromClause:
    if query:
        return statement(query).columns().subquery("source")
    schema, _, name = str(table).rpartition(".")
    return sa.table(name, schema=schema or None)


def column_names(connection: sa.Connection, source: sa.FromClause) -> list[str]:
    """From a query for no rows, which also works where a dialect cannot describe a table."""
    with connection.execute(sa.select(sa.text("*")).select_from(source).where(sa.false())) as result:
        return list(result.keys())


def select_columns(connection: sa.Connection, source: sa.FromClause, wanted: Wanted, place: str) -> dict[str, Any]:
    names = column_names(connection, source)
    positions, quote = find_columns(names, wanted, place), quoting(connection.dialect)
    return {name: sa.column(sa.quoted_name(names[position], quote)) for name, position in positions.items()}


def quoting(dialect: sa.Dialect) -> bool | None:
    """Always, since a dialect may not know all reserved words; but Oracle and Snowflake would then heed case."""
    return None if getattr(dialect, "requires_name_normalize", False) else True


def with_retries(action: Callable[[], T], place: str) -> T:
    """Calls `action` again, after a growing wait, while the database is busy or out of reach."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_transient),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_WAIT_SECONDS),
        reraise=True,
    )
    failure: HithertoError
    try:
        return retrying(action)
    except ImportError as error:
        failure = InputError(f"{place}: the database driver {error.name} is not installed. Install it with pip.")
    except NoSuchModuleError as error:
        dialect = str(error).rpartition(":")[2]
        fix = (
            "Run: pip install 'hitherto[duckdb]'" if dialect == "duckdb" else "Check the URL, or install one with pip."
        )
        failure = InputError(redact(f'{place}: SQLAlchemy has no dialect "{dialect}". {fix}'))
    except SQLAlchemyError as error:
        said = redact(str(getattr(error, "orig", error))).strip().partition("\n")[0].rstrip(".")
        if _is_transient(error):
            failure = HithertoError(f"{place}: no answer in {ATTEMPTS} tries: {said}. Run again when it is back.")
        else:
            failure = InputError(f"{place}: the database refused: {said}. Check the URL, and the table or query.")
    # Raised out here, so that the driver's error, which may quote the URL, is not attached to it.
    raise failure


def _is_transient(error: BaseException) -> bool:
    if not isinstance(error, DBAPIError):
        return False
    said = str(error.orig)
    connecting = error.statement is None and isinstance(error, OperationalError | InterfaceError)
    out_of_reach = connecting and not isinstance(error.orig, sqlite3.Error) and not _LASTING.search(said)
    busy = isinstance(error, OperationalError | InternalError) and _BUSY.search(said)
    return bool(error.connection_invalidated or out_of_reach or busy)
