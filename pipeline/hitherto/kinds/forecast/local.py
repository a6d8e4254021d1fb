"""Models of each series by itself."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.kinds.forecast.batch import Batch, Forecaster, median_is_zero, wants_mean
from hitherto.kinds.forecast.events import holidays_in
from hitherto.kinds.forecast.kernels import Integers, Mask, Values, continue_arima, fill_gaps, smooth
from hitherto.kinds.forecast.outliers import outliers
from hitherto.kinds.forecast.past import SLOW_SELLERS_ZEROS, Past
from hitherto.kinds.forecast.plans import Planned
from hitherto.kinds.forecast.series import names_of
from hitherto.kinds.forecast.setup import Setup
from hitherto.kinds.forecast.smoothing import smoothed
from hitherto.kinds.forecast.statistical import Arima, Theta, can_be_fitted, fit_arima, fit_theta
from hitherto.kinds.forecast.treatments import fitted_width
from hitherto.kinds.forecast.yearly import is_a_year
from hitherto.spec.training import ModelSpec

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast


class Naive(Forecaster):
    @classmethod
    def fit(cls, *nothing_to_learn_from: Any) -> "Naive":
        return cls()

    def forecast(self, batch: Batch) -> Values:
        return batch.latest


class SeasonalNaive(Naive):
    def forecast(self, batch: Batch) -> Values:
        return batch.seasonal


class Smoothed(Naive):
    """Exponential smoothing, between taking the yearly effects out and putting them back."""

    def forecast(self, batch: Batch) -> Values:
        kind, setup = batch.kind, batch.setup
        width = smoothed_width(kind, setup)

        def forecast(rows: pd.DataFrame) -> Values:
            past = Past.of(kind, setup, rows, width, adjust=True)
            return past.ahead.restore(smooth_ahead(kind, setup, past.adjusted, past.zeros))

        return batch.by_row(forecast, width)


def smoothed_width(kind: "Forecast", setup: Setup) -> int:
    return fitted_width(_short_season(kind, setup))


def smooth_ahead(kind: "Forecast", setup: Setup, adjusted: Values, zeros: Values) -> Values:
    """Every step after windows that have no yearly effects."""
    means, season = wants_mean(kind, zeros), _short_season(kind, setup)
    treated = setup.treatment.stabiliser(adjusted, plain=zeros >= SLOW_SELLERS_ZEROS)
    forecasts = treated.reverse(smoothed(treated.stabilised(adjusted), season, kind.furthest, means[:, 0]))
    return np.where(median_is_zero(kind, zeros), 0, forecasts)


def _short_season(kind: "Forecast", setup: Setup) -> int:
    season = setup.treatment.season
    return 1 if setup.yearly and is_a_year(season, kind.grid.step) else season


@dataclass(frozen=True)
class Local(Forecaster):
    """Theta or ARIMA: fitted once a cutoff, and run over what each later point can see.

    A series that has no fit, being new, short or flat, gets the seasonal naive forecast.
    """

    names: pd.MultiIndex
    starts: Integers
    """The first period of each fit, on the project's clock."""
    fits: list[Any]

    @classmethod
    def fit(cls, kind: "Forecast", setup: Setup, line: ModelSpec, rows: pd.DataFrame) -> "Local":
        """`rows` has each series once, at the instant of the fit."""
        season, ratios = setup.naive_season, setup.treatment.log
        width = fitted_width(season)
        windows, first = Past.of(kind, setup, rows, width, adjust=False).values, _last(kind, rows) - width + 1
        inputs = covariates(kind, rows, np.isfinite(windows), 0) if line.model == "arima" else None
        kept, starts, fits = [], [], list[Theta | Arima]()
        for at, window in enumerate(windows):
            present = np.flatnonzero(np.isfinite(window))
            if not can_be_fitted(window[present], season):
                continue
            span = slice(present[0], present[-1] + 1)
            values = fill_gaps(window[None, span].copy(), season)[0]
            with suppress(np.linalg.LinAlgError):
                if inputs is not None:
                    fits.append(fit_arima(values, inputs[at, span], ratios, *_orders(setup, line)))
                else:
                    fits.append(fit_theta(values, season, ratios))
                kept.append(at)
                starts.append(first[at] + present[0])
        return cls(names_of(rows.iloc[kept], kind.spec.entity), np.array(starts, np.int64), fits)

    def forecast(self, batch: Batch) -> Values:
        if not self.fits:
            return batch.seasonal
        width = max(int(_last(batch.kind, batch.rows).max() + 1 - self.starts.min()), 1)
        found = batch.by_row(lambda rows: self._run(batch.kind, batch.setup, rows, width), width)
        return np.where(np.isfinite(found), found, batch.seasonal)

    def _run(self, kind: "Forecast", setup: Setup, rows: pd.DataFrame, width: int) -> Values:
        fit = self.names.get_indexer(names_of(rows, kind.spec.entity))
        fits, skips = [self.fits[index] for index in fit], width - (_last(kind, rows) + 1 - self.starts[fit])
        windows = kind.windows(rows, width)
        windows[np.arange(width) < skips[:, None]] = np.nan
        windows[outliers(windows)] = np.nan
        if isinstance(fits[0], Theta):
            forecasts = run_thetas(fits, windows, skips, kind.furthest)
        else:
            forecasts = run_arimas(fits, windows, covariates(kind, rows, np.isfinite(windows), kind.furthest))
        return np.where(fit[:, None] >= 0, forecasts, np.nan)


