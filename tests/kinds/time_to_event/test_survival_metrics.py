import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import CensoredData, ecdf
from sklearn.metrics import brier_score_loss, roc_auc_score

from hitherto.catalog.metrics import metrics_for
from hitherto.kinds.time_to_event.curves import SurvivalCurves, knots_for
from hitherto.kinds.time_to_event.durations import Durations, kaplan_meier
from hitherto.kinds.time_to_event.metrics import Scorer, harrell_c

ROWS = 20_000
HORIZON = np.full(ROWS, 60.0)


@pytest.fixture(scope="module")
def world():
    """The true curves, the uncensored dated durations, and the same with most of them censored."""
    random = np.random.default_rng(0)
    alpha, beta = np.exp(random.normal(4, 0.8, ROWS)), np.full(ROWS, 1.4)
    days, watched = np.floor(alpha * random.weibull(beta)), random.integers(1, 100, ROWS).astype(float)
    whole = Durations(days, np.ones(ROWS, bool), 1.0)
    return SurvivalCurves.weibull(knots_for(60, 1), alpha, beta), whole, whole.censored_at(watched)


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.integers(0, 4)), max_size=40))
def test_concordance_counts_the_same_pairs_as_a_double_loop(rows):
    credits = [
        1.0 if guess < other_guess else 0.5 * (guess == other_guess)
        for days, observed, guess in rows
        for other_days, _, other_guess in rows
        if observed and days < other_days
    ]
    days, observed, guesses = np.array(rows, float).reshape(-1, 3).T
    found = harrell_c(Durations(days, observed == 1), guesses)
    assert found == pytest.approx(np.mean(credits) if credits else np.nan, nan_ok=True)


def test_kaplan_meier_agrees_with_scipy():
    random = np.random.default_rng(1)
    durations, days = Durations(random.exponential(10, 300), random.random(300) < 0.6), np.arange(0.5, 40)
    expected = ecdf(CensoredData.right_censored(durations.days, ~durations.observed)).sf.evaluate(days)
    np.testing.assert_allclose(kaplan_meier(durations, days), expected)


def test_without_censoring_the_metrics_are_those_of_a_window(world):
    curves, whole, _ = world
    scorer, happened, probability = Scorer(whole, HORIZON), whole.days < 60, curves.probability(60)
    assert scorer.score("auc", curves) == pytest.approx(roc_auc_score(happened, probability))
    assert scorer.score("brier", curves) == pytest.approx(brier_score_loss(happened, probability))
    by_day = [brier_score_loss(whole.days < day, curves.probability(day)) for day in range(3, 61, 3)]
    assert scorer.score("integrated_brier", curves) == pytest.approx(np.mean(by_day))


@pytest.mark.parametrize("metric", ["auc", "brier", "integrated_brier", "rmse"])
def test_censoring_does_not_bias_a_metric(world, metric):
    curves, whole, censored = world
    expected = Scorer(whole, HORIZON).score(metric, curves)
    assert Scorer(censored, HORIZON).score(metric, curves) == pytest.approx(expected, rel=0.025)


def test_the_true_curves_are_calibrated_and_hasty_ones_are_not(world):
    curves, _, censored = world
    scorer, hasty = Scorer(censored, HORIZON), SurvivalCurves(curves.knots, curves.cumulative_hazard * 2)
    assert scorer.score("calibration_error", curves) < 0.02
    assert scorer.score("calibration_error", hasty) > 0.1
    assert scorer.score("log_likelihood", curves) > scorer.score("log_likelihood", hasty)


def test_metrics_of_the_whole_horizon_wait_until_it_has_been_watched(world):
    curves, whole, _ = world
    scorer = Scorer(whole.censored_at(59), HORIZON)
    assert [name for name in metrics_for("time_to_event") if np.isfinite(scorer.score(name, curves))] == [
        "concordance",
        "log_likelihood",
    ]


@pytest.mark.parametrize("metric", metrics_for("time_to_event"))
def test_a_metric_is_final_once_the_horizon_has_passed(world, metric):
    curves, whole, _ = world
    assert Scorer(whole.censored_at(60), HORIZON).score(metric, curves) == Scorer(whole, HORIZON).score(metric, curves)
