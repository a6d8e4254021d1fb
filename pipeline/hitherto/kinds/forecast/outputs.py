"""What a forecast gives beside its values: bands, quantiles and reasons."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import pandas as pd

from hitherto.features.wording import wordings
from hitherto.kinds.forecast.batch import Batch, Forecaster
from hitherto.kinds.forecast.closures import OPEN, ZERO
from hitherto.kinds.forecast.intervals import Margins, random_walk_margins
from hitherto.kinds.forecast.kernels import Values
from hitherto.kinds.forecast.setup import Setup
from hitherto.kinds.forecast.totals import Point, Reconciler
from hitherto.learn.fitted import ModelSet
from hitherto.learn.reasons import reasons_in_words

DISTANCES_EXPLAINED = 7
TARGETS_FOR_IMPORTANCE = 1000
WIDEST_MARGIN = 3.0


@dataclass
class Bands:
    setup: Setup
    levels: dict[str, float]
    """The quantile of each column."""
    margins: dict[str, Margins]
    """For each model. Empty where none could be tested."""
    of_slow_sellers: dict[str, Margins]
    without_plans: dict[str, Margins] = field(default_factory=dict)
    """For the targets whose plans have run out."""
    reconciler: Reconciler | None = None

    @property
    def types(self) -> dict[str, str]:
        return dict.fromkeys(["prediction", *self.levels], "float64")

    def columns(self, batch: Batch, predictions: dict[str, Values]) -> dict[str, dict[str, Any]]:
        """With totals, the batch holds all the rows of one point."""
        signs, columns = error_features(batch, predictions), {}
        if self.reconciler:
            point = self.point(self.reconciler, batch, predictions)
            predictions = predictions | {"best": np.nan_to_num(self.reconciler.reconciled(point)).ravel()}
        closed = np.where(batch.closure == ZERO, 0.0, np.nan)
        for name, forecasts in predictions.items():
            values = [forecasts, *self._quantiles(forecasts, self._margins(name, batch, signs), batch)]
            values = [np.where(batch.closure == OPEN, each, closed) for each in values]
            columns[name] = dict(zip(self.types, values, strict=True))
        return columns

    def point(self, reconciler: Reconciler, batch: Batch, predictions: dict[str, Values]) -> Point:
        """The forecasts of `best` and of its groups, for a batch of all the rows of one point."""
        best, count = predictions["best"], len(batch.kind.distances)
        lower, upper, *_ = self._quantiles(
            best, self._margins("best", batch, error_features(batch, predictions)), batch
        )
        series, widths = (
            np.where(batch.closure == OPEN, each, np.nan).reshape(-1, count) for each in (best, upper - lower)
        )
        return reconciler.point(batch.kind, batch.rows, batch.step[:count], series, widths)

    def _margins(self, model: str, batch: Batch, signs: Values) -> Values:
        if not self.margins:
            return random_walk_margins(self.levels, -(-batch.step // self.setup.treatment.season))
        margins = self.margins[model].at(signs, batch.distance)
        if self.of_slow_sellers and (own := batch.slow).any():
            margins[own] = self.of_slow_sellers[model].at(signs[own], batch.distance[own])
        if self.without_plans and (own := batch.unplanned).any():
            wider = self.without_plans[model].at(signs[own], batch.distance[own])
            is_wider = np.ptp(wider, axis=1, keepdims=True) > np.ptp(margins[own], axis=1, keepdims=True)
            margins[own] = np.where(is_wider, wider, margins[own])
        return margins

    def _quantiles(self, forecasts: Values, margins: Values, batch: Batch) -> Iterator[Values]:
        treated = batch.treated.apply(forecasts)
        # Measured from the forecast itself, so that a margin of zero is exactly the forecast.
        centre, floor = batch.treated.reverse(treated), np.minimum(self.setup.floor, forecasts)
        # Reversing a log can make a wide margin absurd.
        most = np.where(batch.peak > 0, WIDEST_MARGIN * np.maximum(batch.peak, np.abs(forecasts)), np.inf)
        for level, margin in zip(self.levels.values(), margins.T, strict=True):
            quantile = np.maximum(
                forecasts + np.clip(batch.treated.reverse(treated + margin) - centre, -most, most), floor
            )
            # Errors are pooled over series, and cannot put a quantile exactly on each one's zero.
            yield np.where(level <= np.minimum(batch.zeros, 0.5), np.minimum(quantile, 0), quantile)


def error_features(batch: Batch, predictions: dict[str, Values]) -> Values:
    """For each target, the signs that its error will be large: distance, volatility and the models' disagreement."""
    treated = [batch.treated.apply(forecasts) for name, forecasts in predictions.items() if name != "best"]
    return np.column_stack([batch.distance, batch.inputs[batch.volatility].to_numpy(float), np.std(treated, axis=0)])


class ThemeExplainer:
    """Says how far each theme, such as the trend, moved the forecasts from their anchor."""

    def __init__(self, models: ModelSet, assessed: Batch | None) -> None:
        self.importance: dict[str, float] = {}
        if assessed:
            latest = assessed.take(np.arange(len(assessed))[-TARGETS_FOR_IMPORTANCE:])
            sizes = _attributions(models, latest).abs().mean().sort_values(ascending=False, kind="stable")
            self.importance = (sizes[sizes > 0] / sizes.sum()).to_dict()

    def reasons(self, problem: Any, models: ModelSet, features: pd.DataFrame) -> pd.Series:
        """In the target's unit, on average over a few evenly spaced distances."""
        nearest, furthest = problem.kind.question.distances
        distances = np.unique(np.linspace(nearest, furthest, DISTANCES_EXPLAINED).round().astype(int))
        effects = pd.concat(
            _attributions(models, batch).mul(batch.treated.unit, axis=0).groupby(batch.row).mean()
            for batch in Batch.each(problem.kind, cast(Bands, models.outputs).setup, features, distances)
        )
        phrased = wordings(problem.spec, problem.features, problem.descriptions)
        return reasons_in_words(effects, features, {}, phrased, "forecast", with_sizes=True)


def _attributions(models: ModelSet, batch: Batch) -> pd.DataFrame:
    """How far each theme, other input, or model with no inputs to read moved the treated forecasts of `best`."""
    total = pd.DataFrame(index=range(len(batch)))
    for name, weight in models.blend.items():
        model = cast(Forecaster, models.learners[name])
        if (shares := model.attributions(batch)) is None:
            shares = pd.DataFrame({f"the {name} model's forecast": batch.treated.apply(model.forecast(batch))})
        total = total.add(weight * shares, fill_value=0)
    if batch.setup.adjusts:
        treated, zero = batch.treated, np.zeros(len(batch))
        total["the time of year"] = treated.unadjusted(treated.reverse(zero))
    total = total.drop(columns=["the distance", "the seasons ahead"], errors="ignore")
    return total.T.groupby(lambda name: batch.themes.get(name, name)).sum().T
