import json
import pickle

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from hitherto.catalog.metrics import LABEL_TYPES
from hitherto.catalog.models import MODELS, models_for
from hitherto.errors import CannotTrain, InputError
from hitherto.learn import examples
from hitherto.metrics.measures import score

QUICK = {"forest": {"n_estimators": 20}, "boosted": {"max_iter": 40, "learning_rate": 0.15, "bags": 1}}
IMPORTED = {
    "binary": "sklearn.svm.LinearSVC",
    "multiclass": "sklearn.naive_bayes.GaussianNB",
    "number": "sklearn.neighbors.KNeighborsRegressor",
}


def quick(name):
    return {"model": name, "params": QUICK.get(name, {})}


@pytest.fixture(scope="module", params=LABEL_TYPES)
def every_model(request, visits):
    return visits(
        request.param, models=[*map(quick, models_for("event")), {"model": IMPORTED[request.param], "name": "own"}]
    ).fit()


@pytest.mark.parametrize("model", [*(name for name in MODELS if MODELS[name].family), "own", "best"])
def test_every_model_learns_every_kind_of_label(every_model, model):
    target = every_model.kind.target
    error = "rmse" if target == "number" else "log_loss"
    assert score(every_model.scored(model), target)[error] < 0.75 * score(every_model.scored("baseline"), target)[error]


def test_a_saved_model_gives_each_row_the_same_prediction_alone_or_in_a_batch(every_model):
    kind, rows = every_model.kind, every_model.later
    together = every_model.fitted.predict(kind, rows).groupby("model").nth(5).reset_index(drop=True)
    alone = pickle.loads(pickle.dumps(every_model.fitted)).predict(kind, rows.iloc[[5]])
    pd.testing.assert_frame_equal(alone, together, rtol=0, atol=1e-12)
    assert every_model.fitted.predict(kind, rows.iloc[:0]).dtypes.equals(alone.dtypes)
    assert every_model.fitted.reasons(kind, rows.iloc[:0]).empty


def test_details_say_what_was_chosen_and_what_mattered(every_model):
    details = json.loads(json.dumps(every_model.fitted.details, allow_nan=False))
    assert sum(details["blend"].values()) == pytest.approx(1)
    assert list(details["importance"])[:2] == ["signal", "team"]
    assert details["training"]["rows"] == (every_model.frame["closed"] < "2023-07-01").sum()
    assert details["kfold"]["rows"] == sum(split["assess_rows"] for split in details["inner_splits"])


def test_several_classes_give_the_likeliest_and_a_probability_for_each(visits):
    scored = visits("multiclass", models=["linear"]).fit().scored()
    probabilities = scored[["probability_high", "probability_low", "probability_middle"]]
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert ("probability_" + scored["prediction"] == probabilities.idxmax(axis=1)).all()


@pytest.mark.parametrize("model", ["linear", "boosted", "forest", "sklearn.naive_bayes.GaussianNB"])
def test_the_first_reason_for_an_extreme_row_is_its_real_cause(visits, model):
    problem = visits(models=[quick(model)]).fit()
    extreme = problem.later[problem.later["signal"].abs() > 1.8]
    reasons = problem.fitted.reasons(problem.kind, extreme)
    assert len(reasons) > 10
    for reason, value in zip(reasons, extreme["signal"], strict=True):
        assert reason.startswith(f"{problem.kind.descriptions['signal']} is {value:.3g}; typical is ")


def test_probabilities_stay_calibrated_when_the_common_class_is_sampled(visits):
    skewed = {"model": "sklearn.linear_model.LogisticRegression", "params": {"class_weight": "balanced", "C": 0.001}}
    models = ["baseline", "linear", quick("boosted"), quick("forest"), skewed]
    problem = visits(rows=30_000, threshold=3, models=models, training={"max_rows": 4000}).fit()
    assert problem.fitted.details["training"]["sampled_rows"] == 4000
    closed = problem.frame[problem.frame["closed"] < "2023-07-01"]
    assert problem.scored("baseline")["prediction"].to_numpy() == pytest.approx(closed["outcome"].mean())
    for model in ("linear", "boosted", "forest", "LogisticRegression", "best"):
        scored = problem.scored(model)
        for rows in (scored, scored.nlargest(700, "prediction")):
            assert rows["prediction"].mean() == pytest.approx(rows["label"].mean(), rel=0.15), model


