"""Each treatment's round trip, and each test's verdict on series of known form."""

from itertools import product

import numpy as np
import pytest

from hitherto.kinds.forecast.diagnostics import is_exponential, is_periodic, is_stationary
from hitherto.kinds.forecast.kernels import fill_gaps
from hitherto.kinds.forecast.treatments import Treatment, choose_treatment
from hitherto.spec.forecast import Treatments

TIME = np.arange(240)
NOISE = np.random.default_rng(0).normal(size=(40, len(TIME)))
WAVE = np.sin(TIME * np.pi / 6)
FORMS = {
    "noise": 100 + NOISE,
    "walk": 100 + NOISE.cumsum(axis=1),
    "line": 20 + TIME + NOISE,
    "exponential": np.exp(0.02 * TIME + 0.05 * NOISE),
    "seasonal": 100 + 10 * WAVE + NOISE,
    "seasonal exponential": np.exp(0.02 * TIME + 0.5 * WAVE + 0.05 * NOISE),
    "negative": NOISE,
}


@pytest.mark.parametrize(
    ("form", "periodic", "stationary", "exponential"),
    [
        ("noise", False, True, False),
        ("walk", False, False, False),
        ("line", False, False, False),
        ("exponential", False, False, True),
        ("seasonal", True, True, False),
        ("seasonal exponential", True, False, True),
        ("negative", False, True, False),
    ],
)
def test_each_test_is_right_about_most_series_of_a_known_form(form, periodic, stationary, exponential):
    season = 12 if periodic else 1
    for test, length, expected in (
        (is_periodic, 12, periodic),
        (is_stationary, season, stationary),
        (is_exponential, season, exponential),
    ):
        assert np.mean([test(values, length) is expected for values in FORMS[form]]) >= 0.8, test.__name__


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("noise", Treatment((), False, "none", True)),
        ("walk", Treatment((), False, "latest", True)),
        ("exponential", Treatment((), True, "latest", True)),
        ("seasonal", Treatment((12,), False, "seasonal", True)),
        ("seasonal exponential", Treatment((12,), True, "seasonal", True)),
    ],
)
def test_the_treatment_suits_the_form_even_with_gaps(form, expected):
    histories = np.where(np.random.default_rng(1).random(NOISE.shape) < 0.05, np.nan, FORMS[form])
    assert choose_treatment(histories, [12], None, Treatments())[0] == expected


def test_spikes_are_drawn_in_only_where_large_values_change_most():
    calm = np.apply_along_axis(np.convolve, 1, NOISE, 0.8 ** np.arange(20), "same")
    assert choose_treatment(np.sinh(1.5 * calm), [], None, Treatments())[0].spikes
    assert not choose_treatment(calm, [], None, Treatments())[0].spikes


def test_a_daily_cycle_alone_does_not_pass_for_a_weekly_one():
    hours = np.arange(1000)
    daily = 10 * np.sin(hours * np.pi / 12) + np.random.default_rng(0).normal(size=(10, 1000))
    assert choose_treatment(daily, [24, 168], None, Treatments())[0].seasons == (24,)
    assert choose_treatment(daily + 5 * (hours % 168 >= 120), [24, 168], None, Treatments())[0].seasons == (24, 168)


def test_the_spec_overrides_the_tests_and_the_reasons_say_so():
    treatment, choices = choose_treatment(FORMS["seasonal"], [12], None, Treatments(log=True, difference="latest"))
    reasons = {choice["treatment"]: choice["reason"] for choice in choices}
    assert treatment == Treatment((12,), True, "latest", True)
    assert reasons["log"] == "Set in the spec."
    assert reasons["season of 12"].startswith("40 of the 40 series tested repeat after 12 periods")


@pytest.mark.parametrize("values", [np.arange(5.0), np.full(50, np.nan)])
def test_too_few_values_get_no_verdict(values):
    assert (is_periodic(values, 12), is_stationary(values), is_exponential(values)) == (None, None, None)


@pytest.mark.parametrize(
    ("log", "difference", "scale", "spikes"),
    list(product([False, True], ["none", "latest", "seasonal"], [False, True], [False, True])),
)
def test_reversing_a_treatment_gives_the_values_back(log, difference, scale, spikes):
    odd = [np.zeros(240), np.full(240, 7.0), (TIME % 5 == 0) * 3.0, 1e15 * FORMS["seasonal"][0]]
    series = np.array([values[0] for values in FORMS.values()] + odd)
    treated = Treatment((12,), log, difference, scale, spikes).of(
        series[:, :210], np.tile(np.arange(1, 31), (len(series), 1))
    )
    np.testing.assert_allclose(treated.reverse(treated.apply(series[:, 210:])), series[:, 210:], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("difference", "expected"), [("none", [20, 30, 40]), ("latest", [11, 21, 31]), ("seasonal", [12, 21, 32])]
)
def test_a_difference_is_from_the_latest_value_or_the_latest_at_the_same_place(difference, expected):
    treated = Treatment((2,), False, difference, False).of(np.array([[1.0, 2, 8, 9]]), np.array([[1, 2, 3]]))
    assert treated.apply(np.array([[20.0, 30, 40]])).tolist() == [expected]


def test_scaling_makes_a_large_series_look_like_a_small_one():
    series = FORMS["seasonal"][:1] * [[1], [1000]]
    treated = Treatment((12,), False, "seasonal", True).of(series[:, :200], np.tile(np.arange(1, 41), (2, 1)))
    np.testing.assert_allclose(*treated.apply(series[:, 200:]))


def test_a_gap_is_filled_from_its_own_place_in_the_season_or_else_from_the_period_before():
    nan = np.nan
    assert fill_gaps(np.array([[nan, 2, nan, 4, nan, nan]]), 3).tolist() == [[4, 2, 2, 4, 2, 2]]
