"""Totals of synthetic stores' departments, which share their good and bad weeks."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hitherto
from hitherto.errors import InputError
from hitherto.kinds.forecast.reconcile import reconcile
from hitherto.runner import Runner
from promise import assert_promise

SPEC = {
    "name": "chain",
    "entity": ["store", "dept"],
    "tables": {
        "sales": {
            "time": "week",
            "period": "1w",
            "columns": {"store": "id", "dept": "id", "week": "date", "units": "number"},
        },
        "stores": {"static": True, "columns": {"store": "id", "region": "category"}},
    },
    "predict": {
        "kind": "forecast",
        "of": "sales.units",
        "distances": [1, 3],
        "totals": ["store", "stores.region", ["stores.region", "dept"], "all"],
    },
    "cutoffs": {"start": "2022-07", "every": "6mo", "score_from": "2024-01", "end": "2024-01"},
    "models": ["ets", "linear"],
}


def chain():
    random, weeks = np.random.default_rng(0), pd.date_range("2022-01-03", "2024-08-05", freq="7D")
    index = pd.MultiIndex.from_product([range(8), [*"abcde"], weeks], names=["store", "dept", "week"])
    shared = random.normal(0, 0.03, len(weeks)) + random.normal(0, 0.02, (8, 1, len(weeks))).cumsum(axis=2)
    units = random.uniform(50, 500, (8, 5, 1)) * np.exp(shared + random.normal(0, 0.15, (8, 5, len(weeks))))
    stores = pd.DataFrame({"store": range(8), "region": [*"NNNSSSS", None]})
    return {"sales": pd.DataFrame({"units": units.ravel()}, index).reset_index(), "stores": stores}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("chain")
    runner = Runner(hitherto.load(SPEC, tables=chain()), out, announce=False)
    runner.run_all()
    return runner.results(), out


def test_every_level_adds_up_to_the_series_forecasts_and_labels(run):
    results, out = run
    totals = pd.read_csv(out / "totals.csv", dtype={"store": str})
    assert list(totals)[:10] == [
        "level",
        "store",
        "dept",
        "region",
        "as_of",
        "distance",
        "time",
        "prediction",
        "lower",
        "upper",
    ]
    best = results.scored.query("model == 'best'")
    for column in ("prediction", "label"):
        for _, level in totals.groupby("level"):
            sums = level.groupby(["as_of", "distance"])[column].sum()
            np.testing.assert_allclose(sums, best.groupby(["as_of", "distance"])[column].sum())
    north = totals.query("level == 'stores.region x dept' and region == 'N' and dept == 'b'")
    assert north["store"].isna().all()
    assert north["prediction"].sum() == pytest.approx(best.query("store < '3' and dept == 'b'")["prediction"].sum())


def test_each_level_has_a_band_of_its_own_that_covers_about_80_percent(run):
    results, out = run
    totals = results.totals.eval("inside = lower <= label <= upper")
    inside = totals.groupby("level")["inside"].mean()
    assert inside[["store", "stores.region x dept"]].between(0.72, 0.88).all()
    assert inside.min() > 0.7  # A few groups that share 26 weeks say little more.
    widths = results.scored.query("model == 'best'").eval("upper - lower").sum()
    assert totals.query("level == 'all'").eval("upper - lower").sum() < widths / 2
    assert "Totals in the backtest" in (out / "report.html").read_text()


def test_deleting_the_future_changes_no_total(run):
    assert_promise(SPEC, chain(), "2024-01", at="2024-02-05")
    past = chain() | {"sales": chain()["sales"].query("week < '2024-02-05'")}
    then = hitherto.load(SPEC, tables=past).backtest().totals.drop(columns="label")
    later = run[0].totals.drop(columns="label")
    pd.testing.assert_frame_equal(then, later[later["as_of"] <= then["as_of"].max()].reset_index(drop=True), rtol=1e-9)


def test_reconciling_is_the_textbooks_weighted_least_squares():
    random = np.random.default_rng(0)
    members = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [1, 1, 1, 1.0]])
    series, groups, variances = random.normal(size=(4, 2)), random.normal(size=(4, 2)), random.uniform(1, 5, 4)
    trust = np.array([0.5, 0.2, 0.7, 0.4])
    summing = np.vstack([members, np.eye(4)])
    precisions = np.diag(1 / np.append(members @ variances * (1 - trust) / trust, variances))
    expected = np.linalg.solve(summing.T @ precisions @ summing, summing.T @ precisions @ np.vstack([groups, series]))
    np.testing.assert_allclose(reconcile(series, groups, sparse.csr_array(members), variances, trust), expected)


@pytest.mark.parametrize(
    ("predict", "message"),
    [
        ({"totals": "regoin"}, "region"),
        ({"totals": "sales.units"}, "no attribute"),
        ({"agg": "mean"}, "a total is a sum"),
    ],
)
def test_totals_that_mean_nothing_are_refused(predict, message):
    with pytest.raises(InputError, match=message):
        hitherto.load(SPEC | {"predict": SPEC["predict"] | predict})