@pytest.mark.parametrize("model", ["baseline", "linear", "boosted"])
def test_under_mae_models_aim_at_the_median_of_a_skewed_label(visits, model):
    problem = visits("number", predict={"metric": "mae"}, models=[quick(model)])
    problem.frame["outcome"] = np.random.default_rng(1).lognormal(0, 1.2, 1500)
    assert problem.fit().scored()["prediction"].median() == pytest.approx(1, abs=0.2)


def test_nothing_unknown_at_the_cutoff_and_no_thread_count_changes_a_model(visits):
    models = [{"model": "linear", "tune": {"penalty": [0.01, 10]}}, quick("boosted")]
    honest, tampered = visits(models=models), visits(models=models)
    tampered.frame.loc[tampered.frame["closed"] >= "2023-07-01", "outcome"] = True
    with threadpool_limits(2):
        tampered.fit()
    assert honest.fit().fitted.details == tampered.fitted.details
    assert honest.scored()["prediction"].equals(tampered.scored()["prediction"])


@pytest.mark.parametrize("tuning", [{"search": "grid"}, {"search": "random", "trials": 3}])
def test_tuning_finds_parameters_that_predict_later_rows(visits, tuning):
    models = [{"model": "sklearn.tree.DecisionTreeRegressor", "tune": {"max_depth": [1, 4, 5, 30]}}]
    details = visits("number", models=models, training={"tuning": tuning}).fit().fitted.details
    assert details["parameters"]["DecisionTreeRegressor"]["max_depth"] in (4, 5)


@pytest.mark.parametrize(("every", "penalty"), [(None, 0.001), ("3mo", 0.001), ("never", 1000)])
def test_tuning_less_often_uses_what_was_known_at_the_latest_tuning_cutoff(visits, every, penalty):
    models = [{"model": "linear", "tune": {"penalty": [0.001, 1000]}}]
    problem = visits("number", cutoffs={"score_from": "2022-04"}, models=models, training={"tuning": {"every": every}})
    # The effect is reversed in the first weeks, so at first it pays to learn nothing.
    problem.frame.loc[problem.frame["day"] < "2022-02-20", "outcome"] *= -1
    assert problem.fit().fitted.details["parameters"]["linear"]["penalty"] == penalty


def test_k_fold_flatters_a_model_that_can_look_up_its_neighbours_in_time(visits):
    problem = visits("number", models=[quick("boosted")])
    days = (problem.frame["day"] - problem.frame["day"].min()).dt.days
    problem.frame["noise"], problem.frame["outcome"] = days, np.sin(days / 20)
    figure = problem.fit().fitted.details["kfold"]
    assert figure["kfold"] < 0.5 * figure["temporal"]
    assert problem.fit(pd.Timestamp("2023-08-01", tz="UTC")).fitted.details["kfold"] is None


def test_boosting_grows_bolder_where_there_is_more_to_learn(visits):
    noisy, intricate = (visits("number", models=["boosted"]) for _ in range(2))
    intricate.frame["outcome"] = np.sin(3 * intricate.frame["signal"]) * intricate.frame["noise"]
    assert "learning_rate" not in noisy.fit().fitted.details["parameters"]["boosted"]
    assert intricate.fit().fitted.details["parameters"]["boosted"]["learning_rate"] == 0.1
    assert score(intricate.scored(), "number")["r2"] > 0.7


