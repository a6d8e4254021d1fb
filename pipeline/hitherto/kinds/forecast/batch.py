"""Stored feature rows, repeated by distance and treated: what the models learn from and predict."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.features.query import QueryRows
from hitherto.kinds.forecast.ahead import ahead_inputs
from hitherto.kinds.forecast.automatic import in_target_units
from hitherto.kinds.forecast.kernels import Integers, Values, fill_gaps
from hitherto.kinds.forecast.lags import LEVEL, VOLATILITY, Themed, lag_inputs, window_width
from hitherto.kinds.forecast.treatments import Treated, Treatment, season_before, seasons_back
from hitherto.learn.encoding import FeatureRows, in_batches
from hitherto.time.calendar import ALWAYS

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

VALUES_AT_ONCE = 1_000_000
TARGETS_AT_ONCE = 100_000
# In units of a series' usual change. Beyond it lies a break in a flat series, which would swamp a linear fit.
LARGEST_TREATED = 50.0


@dataclass(frozen=True)
class Setup:
    """What a cutoff's training data settled for all its models."""

    treatment: Treatment
    calendar: list[str]
    floor: float
    """Zero where no training value was negative, and otherwise minus infinity."""
    typical: float
    """Stands in for the history of a series that has none."""

    def bounded(self, treated: Values) -> Values:
        return np.clip(treated, -LARGEST_TREATED, LARGEST_TREATED) if self.treatment.scale else treated


@dataclass(frozen=True)
class Batch:
    """Each target is one of `rows` at one distance. Every array, and `inputs`, has a line a target."""

    kind: "Forecast"
    setup: Setup
    rows: pd.DataFrame
    row: Integers
    distance: Integers
    inputs: pd.DataFrame
    treated: Treated
    latest: Values
    seasonal: Values
    themes: dict[str, str]
    """The theme of each input that has one."""
    volatility: list[str]
    """The inputs that say how hard the series has been to forecast."""

    @classmethod
    def of(cls, kind: "Forecast", setup: Setup, rows: pd.DataFrame, distances: Integers) -> "Batch":
        """`distances` has a line for each of the feature `rows`."""
        treatment, steps = setup.treatment, distances + kind.lead
        width = max(window_width(treatment.seasons), kind.reach or 0)
        parts, size = [], max(VALUES_AT_ONCE // max(width, 20 * steps.shape[1]), 1)
        for start in range(0, len(rows), size):
            windows = _filled_windows(kind, setup, rows.iloc[start : start + size], width)
            ahead = steps[start : start + size]
            treated = treatment.of(windows, ahead)
            lagged = lag_inputs(windows, ahead, treated, treatment.seasons)
            arrays = _inputs_of(lagged) | vars(treated)
            arrays |= {"latest": windows[:, -1:], "seasonal": season_before(windows, ahead, treatment.season)}
            parts.append({name: np.broadcast_to(values, ahead.shape).ravel() for name, values in arrays.items()})
        own = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
        treated = Treated(**{field.name: own.pop(field.name) for field in fields(Treated)})
        latest, seasonal = own.pop("latest"), own.pop("seasonal")

        row = np.repeat(np.arange(len(rows)), distances.shape[1])
        repeated = rows.iloc[row].reset_index(drop=True)
        inputs = dict(repeated[[*kind.input_columns(rows), "as_of"]].items())
        levels, spreads = in_target_units(kind)
        own |= {name: treated.apply(inputs[name].to_numpy() / periods) for name, periods in levels.items()}
        unit = treated.scale * np.where(treated.logged, treated.offset + np.abs(seasonal), 1.0)
        own |= {name: inputs[name].to_numpy() / unit for name in spreads}
        inputs |= {name: setup.bounded(values).astype(np.float32) for name, values in own.items()}

        last, steps = kind.last_usable(kind.calendar.instants(rows["as_of"]))[row], steps.ravel()
        anchors = last + 1 + seasons_back(steps, treatment.season if treatment.difference == "seasonal" else 1)
        planned = ahead_inputs(kind, repeated[kind.id_columns], last + steps, anchors, setup.calendar)
        inputs |= _inputs_of(planned)
        inputs["the distance"] = distances.ravel().astype(np.float32)
        if treatment.seasons:
            inputs["the seasons ahead"] = ((steps - 1) // treatment.season).astype(np.float32)
        themes = {name: theme for theme, named in (lagged | planned).items() for name in named}
        themes |= dict.fromkeys(levels, LEVEL) | dict.fromkeys(spreads, VOLATILITY)
        frame = pd.DataFrame(inputs, copy=False)
        volatility = list(lagged[VOLATILITY])
        return cls(kind, setup, rows, row, distances.ravel(), frame, treated, latest, seasonal, themes, volatility)

    @classmethod
    def each(cls, kind: "Forecast", setup: Setup, features: pd.DataFrame, distances: Integers) -> Iterator["Batch"]:
        """Every row at each of these distances, a bounded number at a time."""
        for rows in in_batches(features, TARGETS_AT_ONCE // len(distances)):
            yield cls.of(kind, setup, rows, np.tile(distances, (len(rows), 1)))

    @cached_property
    def encoded(self) -> FeatureRows:
        return FeatureRows(self.inputs, list(self.inputs.columns.drop("as_of")))

    def __len__(self) -> int:
        return len(self.row)

    def take(self, targets: Integers) -> "Batch":
        treated = Treated(**{name: values[targets] for name, values in vars(self.treated).items()})
        arrays = {name: getattr(self, name)[targets] for name in ("row", "distance", "latest", "seasonal")}
        return replace(self, inputs=self.inputs.iloc[targets], treated=treated, **arrays)


class Forecaster(ABC):
    """A fitted model of any sort."""

    @abstractmethod
    def forecast(self, batch: Batch) -> Values: ...

    def predict(self, batch: Batch) -> Values:
        """No model forecasts below zero, unless the training data or the series' own latest values did."""
        floor = np.where(np.minimum(batch.latest, batch.seasonal) < 0, -np.inf, batch.setup.floor)
        return np.maximum(self.forecast(batch), floor)

    def attributions(self, batch: Batch) -> pd.DataFrame | None:
        """How far each input moved each treated forecast, or None for a model that cannot be read."""
        return None


def _inputs_of(themed: Themed) -> dict[str, Any]:
    return {name: values for named in themed.values() for name, values in named.items()}


def _filled_windows(kind: "Forecast", setup: Setup, rows: pd.DataFrame, width: int) -> Values:
    windows = kind.windows(rows, width)
    windows[:, : width - (kind.reach or width)] = np.nan
    if (empty := np.isnan(windows).all(axis=1)).any():
        windows[empty] = np.nan_to_num(_last_values(kind, rows[empty]), nan=setup.typical)[:, None]
    return fill_gaps(windows, setup.treatment.season)


def _last_values(kind: "Forecast", rows: pd.DataFrame) -> Values:
    """The last value of each series that has been silent for a whole window."""
    if kind.question.agg in ("sum", "count"):
        return np.full(len(rows), np.nan)
    query = QueryRows(kind.history, rows)
    end = kind.grid.start(kind.last_usable(query.as_of) + 1)
    window = query.between(kind.question.of, kind.question.where, ALWAYS, end)
    return window.value_at(window.last(with_value=True)).to_numpy(float)
