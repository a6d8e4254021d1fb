"""The compiled recursions against statsmodels' own forecasts."""

import numpy as np
import pytest
from statsmodels.tsa.forecasting.theta import ThetaModel
from statsmodels.tsa.holtwinters import Holt
from statsmodels.tsa.statespace.sarimax import SARIMAX

from hitherto.kinds.forecast import smoothing
from hitherto.kinds.forecast.local import run_arimas, run_thetas
from hitherto.kinds.forecast.statistical import fit_arima, fit_theta

pytestmark = pytest.mark.filterwarnings("ignore")


def seasonal_walk(length=131):
    random = np.random.default_rng(1)
    time = np.arange(length)
    pattern = random.normal(0, 0.2, 12)[time % 12] + 0.002 * time * np.sin(time * np.pi / 6)
    return 100 * np.exp(np.cumsum(random.normal(0.004, 0.02, length)) + pattern + random.normal(0, 0.02, length))


def forecast(fit, values, steps=15):
    return run_thetas([fit], values[None], np.zeros(1, np.int64), steps)[0]


@pytest.mark.parametrize("rate", [0.2, 0.7])
def test_one_smoother_alone_forecasts_as_the_library_does(monkeypatch, rate):
    monkeypatch.setattr(smoothing, "SMOOTHERS", np.array([[rate], [0.1], [0.0], [0.9], [0.0]]))
    values = np.append(np.full(20, 100.0), 100 + np.random.default_rng(0).normal(size=2000).cumsum())
    model = Holt(values, damped_trend=True, initialization_method="known", initial_level=100, initial_trend=0)
    expected = model.fit(rate, 0.1, damping_trend=0.9, optimized=False).forecast(5)
    np.testing.assert_allclose(smoothing.smoothed(values[None], 1, 5, np.zeros(1, bool))[0], expected, rtol=1e-3)


def test_smoothing_follows_noise_slowly_a_walk_quickly_and_a_line_and_a_season_exactly():
    random, time = np.random.default_rng(0), np.arange(204)
    noise, walk = random.normal(size=(50, 204)), random.normal(size=(50, 204)).cumsum(axis=1)
    steady = 0.5 * time + 10 * np.sin(time * np.pi / 6) + noise / 100

    def error(values, season, truth):
        return np.abs(smoothing.smoothed(values[:, :200], season, 4, np.zeros(50, bool)) - truth).mean()

    assert error(noise, 1, 0) < 0.2
    assert error(walk, 1, walk[:, 199:200]) < 0.35
    assert error(steady, 12, steady[:, 200:]) < 0.2


def test_theta_forecasts_as_the_library_does():
    values = seasonal_walk()
    expected = ThetaModel(values, period=12, use_test=False, method="add").fit().forecast(15)
    np.testing.assert_allclose(forecast(fit_theta(values, 12, False), values), expected, rtol=1e-4)


@pytest.mark.parametrize(("order", "seasonal"), [((1, 0, 1), (0, 1, 1, 4)), ((1, 1, 1), (0, 0, 0, 0))])
def test_arima_finds_a_covariate_and_forecasts_as_the_library_does(order, seasonal):
    random = np.random.default_rng(2)
    offer = random.integers(0, 2, 210).astype(float)
    noise = random.normal(size=210)
    walk = np.cumsum(noise) if order[1] else np.cumsum(np.append(noise, [0, 0]).reshape(-1, 4), axis=0).ravel()[:210]
    values = 50 + 0.1 * np.arange(210) + 8 * offer + walk + random.normal(size=210)
    inputs = np.column_stack([np.ones(210), offer, offer])

    fit = fit_arima(values[:200], inputs[:200], False, order, seasonal)

    np.testing.assert_allclose(fit.weights, [0, 8, 0], atol=0.5)
    library = SARIMAX(values[:200], offer[:200], order, seasonal, trend="c").fit(disp=False)
    found = run_arimas([fit], values[None, :200], inputs[None])[0]
    np.testing.assert_allclose(found, library.forecast(10, exog=offer[200:]), atol=0.1)


def test_a_gap_at_the_end_is_forecast_across():
    values = seasonal_walk()
    fit = fit_theta(values, 12, True)
    np.testing.assert_allclose(forecast(fit, np.append(values, [np.nan] * 3), 12), forecast(fit, values)[3:])
