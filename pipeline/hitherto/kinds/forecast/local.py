"""Models of each series by itself. They are fitted once a cutoff, and run over what each later point can see."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.kinds.forecast.ahead import covariates
from hitherto.kinds.forecast.batch import VALUES_AT_ONCE, Batch, Forecaster, Setup
from hitherto.kinds.forecast.kernels import Integers, Values, continue_arima, fill_gaps, smooth
from hitherto.kinds.forecast.series import names_of
from hitherto.kinds.forecast.statistical import Arima, Smoother, can_be_fitted, fit_arima, fit_ets, fit_theta
from hitherto.spec.training import ModelSpec

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

FITTED_SEASONS = 15
MIN_FITTED_PERIODS = 200


def fitted_width(season: int) -> int:
    """The periods of history that a local model is fitted to."""
    return max(min(FITTED_SEASONS * season, 1000), 3 * season, MIN_FITTED_PERIODS)


class Naive(Forecaster):
    @classmethod
    def fit(cls, *nothing_to_learn_from: Any) -> "Naive":
        return cls()

    def forecast(self, batch: Batch) -> Values:
        return batch.latest


class SeasonalNaive(Naive):
    def forecast(self, batch: Batch) -> Values:
        return batch.seasonal


@dataclass(frozen=True)
class Local(Forecaster):
    """A series that has no fit, being new, short or flat, gets the seasonal naive forecast."""

    names: pd.MultiIndex
    starts: Integers
    """The first period of each fit."""
    fits: list[Any]

    @classmethod
    def fit(cls, kind: "Forecast", setup: Setup, line: ModelSpec, rows: pd.DataFrame) -> "Local":
        """`rows` has each series once, at the instant of the fit."""
        season, ratios = setup.treatment.season, setup.treatment.log
        width = fitted_width(season)
        first = kind.last_usable(kind.calendar.instants(rows["as_of"])) - width + 1
        inputs = covariates(kind, rows, first, width) if line.model == "arima" else None
        kept, starts, fits = [], [], list[Smoother | Arima]()
        for at, window in enumerate(kind.windows(rows, width)):
            present = np.flatnonzero(np.isfinite(window))
            if not can_be_fitted(window[present], season):
                continue
            span = slice(present[0], present[-1] + 1)
            values = fill_gaps(window[None, span].copy(), season)[0]
            with suppress(np.linalg.LinAlgError):
                if inputs is not None:
                    fits.append(fit_arima(values, inputs[at, span], ratios, *_orders(setup, line)))
                else:
                    fits.append((fit_ets if line.model == "ets" else fit_theta)(values, season, ratios))
                kept.append(at)
                starts.append(first[at] + present[0])
        return cls(names_of(rows.iloc[kept], kind.spec.entity), np.array(starts, np.int64), fits)

    def forecast(self, batch: Batch) -> Values:
        kind = batch.kind
        asked, row = np.unique(batch.row, return_inverse=True)
        rows = batch.rows[kind.id_columns].iloc[asked]
        fit = self.names.get_indexer(names_of(rows, kind.spec.entity))
        last = kind.last_usable(kind.calendar.instants(rows["as_of"]))
        forecasts = np.full((len(rows), kind.distances[-1] + kind.lead), np.nan)
        if len(fitted := np.flatnonzero(fit >= 0)):
            lengths = last[fitted] + 1 - self.starts[fit[fitted]]
            width = max(int(lengths.max()), 1)
            for part in np.array_split(
                np.arange(len(fitted)), min(1 + len(fitted) * width // VALUES_AT_ONCE, len(fitted))
            ):
                at, skips = fitted[part], width - lengths[part]
                fits, windows = [self.fits[index] for index in fit[at]], kind.windows(rows.iloc[at], width)
                if isinstance(fits[0], Smoother):
                    forecasts[at] = run_smoothers(fits, windows, skips, forecasts.shape[1])
                else:
                    inputs = covariates(kind, rows.iloc[at], last[at] - width + 1, width + forecasts.shape[1])
                    forecasts[at] = run_arimas(
                        fits, np.where(np.arange(width) < skips[:, None], np.nan, windows), inputs
                    )
        found = forecasts[row, batch.distance + kind.lead - 1]
        return np.where(np.isfinite(found), found, batch.seasonal)


def run_smoothers(fits: list[Smoother], windows: Values, skips: Integers, steps: int) -> Values:
    ahead = np.tile(np.arange(1, steps + 1), (len(fits), 1))
    parameters, seasons = np.array([fit.parameters for fit in fits]), np.array([fit.season for fit in fits])
    return smooth(windows, skips, ahead, parameters, seasons)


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


def _orders(setup: Setup, line: ModelSpec) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The differences follow the treatment, unless the spec gives the orders."""
    season, difference = setup.treatment.season, setup.treatment.difference
    order = line.params.get("order", (1, int(difference == "latest"), 1))
    seasonal = line.params.get("seasonal_order", (0, 1, 1) if difference == "seasonal" else (0, 0, 0))
    return tuple(order), (*seasonal, season) if season > 1 else (0, 0, 0, 0)
