"""Each series' yearly season and its holidays, which are taken out before the models see it and put back after."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitherto.kinds.forecast.events import Event, events_of, year_of
from hitherto.kinds.forecast.kernels import Integers, Mask, Values, mean_of
from hitherto.kinds.forecast.outliers import outliers_across
from hitherto.kinds.forecast.plans import coefficients
from hitherto.kinds.forecast.profiles import Noise, event_effects, without_trend, yearly_profiles
from hitherto.spec.duration import Duration
from hitherto.time.grid import Grid, Periods

DAYS_A_YEAR = 365.2425
# Effects are ratios of the value plus this share of the series' mean, so that a week near zero is no large effect.
OFFSET = 0.5
# The years before and after a cutoff for which the dates of events are kept.
EVENT_YEARS = 15
LARGEST_EFFECT = np.log(1000)
VALUES_AT_ONCE = 100_000
# Of the variance of a series' changes. A smaller effect is as likely to be chance.
LEAST_SHARE_OF_A_PLAN = 0.15
CHANGES_TO_MEASURE_A_PLAN = 20

ReadPlans = Callable[[Integers, int], Values]
"""For the series at these positions and so many of their latest periods, as `Planned.values`."""


def periods_a_year(step: Duration) -> int:
    """0 for a step that is under a day or over half a year, which gets no yearly profile."""
    count = round(DAYS_A_YEAR / step.days)
    return count if 2 <= count <= 365 else 0


def is_a_year(season: int, step: Duration) -> bool:
    return abs(season * step.days - DAYS_A_YEAR) < 2


@dataclass(frozen=True)
class Adjustment:
    """Takes effects out of values. Being linear, it keeps a mean a mean."""

    factor: Values
    shift: Values

    @classmethod
    def none(cls, rows: int, periods: int) -> "Adjustment":
        return cls(np.broadcast_to(1.0, (rows, periods)), np.broadcast_to(0.0, (rows, periods)))

    def __getitem__(self, columns: slice) -> "Adjustment":
        return Adjustment(self.factor[:, columns], self.shift[:, columns])

    def remove(self, values: Values) -> Values:
        return values * self.factor + self.shift

    def restore(self, adjusted: Values) -> Values:
        return (adjusted - self.shift) / self.factor


@dataclass(frozen=True)
class Yearly:
    """Each array has a line for each of `names`, and a last one for any other series."""

    grid: Grid
    first: int
    origin: int
    """The first period that it was fitted to, and the first after them."""
    names: pd.MultiIndex
    events: list[Event]
    effects: Values
    """A column for each time of year, and then for each stretch of each event."""
    sizes: Values
    ratios: Mask
    """Whether the effects are logs of ratios, or else multiples of the size."""
    strength: float
    """The median series' seasonal variance, over its noise."""

    @classmethod
    def fit(
        cls,
        grid: Grid,
        origin: int,
        names: pd.MultiIndex,
        values: Values,
        place: str | None,
        plans: ReadPlans | None = None,
    ) -> "Yearly | None":
        """From the periods up to `origin`. None unless some series is more than a year old."""
        year, present = periods_a_year(grid.step), np.isfinite(values)
        ages = np.where(present.any(axis=1), values.shape[1] - present.argmax(axis=1), 0)
        sizes = np.nan_to_num(mean_of(np.abs(values[:, -2 * year :])))
        if not year or not (known := (ages > year) & (sizes[:, 0] > 0)).any():
            return None
        values, sizes, periods = values[known, -ages.max() :], sizes[known], origin + np.arange(-ages.max(), 0)
        values = np.where(outliers_across(values, year), np.nan, values) / sizes
        ratios = np.nanmin(values, axis=1, keepdims=True) >= -OFFSET / 2
        values = np.where(ratios, np.log(np.maximum(values + OFFSET, OFFSET / 2)), values)
        if grid.step.days == 1:
            values = _without_weekdays(values)
        if plans:
            for part in np.array_split(np.arange(len(values)), 1 + values.size // VALUES_AT_ONCE):
                values[part] -= _effects_of_plans(plans(np.flatnonzero(known)[part], len(periods)), values[part], year)

        phases, noise, events = _phases(grid, origin, periods), Noise.of(values, year), _events(grid, origin, place)
        values, of_events = without_trend(values, phases, year), np.zeros((len(values), 0))
        if events:
            days = [event.days_in(grid, periods) for event in events]
            of_events = event_effects(values, phases, year, days, noise)
            values = values - of_events @ np.column_stack(days).T
        profiles = yearly_profiles(values, phases, year, noise)
        strength = float(np.median(profiles.var(axis=1, keepdims=True) / noise.passing))

        # A series in its first year has the others' usual effects.
        effects = np.column_stack([profiles, of_events])
        usual = np.median(effects[ratios[:, 0]], axis=0) if ratios.any() else np.zeros(effects.shape[1])
        effects, sizes, ratios = np.vstack([effects, usual]), np.vstack([sizes, [np.nan]]), np.vstack([ratios, [True]])
        return cls(grid, int(periods[0]), origin, names[known], events, effects, sizes, ratios, strength)

    def adjustment(self, names: pd.MultiIndex, windows: Values, last: Periods, ahead: int) -> Adjustment:
        """For windows that end at `last`, and the `ahead` periods after each."""
        series, periods = self.names.get_indexer(names), last[:, None] + np.arange(1 - windows.shape[1], ahead + 1)
        effects = self._effects(series, periods)
        sizes = np.where(series[:, None] < 0, np.nan_to_num(mean_of(np.abs(windows))), self.sizes[series])
        factor = np.exp(-effects.clip(-LARGEST_EFFECT, LARGEST_EFFECT) * self.ratios[series])
        return Adjustment(factor, sizes * np.where(self.ratios[series], OFFSET * (factor - 1), -effects))

    def _effects(self, series: Integers, periods: Periods) -> Values:
        distinct, row = np.unique(series, return_inverse=True)
        span, year = np.arange(periods.min(), periods.max() + 1), periods_a_year(self.grid.step)
        table = self.effects[distinct][:, _phases(self.grid, self.origin, span)]
        if self.events:
            days = np.column_stack([event.days_in(self.grid, span) for event in self.events])
            table = table + self.effects[distinct, year:] @ days.T
        return table[row[:, None], periods - span[0]]


def _phases(grid: Grid, origin: int, periods: Periods) -> Integers:
    """Each period's time of year. Days go by their date, and weeks by the nearest in the year from `origin`."""
    year = periods_a_year(grid.step)
    if grid.step.months:
        return periods % year
    if grid.step.days > 1:
        return np.round((periods - origin) % (DAYS_A_YEAR / grid.step.days)).astype(np.int64) % year
    dates = pd.DatetimeIndex(grid.days(periods).astype("datetime64[D]"))
    return (dates.day_of_year - 1 - (dates.is_leap_year & (dates.day_of_year > 59))).to_numpy()


def _events(grid: Grid, origin: int, place: str | None) -> list[Event]:
    """A holiday that does not move is at much the same time of year, unless periods are days."""
    if not place:
        return []
    year = year_of(grid.days(np.array([origin]))[0])
    events = events_of(place, year - EVENT_YEARS, year + EVENT_YEARS)
    return [event for event in events if event.moves or grid.step.days == 1]


def _effects_of_plans(plans: Values, values: Values, year: int) -> Values:
    """So that last year's offers are no season. A plan that comes round each year, as weather does, is part of it."""
    changes = plans[:, :, year:] - plans[:, :, :-year]
    if changes.shape[2] <= CHANGES_TO_MEASURE_A_PLAN:
        return np.zeros(values.shape)
    irregular = changes.var(axis=2, keepdims=True) > plans.var(axis=2, keepdims=True)
    causes, results = np.diff(changes * irregular), np.diff(values[:, year:] - values[:, :-year])
    weights = coefficients(causes, results)
    weights *= weights**2 * mean_of(causes**2)[:, :, 0] > LEAST_SHARE_OF_A_PLAN * mean_of(results**2)
    weights *= np.isfinite(results).sum(axis=1, keepdims=True) >= CHANGES_TO_MEASURE_A_PLAN
    return (weights[:, None] @ plans)[:, 0]


def _without_weekdays(values: Values) -> Values:
    values = values.copy()
    for weekday in range(7):
        values[:, weekday::7] -= mean_of(values[:, weekday::7])
    return values
