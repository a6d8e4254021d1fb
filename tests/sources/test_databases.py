import datetime as dt
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa

from hitherto import HithertoError, InputError
from hitherto.clean import fingerprint
from hitherto.draft import Answers, draft_spec
from hitherto.sources import database, read_table, redact, source_signature, sql
from small_tables import cleaned, instant, spec_of

COLUMNS = {"n": "number", "id": "id", "day": "date"}
CREATE = "CREATE TABLE sales (n integer, id integer, day date)"


def execute(url, *statements):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        if connection.dialect.name == "mysql":
            connection.exec_driver_sql("SET sql_mode = 'ANSI_QUOTES'")
        for statement in statements:
            connection.exec_driver_sql(statement)


def add(url, *numbers):
    execute(url, *(f"INSERT INTO sales VALUES ({n}, 7, '2024-01-01')" for n in numbers))


def table(url, **settings):
    return {"source": url, "table": "sales", "time": "day", "columns": COLUMNS} | settings


@pytest.mark.parametrize("zone", ["UTC", "America/Chicago"])
def test_the_same_table_is_the_same_in_every_storage(tmp_path, url, zone):
    frame = pd.DataFrame(
        {
            "id": [7, 8, 12],
            "seen": pd.to_datetime(["2024-01-05 00:00:00", "2024-02-29 23:59:59", "2024-03-10 14:00:00"]),
            "left": [dt.date(2024, 6, 1), None, None],
            "boss": [None, 7.0, 8.0],
            "team": ["a", None, "ü"],
            "pay": [0.1, 1234567.891, None],
            "remote": [True, False, True],
        }
    )
    types = ["id", "timestamp", "date", "id", "category", "number", "flag"]
    declared = {"time": "seen", "columns": dict(zip(frame, types, strict=True))}
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    frame[::-1].to_sql("t", sa.create_engine(url, poolclass=sa.NullPool), index=False)
    expected = cleaned(declared, frame, timezone=zone).table
    assert expected.frame["boss"].dropna().tolist() == ["7", "8"]
    sources = [{"source": str(tmp_path / f"t.{suffix}")} for suffix in ("csv", "xlsx", "parquet")]
    for source in [*sources, {"source": url, "table": "t"}]:
        found = cleaned(declared | source, timezone=zone).table
        pd.testing.assert_frame_equal(
            *(each.frame.reset_index(drop=True) for each in (found, expected)), check_exact=True
        )
        assert fingerprint(found).before(instant("2025")) == fingerprint(expected).before(instant("2025"))


def test_rows_get_one_order_that_hidden_values_do_not_lead(url):
    execute(url, "CREATE TABLE sales (gone date, n integer, id integer, day date)")
    rows = ["('2024-09-01', 1, 7, '2024-01-01')", "('2024-08-01', 2, 7, '2024-01-01')"]
    for order in (rows, rows[::-1]):
        execute(url, "DELETE FROM sales", f"INSERT INTO sales VALUES {', '.join(order)}")
        assert cleaned(table(url, columns={"gone": "date"} | COLUMNS)).table.frame["n"].tolist() == [1, 2]


def test_chunks_of_different_types_are_joined(url, monkeypatch):
    monkeypatch.setattr(sql, "CHUNK_ROWS", 2)
    execute(url, "CREATE TABLE sales (n numeric(9, 3), id bigint, day date)")
    values = ["NULL", "NULL", "1", "2", "2.125", "NULL"]
    execute(url, *(f"INSERT INTO sales VALUES ({n}, {2**60 + 1}, '2024-01-0{day}')" for day, n in enumerate(values, 1)))
    frame = cleaned(table(url)).table.frame
    assert (frame["n"].dropna().tolist(), set(frame["id"])) == ([1, 2, 2.125], {str(2**60 + 1)})


def test_a_query_may_hold_colons_percent_signs_and_comments(url):
    execute(url, CREATE)
    add(url, 1, 2)
    query = "SELECT * FROM sales WHERE n > 1 AND ' :30' LIKE '%:3%' -- the rest"
    assert cleaned(table(url, table=None, query=query)).table.frame["n"].tolist() == [2]


