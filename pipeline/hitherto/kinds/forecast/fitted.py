"""The forecast models of one cutoff."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from hitherto.kinds.forecast.batch import Batch, Setup
from hitherto.kinds.forecast.intervals import Margins
from hitherto.kinds.forecast.kernels import Integers, Values
from hitherto.kinds.forecast.pooled import Pooled
from hitherto.learn.blend import mix
from hitherto.learn.reasons import reasons_in_words
from hitherto.learn.repeatable import repeatable

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

TARGETS_AT_ONCE = 100_000
DISTANCES_EXPLAINED = 7


class Model(Protocol):
    def predict(self, kind: "Forecast", batch: Batch) -> Values: ...


@dataclass
class FittedForecast:
    setup: Setup
    models: dict[str, Model]
    weights: dict[str, float]
    margins: dict[str, Margins]
    trained_on: pd.DataFrame
    details: dict[str, Any]

    def predict(self, kind: Any, features: pd.DataFrame) -> pd.DataFrame:
        kind.check_size(len(features), "predictions", each=len(self.margins))
        columns = ["prediction", *self.margins["best"].columns]
        outputs = {name: [np.zeros((0, len(columns)))] for name in self.margins}
        with repeatable():
            for batch in self._batches(kind, features, kind.distances):
                forecasts = forecasts_of(kind, self.setup, self.models, batch)
                doubts = doubts_of(batch, forecasts)
                for name, values in (forecasts | {"best": mix(forecasts, self.weights)}).items():
                    margins = self.margins[name].at(doubts, batch.distance)
                    outputs[name].append(np.column_stack([values, *self._quantiles(values, margins, batch)]))
        ids = kind.targets(features).reset_index(drop=True)
        frames = [
            ids.assign(model=name, **dict(zip(columns, np.concatenate(parts).T, strict=True)))
            for name, parts in outputs.items()
        ]
        return pd.concat(frames, ignore_index=True)

    def reasons(self, kind: Any, features: pd.DataFrame) -> pd.Series:
        """What moved each row's forecasts from their anchor, on average over a few evenly spaced distances."""
        if not len(features):
            return pd.Series([], index=features.index, dtype="str", name="reasons")
        nearest, furthest = kind.question.distances
        distances = np.unique(np.linspace(nearest, furthest, DISTANCES_EXPLAINED).round().astype(np.int64))
        with repeatable():
            batches = self._batches(kind, features, distances)
            pushes = pd.concat(self._pushes_in_units(kind, batch).groupby(batch.row).mean() for batch in batches)
        words = reasons_in_words(pushes, features, {}, kind.descriptions, with_sizes=True)
        totals = pushes.sum(axis=1).to_numpy()
        return np.select([totals > 0, totals < 0], ["raised by: ", "lowered by: "], "") + words

    def pushes(self, kind: "Forecast", batch: Batch) -> pd.DataFrame:
        """How far each theme, other input, or model with no inputs to read moved the treated forecasts of `best`."""
        pushes = pd.DataFrame(index=range(len(batch)))
        for name, weight in self.weights.items():
            model = self.models[name]
            shares = model.attributions(batch) if isinstance(model, Pooled) else None
            if shares is None:
                shares = pd.DataFrame({f"the {name} model's forecast": batch.treated.apply(model.predict(kind, batch))})
            pushes = pushes.add(weight * shares, fill_value=0)
        pushes = pushes.drop(columns=["as_of", "the distance", "the seasons ahead"], errors="ignore")
        return pushes.T.groupby(lambda name: batch.themes.get(name, name)).sum().T

    def _pushes_in_units(self, kind: "Forecast", batch: Batch) -> pd.DataFrame:
        return self.pushes(kind, batch).mul(batch.treated.unit, axis=0)

    def _batches(self, kind: "Forecast", features: pd.DataFrame, distances: Integers) -> Iterator[Batch]:
        size = TARGETS_AT_ONCE // len(distances)
        for start in range(0, len(features), size):
            rows = features.iloc[start : start + size]
            yield Batch.of(kind, self.setup, rows, np.tile(distances, (len(rows), 1)))

    def _quantiles(self, forecasts: Values, margins: Values, batch: Batch) -> Iterator[Values]:
        treated = batch.treated.apply(forecasts)
        # Measured from the forecast itself, so that a margin of zero is exactly the forecast.
        centre = batch.treated.reverse(treated)
        for margin in margins.T:
            moved = batch.treated.reverse(treated + margin) - centre
            yield np.maximum(forecasts + moved, np.minimum(self.setup.floor, forecasts))


def forecasts_of(kind: "Forecast", setup: Setup, models: dict[str, Model], batch: Batch) -> dict[str, Values]:
    """No model forecasts below zero, unless the training data or the series' own latest values did."""
    floor = np.where(np.minimum(batch.latest, batch.seasonal) < 0, -np.inf, setup.floor)
    return {name: np.maximum(model.predict(kind, batch), floor) for name, model in models.items()}


def doubts_of(batch: Batch, forecasts: dict[str, Values]) -> Values:
    """A line a target, of the signs that its error will be large: distance, the series' unrest, the models' discord."""
    discord = np.std([batch.treated.apply(values) for values in forecasts.values()], axis=0)
    return np.column_stack([batch.distance, batch.inputs[batch.unrest].to_numpy(float), discord])
