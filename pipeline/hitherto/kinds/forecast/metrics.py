"""The errors of forecasts. sMAPE, WAPE and bias are percentages."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hitherto.catalog.metrics import function_for
from hitherto.kinds.forecast.intervals import BAND
from hitherto.kinds.forecast.kernels import Values, mean_of

ROUNDING = 1e-12


@dataclass(frozen=True)
class Scales:
    """The mean size and the root mean square of the seasonal naive errors of each label's series."""

    absolute: Values
    squared: Values

    @classmethod
    def of(cls, histories: Values, season: int) -> "Scales":
        """A series shorter than a season has its naive errors. One that is constant, but for rounding, has none."""
        seasonal, plain = (np.abs(histories[:, lag:] - histories[:, :-lag]) for lag in (season, 1))
        sizes = (mean_of(seasonal**power) for power in (1, 2))
        absolute, squared = (np.where(np.isnan(own), mean_of(plain**power), own) for power, own in enumerate(sizes, 1))
        varies = absolute > ROUNDING * mean_of(np.abs(histories))
        return cls(np.where(varies, absolute, np.nan)[:, 0], np.where(varies, np.sqrt(squared), np.nan)[:, 0])

    def __getitem__(self, which: Any) -> "Scales":
        return Scales(self.absolute[which], self.squared[which])


def error(metric: str, labels: Values, forecasts: Values, scales: Scales) -> float:
    """One metric, or NaN where it is undefined."""
    return float(function_for(metric, "forecast")(labels, forecasts, scales))


def mase(labels: Values, forecasts: Values, scales: Scales) -> float:
    return mean_of(np.abs(labels - forecasts) / scales.absolute)[0]


def rmsse(labels: Values, forecasts: Values, scales: Scales) -> float:
    return np.sqrt(mean_of(((labels - forecasts) / scales.squared) ** 2)[0])


def smape(labels: Values, forecasts: Values, scales: Scales) -> float:
    sizes = np.abs(labels) + np.abs(forecasts)
    return 200 * (np.abs(labels - forecasts) / np.where(sizes > 0, sizes, 1)).mean()


def wape(labels: Values, forecasts: Values, scales: Scales) -> float:
    return 100 * np.abs(labels - forecasts).sum() / np.abs(labels).sum() if labels.any() else np.nan


def mae(labels: Values, forecasts: Values, scales: Scales) -> float:
    return np.abs(labels - forecasts).mean()


def rmse(labels: Values, forecasts: Values, scales: Scales) -> float:
    return np.sqrt(((labels - forecasts) ** 2).mean())


def bias(labels: Values, forecasts: Values) -> float:
    """How far the forecasts add up to more than the labels."""
    return float(100 * (forecasts - labels).sum() / np.abs(labels).sum()) if labels.any() else np.nan


def coverages(scored: pd.DataFrame, columns: dict[str, float]) -> dict[str, float]:
    """The share of labels inside the band, and at or under each chosen quantile."""
    labels = scored["label"]
    shares = {f"coverage_{name}": labels <= scored[name] for name in columns if name not in BAND}
    shares = {"coverage": labels.between(scored["lower"], scored["upper"])} | shares
    return {name: float(inside.mean()) for name, inside in shares.items()}