def test_names_are_quoted(url):
    execute(url, """CREATE TABLE "a; b" ("Order" integer, "x"" y" integer, "at" date)""")
    execute(url, """INSERT INTO "a; b" VALUES (5, 7, '2024-01-01')""")
    columns = COLUMNS | {"n": {"type": "number", "from": "order"}, "id": {"type": "id", "from": 'x" y'}}
    columns["day"] = {"type": "date", "from": "at"}
    assert cleaned(table(url, table="a; b", columns=columns)).table.frame["n"].tolist() == [5]


def test_a_wrong_table_or_column_is_named(url):
    execute(url, CREATE)
    with pytest.raises(InputError, match=r"tables\.t: the database refused: .*sails"):
        cleaned(table(url, table="sails"))
    with pytest.raises(InputError, match='no column "days"'):
        cleaned(table(url, columns=COLUMNS | {"days": "number"}))


def test_a_bad_row_is_named_by_its_ids(url):
    execute(url, CREATE, "INSERT INTO sales VALUES (1, 7, NULL)")
    with pytest.raises(InputError, match=r'sales:1 \(id "7"\): "day" is empty'):
        cleaned(table(url))


def test_reading_neither_creates_nor_writes_a_database(tmp_path):
    with pytest.raises(InputError, match=r'no database file "data\.db"'):
        cleaned(table("sqlite:///data.db"), folder=tmp_path)
    assert not list(tmp_path.iterdir())
    execute(f"sqlite:///{tmp_path}/data.db", CREATE)
    url = database.database_url("data.db", tmp_path, "here")
    with pytest.raises(InputError, match="readonly"):
        database.read_database(url, "here", lambda connection: connection.exec_driver_sql("DROP TABLE sales"))


def test_a_postgres_query_cannot_write(postgres):
    execute(postgres, "CREATE SEQUENCE counter")
    query = "SELECT nextval('counter') AS n, 7 AS id, '2024-01-01'::date AS day"
    with pytest.raises(InputError, match="read-only"):
        cleaned(table(postgres, table=None, query=query))


def test_postgres_times_with_a_zone_are_instants(postgres):
    execute(postgres, "CREATE SCHEMA hr", "CREATE TABLE hr.sales (id uuid, day timestamptz)")
    times = ("2024-02-29 20:00-05", "2024-07-01 08:00+09")
    execute(postgres, *(f"INSERT INTO hr.sales VALUES (gen_random_uuid(), '{each}')" for each in times))
    source = sa.make_url(postgres).update_query_dict({"options": "-c timezone=Europe/Paris"})
    declared = table(source.render_as_string(False), table="hr.sales", columns={"id": "id", "day": "timestamp"})
    assert cleaned(declared).table.at.tolist() == [instant("2024-03-01 01:00"), instant("2024-06-30 23:00")]


@pytest.mark.parametrize("connection_zone", ["UTC", "Europe/Paris"])
def test_a_time_with_a_zone_gives_one_date_whatever_the_connections_zone(postgres, connection_zone):
    execute(postgres, "CREATE TABLE sales (id int, day timestamptz, gone timestamptz)")
    execute(postgres, "INSERT INTO sales VALUES (1, '2024-03-01 00:00+01', 'infinity')")
    source = sa.make_url(postgres).update_query_dict({"options": f"-c timezone={connection_zone}"})
    declared = table(source.render_as_string(False), columns={"id": "id", "day": "date", "gone": "date"})
    (row,) = cleaned(declared, timezone="America/Chicago").table.frame.itertuples()
    assert (f"{row.day:%Y-%m-%d}", row.gone.year) == ("2024-02-29", 9999)


