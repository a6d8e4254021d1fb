"""Whole forecasts of synthetic shops, whose sales follow a week and rise with offers that are planned ahead."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto.checks.leaks import feature_verdicts
from hitherto.errors import InputError
from hitherto.features.query import QueryRows
from hitherto.kinds.forecast.plans import Plan
from hitherto.kinds.forecast.series import Series
from hitherto.time.calendar import DAY, NEVER
from promise import assert_promise

CUTOFF = pd.Timestamp("2024-06-01", tz="UTC")
SPEC = {
    "name": "shops",
    "entity": "shop",
    "tables": {
        "sales": {
            "time": "day",
            "recorded": "entered",
            "key": ["shop", "day"],
            "columns": {"shop": "id", "day": "date", "units": "number", "entered": "date"},
        },
        "offers": {
            "time": "day",
            "ahead": True,
            "recorded": "entered",
            "columns": {"shop": "id", "day": "date", "entered": "date"},
        },
    },
    "predict": {
        "kind": "forecast",
        "of": "sales.units",
        "distances": [1, 7],
        "quantiles": [0.5, 0.95],
        "holidays": "US",
    },
    "cutoffs": {"start": "2024-02", "score_from": "2024-06", "end": "2024-06"},
    "models": [
        "baseline",
        "naive",
        "ets",
        "theta",
        "arima",
        "linear",
        {"model": "boosted", "params": {"max_iter": 40}},
    ],
}


def shops(count=6):
    """A tenth of the days are corrected later, a few are absent, some offers come late, and one shop opens in June."""
    random = np.random.default_rng(3)
    days = pd.date_range("2024-01-01", "2024-07-10")
    sales = pd.MultiIndex.from_product([range(count), days], names=["shop", "day"]).to_frame(index=False)
    on_offer = random.random(len(sales)) < 0.15
    week = 1 + 0.4 * np.sin(sales["day"].dt.day_of_week * 2 * np.pi / 7)
    sales["units"] = 20 * 2.0 ** sales["shop"] * week * (1 + 0.6 * on_offer) * random.lognormal(0, 0.06, len(sales))
    offers = sales.loc[on_offer, ["shop", "day"]]
    offers["entered"] = offers["day"] - pd.to_timedelta(random.choice([3, *[20] * 9], len(offers)), "D")
    sales = sales[(sales["shop"] > 0) | (sales["day"] > "2024-06-04")].sample(frac=0.98, random_state=0)
    sales["entered"] = sales["day"]
    wrong = sales.sample(frac=0.1, random_state=1)
    corrected = wrong.assign(entered=wrong["day"] + pd.Timedelta(days=9))
    sales.loc[wrong.index, "units"] *= 0.9
    return {"sales": pd.concat([sales, corrected], ignore_index=True), "offers": offers}


def run(spec, frames, cutoff=CUTOFF):
    kind = hitherto.load(spec, tables=frames).kind
    fitted = kind.fit(kind.with_features(kind.rows_before(cutoff)), cutoff)
    features = kind.with_features(kind.rows(cutoff))
    return kind, fitted, features, fitted.predict(kind, features)


def scores(kind, predictions):
    scored = predictions.merge(kind.labels(kind.rows(CUTOFF)), on=kind.label_id_columns).dropna()
    return pd.DataFrame({name: kind.metrics(rows) for name, rows in scored[scored["shop"] != "0"].groupby("model")})


@pytest.fixture(scope="module")
def whole():
    return run(SPEC | {"complete_until": "2024-07-11"}, shops())


@pytest.mark.parametrize("day", ["2024-06-01", "2024-06-12"])
def test_deleting_the_future_changes_no_forecast(whole, day):
    past = {name: frame[frame["entered"] < day] for name, frame in shops().items()}
    _, fitted, _, predictions = run(SPEC | {"complete_until": day}, past)
    expected = whole[3][whole[3]["as_of"] <= pd.Timestamp(day, tz="UTC")].reset_index(drop=True)
    pd.testing.assert_frame_equal(predictions, expected, rtol=1e-9, atol=1e-9)
    assert fitted.details == whole[1].details


def test_every_training_label_had_closed(whole):
    assert whole[1].trained_on["label_known_at"].max() == CUTOFF


def test_models_that_read_the_offers_beat_those_that_do_not(whole):
    mase = scores(whole[0], whole[3]).loc["mase"]
    assert mase[["arima", "linear", "boosted", "best"]].max() < mase[["ets", "theta"]].min()
    assert mase[["ets", "theta"]].max() < mase["baseline"] < mase["naive"]


def test_bands_and_quantiles_cover_what_they_claim():
    kind, _, _, predictions = run(SPEC | {"models": ["baseline", "linear"]}, shops(30))
    best = scores(kind, predictions)["best"]
    assert best[["coverage", "coverage_p50", "coverage_p95"]].tolist() == pytest.approx([0.8, 0.5, 0.95], abs=0.05)


def test_every_band_holds_its_forecast(whole):
    assert whole[3].eval("0 <= lower <= prediction <= upper <= p95").all()


def test_details_and_reasons_say_what_mattered(whole):
    kind, fitted, features, _ = whole
    details = json.loads(json.dumps(fitted.details, allow_nan=False))
    chosen = [choice["treatment"] for choice in details["treatments"] if choice["chosen"]]
    assert {"season of 7", "difference from the smoothed forecast", "scaling per series"} <= set(chosen)
    assert sum(details["blend"].values()) == pytest.approx(1)
    assert any("offers" in name for name in list(details["importance"])[:3])
    assert fitted.reasons(kind, features).str.contains("the plans in offers").mean() > 0.3


def test_a_reason_gives_the_size_of_an_offers_lift_in_units():
    """An offer adds 60% to a day. A week before, the day had none."""
    frames, spec = shops(), SPEC | {"models": ["linear"], "predict": SPEC["predict"] | {"distances": [1, 1]}}
    kind, fitted, features, predictions = run(spec, frames)
    reasons = fitted.reasons(kind, features)
    lifts = reasons.str.extract(r"^the plans in offers \(raises the forecast by ([\d.]+)\)")[0].astype(float).dropna()
    usual = predictions.query("model == 'best'")["prediction"].to_numpy()[lifts.index] / 1.6
    assert len(lifts) > 10
    assert np.median(lifts / usual) == pytest.approx(0.6, abs=0.2)


@pytest.mark.parametrize("leaky", ["history", "plans"])
def test_replay_sees_a_leak_in_what_only_the_models_read(monkeypatch, leaky):
    kind = hitherto.load(SPEC | {"features": {"days": {"of": "sales", "agg": "count"}}}, tables=shops(30)).kind
    rows = kind.rows(CUTOFF)
    assert all(verdict.passed for verdict in feature_verdicts(kind, rows)[1])
    windows, during = Series.windows, Plan.windows
    if leaky == "history":
        monkeypatch.setattr(Series, "windows", lambda *given: windows(*given[:-1], given[-1] + 30 * DAY))
    else:
        monkeypatch.setattr(
            Plan,
            "windows",
            lambda plan, kind, query, *span: during(plan, kind, QueryRows(query.history, query.rows, NEVER), *span),
        )
    replay = feature_verdicts(kind, rows)[1][1]
    assert not replay.passed
    assert {"history": "sales.units at lag", "plans": "offers planned at distance"}[leaky] in replay.message


def test_a_pickled_model_predicts_one_row_as_it_did_among_all(whole):
    kind, fitted, features, predictions = whole
    alone = pickle.loads(pickle.dumps(fitted)).predict(kind, features.tail(1))
    pd.testing.assert_frame_equal(alone, predictions.groupby("model").tail(7).reset_index(drop=True), rtol=1e-9)
    assert list(fitted.predict(kind, features.head(0))) == list(predictions)


@pytest.mark.parametrize("per_distance", [False, True])
def test_users_features_encoders_and_estimators_train_within_the_budget(per_distance):
    spec = SPEC | {
        "predict": SPEC["predict"] | {"per_distance": per_distance},
        "training": {"max_rows": 1500, "half_life": "90d"},
        "features": {
            "week": {"of": "sales.units", "agg": "sum", "window": "7d"},
            "band": {"encode": "quantile_bins", "of": "week"},
        },
        "models": ["baseline", {"model": "sklearn.linear_model.Ridge", "tune": {"alpha": [1e9, 30]}}],
    }
    kind, fitted, _, predictions = run(spec, shops())
    assert 1490 < len(fitted.trained_on) <= 1500
    assert fitted.details["parameters"] == {"Ridge": {"alpha": 30}}
    assert len(fitted.models.learners["Ridge"].by_aim[False].estimators) == (7 if per_distance else 1)
    mase = scores(kind, predictions).loc["mase"]
    assert mase["Ridge"] < 0.8 * mase["baseline"]


def odd_series(**predict):
    months = pd.date_range("2019-01-01", "2024-05-01", freq="MS")
    wave = 50 + 20 * np.sin(np.arange(65) * np.pi / 6) + np.random.default_rng(0).normal(size=65)
    values = {"wave": wave, "twin": wave * 3, "short": wave[-3:], "flat": np.full(65, 4.0), "zero": np.zeros(65)}
    values |= {"negative": wave - 60, "rare": (np.arange(65) % 17 == 0) * 2.0}
    sales = [
        pd.DataFrame({"shop": name, "month": months[-len(each) :], "units": each}) for name, each in values.items()
    ]
    sales.append(pd.DataFrame({"shop": "ended", "month": pd.date_range("2010", periods=3, freq="MS"), "units": 9.0}))
    spec = {
        "name": "odd",
        "entity": "shop",
        "tables": {
            "sales": {"time": "month", "period": "1mo", "columns": {"shop": "id", "month": "date", "units": "number"}}
        },
        "predict": {"kind": "forecast", "of": "sales.units", "distances": [1, 12]} | predict,
        "cutoffs": {"start": "2020-06", "every": "12mo"},
        "models": SPEC["models"],
    }
    return spec, {"sales": pd.concat(sales, ignore_index=True)}


def test_short_flat_ended_and_negative_series_get_sound_forecasts():
    predictions = run(*odd_series())[3]
    assert np.isfinite(predictions[["prediction", "lower", "upper"]]).all(axis=None)
    best = predictions[predictions["model"] == "best"].groupby("shop")["prediction"]
    assert best.mean()[["flat", "zero", "ended"]].tolist() == pytest.approx([4, 0, 9], abs=0.5)
    assert best.min()["negative"] == pytest.approx(-30, abs=4)
    assert best.max()["short"] < 80


def test_a_log_of_a_negative_value_names_the_series():
    with pytest.raises(InputError, match='series "negative" has the value -3'):
        run(*odd_series(treatments={"log": True}))


def test_with_too_few_labels_to_learn_from_every_series_still_gets_a_forecast():
    spec, frames = odd_series()
    _, fitted, _, predictions = run(spec | {"cutoffs": {"start": "2024-05"}}, frames)
    assert fitted.details["notes"][0].startswith("Only 7 labels had closed")
    assert predictions.eval("lower <= prediction <= upper").all()
    linear = predictions.query("model == 'linear' and shop == 'wave'")["prediction"]
    np.testing.assert_allclose(linear, 50 + 20 * np.sin(np.arange(65, 77) * np.pi / 6), atol=3)


def test_a_whole_backtest_keeps_the_promise_with_a_delay_and_the_default_first_model():
    spec, frames = odd_series(gaps="zero")
    spec["tables"]["sales"]["delay"] = "10d"
    spec |= {
        "cutoffs": {"start": "2021-01", "every": "12mo", "end": "2023-01"},
        "models": ["baseline", "ets", "linear"],
    }
    assert_promise(spec, frames, "2023-01-01", at="2023-04-01")
