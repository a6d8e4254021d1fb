"""The compiled recursions against statsmodels' own forecasts."""

import numpy as np
import pytest
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.forecasting.theta import ThetaModel
from statsmodels.tsa.statespace.sarimax import SARIMAX

from hitherto.kinds.forecast.local import run_arimas, run_smoothers
from hitherto.kinds.forecast.statistical import fit_arima, fit_ets, fit_theta

pytestmark = pytest.mark.filterwarnings("ignore")


def seasonal_walk(length=131):
    random = np.random.default_rng(1)
    time = np.arange(length)
    pattern = random.normal(0, 0.2, 12)[time % 12] + 0.002 * time * np.sin(time * np.pi / 6)
    return 100 * np.exp(np.cumsum(random.normal(0.004, 0.02, length)) + pattern + random.normal(0, 0.02, length))


def forecast(fit, values, steps=15):
    return run_smoothers([fit], values[None], np.zeros(1, np.int64), steps)[0]


@pytest.mark.parametrize("season", [1, 12])
@pytest.mark.parametrize("ratios", [False, True])
def test_ets_run_over_later_values_forecasts_as_the_library_does(season, ratios):
    values = seasonal_walk()
    fit = fit_ets(values[:100], season, ratios)
    alpha, beta, gamma, phi, _, _, offset, _ = fit.parameters
    way = "mul" if ratios else "add"
    settings = {"error": way, "trend": "add", "damped_trend": True, "seasonal_periods": season}
    # The heuristic start reads only the first seasons, so it is the same for the longer series.
    model = ETSModel(
        values + offset, seasonal=way if season > 1 else None, initialization_method="heuristic", **settings
    )
    expected = model.smooth([alpha, beta, *[gamma] * (season > 1), phi]).forecast(15) - offset
    np.testing.assert_allclose(forecast(fit, values), expected, rtol=1e-8)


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
    fit = fit_ets(values, 12, True)
    np.testing.assert_allclose(forecast(fit, np.append(values, [np.nan] * 3), 12), forecast(fit, values)[3:])
