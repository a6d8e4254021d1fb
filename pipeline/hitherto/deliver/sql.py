"""Adds predictions to a SQL table, in one transaction, and each of them once."""

from datetime import UTC, datetime
from typing import Any

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, IntegrityError

from hitherto.errors import InputError
from hitherto.sources.database import database_url, with_retries
from hitherto.spec import Spec
from hitherto.store import digest

CHUNK_ROWS = 10_000


def deliver(spec: Spec, tenant: str | None, predictions: pd.DataFrame, id_columns: list[str]) -> None:
    """A row that the table already has is left as it is, since people may have acted on it."""
    assert spec.deliver
    url = database_url(spec.deliver.url, spec.folder, "deliver.url")
    rows = _rows(spec.name, tenant, predictions, id_columns)
    table = _table(spec.deliver.table, rows)

    def add(engine: sa.Engine) -> None:
        with engine.begin() as connection:
            _refuse_another_table(connection, table)
            ours = (table.c.project == spec.name) & (table.c.as_of >= rows["as_of"].min().to_pydatetime())
            present = connection.scalars(sa.select(table.c.prediction_id).where(ours)).all()
            new = rows[~rows["prediction_id"].isin(present)]
            for start in range(0, len(new), CHUNK_ROWS):
                chunk = new.iloc[start : start + CHUNK_ROWS].astype(object)
                connection.execute(table.insert(), chunk.where(chunk.notna(), None).to_dict("records"))

    def attempt() -> None:
        engine = sa.create_engine(url, poolclass=sa.NullPool)
        _create(engine, table)
        try:
            add(engine)
        except IntegrityError:
            add(engine)  # Another run delivered some of them between the look and the insert.

    with_retries(attempt, "deliver")


def _rows(project: str, tenant: str | None, predictions: pd.DataFrame, id_columns: list[str]) -> pd.DataFrame:
    """Times are in UTC, because some databases drop a zone without converting."""
    zoned = predictions.select_dtypes("datetimetz")
    rows = predictions.assign(**{name: zoned[name].dt.tz_convert("UTC") for name in zoned})
    ids = [digest([project, tenant, *name]) for name in rows[id_columns].itertuples(index=False)]
    about = pd.DataFrame({"prediction_id": ids, "project": project, "tenant": tenant}, index=rows.index, dtype="str")
    if taken := [name for name in (*about, "issued_at") if name in rows]:
        raise InputError(f'deliver: the column name "{taken[0]}" is taken. Declare yours under another, with `from:`.')
    return about.join(rows).assign(issued_at=pd.Timestamp(datetime.now(UTC)))


def _table(name: str, rows: pd.DataFrame) -> sa.Table:
    types: dict[str, Any] = {"f": sa.Double(), "i": sa.BigInteger(), "M": sa.DateTime(timezone=True)}
    columns = [sa.Column(str(column), types.get(dtype.kind, sa.Text())) for column, dtype in rows.dtypes.items()]
    schema, _, name = name.rpartition(".")
    key = sa.Column("prediction_id", sa.String(32), primary_key=True)
    return sa.Table(name, sa.MetaData(), key, *columns[1:], schema=schema or None)


def _create(engine: sa.Engine, table: sa.Table) -> None:
    try:
        table.create(engine, checkfirst=True)
    except DBAPIError:
        if not sa.inspect(engine).has_table(table.name, table.schema):  # Or else another run has just made it.
            raise


def _refuse_another_table(connection: sa.Connection, table: sa.Table) -> None:
    present = {column["name"] for column in sa.inspect(connection).get_columns(table.name, table.schema)}
    if absent := [column.name for column in table.columns if column.name not in present]:
        raise InputError(
            f'deliver.table: "{table.name}" exists without the columns {", ".join(absent)}. '
            "Add them, or name a new table."
        )
