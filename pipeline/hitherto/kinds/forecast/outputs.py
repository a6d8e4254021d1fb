"""What a forecast gives beside its values: bands, quantiles and reasons."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from hitherto.kinds.forecast.batch import Batch, Forecaster, Setup
from hitherto.kinds.forecast.intervals import Margins
from hitherto.kinds.forecast.kernels import Values
from hitherto.learn.fitted import ModelSet
from hitherto.learn.reasons import reasons_in_words

DISTANCES_EXPLAINED = 7
TARGETS_FOR_IMPORTANCE = 1000


@dataclass(frozen=True)
class Bands:
    setup: Setup
    margins: dict[str, Margins]

    @property
    def types(self) -> dict[str, str]:
        return dict.fromkeys(["prediction", *self.margins["best"].columns], "float64")

    def columns(self, batch: Batch, predictions: dict[str, Values]) -> dict[str, dict[str, Any]]:
        signs, columns = error_features(batch, predictions), {}
        for name, forecasts in predictions.items():
            quantiles = self._quantiles(forecasts, self.margins[name].at(signs, batch.distance), batch)
            columns[name] = dict(zip(self.types, [forecasts, *quantiles], strict=True))
        return columns

    def _quantiles(self, forecasts: Values, margins: Values, batch: Batch) -> Iterator[Values]:
        treated = batch.treated.apply(forecasts)
        # Measured from the forecast itself, so that a margin of zero is exactly the forecast.
        centre = batch.treated.reverse(treated)
        for margin in margins.T:
            moved = batch.treated.reverse(treated + margin) - centre
            yield np.maximum(forecasts + moved, np.minimum(self.setup.floor, forecasts))


def error_features(batch: Batch, predictions: dict[str, Values]) -> Values:
    """For each target, the signs that its error will be large: distance, volatility and the models' disagreement."""
    treated = [batch.treated.apply(forecasts) for name, forecasts in predictions.items() if name != "best"]
    return np.column_stack([batch.distance, batch.inputs[batch.volatility].to_numpy(float), np.std(treated, axis=0)])


class ThemeExplainer:
    """Says how far each theme, such as the trend, moved the forecasts from their anchor."""

    def __init__(self, models: ModelSet, assessed: Batch) -> None:
        latest = assessed.take(np.arange(len(assessed))[-TARGETS_FOR_IMPORTANCE:])
        sizes = _attributions(models, latest).abs().mean().sort_values(ascending=False, kind="stable")
        self.importance: dict[str, float] = (sizes[sizes > 0] / sizes.sum()).to_dict()

    def reasons(self, problem: Any, models: ModelSet, features: pd.DataFrame) -> pd.Series:
        """In the target's unit, on average over a few evenly spaced distances."""
        nearest, furthest = problem.kind.question.distances
        distances = np.unique(np.linspace(nearest, furthest, DISTANCES_EXPLAINED).round().astype(int))
        effects = pd.concat(
            _attributions(models, batch).mul(batch.treated.unit, axis=0).groupby(batch.row).mean()
            for batch in Batch.each(problem.kind, cast(Bands, models.outputs).setup, features, distances)
        )
        words = reasons_in_words(effects, features, {}, problem.descriptions, with_sizes=True)
        totals = effects.sum(axis=1).to_numpy()
        return np.select([totals > 0, totals < 0], ["raised by: ", "lowered by: "], "") + words


def _attributions(models: ModelSet, batch: Batch) -> pd.DataFrame:
    """How far each theme, other input, or model with no inputs to read moved the treated forecasts of `best`."""
    total = pd.DataFrame(index=range(len(batch)))
    for name, weight in models.blend.items():
        model = cast(Forecaster, models.learners[name])
        if (shares := model.attributions(batch)) is None:
            shares = pd.DataFrame({f"the {name} model's forecast": batch.treated.apply(model.forecast(batch))})
        total = total.add(weight * shares, fill_value=0)
    total = total.drop(columns=["the distance", "the seasons ahead"], errors="ignore")
    return total.T.groupby(lambda name: batch.themes.get(name, name)).sum().T
