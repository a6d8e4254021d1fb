import os
import uuid

import pytest
import sqlalchemy as sa

from shop import Shop, synthetic_events


@pytest.fixture
def events():
    return synthetic_events


@pytest.fixture
def shop(tmp_path):
    return Shop.create(tmp_path / "shop")


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A shop that has been run. Tests must leave it as it is."""
    shop = Shop.create(tmp_path_factory.mktemp("finished"))
    shop.run()
    return shop


@pytest.fixture
def ran(finished, tmp_path):
    """A copy of the finished shop, to change."""
    return finished.copy(tmp_path / "ran")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The URL of a database, and a name for a table that is dropped afterwards."""
    url = f"sqlite:///{tmp_path}/test.db" if request.param == "sqlite" else os.environ.get("HITHERTO_TEST_POSTGRES")
    if not url:
        pytest.skip("there is no PostgreSQL server: set HITHERTO_TEST_POSTGRES to its URL")
    table = f"runner_{uuid.uuid4().hex}"
    yield url, table
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        connection.execute(sa.text(f"DROP TABLE IF EXISTS {table}"))