@pytest.mark.parametrize("connection_zone", ["+00:00", "-05:00"])
def test_mysqls_timestamp_is_an_instant_and_its_datetime_is_local(mariadb, connection_zone):
    execute(mariadb, "CREATE TABLE sales (id int, day timestamp, local datetime, paid bit(1))")
    execute(mariadb, "INSERT INTO sales VALUES (1, FROM_UNIXTIME(1709294400), '2024-03-01 21:00', 1)")
    source = sa.make_url(mariadb).update_query_dict({"init_command": f"SET time_zone = '{connection_zone}'"})
    columns = {"id": "id", "day": "timestamp", "local": "timestamp", "paid": "flag"}
    declared = table(source.render_as_string(False), columns=columns, cursor="day")
    (row,) = cleaned(declared, timezone="Asia/Tokyo").table.frame.itertuples()
    assert row.day == row.local == pd.Timestamp("2024-03-01 12:00", tz="UTC")
    assert row.paid == 1
    earlier = read_table(spec_of(declared), "t").frame
    assert read_table(spec_of(declared), "t", earlier=earlier).frame.equals(earlier)


def test_a_mysql_query_cannot_write(mariadb):
    execute(mariadb, CREATE)
    with pytest.raises(InputError, match="READ ONLY"):
        database.read_database(sa.make_url(mariadb), "here", lambda each: each.exec_driver_sql("DELETE FROM sales"))


def test_a_decimal_zero_is_the_id_0(url):
    execute(url, "CREATE TABLE sales (n numeric(18, 8), id numeric(18, 8), day date)")
    execute(url, "INSERT INTO sales VALUES (0, 0, '2024-01-01'), (0.00000001, 70, '2024-01-02')")
    frame = cleaned(table(url)).table.frame
    assert (frame["id"].tolist(), frame["n"].tolist()) == (["0", "70"], [0, 1e-8])


@pytest.mark.parametrize(
    ("query", "nested"),
    [
        ("SELECT * FROM sales", True),
        ("SELECT * FROM sales ORDER BY n", False),
        ("WITH s AS (SELECT * FROM sales) SELECT * FROM s", False),
    ],
)
def test_a_query_that_sql_server_cannot_nest_is_sent_as_written(tmp_path, monkeypatch, query, nested):
    """SQLite stands in for the server, under its name."""
    url = f"sqlite:///{tmp_path}/data.db"
    execute(url, CREATE)
    add(url, 1, 2)
    monkeypatch.setattr("sqlalchemy.dialects.sqlite.base.SQLiteDialect.name", "mssql")
    sent, connect = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *args, **options: traced(connect(*args, **options)))

    def traced(connection):
        connection.set_trace_callback(sent.append)
        return connection

    assert cleaned(table(url, table=None, query=query)).table.frame["n"].tolist() == [1, 2]
    assert {each.strip() == query for each in sent if query in each} == {not nested}


def test_a_wrong_query_or_password_is_not_tried_again(url, monkeypatch):
    execute(url, CREATE)
    attempts, open_database = [], database.open_database
    monkeypatch.setattr(
        database, "open_database", lambda *args, **more: attempts.append(1) or open_database(*args, **more)
    )
    mistakes = [table(url, table=None, query="SELECT no_such_function(n) FROM sales")]
    if sa.make_url(url).password:
        mistakes.append(table(sa.make_url(url).set(password="wrong").render_as_string(False)))
    for mistake in mistakes:
        with pytest.raises(InputError, match="the database refused"):
            cleaned(mistake)
    assert len(attempts) == len(mistakes)


def test_a_signature_and_a_read_leave_the_callers_locks_on_sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "data.db", isolation_level=None)) as mine:
        mine.executescript(f"{CREATE}; BEGIN IMMEDIATE")
        spec = spec_of(table("data.db"), folder=tmp_path)
        source_signature(spec, "t")
        read_table(spec, "t")
        with pytest.raises(InputError, match="this is a database"):
            read_table(spec_of(table("data.*", table=None), folder=tmp_path), "t")
        write = "import sqlite3; sqlite3.connect('data.db', timeout=0).execute('BEGIN IMMEDIATE')"
        other = subprocess.run([sys.executable, "-c", write], cwd=tmp_path, capture_output=True, text=True)
    assert "database is locked" in other.stderr


