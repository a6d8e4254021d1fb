"""Theta and ARIMA of one series. statsmodels fits them, and `kernels` runs them over later data."""

import warnings
from dataclasses import dataclass

import numpy as np

from hitherto.kinds.forecast.kernels import Values

MIN_VALUES = 10
# Ratios are taken to the value plus this share of the mean, so that a zero is no obstacle.
OFFSET = 0.02
MAX_ZEROS = 0.1


@dataclass(frozen=True)
class Theta:
    parameters: Values
    """Alpha, the first level, the drift, and the offset. With an offset, the season multiplies."""
    season: Values
    """The seasonal terms, from the series' first period on."""


@dataclass(frozen=True)
class Arima:
    offset: float
    """What is added before the log. NaN where the series is not logged."""
    weights: Values
    """Of the covariates."""
    intercept: float
    ar: Values
    ma: Values


def can_be_fitted(values: Values, season: int) -> bool:
    """It takes two seasons to tell a season from a trend."""
    return len(values) >= max(2 * season, MIN_VALUES + season) and bool(np.ptp(values) > 0)


def fit_theta(values: Values, season: int, ratios: bool) -> Theta:
    """The Theta method is simple smoothing with half the trend as its drift (Hyndman and Billah, 2003)."""
    from statsmodels.tsa.forecasting.theta import ThetaModel
    from statsmodels.tsa.seasonal import seasonal_decompose

    offset = _offset(values, ratios)
    shifted, terms = values + offset, np.array([float(offset > 0)])
    with warnings.catch_warnings(action="ignore"):
        if season > 1:
            terms = seasonal_decompose(shifted, "mul" if offset else "add", period=season).seasonal[:season]
        adjusted = (np.divide if offset else np.subtract)(shifted, np.resize(terms, len(values)))
        found = ThetaModel(adjusted, period=1, deseasonalize=False).fit().params
    drift = found["b0"] / 2
    return Theta(np.array([found["alpha"], adjusted[0] - drift, drift, offset]), terms)


def fit_arima(
    values: Values, covariates: Values, ratios: bool, order: tuple[int, ...], seasonal_order: tuple[int, ...]
) -> Arima:
    """A regression on the covariates, with seasonal ARIMA errors, and a drift where it is differenced only once."""
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    offset = _offset(values, ratios) or np.nan
    values = values if np.isnan(offset) else np.log(values + offset)
    size, spreads = values.std(), covariates.std(axis=0)
    # A covariate that is constant, or repeats the ones before it, has no weight of its own.
    independence = np.abs(np.diag(np.linalg.qr(covariates - covariates.mean(axis=0), mode="r")))
    used = np.flatnonzero(independence > 1e-6 * spreads[: len(independence)] + 1e-12)
    with warnings.catch_warnings(action="ignore"):
        model = SARIMAX(
            values / size,
            covariates[:, used] / spreads[used] if len(used) else None,
            order=order,
            seasonal_order=seasonal_order,
            trend="c" if order[1] + seasonal_order[1] < 2 else "n",
            simple_differencing=True,
            concentrate_scale=True,
        )
        found = model.fit(disp=False, cov_type="none", low_memory=True)
    weights = np.zeros(covariates.shape[1])
    weights[used] = found.params[model.k_trend : model.k_trend + len(used)] * size / spreads[used]
    ar = found.polynomial_reduced_ar
    for lag in [1] * order[1] + [seasonal_order[3]] * seasonal_order[1]:
        ar = np.convolve(ar, [1, *[0] * (lag - 1), -1])
    return Arima(offset, weights, found.params[0] * size * model.k_trend, ar, found.polynomial_reduced_ma)


def _offset(values: Values, ratios: bool) -> float:
    """Zero where the series is to move by amounts."""
    fits = ratios and values.min() >= 0 and np.mean(values == 0) <= MAX_ZEROS
    return OFFSET * float(values.mean()) if fits else 0.0
