"""Forecasts of groups from their own sums, and how far the series' forecasts move to meet them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.kinds.forecast.groups import Groups
from hitherto.kinds.forecast.kernels import Values
from hitherto.kinds.forecast.local import smooth_ahead, smoothed_width
from hitherto.kinds.forecast.outliers import outliers
from hitherto.kinds.forecast.reconcile import reconcile
from hitherto.kinds.forecast.setup import Setup, origin_of, profile_width
from hitherto.kinds.forecast.yearly import Adjustment, Yearly

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

MOST_TRUST = 0.9
CORRELATIONS = (0.0, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
BAND_SHARE = 0.8


@dataclass(frozen=True)
class Point:
    """The forecasts made at one point. Arrays have a line a series, or a group, and a column a distance."""

    groups: Groups
    series: Values
    widths: Values
    """Of the series' bands."""
    direct: Values
    """Each group's forecast from its own history."""


@dataclass(frozen=True)
class Reconciler:
    """Until it is `calibrated`, it moves nothing."""

    setup: Setup
    yearly: Yearly | None
    """Of the groups."""
    trust: dict[str, float] = field(default_factory=dict)
    """For each level, the weight of a group's own forecast against the sum of its members'."""
    correlation: float = 0.5
    multiples: dict[str, float] = field(default_factory=dict)
    """For each level, a group's margin as a multiple of `Groups.spread`."""

    @classmethod
    def of(cls, kind: "Forecast", setup: Setup, rows: pd.DataFrame) -> "Reconciler":
        """`rows` has each series once, at the instant of the fit."""
        yearly = None
        if width := profile_width(kind, len(rows)):
            groups = Groups.of(kind, rows)
            sums = groups.sum(kind.windows(rows, width))
            yearly = Yearly.fit(kind.grid, origin_of(kind, rows), groups.names, sums, kind.question.holidays)
        return cls(setup, yearly, multiples=dict.fromkeys(kind.question.levels, 0.5))

    @property
    def details(self) -> dict[str, Any]:
        return {"trust": self.trust, "correlation": self.correlation, "multiples": self.multiples}

    def point(self, kind: "Forecast", rows: pd.DataFrame, steps: np.ndarray, series: Values, widths: Values) -> Point:
        """`steps` is as `Batch.step`, for one row."""
        groups, width = Groups.of(kind, rows), smoothed_width(kind, self.setup)
        windows = kind.windows(rows, width)
        sums = groups.sum(np.where(outliers(windows), np.nan, windows))
        yearly = Adjustment.none(len(sums), width + kind.furthest)
        if self.yearly:
            last = np.full(len(sums), origin_of(kind, rows) - 1)
            yearly = self.yearly.adjustment(groups.names, sums, last, kind.furthest)
        zeros = (sums == 0).mean(axis=1, keepdims=True)
        direct = yearly[width:].restore(smooth_ahead(kind, self.setup, yearly[:width].remove(sums), zeros))
        return Point(groups, series, widths, direct[:, steps - 1])

    def reconciled(self, point: Point) -> Values:
        trust = point.groups.keys["level"].map(self.trust).fillna(0).to_numpy(float)
        variances = np.mean(np.nan_to_num(point.widths) ** 2, axis=1)
        moved = reconcile(point.series, point.direct, point.groups.members, variances, trust)
        return np.maximum(moved, np.minimum(self.setup.floor, point.series))

    def calibrated(self, points: list[Point], labels: list[Values], tried: "Reconciler") -> "Reconciler":
        """From forecasts that `tried`, and the models, made for labels that they had not seen."""
        levels = _flat(np.broadcast_to(each.groups.keys[["level"]], each.direct.shape) for each in points)
        actual = _flat(each.groups.sum(own) for each, own in zip(points, labels, strict=True))
        sizes = {rho: _flat(each.groups.spread(each.widths, rho) for each in points) for rho in CORRELATIONS}
        summed, direct = _flat(each.groups.sum(each.series) for each in points), _flat(each.direct for each in points)
        if not (known := np.isfinite(actual + summed + direct) & (sizes[1.0] > 0)).any():
            return self
        rows = {str(level): known & (levels == level) for level in pd.unique(levels[known])}
        errors = (actual - summed) / sizes[1.0].clip(1e-300), (actual - direct) / sizes[1.0].clip(1e-300)
        tried = replace(tried, trust={level: _trust(errors[0][own], errors[1][own]) for level, own in rows.items()})

        misses = np.abs(actual - _flat(each.groups.sum(tried.reconciled(each)) for each in points))
        correlation = min(CORRELATIONS, key=lambda rho: _laplace_loss(misses[known], sizes[rho][known]))
        multiples = dict(self.multiples)
        for level, own in rows.items():
            # The forecasts of one group at one point err together, and so count as one.
            apart = max(own.sum() / points[0].direct.shape[1], 1)
            share = min(BAND_SHARE * (1 + 1 / apart), (1 + BAND_SHARE) / 2)
            multiples[level] = float(np.quantile(misses[own] / sizes[correlation][own], share))
        return replace(self, trust=tried.trust, correlation=correlation, multiples=multiples)


def _trust(summed: Values, direct: Values) -> float:
    """From the errors of both: halfway between the weight that was best, and one by their sizes alone."""
    gap = summed - direct
    fitted = np.clip(summed @ gap / (gap @ gap + 1e-300), 0, 1)
    by_size = (summed @ summed) ** 2 / ((summed @ summed) ** 2 + (direct @ direct) ** 2 + 1e-300)
    return min(float(fitted + by_size) / 2, MOST_TRUST)


def _laplace_loss(misses: Values, sizes: Values) -> float:
    return float(np.log(np.mean(misses / sizes) + 1e-300) + np.mean(np.log(sizes)))


def _flat(arrays: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([each.ravel() for each in arrays])
