import os
import uuid

import pytest
import sqlalchemy as sa

from hitherto.sources import database


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(database, "FIRST_WAIT_SECONDS", 0.01)


@pytest.fixture
def postgres():
    """The URL of a new, empty database."""
    url = os.environ.get("HITHERTO_TEST_POSTGRES") or pytest.skip("no PostgreSQL server: set HITHERTO_TEST_POSTGRES")
    name = f"ingest_{uuid.uuid4().hex}"
    with sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool).connect() as server:
        server.exec_driver_sql(f"CREATE DATABASE {name}")
        yield sa.make_url(url).set(database=name).render_as_string(hide_password=False)
        server.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    return f"sqlite:///{tmp_path}/data.db" if request.param == "sqlite" else request.getfixturevalue("postgres")
