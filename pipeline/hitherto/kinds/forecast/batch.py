"""Stored feature rows, repeated by distance and treated: what the models learn from and predict."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.kinds.forecast.ahead import date_inputs, plan_inputs, plan_values
from hitherto.kinds.forecast.automatic import in_target_units
from hitherto.kinds.forecast.closures import OPEN
from hitherto.kinds.forecast.kernels import Integers, Mask, Values, fill_gaps
from hitherto.kinds.forecast.lags import LEVEL, VOLATILITY, Themed, lag_inputs, volatility_inputs, window_width
from hitherto.kinds.forecast.past import SLOW_SELLERS_ZEROS, Past
from hitherto.kinds.forecast.plans import Planned
from hitherto.kinds.forecast.series import names_of
from hitherto.kinds.forecast.setup import Setup
from hitherto.kinds.forecast.smoothing import smoothed
from hitherto.kinds.forecast.treatments import Treated, season_before, seasons_back
from hitherto.kinds.forecast.yearly import Adjustment
from hitherto.learn.encoding import FeatureRows, in_batches

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

VALUES_AT_ONCE = 500_000
TARGETS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Batch:
    """Each target is one of `rows` at one distance. Every array, and `inputs`, has a line a target."""

    kind: "Forecast"
    setup: Setup
    rows: pd.DataFrame
    inputs: pd.DataFrame
    treated: Treated
    themes: dict[str, str]
    """The theme of each input that has one."""
    volatility: list[str]
    """The inputs that say how hard the series has been to forecast."""
    forget: bool
    """Whether every plan is taken to run out at once."""
    row: Integers
    distance: Integers
    step: Integers
    """How far it lies beyond the last usable period, on the project's clock."""
    closure: Integers
    latest: Values
    seasonal: Values
    zeros: Values
    """The share of its series' latest periods that are zero."""
    flat: Mask
    """Whether its series has had one value all along."""
    peak: Values
    """The largest size among its series' latest periods."""
    unplanned: Mask
    """Whether a plan ran out before it."""

    @classmethod
    def of(
        cls, kind: "Forecast", setup: Setup, rows: pd.DataFrame, distances: Integers, forget: bool = False
    ) -> "Batch":
        """`distances` has a line for each of the feature `rows`."""
        last = kind.last_usable(kind.calendar.instants(rows["as_of"]))[:, None]
        targets, seasons = last + kind.lead + distances, setup.treatment.seasons
        steps = np.clip(kind.grid.on_clock(targets) - kind.grid.on_clock(last), 1, kind.furthest)
        width = input_width(kind, setup)
        size = max(VALUES_AT_ONCE // max(width * (1 + len(kind.plans)), 20 * steps.shape[1]), 1)
        parts = []
        for part in (slice(start, start + size) for start in range(0, len(rows), size)):
            themed, arrays = _from_windows(kind, setup, rows.iloc[part], steps[part], width, forget)
            arrays |= {name: values.astype(np.float32) for name, values in _inputs_of(themed).items()}
            parts.append({name: np.broadcast_to(values, steps[part].shape).ravel() for name, values in arrays.items()})
        own = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
        treated = Treated(**{field.name: own.pop(field.name) for field in fields(Treated)})
        known = {name: own.pop(name) for name in ("latest", "seasonal", "zeros", "flat", "peak", "unplanned")}

        row = np.repeat(np.arange(len(rows)), distances.shape[1])
        repeated = rows.iloc[row].reset_index(drop=True)
        stored, themes = _stored_inputs(kind, setup, repeated, treated)
        anchors = last + 1 + seasons_back(steps, setup.treatment.season)
        dated = date_inputs(kind, repeated[kind.id_columns], targets.ravel(), anchors.ravel(), setup.calendar)
        inputs = stored | own | _inputs_of(dated) | {"the distance": distances.ravel().astype(np.float32)}
        if seasons:
            inputs["the seasons ahead"] = ((steps.ravel() - 1) // seasons[0]).astype(np.float32)
        themes |= {name: theme for theme, named in (*themed.items(), *dated.items()) for name in named}
        closure = setup.closures.at(names_of(rows, kind.spec.entity), kind.grid.on_clock(targets))
        known |= {"row": row, "distance": distances.ravel(), "step": steps.ravel(), "closure": closure.ravel()}
        frame = pd.DataFrame(inputs, copy=False)
        return cls(kind, setup, rows, frame, treated, themes, list(themed[VOLATILITY]), forget, **known)

    @classmethod
    def each(cls, kind: "Forecast", setup: Setup, features: pd.DataFrame, distances: Integers) -> Iterator["Batch"]:
        """Every row at each of these distances, a bounded number at a time."""
        for rows in in_batches(features, TARGETS_AT_ONCE // len(distances)):
            yield cls.of(kind, setup, rows, np.tile(distances, (len(rows), 1)))

    @classmethod
    def whole(cls, kind: "Forecast", setup: Setup, rows: pd.DataFrame) -> "Batch":
        return cls.of(kind, setup, rows, np.tile(kind.distances, (len(rows), 1)))

    @cached_property
    def encoded(self) -> FeatureRows:
        return FeatureRows(self.inputs, list(self.inputs.columns.drop("as_of")))

    @property
    def slow(self) -> Mask:
        return self.zeros >= SLOW_SELLERS_ZEROS

    @property
    def wants_mean(self) -> Mask:
        return wants_mean(self.kind, self.zeros)

    def __len__(self) -> int:
        return len(self.row)

    def take(self, targets: Integers) -> "Batch":
        treated = Treated(**{name: values[targets] for name, values in vars(self.treated).items()})
        arrays: dict[str, Any] = {name: own[targets] for name, own in vars(self).items() if isinstance(own, np.ndarray)}
        return replace(self, inputs=self.inputs.iloc[targets], treated=treated, **arrays)

    def by_row(self, forecast: Callable[[pd.DataFrame], Values], values_a_row: int) -> Values:
        """From a function that forecasts every step for some of `rows`, which is called for a few at a time."""
        asked, row = np.unique(self.row, return_inverse=True)
        parts = in_batches(self.rows[self.kind.id_columns].iloc[asked], max(VALUES_AT_ONCE // values_a_row, 1))
        return np.concatenate([forecast(rows) for rows in parts])[row, self.step - 1]


class Forecaster(ABC):
    """A fitted model of any sort."""

    @abstractmethod
    def forecast(self, batch: Batch) -> Values: ...

    def predict(self, batch: Batch) -> Values:
        """No model forecasts below zero, unless the series have been there. A closed period is zero."""
        floor = np.where(np.minimum(batch.latest, batch.seasonal) < 0, -np.inf, batch.setup.floor)
        return np.where(batch.closure == OPEN, np.maximum(self.forecast(batch), floor), 0.0)

    def attributions(self, batch: Batch) -> pd.DataFrame | None:
        """How far each input moved each treated forecast, or None for a model that cannot be read."""
        return None

    def most_rows_tested(self, kind: "Forecast") -> int | None:
        """A limit on the inner test, for a model that is slow to forecast."""
        return None

    def caveat(self) -> str | None:
        """What whoever reads its scores must know."""
        return None


def input_width(kind: "Forecast", setup: Setup) -> int:
    return max(window_width(setup.treatment.seasons), kind.reach or 0, 3 * setup.naive_season // 2)


def wants_mean(kind: "Forecast", zeros: Values) -> Mask:
    """Squared errors ask for a mean and other metrics for a median. With no metric, a slow seller gets its mean."""
    metric = kind.question.metric
    return zeros >= SLOW_SELLERS_ZEROS if metric is None else np.full(zeros.shape, metric in ("rmse", "rmsse"))


def median_is_zero(kind: "Forecast", zeros: Values) -> Mask:
    return ~wants_mean(kind, zeros) & (zeros > 0.5)


def _from_windows(
    kind: "Forecast", setup: Setup, rows: pd.DataFrame, steps: Integers, width: int, forget: bool
) -> tuple[Themed, dict[str, Any]]:
    """The inputs that come from the rows' windows, and the batch's own arrays that do."""
    past, treatment = Past.of(kind, setup, rows, width, setup.adjusts), setup.treatment
    means, slow = wants_mean(kind, past.zeros), past.zeros >= SLOW_SELLERS_ZEROS
    windows, unadjusted = (fill_gaps(each, treatment.season) for each in (past.adjusted, past.values))
    treated = treatment.of(unadjusted, steps, plain=slow)
    history = treated.stabilised(past.adjusted)
    at_steps = partial(np.take_along_axis, indices=steps - 1, axis=1)
    ahead = at_steps(smoothed(history, treatment.season, kind.furthest, means[:, 0]))
    yearly = Adjustment(at_steps(past.ahead.factor), at_steps(past.ahead.shift))
    if kind.question.treatments.difference is None:
        anchor = np.where(median_is_zero(kind, past.zeros), treated.stabilised(0 * ahead), ahead)
        treated = replace(treated, anchor=anchor)
    themed = lag_inputs(windows, steps, treated, treatment.seasons)
    themed[LEVEL]["the smoothed forecast"] = (ahead - treated.anchor) / treated.scale
    themed[VOLATILITY] = volatility_inputs(past.values, unadjusted, treated, treatment.season, setup.naive_season)
    themed[VOLATILITY]["the share of zeros"] = past.zeros
    if setup.adjusts:
        effects = np.abs(treated.stabilised(yearly.restore(windows[:, -1:])) - treated.stabilised(windows[:, -1:]))
        themed[VOLATILITY]["the size of the yearly effect"] = effects / treated.scale

    planned, scale = Planned.of(kind, rows, np.isfinite(history), kind.furthest, forget), treated.scale
    themed = _joined(themed, plan_inputs(planned, history / scale, treated.anchor / scale, steps, treatment.seasons))
    themed = {theme: {name: setup.bounded(own) for name, own in inputs.items()} for theme, inputs in themed.items()}
    values = fill_gaps(past.values, setup.naive_season)
    arrays = {
        "latest": fill_gaps(past.values, 1)[:, -1:],
        "seasonal": season_before(values, steps, setup.naive_season),
        "zeros": past.zeros,
        "flat": np.ptp(values, axis=1, keepdims=True) == 0,
        "peak": np.abs(values).max(axis=1, keepdims=True),
        "unplanned": at_steps(planned.ran_out.any(axis=1)),
    }
    return _joined(themed, plan_values(planned, steps)), vars(treated) | vars(yearly) | arrays


def _joined(first: Themed, second: Themed) -> Themed:
    return {theme: first.get(theme, {}) | second.get(theme, {}) for theme in first | second}


def _stored_inputs(
    kind: "Forecast", setup: Setup, rows: pd.DataFrame, treated: Treated
) -> tuple[dict[str, Any], dict[str, str]]:
    """The stored features, with those in the target's units treated like the target, and the themes of those."""
    inputs = dict(rows[[*kind.input_columns(rows), "as_of"]].items())
    levels, spreads = in_target_units(kind)
    if setup.adjusts:
        # The automatic ones still hold the yearly effects, which the models would then put back a second time.
        unused = {name for name in (*levels, *spreads) if name not in kind.spec.features}
        inputs = {name: values for name, values in inputs.items() if name not in unused}
    own = {
        name: treated.unadjusted(inputs[name].to_numpy() / periods)
        for name, periods in levels.items()
        if name in inputs
    }
    own |= {name: inputs[name].to_numpy() / np.maximum(treated.unit, 1e-300) for name in spreads if name in inputs}
    inputs |= {name: setup.bounded(values).astype(np.float32) for name, values in own.items()}
    return inputs, dict.fromkeys(levels, LEVEL) | dict.fromkeys(spreads, VOLATILITY)


def _inputs_of(themed: Themed) -> dict[str, Any]:
    return {name: values for named in themed.values() for name, values in named.items()}