@pytest.mark.parametrize("with_log", [False, True])
def test_a_database_with_a_log_is_read_in_a_read_only_folder(tmp_path, with_log):
    with tempfile.TemporaryDirectory() as folder:
        with closing(sqlite3.connect(tmp_path / "data.db", isolation_level=None)) as writer:
            writer.executescript(f"PRAGMA journal_mode=WAL; {CREATE}; INSERT INTO sales VALUES (1, 7, '2024-01-01')")
            if not with_log:
                writer.close()
            for name in ("data.db", "data.db-wal")[: 1 + with_log]:
                Path(shutil.copy(tmp_path / name, folder)).chmod(0o444)
        read_table(spec_of(table("data.db"), folder=tmp_path), "t")  # Imports all that a read needs.
        spec, user = spec_of(table("data.db"), folder=folder), os.geteuid()
        Path(folder).chmod(0o555)
        os.seteuid(user or 65534)  # Root may write anywhere.
        try:
            assert read_table(spec, "t").frame["n"].tolist() == [1]
        finally:
            os.seteuid(user)


def test_the_signature_sees_added_changed_and_deleted_rows(url):
    execute(url, CREATE)
    spec, seen = spec_of(table(url)), []
    quick = url.startswith(("duckdb", "mysql"))  # On these a run reads the rows anyway, and only a sensor asks.
    for change in (
        "INSERT INTO sales VALUES (1, 7, NULL), (2, 7, NULL)",
        "UPDATE sales SET n = 3 - n, id = n",
        "DELETE FROM sales WHERE n = 1",
    ):
        execute(url, change)
        seen.append(source_signature(spec, "t", quick))
        read_table(spec, "t")
        assert source_signature(spec, "t", quick) == seen[-1]
    assert len(set(seen)) == 3


def test_the_signature_sees_rows_that_are_still_in_sqlites_log(tmp_path):
    with closing(sqlite3.connect(tmp_path / "data.db", isolation_level=None)) as writer:
        writer.executescript(f"PRAGMA journal_mode=WAL; {CREATE}")
        spec = spec_of(table("data.db"), folder=tmp_path)
        before = source_signature(spec, "t")
        writer.execute("INSERT INTO sales VALUES (1, 7, '2024-01-01')")
        assert source_signature(spec, "t") != before
        assert len(read_table(spec, "t").frame) == 1


def test_the_quick_signature_sees_an_update_without_touching_the_table(postgres):
    spec, flush = spec_of(table(postgres)), "SELECT pg_stat_force_next_flush()"
    with sa.create_engine(postgres, poolclass=sa.NullPool).connect() as writer:
        seen = []
        for change in (f"{CREATE}; INSERT INTO sales VALUES (1, 7, NULL)", "UPDATE sales SET n = 2"):
            writer.exec_driver_sql(f"{change}; {flush}")
            writer.commit()
            writer.exec_driver_sql("LOCK TABLE sales")  # Any scan would wait for ever.
            seen.append(source_signature(spec, "t", quick=True))
    assert seen[0] != seen[1]


@pytest.mark.parametrize("cursor", ["n", "day"])
def test_a_cursor_fetches_only_rows_from_the_last_mark_on(tmp_path, url, cursor):
    execute(url, CREATE, "INSERT INTO sales VALUES (9, 7, '2024-01-01'), (10, 7, '2024-01-02'), (NULL, 7, NULL)")
    spec = spec_of(table(url, cursor=cursor))
    read_table(spec, "t").frame.to_parquet(tmp_path / "raw.parquet")
    execute(url, "UPDATE sales SET id = 8", "INSERT INTO sales VALUES (10, 9, '2024-01-02'), (11, 9, '2024-01-03')")
    frame = read_table(spec, "t", earlier=pd.read_parquet(tmp_path / "raw.parquet")).frame
    assert sorted(frame["id"]) == [7, 8, 8, 9, 9]  # The first row was not fetched again.


