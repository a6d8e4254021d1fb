import json
import pickle
import sys

import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto import SurvivalCurves
from hitherto.catalog.metrics import metrics_for
from hitherto.errors import CannotTrain, InputError
from hitherto.kinds.time_to_event.durations import Durations
from hitherto.kinds.time_to_event.estimators import Inputs, Sample, WeibullRegression
from hitherto.kinds.time_to_event.hazard import BoostedHazard
from hitherto.kinds.time_to_event.intervals import log_odds_by_interval
from hitherto.spec.models import BoostedParams, WeibullParams
from promise import assert_promise


def fit(spec, frames, month="2024-03"):
    kind = hitherto.load(spec, tables=frames).kind
    cutoff = kind.calendar.cutoff(month)
    return kind, kind.fit(kind.with_features(kind.rows_before(cutoff)), cutoff), kind.with_features(kind.rows(cutoff))


@pytest.fixture(scope="module")
def results(pumps):
    spec, frames = pumps()
    return hitherto.load(spec, tables=frames).backtest()


@pytest.fixture(scope="module")
def fitted(pumps):
    return fit(*pumps())


def test_every_model_beats_the_baseline_on_every_metric_of_accuracy(results):
    scores = results.metrics.pivot(index="metric", columns="model", values="value")
    assert sorted(scores.index) == sorted(metrics_for("time_to_event"))
    assert scores.loc["concordance", "baseline"] == 0.5
    for model in ("linear", "boosted", "best"):
        assert scores.loc["concordance", model] > 0.8
        assert scores.loc["auc", model] > 0.88
        assert scores.loc["log_likelihood", model] > scores.loc["log_likelihood", "baseline"]
        assert scores.loc["integrated_brier", model] < 0.6 * scores.loc["integrated_brier", "baseline"]


def test_the_stored_curve_gives_the_stored_answers(results):
    predictions = results.predictions
    curves = SurvivalCurves.from_predictions(predictions)
    np.testing.assert_allclose(curves.survival(predictions["prediction"].to_numpy()), 0.5)
    first = (predictions["as_of"] == predictions["as_of"].min()).to_numpy()
    np.testing.assert_allclose(curves.probability(61)[first], predictions["probability"][first])
    assert predictions["expected"].between(0, 61).all()
    for column, chance in {"lower": 0.1, "upper": 0.9}.items():
        reached = (predictions[column] < 365_000).to_numpy()
        assert reached.any()
        np.testing.assert_allclose(curves.probability(predictions[column].to_numpy())[reached], chance)


def test_of_rows_that_are_all_but_certain_the_soonest_is_ranked_first(results):
    best = pd.DataFrame({"probability": [0.9, 1.0, 0.9999, 0.99999, 0.99], "prediction": [1.0, 30, 10, 20, 50]})
    assert list(np.lexsort(results.project_kind.ranking_keys(best))) == [2, 3, 1, 4, 0]


def test_weibull_models_give_the_alpha_and_beta_of_those_who_do_not_leave(results, pumps):
    linear, boosted = (results.predictions.query("model == @name") for name in ("linear", "boosted"))
    assert (linear["alpha"] * np.log(2) ** (1 / linear["beta"]) < 1.01 * linear["prediction"]).all()
    spec, frames = pumps(models=["linear"])
    spec["predict"]["competing_exits"] = False
    kind, models, features = fit(spec, frames)
    alone = models.predict(kind, features)
    np.testing.assert_allclose(alone["alpha"] * np.log(2) ** (1 / alone["beta"]), alone["prediction"])
    assert boosted[["alpha", "beta"]].isna().all(axis=None)


def test_the_newest_rows_train_and_no_label_is_from_after_the_cutoff(fitted):
    kind, models, _ = fitted
    assert models.trained_on["as_of"].max() == pd.Timestamp("2024-02-29", tz="Europe/Berlin")
    assert models.trained_on["label_known_at"].max() == kind.calendar.cutoff("2024-03")
    (split,) = json.loads(json.dumps(models.details, allow_nan=False))["inner_splits"]
    assert split["train_end"] < split["assess_start"]


