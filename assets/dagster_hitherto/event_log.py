"""Dagster's one-file SQLite event log, with its connections kept open.

A backfill writes several events for each asset and month. Dagster's own SQLite logs build an engine, open the file and
compile their SQL again for each of them, which takes longer than a small project's models do.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage


class PooledEventLog(ConsolidatedSqliteEventLogStorage):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Dagster trusts any file that exists, but a process may have been killed while it made the tables.
        self._init_db()

    @cached_property
    def _engine(self) -> sa.Engine:
        url = sa.URL.create("sqlite", database=self.get_db_path())
        engine = sa.create_engine(url, max_overflow=-1, connect_args={"timeout": 30})
        # With a write-ahead log this cannot corrupt the file: a power cut only loses the last events.
        sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=NORMAL"))
        return engine

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            yield connection

    @cached_property
    def _tables(self) -> list[str]:
        return sa.inspect(self._engine).get_table_names()

    def has_table(self, table_name: str) -> bool:
        return table_name in self._tables

    def dispose(self) -> None:
        super().dispose()
        self._engine.dispose()