@pytest.mark.parametrize("change", ["DELETE FROM sales WHERE n = 1", "INSERT INTO sales VALUES (2, 7, '2024-01-01')"])
def test_a_cursor_loses_no_deletion_or_late_commit(url, change):
    execute(url, CREATE)
    add(url, 1, 3, 4)
    spec = spec_of(table(url, cursor="n"))
    earlier = read_table(spec, "t").frame
    execute(url, change)
    assert sorted(read_table(spec, "t", earlier=earlier).frame["n"]) == sorted(read_table(spec, "t").frame["n"])


def test_a_dropped_connection_is_retried(postgres):
    attempts = []

    def read(connection):
        attempts.append(connection)
        return connection.scalar(
            sa.text("SELECT pg_terminate_backend(pg_backend_pid())" if len(attempts) < 3 else "SELECT 5")
        )

    assert database.read_database(sa.make_url(postgres), "here", read) == 5
    assert len(attempts) == 3


def test_a_locked_file_is_retried(tmp_path):
    engine = sa.create_engine(f"sqlite:///{tmp_path}/data.db", poolclass=sa.NullPool, connect_args={"timeout": 0})
    with closing(sqlite3.connect(tmp_path / "data.db", isolation_level=None)) as writer:
        writer.executescript(f"{CREATE}; BEGIN EXCLUSIVE")

        def read():
            try:
                with engine.connect() as connection:
                    return connection.scalar(sa.text("SELECT count(*) FROM sales"))
            finally:
                writer.rollback()

        assert database.with_retries(read, "here") == 0


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("${SECRET}", "postgresql://ann:hunter2@127.0.0.1:{port}/hr"),
        ("${SECRET}", "postgresql://ann:x@hunter2@127.0.0.1:{port}/hr"),
        ("${SECRET}", "postgresql://ann:hunter2"),
        ("${SECRET}", "nosuch://ann:hunter2@127.0.0.1:{port}/hr"),
        ("postgresql://ann:${SECRET}@127.0.0.1:{port}/hr", "x@/hunter2"),
        ("sqlite:///${SECRET}.db", "hunter2"),
    ],
)
def test_a_secret_reaches_no_error(monkeypatch, caplog, source, value):
    pytest.importorskip("psycopg2")
    with socket.socket() as deaf:  # Bound, so that the port is ours, but not listening.
        deaf.bind(("127.0.0.1", 0))
        port = str(deaf.getsockname()[1])
        monkeypatch.setenv("SECRET", value.replace("{port}", port))
        with pytest.raises(HithertoError) as caught:
            cleaned(table(source.replace("{port}", port)))
    assert caught.value.__context__ is None
    assert "hunter2" not in "".join(traceback.format_exception(caught.value)) + caplog.text


@pytest.mark.parametrize("start", ["postgresql:/", "postgresql//", "postgresql:", "postgresql:\\\\", ""])
@pytest.mark.parametrize("name", [None, "sales"])
def test_a_mistyped_url_is_refused_without_its_password(tmp_path, start, name):
    source = f"{start}ann:hun/ter2@127.0.0.1/hr"
    with pytest.raises(InputError, match="not a database URL") as caught:
        cleaned(table(source, table=name), folder=tmp_path)
    assert "ter2" not in str(caught.value) + redact(f'found "{source}"')


def test_a_draft_holds_no_password(postgres, tmp_path):
    execute(postgres, CREATE)
    add(postgres, 1, 2)
    url = sa.make_url(postgres)
    url = url.set(password=url.password or "hun@ter2")
    text = draft_spec([url.render_as_string(hide_password=False)], tmp_path, Answers(entity="id")).text
    assert url.render_as_string(hide_password=True).replace("***", "${DATABASE_PASSWORD}") in text


def test_an_unset_variable_is_named(monkeypatch):
    monkeypatch.delenv("HR_URL", raising=False)
    with pytest.raises(InputError, match="environment variable HR_URL is not set"):
        cleaned(table("${HR_URL}"))


def test_redact_hides_passwords_and_leaves_variable_names():
    assert redact("see db://ann:p@ss@host/x?password=abc&a=1") == "see db://ann:***@host/x?password=***&a=1"
    assert redact("db://ann:${PASSWORD}@host") == "db://ann:${PASSWORD}@host"