def test_reasons_and_importance_name_the_cause(fitted):
    kind, models, features = fitted
    assert next(iter(models.details["importance"])) == "heat"
    assert models.reasons(kind, features.nlargest(10, "heat")).str.match("mean .*heat").all()


def test_a_pickled_model_gives_a_row_the_same_answer_alone(fitted):
    kind, models, features = fitted
    together = models.predict(kind, features).iloc[7 :: len(features)].reset_index(drop=True)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(models)).predict(kind, features[7:8]), together, rtol=1e-9)


def test_no_rows_give_no_predictions_and_all_the_columns(fitted):
    kind, models, features = fitted
    nothing = models.predict(kind, features[:0])
    assert nothing.empty
    assert nothing.dtypes.equals(models.predict(kind, features[:1]).dtypes)
    assert models.reasons(kind, features[:0]).empty


@pytest.mark.parametrize("features", ["declared", "automatic"])
def test_deleting_the_future_changes_no_prediction(pumps, features):
    spec, frames = pumps(auto_features=features == "automatic" and {"budget": 20})
    assert_promise(spec, frames, "2024-03-01")


def test_a_users_encoders_and_tuning_reach_the_models(pumps):
    spec, frames = pumps(models=[{"model": "linear", "tune": {"penalty": [1000, 0.01]}}])
    spec["features"] |= {
        "band": {"encode": "quantile_bins", "of": "heat"},
        "rate": {"encode": "bin_count", "of": "maker"},
    }
    _, models, _ = fit(spec, frames)
    encoded = models.models.learners["linear"].preprocessor.names_
    assert {name.partition(":")[0].partition("=")[0].split()[0] for name in encoded} >= {
        "band",
        "rate",
    }
    assert models.details["parameters"] == {"linear": {"penalty": 0.01}}


def test_sampling_rows_keeps_the_curves_level(pumps):
    def chance(**training):
        kind, models, features = fit(*pumps(models=["baseline"], training=training))
        return models.predict(kind, features)["probability"].iloc[0]

    assert chance(max_rows=500) == pytest.approx(chance(), abs=0.04)


def three_machines(failed, time="date"):
    spec = {
        "name": "three",
        "entity": "id",
        "complete_until": "2024-02-01",
        "tables": {"machines": {"time": "since", "columns": {"id": "id", "since": "date", "failed": time}}},
        "population": {"of": "machines", "until": "failed"},
        "predict": {"kind": "time_to_event", "of": "machines.failed", "horizon": "10d"},
        "cutoffs": {"start": "2024-01", "score_from": "2024-02"},
        "features": {"age": {"of": "machines.since", "agg": "days_since"}},
    }
    machines = {"id": list("abcd"), "since": ["2023-01-01", "2023-02-01", "2023-03-01", "2024-01-20"]}
    return spec, {"machines": pd.DataFrame(machines | {"failed": [*failed, None]})}


@pytest.mark.parametrize("time", ["date", "timestamp"])
@pytest.mark.parametrize("days", [(0, 3, 5), (0, 0, 0), (25, 25, 25)])
def test_three_durations_give_a_finite_fit(days, time):
    failed = [pd.Timestamp("2024-01-01") + pd.Timedelta(days=each) for each in days]
    kind, models, features = fit(*three_machines(failed, time), "2024-02")
    predictions = models.predict(kind, features)
    assert list(predictions["model"]) == ["baseline", "rule", "linear", "boosted", "best"]
    assert np.isfinite(predictions.select_dtypes("float").drop(columns=["alpha", "beta"])).all(axis=None)
    usual = models.predict(kind, features.assign(age=330.0))
    assert ((usual["probability"] > 0.5) == (max(days) < 10)).all()


def test_events_that_all_lie_beyond_the_curves_last_knot_give_a_small_chance():
    spec, frames = three_machines([pd.Timestamp("2024-01-26")] * 3)
    spec["predict"]["horizon"] = "1d"
    kind, models, features = fit(spec, frames, "2024-02")
    assert models.predict(kind, features.assign(age=330.0))["probability"].between(0, 0.2).all()


