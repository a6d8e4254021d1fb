"""What a cutoff's histories settle for all its models."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.errors import InputError
from hitherto.kinds.forecast.ahead import calendar_parts
from hitherto.kinds.forecast.closures import Closures
from hitherto.kinds.forecast.kernels import Integers, Values, median_of
from hitherto.kinds.forecast.outliers import outliers
from hitherto.kinds.forecast.plans import Planned
from hitherto.kinds.forecast.series import names_of, spelled
from hitherto.kinds.forecast.treatments import Treatment, choose_treatment, fitted_width
from hitherto.kinds.forecast.yearly import Yearly, is_a_year, periods_a_year
from hitherto.time.grid import calendar_seasons

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

MAX_SERIES_TESTED = 300
YEARS_IN_A_PROFILE = 6
VALUES_IN_A_PROFILE = 10_000_000
# With this many years of months or quarters, the global models learn the yearly season better from lags.
YEARS_FOR_LAGS = 5
# In units of a series' usual change. Beyond it lies a break in a flat series, which would swamp a linear fit.
LARGEST_TREATED = 50.0


@dataclass(frozen=True)
class Setup:
    treatment: Treatment
    naive_season: int
    """The season of the seasonal naive forecast, and of Theta and ARIMA."""
    yearly: Yearly | None
    adjusts: bool
    """Whether the global models see the series without their yearly effects. `ets` always does."""
    closures: Closures
    calendar: list[str]
    floor: float
    """Zero where no value was negative, and otherwise minus infinity."""
    typical: float
    """Stands in for the history of a series that has none."""
    choices: list[dict[str, Any]] = field(compare=False)
    """Each treatment, with the reason for or against it."""

    @classmethod
    def of(cls, kind: "Forecast", series: pd.DataFrame, days_seen: float) -> "Setup":
        """`series` has each series once, at the instant of the fit. `days_seen` is the span of the training rows."""
        question, year = kind.question, periods_a_year(kind.grid.step)
        candidates = [season for season in calendar_seasons(kind.grid.step) if season <= (kind.reach or season)]
        histories = kind.windows(series, fitted_width(max(question.seasons or candidates, default=1)))
        names, negative = names_of(series, kind.spec.entity), (histories < 0).any(axis=1)
        if question.treatments.log and negative.any():
            at = int(np.argmax(negative))
            raise InputError(
                f"predict.treatments.log: series {spelled(names[at])} has the value {np.nanmin(histories[at]):g}, "
                "which has no log. Remove the setting, and the log is taken only of series that allow it."
            )
        origin = origin_of(kind, series)
        closures = Closures.fit(kind.grid, origin, names, histories, question.holidays)
        with_values = np.flatnonzero(np.isfinite(histories).any(axis=1))
        some = with_values[:: max(-(-len(with_values) // MAX_SERIES_TESTED), 1)]
        tested = np.where(outliers(histories[some]), np.nan, histories[some])
        treatment, choices = choose_treatment(tested, candidates, question.seasons, question.treatments)

        yearly, age = fit_yearly(kind, series), np.isfinite(tested).sum(axis=1).max(initial=0)
        shorter = tuple(season for season in treatment.seasons if not is_a_year(season, kind.grid.step))
        learns_lags = bool(kind.grid.step.months) and age >= YEARS_FOR_LAGS * year
        adjusts = yearly is not None and not learns_lags and not question.treatments.difference
        season = treatment.season
        if yearly and adjusts:
            season = year if season == 1 and yearly.strength > 1 and year in candidates else season
            treatment = replace(treatment, seasons=shorter)
        if yearly:
            words = f"The median series' profile varies {yearly.strength:.2g} times as much as its noise."
            choices.append({"treatment": "yearly profile taken out", "chosen": adjusts, "reason": words})
        # A time of year that was taken out would only name a date.
        parts = calendar_parts(kind.grid.step, min(days_seen, 365) if adjusts else days_seen)
        typical = float(np.nan_to_num(median_of(median_of(tested).T))[0, 0])
        floor = -np.inf if negative.any() else 0.0
        return cls(treatment, season, yearly, adjusts, closures, parts, floor, typical, choices)

    def bounded(self, treated: Values) -> Values:
        return np.clip(treated, -LARGEST_TREATED, LARGEST_TREATED) if self.treatment.scale else treated


def fit_yearly(kind: "Forecast", series: pd.DataFrame) -> Yearly | None:
    if not (width := profile_width(kind, len(series))):
        return None
    histories = kind.windows(series, width)

    def plans(which: Integers, periods: int) -> Values:
        return Planned.of(kind, series.iloc[which], np.isfinite(histories[which, -periods:]), 0).values

    names = names_of(series, kind.spec.entity)
    return Yearly.fit(
        kind.grid, origin_of(kind, series), names, histories, kind.question.holidays, plans if kind.plans else None
    )


def profile_width(kind: "Forecast", series: int) -> int:
    """The periods that yearly profiles are fitted to. None are where `seasons` or `lookback` leaves the year out."""
    year, asked = periods_a_year(kind.grid.step), kind.question.seasons
    if not series or (asked and not is_a_year(max(asked), kind.grid.step)):
        return 0
    width = year * int(np.clip(VALUES_IN_A_PROFILE // max(series * year, 1), 2, YEARS_IN_A_PROFILE))
    return min(width, kind.reach or width)


def origin_of(kind: "Forecast", series: pd.DataFrame) -> int:
    return int(kind.last_usable(kind.calendar.instants(series["as_of"])).max(initial=0)) + 1
