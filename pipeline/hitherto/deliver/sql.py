"""Adds predictions to a SQL table, in one transaction, and each of them once."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects import mssql, mysql
from sqlalchemy.exc import DBAPIError, IntegrityError

from hitherto.errors import InputError
from hitherto.sources.database import MYSQL, column_names, database_url, open_database, quoting, with_retries
from hitherto.spec import Spec
from hitherto.store import digest

CHUNK_ROWS = 10_000
_IDS_A_STATEMENT = 1000
_TEXT = sa.Text().with_variant(mssql.NVARCHAR(), "mssql")
_TYPES: dict[str, Any] = {
    "f": sa.Double(),
    "i": sa.BigInteger(),
    "b": sa.Boolean(),
    "M": sa.DateTime(timezone=True).with_variant(mysql.DATETIME(fsp=6), *MYSQL),
}
# MySQL's own default may be Latin-1, which refuses most of the world's names.
_ANY_SCRIPT: dict[str, Any] = {f"{dialect}_charset": "utf8mb4" for dialect in MYSQL}


def deliver(
    spec: Spec,
    tenant: str | None,
    predictions: pd.DataFrame,
    id_columns: list[str],
    question: str,
    earlier: Mapping[pd.Timestamp, str] | None = None,
    table_name: str | None = None,
) -> None:
    """A row that the table already has is left as it is, since people may have acted on it.

    `earlier` has the question of each cutoff that was delivered before rows said theirs.
    """
    assert spec.deliver
    url, name = database_url(spec.deliver.url, spec.folder, "deliver.url"), table_name or spec.deliver.table
    rows = _rows(spec.name, tenant, predictions, id_columns, question)

    def attempt() -> None:
        engine = open_database(url)
        table = _table(name, rows, engine.dialect)
        ours = (table.c.project == spec.name) & (table.c.as_of >= rows["as_of"].min().to_pydatetime())
        _create(engine, table)
        _migrate(engine, table, (table.c.project == spec.name) & (table.c.tenant == tenant), earlier or {})
        try:
            _add(engine, table, ours, rows)
        except IntegrityError:
            _add(engine, table, ours, rows)  # Another run delivered some of them between the look and the insert.
        _remove_later_copies(engine, table, ours)

    with_retries(attempt, "deliver")


def _rows(
    project: str, tenant: str | None, predictions: pd.DataFrame, id_columns: list[str], question: str
) -> pd.DataFrame:
    """Times are in UTC, because some databases drop a zone without converting."""
    zoned = predictions.select_dtypes("datetimetz")
    rows = predictions.assign(**{name: zoned[name].dt.tz_convert("UTC") for name in zoned})
    ids = [digest([project, tenant, *name]) for name in rows[id_columns].itertuples(index=False)]
    about = pd.DataFrame({"prediction_id": ids, "project": project, "tenant": tenant}, index=rows.index, dtype="str")
    if taken := [name for name in (*about, "issued_at", "predicts") if name in rows]:
        raise InputError(f'deliver: the column name "{taken[0]}" is taken. Declare yours under another, with `from:`.')
    return about.join(rows).assign(issued_at=pd.Timestamp(datetime.now(UTC)), predicts=question)


def _table(name: str, rows: pd.DataFrame, dialect: sa.Dialect) -> sa.Table:
    """Each column's `key` is its name in `rows`."""
    names = _fitted_names(map(str, rows), 64 if dialect.name in MYSQL else dialect.max_identifier_length)
    columns = [
        sa.Column(names[key], _TYPES.get(dtype.kind, _TEXT), key=key, quote=quoting(dialect))
        for key, dtype in rows.dtypes.items()
    ]
    schema, _, name = name.rpartition(".")
    key = sa.Column("prediction_id", sa.String(32), primary_key=True)
    options = _ANY_SCRIPT if dialect.name in MYSQL else {}
    return sa.Table(name, sa.MetaData(), key, *columns[1:], schema=schema or None, **options)


def _fitted_names(names: Iterable[str], limit: int) -> dict[str, str]:
    """Names cut to the database's limit in bytes, as PostgreSQL cuts them. One that is then taken ends in a hash."""
    fitted: dict[str, str] = {}
    for name in names:
        short = name.encode()[:limit].decode(errors="ignore")
        if short in fitted.values():
            short = f"{name.encode()[: limit - 9].decode(errors='ignore')}_{digest(name)[:8]}"
        fitted[name] = short
    return fitted


