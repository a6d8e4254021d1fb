"""Connections to a user's database: read-only, retried, and with no secret in any error."""

import re
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
import tenacity
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError, SQLAlchemyError

from hitherto.errors import HithertoError, InputError
from hitherto.sources.headers import Wanted, find_columns
from hitherto.sources.secrets import expand, redact

T = TypeVar("T")

ATTEMPTS = 5
FIRST_WAIT_SECONDS = 0.5
CONNECT_SECONDS = 10
# Drivers call these operational errors too, but waiting cures none of them.
_LASTING = re.compile("authentication|password|denied|does not exist|unknown (database|column)", re.IGNORECASE)


def database_url(source: str, folder: Path, place: str) -> sa.URL:
    """The URL that a source stands for. A path is a SQLite file, and a relative one starts at `folder`."""
    text = expand(source, place)
    try:
        url = sa.make_url(text) if "://" in text else sa.URL.create("sqlite", database=text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or "@" in (url.host or ""):
        raise InputError(f"{place}: not a database URL. Write dialect://user:password@host/name, with %40 for an @.")
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg2")  # The driver that the `postgres` extra installs.
    if url.get_backend_name() in ("sqlite", "duckdb") and url.database:
        return url.set(database=str(folder / Path(url.database.removeprefix("file:")).expanduser()))
    return url


def read_database(url: sa.URL, place: str, read: Callable[[sa.Connection], T]) -> T:
    """Calls `read` in a transaction that is never committed, and that is read-only where the database has such."""
    backend = url.get_backend_name()
    file = Path(url.database or "").absolute()
    if backend in ("sqlite", "duckdb") and not file.is_file():
        raise InputError(redact(f'{place}: there is no database file "{file.name}". Paths start at the YAML file.'))
    options: dict[str, Any] = {}
    if backend == "sqlite":
        url, options = (
            sa.make_url("sqlite://"),
            {"creator": lambda: sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)},
        )
    elif backend == "duckdb":
        options = {"connect_args": {"read_only": True}}
    elif backend == "postgresql":
        url = url.set(query={"connect_timeout": str(CONNECT_SECONDS), **url.query})
        options = {"execution_options": {"postgresql_readonly": True}, "isolation_level": "REPEATABLE READ"}

    def attempt() -> T:
        with sa.create_engine(url, poolclass=sa.NullPool, **options).connect() as connection:
            return read(connection)

    return with_retries(attempt, place)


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
    if isinstance(error.orig, sqlite3.Error):
        return "locked" in str(error.orig)
    operational = isinstance(error, OperationalError | InterfaceError) and not _LASTING.search(str(error.orig))
    return operational or error.connection_invalidated
