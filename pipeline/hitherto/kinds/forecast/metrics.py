"""The errors of forecasts. sMAPE and WAPE are percentages."""

import numpy as np
import pandas as pd

from hitherto.catalog.metrics import function_for
from hitherto.kinds.forecast.intervals import BAND
from hitherto.kinds.forecast.kernels import Values


def naive_errors(histories: Values, season: int) -> Values:
    """MASE's scale: each series' mean seasonal naive error, or its naive error if it is shorter than a season.

    It is missing where there is no such error, as in a constant series.
    """
    seasonal, plain = (
        pd.DataFrame(np.abs(histories[:, lag:] - histories[:, :-lag])).mean(axis=1).to_numpy() for lag in (season, 1)
    )
    errors = np.where(np.isnan(seasonal), plain, seasonal)
    return np.where(errors > 0, errors, np.nan)


def error(metric: str, labels: Values, forecasts: Values, scales: Values) -> float:
    """One metric, or NaN where it is undefined."""
    return float(function_for(metric, "forecast")(labels, forecasts, scales))


def mase(labels: Values, forecasts: Values, scales: Values) -> float:
    scaled = (np.abs(labels - forecasts) / scales)[np.isfinite(scales)]
    return scaled.mean() if len(scaled) else np.nan


def smape(labels: Values, forecasts: Values, scales: Values) -> float:
    sizes = np.abs(labels) + np.abs(forecasts)
    return 200 * (np.abs(labels - forecasts) / np.where(sizes > 0, sizes, 1)).mean()


def wape(labels: Values, forecasts: Values, scales: Values) -> float:
    return 100 * np.abs(labels - forecasts).sum() / np.abs(labels).sum() if labels.any() else np.nan


def mae(labels: Values, forecasts: Values, scales: Values) -> float:
    return np.abs(labels - forecasts).mean()


def rmse(labels: Values, forecasts: Values, scales: Values) -> float:
    return np.sqrt(((labels - forecasts) ** 2).mean())


def coverages(scored: pd.DataFrame, columns: dict[str, float]) -> dict[str, float]:
    """The share of labels inside the band, and at or under each chosen quantile."""
    labels = scored["label"]
    shares = {f"coverage_{name}": labels <= scored[name] for name in columns if name not in BAND}
    shares = {"coverage": labels.between(scored["lower"], scored["upper"])} | shares
    return {name: float(inside.mean()) for name, inside in shares.items()}