def covariates(kind: "Forecast", rows: pd.DataFrame, running: Mask, ahead: int, forget: bool = False) -> Values:
    """Rows by periods by inputs: each numeric plan, and the holidays. `running` marks the windows' values."""
    columns = Planned.of(kind, rows, running, ahead, forget).values.transpose(0, 2, 1)
    if not (place := kind.question.holidays):
        return columns
    periods = kind.grid.off_clock(_last(kind, rows)[:, None] + np.arange(1 - running.shape[1], ahead + 1))
    return np.dstack([holidays_in(place, kind.grid, periods), columns])


def run_thetas(fits: list[Theta], windows: Values, skips: Integers, steps: int) -> Values:
    parameters, seasons = np.array([fit.parameters for fit in fits]), np.array([fit.season for fit in fits])
    return smooth(windows, skips, steps, parameters, seasons)


def run_arimas(fits: list[Arima], windows: Values, inputs: Values) -> Values:
    """Forecasts as far as `inputs` reach beyond the windows."""
    offsets, weights, intercepts, ar, ma = (np.array([vars(fit)[name] for fit in fits]) for name in vars(fits[0]))
    offsets, width = offsets[:, None], windows.shape[1]
    explained = (inputs * weights[:, None, :]).sum(axis=2)
    remainders = np.full(explained.shape, np.nan)
    with np.errstate(all="ignore"):
        logs = np.log(np.where(windows + offsets > 0, windows + offsets, np.nan))
        remainders[:, :width] = np.where(np.isnan(offsets), windows, logs) - explained[:, :width]
        forecasts = (continue_arima(remainders, intercepts, ar, ma) + explained)[:, width:]
        return np.where(np.isnan(offsets), forecasts, np.exp(forecasts) - offsets)


def _last(kind: "Forecast", rows: pd.DataFrame) -> Integers:
    return kind.grid.on_clock(kind.last_usable(kind.calendar.instants(rows["as_of"])))


def _orders(setup: Setup, line: ModelSpec) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The differences follow the treatment, unless the spec gives the orders."""
    season, difference = setup.naive_season, setup.treatment.difference
    order = line.params.get("order", (1, int(difference == "latest"), 1))
    seasonal = line.params.get("seasonal_order", (0, 1, 1) if difference == "seasonal" else (0, 0, 0))
    return tuple(order), (*seasonal, season) if season > 1 else (0, 0, 0, 0)