def test_inner_splits_give_no_credit_for_ranking_one_month_above_another(visits):
    problem = visits(models=["linear"])
    busy = problem.frame["day"].dt.month % 2
    problem.frame[["signal", "team"]] = [0.0, "a"]
    problem.frame["noise"], problem.frame["outcome"] = busy, np.random.default_rng(1).random(1500) < 0.2 + 0.6 * busy
    assert problem.fit().fitted.details["inner_scores"]["linear"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    "model", [{"model": "linear", "params": {"penalty": 0.01}}, "sklearn.cross_decomposition.PLSRegression"]
)
def test_a_half_life_lets_a_model_follow_a_change_even_if_it_takes_no_weights(visits, model):
    errors = []
    for training in ({}, {"half_life": "1mo"}):
        problem = visits("number", models=[model], training=training)
        problem.frame.loc[problem.frame["day"] < "2023-01-01", "outcome"] *= -1
        errors.append(score(problem.fit().scored(), "number")["rmse"])
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize(
    ("intricate", "training", "rows"), [(True, {}, 4500), (False, {}, 1500), (True, {"max_rows": 1500}, 1500)]
)
def test_the_sample_grows_while_the_inner_splits_gain(visits, monkeypatch, intricate, training, rows):
    monkeypatch.setattr(examples, "MAX_ROWS", 1500)
    problem = visits("number", rows=8000, models=["boosted" if intricate else "linear"], training=training)
    if intricate:
        problem.frame["outcome"] = np.sin(3 * problem.frame["signal"]) * problem.frame["noise"]
    sampled = problem.fit().fitted.details["training"]["sampled_rows"]
    assert sampled >= rows if rows > 1500 else sampled == rows


def test_with_no_room_for_an_inner_split_best_is_the_plain_mean(visits):
    problem = visits(rows=4000, models=["baseline", "linear", quick("boosted")])
    problem.frame["closed"] = problem.frame["day"] + pd.Timedelta(days=20)
    details = problem.fit(pd.Timestamp("2022-02-01", tz="UTC")).fitted.details
    assert (details["inner_splits"], details["blend"]) == ([], {"linear": 0.5, "boosted": 0.5})


def test_a_cutoff_with_one_class_or_no_history_cannot_train(visits):
    with pytest.raises(CannotTrain, match="closed labels are 0"):
        visits(threshold=99).fit()
    with pytest.raises(CannotTrain, match="no earlier rows"):
        visits().fit(pd.Timestamp("2022-01-01", tz="UTC"))


def test_a_label_with_hundreds_of_classes_is_refused(visits):
    problem = visits("multiclass")
    problem.frame["outcome"] = problem.frame["id"]
    with pytest.raises(InputError, match="classes, and the limit is 100"):
        problem.fit()


@pytest.mark.parametrize("target", LABEL_TYPES)
def test_a_dozen_rows_with_nothing_to_learn_from_still_give_predictions(visits, target):
    problem = visits(target, rows=20, models=list(map(quick, models_for("event"))))
    problem.frame[["signal", "noise", "team"]] = [np.nan, 1.0, "a"]
    assert problem.fit().fitted.predict(problem.kind, problem.later).notna().all(axis=None)
    assert set(problem.fitted.reasons(problem.kind, problem.later)) == {"nothing stands out"}


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"models": ["boostd"]}, 'Did you mean "boosted"'),
        ({"models": ["linear", "linear"]}, 'the name "linear" is taken'),
        ({"models": [{"model": "linear", "name": "best"}]}, 'the name "best" is taken'),
        ({"models": [{"model": "linear", "params": {"penalti": 1}}]}, 'Did you mean "penalty"'),
        ({"models": [{"model": "linear", "params": {"penalty": -1}}]}, "params.penalty: -1 is not allowed"),
        ({"models": [{"model": "boosted", "params": {"max_iter": -1}}]}, "params.max_iter: -1 is not allowed"),
        ({"models": [{"model": "linear", "tune": {"penalty": []}}]}, "no value to try"),
        ({"models": [{"model": "linear", "tune": {"a": [1] * 40, "b": [1] * 40}}]}, "1,600 combinations"),
        ({"models": ["sklearn.svm.Nothing"]}, "cannot import"),
        ({"models": ["math.sqrt"]}, "not a scikit-learn estimator"),
        ({"models": ["sklearn.linear_model.Ridge"]}, "does not fit a binary label"),
        (
            {"models": [{"model": "sklearn.neighbors.KNeighborsClassifier", "params": {"n_neighbors": 500}}]},
            "n_neighbors",
        ),
        ({"predict": {"metric": "acu"}}, 'Did you mean "auc"'),
        ({"predict": {"metric": "mae"}}, "does not score a binary label"),
        ({"training": {"every": "3mo"}}, "not snapshots"),
        ({"training": {"refit": "3m"}}, "ambiguous"),
        ({"training": {"holdout": "2023-01"}}, "before the first model"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_with_the_fix(visits, sections, message):
    with pytest.raises(InputError, match=message):
        visits(rows=100, **sections).fit()
