"""Predicted survival curves: the one form in which every model answers, and in which answers are stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from hitherto.errors import InputError
from hitherto.kinds.time_to_event.durations import ONE_SECOND, Durations, Floats
from hitherto.spec.duration import LONGEST_DAYS, Duration

COLUMN = "cumulative_hazard_"
KNOTS_IN_HORIZONS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 2, 4, 8)
# No event is called impossible, so that every quantile and every log-likelihood is finite.
LEAST_HAZARD = 1e-9


def knots_for(horizon: float, resolution: float) -> Floats:
    """The days at which curves are stored: close together up to the horizon, and far apart beyond it."""
    knots = max(horizon, resolution) * np.array(KNOTS_IN_HORIZONS)
    if resolution:
        knots = np.maximum(np.round(knots / resolution), 1) * resolution
    # Rounded as the columns' names spell them, so that a curve reads back as it was written.
    return np.unique([float(f"{knot:g}") for knot in knots])


@dataclass(frozen=True)
class SurvivalCurves:
    """For each row, the chance that the event has not happened within any number of days.

    A curve is its cumulative hazard at a few knots. Between and beyond them the logarithm of that hazard is linear in
    the logarithm of time, which reproduces a Weibull curve exactly. Make them with `from_predictions`.

    Each method gives an array with a value for each row. `days` is a number, a duration such as "10w", or an array with
    a number for each row.

    Parameters
    ----------
    knots : array of shape (n_knots,)
        The days at which the curves are stored, in rising order.
    cumulative_hazard : array of shape (n_rows, n_knots)
        A row for each curve, rising along the knots.

    Examples
    --------
    >>> predictions = pd.DataFrame({"cumulative_hazard_30": [0.5], "cumulative_hazard_60": [1.0]})
    >>> curves = hitherto.SurvivalCurves.from_predictions(predictions)
    >>> curves.probability("30d").round(2), curves.quantile(0.5).round(1)
    (array([0.39]), array([41.6]))
    """

    knots: Floats
    cumulative_hazard: Floats

    @classmethod
    def from_predictions(cls, predictions: pd.DataFrame) -> "SurvivalCurves":
        """The curves of any rows of time-to-event predictions, in their order.

        Parameters
        ----------
        predictions : DataFrame
            Rows of `Results.predictions`, or of a file in `predictions/`, with their `cumulative_hazard_*` columns.
        """
        columns = [name for name in predictions.columns if name.startswith(COLUMN)]
        if not columns:
            raise InputError(f"these predictions have no {COLUMN}* columns. Use those of a time_to_event problem.")
        knots = np.array([float(name.removeprefix(COLUMN)) for name in columns])
        return cls(knots, predictions[columns].to_numpy(np.float64))

    @classmethod
    def weibull(cls, knots: Floats, alpha: Floats, beta: Floats) -> "SurvivalCurves":
        return cls(knots, (knots / alpha[:, None]) ** beta[:, None])

    @classmethod
    def from_steps(cls, knots: Floats, hazards: Floats) -> "SurvivalCurves":
        """From the hazard between each knot and the one before. The last rate goes on through any knots left over."""
        known = hazards.shape[1]
        widths = np.diff(knots, prepend=0)
        carried = hazards[:, -1:] * widths[known:] / widths[known - 1]
        return cls(knots, np.cumsum(np.maximum(np.hstack([hazards, carried]), LEAST_HAZARD), axis=1))

    @classmethod
    def mixture(cls, parts: Sequence["SurvivalCurves"], weights: Sequence[float]) -> "SurvivalCurves":
        """The weighted mean of the parts' chances."""
        if len(parts) == 1:
            return parts[0]
        hazards = np.stack([part.cumulative_hazard for part in parts])
        shares = np.reshape(weights, (-1, 1, 1))
        # A small hazard is lost when its chance is rounded to 1, and a large one when its chance is rounded to 0.
        happened = (shares * -np.expm1(-hazards)).sum(axis=0)
        mixed, large = -np.log1p(-np.minimum(happened, 0.5)), happened >= 0.5
        mixed[large] = -logsumexp(-hazards[:, large], axis=0, b=shares[:, 0])
        return cls(parts[0].knots, mixed)

    def __len__(self) -> int:
        return len(self.cumulative_hazard)

    def columns(self) -> dict[str, Floats]:
        return {f"{COLUMN}{knot:g}": hazard for knot, hazard in zip(self.knots, self.cumulative_hazard.T, strict=True)}

    def hazard(self, days: ArrayLike) -> Floats:
        """The cumulative hazard within `days`."""
        return self._hazard(_in_days(days))[0]

    def survival(self, days: ArrayLike) -> Floats:
        """The chance of no event within `days`."""
        return np.exp(-self.hazard(days))

    def probability(self, days: ArrayLike) -> Floats:
        """The chance of the event within `days`."""
        return -np.expm1(-self.hazard(days))

    def quantile(self, q: float) -> Floats:
        """The days within which the event has the chance `q`, up to a limit of 1,000 years."""
        if not 0 < q < 1:
            raise InputError(f"the quantile {q} is not between 0 and 1. The median is 0.5.")
        hazard = -np.log1p(-q)
        log_knot, log_hazard, slope = self._segment((self.cumulative_hazard < hazard).sum(axis=1))
        return np.exp(np.minimum(log_knot + (np.log(hazard) - log_hazard) / slope, np.log(LONGEST_DAYS)))

    def expected(self, days: ArrayLike) -> Floats:
        """The mean time to the event, where any time beyond `days` counts as `days`."""
        cap = _in_days(days)
        nodes, weights = np.polynomial.legendre.leggauss(4)
        total = np.zeros(len(self))
        edges = np.r_[0, self.knots, self.knots[-1] * 2.0 ** np.arange(1, 40)]
        for start, end in pairwise(edges):
            if start >= cap.max(initial=0):
                break
            half = np.maximum(np.minimum(end, cap) - start, 0) / 2
            for node, weight in zip(nodes, weights, strict=True):
                total += weight * half * self.survival(start + half * (1 + node))
        return total

    def log_likelihood(self, durations: Durations) -> Floats:
        """For each row, the log of the chance (or, for timestamps, the density) of what was seen."""
        if durations.resolution:
            before, _ = self._hazard(durations.days)
            after, _ = self._hazard(durations.days + durations.resolution)
            rate = -np.expm1(before - np.maximum(after, before))
        else:
            days = np.maximum(durations.days, ONE_SECOND)
            before, slope = self._hazard(days)
            rate = slope * before / days
        return np.where(durations.observed, np.log(np.maximum(rate, np.finfo(float).tiny)), 0) - before

    def _hazard(self, days: Floats) -> tuple[Floats, Floats]:
        """The cumulative hazard at `days`, and its slope on logarithmic axes."""
        log_knot, log_hazard, slope = self._segment(np.searchsorted(self.knots, days))
        with np.errstate(divide="ignore", over="ignore"):
            return np.exp(log_hazard + slope * (np.log(days) - log_knot)), slope

    def _segment(self, next_knot: np.ndarray) -> tuple[Floats, Floats, Floats]:
        """The start and the slope of each curve's straight piece that leads to `next_knot`, or of the nearest one."""
        end = np.clip(next_knot, 1, len(self.knots) - 1)
        rows, log_knots = np.arange(len(self)), np.log(self.knots)
        first, last = np.log(self.cumulative_hazard[rows, end - 1]), np.log(self.cumulative_hazard[rows, end])
        slope = np.maximum(last - first, 1e-12) / (log_knots[end] - log_knots[end - 1])
        return log_knots[end - 1], first, slope


def _in_days(days: ArrayLike) -> Floats:
    try:
        values = np.asarray(Duration.parse(days).days if isinstance(days, str) else days, dtype=np.float64)
    except ValueError as error:
        raise InputError(str(error)) from error
    if not (values >= 0).all():
        raise InputError(f"a curve starts at the time of its prediction, and {values.min():g} days is not after it.")
    return values