def _create(engine: sa.Engine, table: sa.Table) -> None:
    try:
        table.create(engine, checkfirst=True)
    except DBAPIError as error:
        # Another run may have just made it. A failed connection has no statement.
        if error.statement is None or not sa.inspect(engine).has_table(table.name, table.schema):
            raise


def _add(engine: sa.Engine, table: sa.Table, ours: Any, rows: pd.DataFrame) -> None:
    with engine.begin() as connection:
        present = dict(connection.execute(sa.select(table.c.prediction_id, table.c.predicts).where(ours)).all())
        # Where a row's id is taken by its answer to another question, the question becomes part of it.
        ids = [
            key if present.get(key) in (None, question) else digest([key, question])
            for key, question in zip(rows["prediction_id"], rows["predicts"], strict=True)
        ]
        new = rows.assign(prediction_id=ids)[[key not in present for key in ids]]
        if engine.dialect.name in (*MYSQL, "mssql"):  # They have no infinity.
            new = new.replace([np.inf, -np.inf], np.nan)
        if engine.dialect.name == "postgresql":  # Its text cannot hold a NUL, so it gets Unicode's picture of one.
            texts = new.select_dtypes(exclude=["number", "bool", "datetimetz"]).astype("str")
            new = new.assign(**{name: texts[name].str.replace("\0", "\N{SYMBOL FOR NULL}") for name in texts})
        for start in range(0, len(new), CHUNK_ROWS):
            connection.execute(table.insert(), _records(new.iloc[start : start + CHUNK_ROWS]))


def _records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """In Python's own types: a driver writes a pandas time as text, with an offset that MySQL refuses."""

    def plain(values: pd.Series) -> list[Any]:
        cells = values.dt.to_pydatetime() if values.dtype.kind == "M" else values
        return [None if absent else cell for cell, absent in zip(cells.tolist(), values.isna(), strict=True)]

    return [dict(zip(rows, row, strict=True)) for row in zip(*(plain(rows[name]) for name in rows), strict=True)]


def _remove_later_copies(engine: sa.Engine, table: sa.Table, ours: Any) -> None:
    """Warehouses such as Snowflake and BigQuery enforce no primary key, so two runs at once may both add a row."""
    key, issued_at = table.c.prediction_id, table.c.issued_at
    with engine.begin() as connection:
        firsts = sa.select(key, sa.func.min(issued_at)).where(ours).group_by(key).having(sa.func.count() > 1)
        by_time: dict[datetime, list[str]] = {}
        for copied, first in connection.execute(firsts):
            by_time.setdefault(first, []).append(copied)
        for first, ids in by_time.items():
            for start in range(0, len(ids), _IDS_A_STATEMENT):
                connection.execute(
                    table.delete().where(key.in_(ids[start : start + _IDS_A_STATEMENT]), issued_at > first)
                )


def _migrate(engine: sa.Engine, table: sa.Table, ours: Any, questions: Mapping[pd.Timestamp, str]) -> None:
    """Gives a table from format 1 its `predicts`, and fills that in. A table that lacks other columns is refused."""
    if _absent_columns(engine, table) == ["predicts"]:
        add = sa.DDL(f"ALTER TABLE %(fullname)s ADD {sa.schema.CreateColumn(table.c.predicts).compile(engine)}")
        # Where another run has just added it, or this user may not, what is then absent tells which.
        with suppress(DBAPIError), engine.begin() as connection:
            connection.execute(add.against(table))
    if absent := _absent_columns(engine, table):
        raise InputError(
            f'deliver.table: "{table.name}" exists without the columns {", ".join(absent)}. '
            "Add them, or name a new table."
        )
    unmarked = ours & table.c.predicts.is_(None)
    with engine.begin() as connection:
        if questions and connection.scalar(sa.select(sa.func.count()).where(unmarked)):
            for cutoff in sorted(questions, reverse=True):
                since = table.c.as_of >= cutoff.tz_convert("UTC").to_pydatetime()
                connection.execute(table.update().where(unmarked, since).values(predicts=questions[cutoff]))


def _absent_columns(engine: sa.Engine, table: sa.Table) -> list[str]:
    with engine.connect() as connection:
        present = {name.casefold() for name in column_names(connection, table)}
    return [column.name for column in table.columns if column.name.casefold() not in present]
