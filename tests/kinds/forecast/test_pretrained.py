"""The real Chronos-2, on synthetic shops whose sales follow a planned price."""

import os
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto.errors import InputError

MODEL = os.environ.get("HITHERTO_PRETRAINED_MODEL")
needs_model = pytest.mark.skipif(not MODEL, reason="set HITHERTO_PRETRAINED_MODEL to amazon/chronos-2, or its folder")


def project(name, until="2024-03-08"):
    random, days = np.random.default_rng(0), pd.date_range("2024-01-01", "2024-03-14")
    prices = pd.DataFrame({"shop": np.repeat(["a", "b"], len(days)), "day": np.tile(days, 2)})
    prices["price"] = random.choice([8, 10, 12], len(prices))
    sales = prices.assign(units=300 - 20 * prices["price"] + random.normal(size=len(prices)))
    spec = {
        "name": "shops",
        "entity": "shop",
        "tables": {
            "sales": {"time": "day", "columns": {"shop": "id", "day": "date", "units": "number"}},
            "prices": {"time": "day", "ahead": "7d", "columns": {"shop": "id", "day": "date", "price": "number"}},
        },
        "predict": {"kind": "forecast", "of": "sales.units", "distances": [1, 3]},
        "cutoffs": {"score_from": "2024-03"},
        "models": ["ets", {"model": "pretrained", "params": {"name": name}}],
    }
    return hitherto.load(spec, {"sales": sales[sales["day"] < until], "prices": prices})


@pytest.fixture(scope="module")
def results():
    return project(MODEL).backtest()


@needs_model
def test_it_reads_the_plans_takes_part_in_best_and_comes_with_a_caveat(results, tmp_path):
    errors = results.metrics.query("metric == 'mae'").set_index("model")["value"]
    assert errors[["pretrained", "best"]].max() < errors["ets"] / 3
    assert "may have been trained on the years of this backtest" in results.report(tmp_path / "report.html").read_text()


@needs_model
def test_deleting_the_future_changes_its_forecasts_only_by_rounding(results):
    then = project(MODEL, "2024-03-03").backtest().predictions
    later = results.predictions[results.predictions["as_of"] <= then["as_of"].max()].reset_index(drop=True)
    pd.testing.assert_frame_equal(then, later, rtol=1e-4)


@pytest.mark.skipif(not find_spec("chronos"), reason="needs the extra `pretrained`")
def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot load the pretrained model"):
        project(str(tmp_path)).backtest()