def test_all_rows_censored_is_a_clear_error():
    with pytest.raises(CannotTrain, match="no events to learn from: all 3 training rows are censored"):
        fit(*three_machines([None] * 3), "2024-02")


def test_boosting_finds_a_hazard_with_two_peaks_that_no_weibull_has():
    random, size = np.random.default_rng(0), 6000
    days = np.where(random.random(size) < 0.4, random.integers(10, 20, size), random.integers(70, 80, size))
    durations = Durations(days.astype(float), np.ones(size, bool), 1.0).censored_at(random.integers(1, 200, size))
    model, inputs = BoostedHazard(BoostedParams(), 100, 1.0), Inputs(np.zeros((size, 1)))
    model.fit(Sample(inputs, durations, np.ones(size)))
    curve = model.predict(Inputs(inputs.matrix[:1]))
    assert [curve.probability(day).item() for day in (10, 20, 70, 80)] == pytest.approx([0, 0.4, 0.4, 1], abs=0.05)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": ["wtte"]}, 'Did you mean "wtte_rnn"'),
        (
            {"models": [{"model": "linear", "params": {"penalti": 1}}]},
            'penalti: no such setting. Did you mean "penalty"',
        ),
        ({"models": [{"model": "boosted", "tune": {"max_iter": [5, 0]}}]}, "tune.max_iter: 0 is not allowed"),
        (
            {"predict": {"kind": "time_to_event", "of": "pumps.removed", "horizon": "1d", "metric": "mae"}},
            "not a metric",
        ),
    ],
)
def test_a_setting_that_cannot_work_is_refused_on_loading(pumps, changes, message):
    with pytest.raises(InputError, match=message):
        hitherto.load(*pumps(**changes))


def test_without_the_extra_the_network_says_how_to_install_it(pumps, monkeypatch):
    monkeypatch.setitem(sys.modules, "keras", None)
    with pytest.raises(InputError, match=r"pip install .hitherto\[neural\]"):
        hitherto.load(*pumps(models=["wtte_rnn"]))


def test_automatic_features_leave_out_what_only_tells_the_date(pumps):
    spec, frames = pumps(features={})
    features = hitherto.load(spec, tables=frames).kind.features
    assert "readings_heat_last" in features
    assert not [name for name in features if name in ("month", "weekday") or name.endswith("by_everyone")]


@pytest.fixture(scope="module")
def tangled():
    """More features than the trees keep, which nearly repeat three hidden causes."""
    random, size = np.random.default_rng(0), 2000
    causes = random.normal(size=(size, 3))
    matrix = (causes @ random.normal(size=(3, 70)) + random.normal(0, 0.3, (size, 70))).round(1)
    days = np.floor(40 * np.exp(causes[:, 0] * causes[:, 1] + causes[:, 2]) * random.weibull(2, size))
    return Sample(Inputs(matrix), Durations(days, np.ones(size, bool), 1.0).censored_at(90), np.ones(size))


@pytest.mark.parametrize("rounds", [10, 30])
def test_the_trees_read_for_all_intervals_at_once_agree_with_scikit_learn(tangled, rounds):
    model, matrix = BoostedHazard(BoostedParams(max_iter=30, bags=2), 60, 1.0), tangled.inputs.matrix
    model.fit(tangled)
    base = model._base_hazards(tangled.inputs)
    cells = [np.column_stack([matrix, hazard, np.full(len(matrix), at)]) for at, hazard in enumerate(base.T)]
    expected = np.column_stack([dict(model.trees.stages(columns))[rounds] for columns in cells])
    np.testing.assert_allclose(log_odds_by_interval(model.trees, rounds, matrix, base), expected, atol=1e-12)


def test_the_weibull_regression_reaches_its_optimum_among_correlated_features(tangled):
    model = WeibullRegression(WeibullParams(penalty=0.001), 60, 1.0)
    model.fit(tangled)
    once = model.coefficients
    model._solve(tangled, 0.001, once)
    np.testing.assert_allclose(model.coefficients, once, atol=1e-3)
