"""Exponential smoothing of many windows at once. Nothing is fitted beforehand, so it serves any series with a value.

A grid of smoothers runs over each window, and each counts by how well it forecast that window's own later values.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from hitherto.kernels.compiler import kernel
from hitherto.kinds.forecast.kernels import Values, mean_of

LEVEL_RATES = (0.015, 0.04, 0.09, 0.18, 0.33, 0.55, 0.95)
# The trend's rate as a share of the level's, the share of the window's slope that it starts from, and its damping.
TRENDS = ((0.0, 0.0, 1.0), (0.0, 1.0, 1.0), (0.15, 0.0, 0.9))
# The share of a period's surprise that lasts into the next, without moving the level.
PERSISTENCES = (0.0, 0.6)
SMOOTHERS = np.array(
    [(rate, *trend, lasting) for rate, trend, lasting in product(LEVEL_RATES, TRENDS, PERSISTENCES)]
).T.copy()
# No trend goes on for ever, and one that has been seen only briefly is not carried far.
DAMPING_AHEAD = 0.98
HORIZONS_TO_SHOW_A_TREND = 2
SEASONAL_DECAYS = (1.0, 0.75, 0.4)
SEASONS_TRIED = 3
# Errors several periods ahead overlap, so each is worth less than one observation.
EVIDENCE_A_PERIOD = 0.4
MOST_EVIDENCE = 60.0
# The window's slope was measured on the values that judge it, which costs this much log-likelihood.
SLOPE_PENALTY = 1.0


def smoothed(windows: Values, season: int, steps: int, squared: NDArray[np.bool_]) -> Values:
    """The `steps` periods after each window, which may have gaps. `squared` marks those judged by squared errors."""
    width = windows.shape[1]
    terms = seasonal_terms(windows, season)[:, np.arange(-width, steps) % season]
    tested = np.unique([1, max(min(steps, width // 2) // 3, 1)])
    return _forecast(windows - terms[:, :width], SMOOTHERS, tested, steps, squared.copy()) + terms[:, width:]


def seasonal_terms(windows: Values, season: int) -> Values:
    """The next season's terms: a mean of the earlier seasons', which forgets as fast as has lately been best."""
    count = windows.shape[1] // season
    if season == 1 or count < 2:
        return np.zeros((len(windows), season))
    slope = np.nan_to_num(mean_of(windows[:, season:] - windows[:, :-season])) / season
    cycles = (windows - slope * np.arange(windows.shape[1]))[:, -count * season :].reshape(len(windows), count, season)
    cycles = cycles - mean_of(cycles)
    present, values = np.isfinite(cycles), np.nan_to_num(cycles)

    def mean_before(end: int, decay: float) -> Values:
        weights = decay ** np.arange(end)[::-1]
        return weights @ values[:, :end] / np.maximum(weights @ present[:, :end], 1e-12)

    tried = range(max(count - SEASONS_TRIED, 1), count)
    errors = [
        sum(np.abs(present[:, end] * (values[:, end] - mean_before(end, decay))).sum(axis=1) for end in tried)
        for decay in SEASONAL_DECAYS
    ]
    terms = np.array([mean_before(count, decay) for decay in SEASONAL_DECAYS])
    return terms[np.argmin(errors, axis=0), np.arange(len(windows))]


@kernel
def _forecast(windows: Values, smoothers: Values, tested: NDArray, steps: int, squared: NDArray[np.bool_]) -> Values:
    alpha, beta, from_slope, phi, lasting = smoothers[0], smoothers[1], smoothers[2], smoothers[3], smoothers[4]
    size, forecasts = len(alpha), np.full((len(windows), steps), np.nan)
    trend_ahead, surprise_ahead = np.zeros((len(tested), size)), np.zeros((len(tested), size))
    for test, distance in enumerate(tested):
        surprise_ahead[test] = lasting**distance
        for step in range(1, distance + 1):
            trend_ahead[test] += phi**step
    for row, values in enumerate(windows):
        present = np.flatnonzero(np.isfinite(values))
        if not len(present):
            continue
        centred = present - present.mean()
        slope = (centred * values[present]).sum() / (centred**2).sum() if len(present) > 3 else 0.0
        level, trend, surprise, loss = np.zeros(size), from_slope * slope, np.zeros(size), np.zeros(size)
        seen = 0
        for at in range(present[0], len(values)):
            value = values[at]
            if np.isnan(value):
                trend *= phi
                level += trend
                surprise *= lasting
                continue
            seen += 1
            for each in range(size):
                expected = level[each] + phi[each] * trend[each]
                level[each] = expected + max(alpha[each], 1 / seen) * (value - expected)
                trend[each] = phi[each] * trend[each] + (seen > 1) * alpha[each] * beta[each] * (value - expected)
                surprise[each] = value - level[each]
            for test, distance in enumerate(tested):
                later = values[at + distance] if at + distance < len(values) else np.nan
                if np.isfinite(later):
                    for each in range(size):
                        ahead = trend_ahead[test, each] * trend[each] + surprise_ahead[test, each] * surprise[each]
                        error = abs(later - level[each] - ahead)
                        loss[each] += error * error if squared[row] else error
        evidence = min(EVIDENCE_A_PERIOD * seen, MOST_EVIDENCE) / (2 if squared[row] else 1)
        weights = np.exp(-evidence * np.log((loss + 1e-30) / (loss.min() + 1e-30)) - SLOPE_PENALTY * from_slope)
        weights /= weights.sum()
        trend *= max(1 - HORIZONS_TO_SHOW_A_TREND * steps / seen, 0)
        for step in range(steps):
            total = 0.0
            for each in range(size):
                trend[each] *= min(phi[each], DAMPING_AHEAD)
                level[each] += trend[each]
                surprise[each] *= lasting[each]
                total += weights[each] * (level[each] + surprise[each])
            forecasts[row, step] = total
    return forecasts
