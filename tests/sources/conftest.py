import os
import uuid

import pytest
import sqlalchemy as sa

from hitherto.sources import database


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(database, "FIRST_WAIT_SECONDS", 0.01)


def new_database(variable, drop_options=""):
    url = os.environ.get(variable) or pytest.skip(f"there is no server: set {variable} to its URL")
    name = f"sources_{uuid.uuid4().hex}"
    with sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool).connect() as server:
        server.exec_driver_sql(f"CREATE DATABASE {name}")
        yield sa.make_url(url).set(database=name).render_as_string(hide_password=False)
        server.exec_driver_sql(f"DROP DATABASE {name} {drop_options}")


@pytest.fixture
def postgres():
    """The URL of a new, empty database."""
    yield from new_database("HITHERTO_TEST_POSTGRES", "WITH (FORCE)")


@pytest.fixture
def mariadb():
    yield from new_database("HITHERTO_TEST_MARIADB")


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "mariadb"])
def url(request, tmp_path):
    in_a_file = request.param in ("sqlite", "duckdb")
    return f"{request.param}:///{tmp_path}/data.db" if in_a_file else request.getfixturevalue(request.param)
