"""Where entities can leave in another way, predictions are cumulative incidences."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.duration.survfunc import CumIncidenceRight

import hitherto
from hitherto import SurvivalCurves
from promise import assert_promise

END = pd.Timestamp("2023-12-31")
WAYS = ["adoption", "died", "transfer"]
# A day's hazard of each way out. Cats are adopted as readily as dogs, but are soon transferred.
HAZARDS = {"cat": [1 / 30, 1 / 200, 1 / 15], "dog": [1 / 30, 1 / 200, 1 / 150]}
COLUMNS = {"animal": "id", "came": "date", "left": "date", "how": {"type": "category", "known": "left"}}
SHELTER = {
    "name": "shelter",
    "entity": "animal",
    "tables": {"stays": {"time": "came", "columns": COLUMNS | {"species": "category"}}},
    "population": {"of": "stays", "until": "left"},
    "predict": {"kind": "time_to_event", "of": "stays.left", "where": "how == 'adoption'", "horizon": "30d"},
    "cutoffs": {"start": "2023-03", "score_from": "2023-11", "end": "2023-11"},
    "features": {"species": {"of": "stays.species", "agg": "last"}},
}


@pytest.fixture(scope="module")
def stays():
    """Synthetic stays at a shelter."""
    random, count = np.random.default_rng(0), 12_000
    came = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 365, count), "D")
    species = random.choice(["cat", "dog"], count, p=[0.7, 0.3])
    waits = random.exponential(1 / np.array([HAZARDS[each] for each in species]))
    left = came + pd.to_timedelta(np.ceil(waits.min(axis=1)), "D")
    how = pd.Series(np.take(WAYS, waits.argmin(axis=1)))
    ended = {"left": left.where(left <= END), "how": how.where(left <= END)}
    return pd.DataFrame({"animal": range(count), "came": came, "species": species, **ended})


@pytest.fixture(scope="module")
def results(stays):
    return hitherto.load(SHELTER, tables={"stays": stays}).backtest()


def of(results, stays, model):
    scored = results.scored[results.scored["model"] == model]
    return scored, stays.iloc[scored["animal"].astype(int)]


def true_chance(species, way, days):
    hazards = np.array(HAZARDS[species])
    return hazards[WAYS.index(way)] / hazards.sum() * -np.expm1(-hazards.sum() * days)


@pytest.mark.parametrize("model", ["linear", "boosted", "best"])
@pytest.mark.parametrize("species", HAZARDS)
def test_each_way_out_gets_its_true_chance(results, stays, model, species):
    scored, truth = of(results, stays, model)
    own = scored[(truth["species"] == species).to_numpy()]
    chances = own[["probability", "probability_died", "probability_transfer"]]
    assert chances.mean().tolist() == pytest.approx([true_chance(species, way, 30) for way in WAYS], abs=0.035)
    assert chances.sum(axis="columns").max() <= 1
    eventually = SurvivalCurves.from_predictions(own).probability(365).mean()
    assert eventually == pytest.approx(true_chance(species, "adoption", 365), abs=0.05)


def test_the_baseline_is_the_aalen_johansen_estimate(stays):
    # With so short a history every training row is followed to its end, so the two estimates share their data.
    spec = SHELTER | {
        "cutoffs": {"start": "2023-09", "score_from": "2023-11", "end": "2023-11"},
        "models": ["baseline"],
    }
    kind, cutoff = hitherto.load(spec, tables={"stays": stays}).kind, pd.Timestamp("2023-11-01", tz="UTC")
    rows = kind.with_features(kind.rows_before(cutoff))
    truth = stays.iloc[rows["animal"].astype(int)]
    is_over = (truth["left"] < "2023-11-01").to_numpy()
    until = truth["left"].where(is_over, pd.Timestamp("2023-10-31")).to_numpy()
    days = (until - rows["as_of"].dt.tz_localize(None).to_numpy()) / np.timedelta64(1, "D")
    oracle = CumIncidenceRight(days, np.where(is_over, truth["how"].map(lambda how: WAYS.index(how) + 1, "ignore"), 0))

    def estimate(way, day):
        return oracle.cinc[WAYS.index(way)][np.searchsorted(oracle.times, day) - 1]

    predicted = kind.fit(rows, cutoff).predict(kind, rows.head(1)).head(1)
    for day in (3, 15, 30, 45):
        assert SurvivalCurves.from_predictions(predicted).probability(day)[0] == pytest.approx(
            estimate("adoption", day)
        )
    assert predicted["probability_transfer"].iloc[0] == pytest.approx(estimate("transfer", 30))


def test_metrics_count_another_exit_as_no_event(results, stays):
    scored, truth = of(results, stays, "best")
    adopted = (truth["how"] == "adoption") & (truth["left"] < "2023-12-01")
    metrics = results.metrics[results.metrics["model"] == "best"].set_index("metric")["value"]
    assert metrics["brier"] == pytest.approx(brier_score_loss(adopted, scored["probability"]))
    assert metrics["auc"] == pytest.approx(roc_auc_score(adopted, scored["probability"]))
    assert scored["exit"].fillna("adoption").tolist() == truth["how"].fillna("adoption").tolist()


def test_competing_exits_can_be_switched_off(stays):
    spec = SHELTER | {"predict": SHELTER["predict"] | {"competing_exits": False}, "models": ["baseline"]}
    latest = hitherto.load(spec, tables={"stays": stays}).backtest().latest
    assert latest["probability"].mean() == pytest.approx(1 - np.exp(-1), abs=0.04)
    assert "probability_transfer" not in latest


def test_the_promise_holds_with_competing_exits(stays):
    assert_promise(SHELTER | {"models": ["baseline", "linear"]}, {"stays": stays.head(2000)}, "2023-11-01")


def test_fairness_tells_being_prone_to_the_event_from_leaving_first(stays, tmp_path):
    table = {"time": "came", "columns": COLUMNS | {"species": {"type": "category", "sensitive": True}}}
    features = {"stay": {"of": "stays.came", "agg": "days_since"}}
    cutoffs = {"start": "2023-03", "score_from": "2023-06", "points": "10d"}
    changes = {"tables": {"stays": table}, "features": features, "cutoffs": cutoffs, "training": {"refit": "never"}}
    results = hitherto.load(SHELTER | changes | {"models": ["baseline"]}, tables={"stays": stays}).backtest()
    page = results.report(tmp_path / "report.html").read_text()
    text = re.sub(r"<[^>]+>", " ", page[page.rindex("By species") :][:5000])
    for species in HAZARDS:
        if_staying, happened = map(float, re.search(rf"{species}\s+[\d,]+\s+(\d+)%\s+(\d+)%", text).groups())
        assert if_staying == pytest.approx(63, abs=4)
        assert happened == pytest.approx(100 * true_chance(species, "adoption", 30), abs=3)
