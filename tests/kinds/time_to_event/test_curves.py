import numpy as np
import pandas as pd
import pytest
from scipy.stats import weibull_min

from hitherto import SurvivalCurves
from hitherto.errors import InputError
from hitherto.kinds.time_to_event.curves import knots_for

ALPHA, BETA = np.array([8.0, 60, 100, 4000]), np.array([0.6, 1, 9, 1.5])
TRUTH = weibull_min(BETA, scale=ALPHA)


@pytest.fixture
def curves():
    stored = pd.DataFrame(SurvivalCurves.weibull(knots_for(91.3125, 0), ALPHA, BETA).columns())
    return SurvivalCurves.from_predictions(stored)


@pytest.mark.parametrize("days", [0, 0.01, 17, 91, 5000])
def test_a_stored_weibull_curve_is_exact_at_any_horizon(curves, days):
    np.testing.assert_allclose(curves.survival(days), TRUTH.sf(days), rtol=1e-9)
    np.testing.assert_allclose(curves.probability(days), TRUTH.cdf(days), rtol=1e-9)


@pytest.mark.parametrize("q", [1e-6, 0.1, 0.5, 0.999])
def test_a_stored_weibull_curve_is_exact_at_any_quantile(curves, q):
    np.testing.assert_allclose(curves.quantile(q), TRUTH.ppf(q), rtol=1e-9)


@pytest.mark.parametrize("cap", [10, 91, 3000])
def test_the_expected_time_is_the_area_under_the_curve(curves, cap):
    days = np.linspace(0, cap, 200_001)
    np.testing.assert_allclose(curves.expected(cap), np.trapezoid(TRUTH.sf(days[:, None]), days, axis=0), rtol=1e-3)


def test_a_horizon_may_be_written_as_a_duration(curves):
    np.testing.assert_array_equal(curves.probability("10w"), curves.probability(70))


def test_a_mixture_averages_chances_and_keeps_the_tiniest():
    knots = knots_for(100, 1)
    parts = [SurvivalCurves.weibull(knots, ALPHA, BETA), SurvivalCurves.weibull(knots, ALPHA * 2, BETA * 2)]
    mixed = SurvivalCurves.mixture(parts, [0.25, 0.75])
    for chance in (SurvivalCurves.survival, SurvivalCurves.probability):
        for days in (2, 50, 200):
            expected = 0.25 * chance(parts[0], days) + 0.75 * chance(parts[1], days)
            np.testing.assert_allclose(chance(mixed, days), expected, rtol=1e-9)


def test_a_curve_that_stops_falling_has_a_finite_median():
    flat = SurvivalCurves.from_steps(knots_for(30, 1), np.array([[0.1, 0, 0]]))
    assert flat.quantile(0.5) == pytest.approx(1000 * 365.25)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda curves: curves.quantile(50), "not between 0 and 1"),
        (lambda curves: curves.survival(-1), "-1 days"),
        (lambda curves: curves.probability("3m"), "ambiguous"),
        (lambda _: SurvivalCurves.from_predictions(pd.DataFrame({"prediction": [0.3]})), "time_to_event"),
    ],
)
def test_a_question_with_no_answer_is_refused(curves, ask, message):
    with pytest.raises(InputError, match=message):
        ask(curves)
