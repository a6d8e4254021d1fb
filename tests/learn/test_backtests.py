import pytest

import hitherto
from promise import assert_promise

TUNED = [{"model": "linear", "tune": {"penalty": [0.001, 0.1, 1]}}]


def test_the_promise_holds_under_tuning_sampling_weights_and_refits(visits):
    training = {"history": "9mo", "half_life": "6mo", "seasonal": True, "max_rows": 400, "refit": "2mo"}
    models = [*TUNED, {"model": "boosted", "params": {"max_iter": 10}}]
    problem = visits(models=models, cutoffs={"end": "2023-10"}, training=training | {"tuning": {"every": "never"}})
    day = problem.frame["day"][problem.frame["day"] > "2023-10-01"].min()
    assert_promise(problem.spec, {"visits": problem.frame}, "2023-10", at=day)


def test_no_outcome_in_the_holdout_changes_a_prediction_or_a_comparison(visits):
    runs = []
    for flipped in (False, True):
        problem = visits(models=["baseline", *TUNED], training={"holdout": "2023-10"})
        problem.frame["outcome"] ^= flipped & (problem.frame["day"] >= "2023-10-01")
        runs.append(hitherto.load(problem.spec, tables={"visits": problem.frame}).backtest())
    honest, tampered = runs
    assert honest.predictions.equals(tampered.predictions)
    assert honest.comparison and honest.comparison == tampered.comparison
    assert not honest.metrics.equals(tampered.metrics)


def test_a_holdout_that_starts_before_any_model_can_be_fitted_is_refused(visits):
    problem = visits(cutoffs={"score_from": None}, training={"holdout": "2022-01"})
    with pytest.raises(hitherto.InputError, match="before the first model, at 2022-02"):
        hitherto.load(problem.spec, tables={"visits": problem.frame}).backtest()
