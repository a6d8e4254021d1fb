import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder with the public `data/` and its `specs/`, which are not part of the project."""
    folder = Path(os.environ.get("HITHERTO_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the public data is absent: set HITHERTO_SHARED to the folder that holds data/ and specs/")
    return folder
