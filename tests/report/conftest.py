from datetime import date
from functools import cache

import numpy as np
import pandas as pd
import pytest
import yaml

import hitherto
from hitherto.demos import write_demo
from hitherto.runner import Runner

SMALLER = {
    "retention": (0.15, {"start": "2023-01", "score_from": "2024-01", "every": "3mo"}),
    "inspections": (0.15, {"start": "2022-01", "score_from": "2024-01", "every": "6mo"}),
    "sales": (0.1, {"start": "2024-08", "score_from": "2024-11", "end": "2024-12", "points": "2w"}),
    "machines": (0.2, {"start": "2023-01", "score_from": "2024-01", "every": "3mo"}),
}
MARKUP = "<b>[red]</script><img src=x onerror=alert(1)>&amp;Zoë"


def with_markup():
    """A multi-class problem in which every text that a user controls looks like HTML and like Rich's markup."""
    random = np.random.default_rng(0)
    shop, size = random.integers(0, 60, 900), random.normal(size=900)
    visits = {
        "shop": [f"{number}{MARKUP}" for number in shop],
        "date": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 365, 900), "D"),
        "size": size,
        "note": f"\x1b[2J{MARKUP}",
        "owner": [f"{MARKUP}{number % 2}" if number else "a lone owner" for number in shop],
        "grade": [f"{MARKUP}{grade}" for grade in np.digitize(size + random.normal(size=900), [-0.5, 0.5])],
    }
    columns = {"shop": "id", "date": "date", "size": "number", "note": "category"}
    columns["grade"] = {"type": "category", "vouched": True}
    spec = {
        "name": "markup",
        "description": MARKUP,
        "entity": "shop",
        "tables": {"visits": {"time": "date", "columns": columns | {"owner": {"type": "category", "sensitive": True}}}},
        "predict": {"kind": "event", "of": "visits.grade", "given": ["size"]},
        "cutoffs": {"start": "2023-01", "score_from": "2023-07", "every": "3mo", "end": "2023-10"},
        "features": {
            "visits": {"of": "visits", "agg": "count", "description": MARKUP},
            "kept": {"encode": "select_correlation"},
        },
        "models": ["baseline", {"model": "linear", "name": MARKUP}],
    }
    return hitherto.load(spec, tables={"visits": pd.DataFrame(visits)})


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def small_demo(tmp_path_factory):
    def write(name):
        scale, cutoffs = SMALLER[name]
        path = write_demo(name, tmp_path_factory.mktemp(name), scale)
        spec = yaml.safe_load(path.read_text()) | {"cutoffs": cutoffs, "models": ["baseline", "linear"]}
        spec["complete_until"] = date(2025, 1, 1)
        path.write_text(yaml.safe_dump(spec, sort_keys=False))
        return path

    return write


@pytest.fixture(scope="session")
def finished(small_demo, tmp_path_factory):
    """The runner of a small demo, or of "markup", after a whole run."""

    @cache
    def run(name):
        project = with_markup() if name == "markup" else hitherto.load(small_demo(name))
        runner = Runner(project, tmp_path_factory.mktemp("output"))
        runner.run_all()
        return runner

    return run
