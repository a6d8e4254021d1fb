"""Normalised split conformal quantiles: a forecast plus its model's errors on rows that it had not trained on.

Each error is first divided by the size that was to be expected of it, so that a calm series gets a narrow band.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from hitherto.kinds.forecast.kernels import Integers, Values

BAND = {"lower": 0.1, "upper": 0.9}
ENOUGH_ERRORS = 1000
SIZE_PENALTY = 0.01


def quantile_columns(quantiles: list[float]) -> dict[str, float]:
    """The band's two columns and one for each chosen quantile, such as `p95` and `p2_5`, with their levels."""
    return BAND | {f"p{100 * level:g}".replace(".", "_"): level for level in sorted(quantiles)}


def random_walk_margins(columns: dict[str, float], steps: Integers) -> Values:
    """For a series whose changes are normal, in units of their mean size: a line a target, with a figure a column."""
    return np.sqrt(np.pi / 2 * steps)[:, None] * ndtri(list(columns.values()))


@dataclass(frozen=True)
class ErrorSize:
    """The expected size of an error, as a product of powers of its `error_features`, which are never negative."""

    least: Values
    most: Values
    """A value beyond those seen counts as the nearest that was."""
    offsets: Values
    regression: Any

    @classmethod
    def fit(cls, error_features: Values, errors: Values) -> "ErrorSize":
        from sklearn.linear_model import GammaRegressor

        usual = np.median(error_features, axis=0)
        offsets = np.where(usual > 0, usual / 10, 1.0)
        # Neither a freak error nor an exact hit may steer the fit.
        sizes = np.minimum(np.abs(errors), np.quantile(np.abs(errors), 0.99))
        sizes = np.maximum(sizes, sizes.mean() / 20 or 1.0)
        regression = GammaRegressor(alpha=SIZE_PENALTY).fit(np.log(error_features + offsets), sizes)
        return cls(error_features.min(axis=0), error_features.max(axis=0), offsets, regression)

    def expected(self, error_features: Values) -> Values:
        return self.regression.predict(np.log(np.clip(error_features, self.least, self.most) + self.offsets))


@dataclass(frozen=True)
class Margins:
    """What to add to a treated forecast for each of `columns`."""

    columns: list[str]
    size: ErrorSize
    multiples: Values
    """Of the expected size: a line for each distance from 0 on, with a figure a column."""

    @classmethod
    def of(
        cls,
        errors: Values,
        error_features: Values,
        distances: Integers,
        series: int,
        points: int,
        furthest: int,
        columns: dict[str, float],
        centred: bool = False,
    ) -> "Margins":
        """A distance with few errors borrows its neighbours'. Beyond the last with any, they grow as a random walk."""
        size, levels = ErrorSize.fit(error_features, errors), np.array(list(columns.values()))
        errors, counts = errors / size.expected(error_features), np.bincount(distances)
        # A model of the median that was off in one stretch of time is as likely to be off the other way in the next.
        errors = errors - np.median(errors) * centred
        tested = np.flatnonzero(counts)
        multiples = np.zeros((furthest + 1, len(levels)))
        for distance in range(1, furthest + 1):
            nearest = tested[np.argsort(np.abs(tested - distance), kind="stable")]
            pooled = errors[np.isin(distances, nearest[: np.searchsorted(counts[nearest].cumsum(), ENOUGH_ERRORS) + 1])]
            # The conformal allowance for a finite sample is (n + 1) / n. Forecasts whose spans overlap count as one.
            apart = min(len(pooled), series * max(points / distance, 1))
            ranks = np.clip(0.5 + (levels - 0.5) * (1 + 1 / apart), levels / 4, (3 + levels) / 4)
            multiples[distance] = np.quantile(pooled, ranks) * np.sqrt(max(distance / tested[-1], 1))
        # Even a biased model's band holds its own forecast.
        multiples = np.where(levels <= BAND["lower"], np.minimum(multiples, 0), multiples)
        multiples = np.where(levels >= BAND["upper"], np.maximum(multiples, 0), multiples)
        return cls(list(columns), size, multiples)

    def at(self, error_features: Values, distances: Integers) -> Values:
        """A line a target, with a figure a column."""
        return self.multiples[distances] * self.size.expected(error_features)[:, None]
