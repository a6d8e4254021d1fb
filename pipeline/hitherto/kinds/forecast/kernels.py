"""Compiled loops over series. A window is a row of periods, oldest first, with NaN where there is no value."""

import numpy as np
from numpy.typing import NDArray

from hitherto.kernels.compiler import compiled

Values = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def mean_of(windows: Values) -> Values:
    """The mean along the last axis, which is kept, of the values that there are. NaN where there are none."""
    counts = np.isfinite(windows).sum(axis=-1, keepdims=True)
    return np.nansum(windows, axis=-1, keepdims=True) / np.where(counts, counts, np.nan)


def median_of(windows: Values) -> Values:
    """As `mean_of`."""
    if not windows.shape[-1]:
        return mean_of(windows)
    ordered, counts = np.sort(windows, axis=-1), np.isfinite(windows).sum(axis=-1, keepdims=True)
    low, high = (np.take_along_axis(ordered, middle, axis=-1) for middle in ((counts - 1) // 2, counts // 2))
    return (low + high) / 2


@compiled
def read_windows(
    bounds: Integers,
    periods: Integers,
    known: Integers,
    values: Values,
    stands: NDArray[np.bool_],
    series: Integers,
    last: Integers,
    seen: Integers,
    width: int,
    gap: float,
    from_first_row: bool,
) -> Values:
    """For each row, the `width` periods up to `last`, each as its latest version that was known by `seen`.

    Versions are sorted by series, period and known time, and a series' are at `bounds[series]:bounds[series + 1]`.
    A period in which no row stands is `gap`; with `from_first_row`, only once the series has begun.
    """
    windows = np.full((len(series), width), np.nan if from_first_row else gap)
    for row in range(len(series)):
        if series[row] < 0:
            continue
        begin, end = bounds[series[row]], bounds[series[row] + 1]
        first = last[row] - width + 1
        earliest = begin
        while earliest < end and not (stands[earliest] and known[earliest] <= seen[row]):
            earliest += 1
        if earliest == end:
            continue
        windows[row, max(periods[earliest] - first, 0) :] = gap
        for version in range(max(earliest, begin + np.searchsorted(periods[begin:end], first)), end):
            if periods[version] > last[row]:
                break
            if known[version] <= seen[row]:
                windows[row, periods[version] - first] = values[version] if stands[version] else gap
    return windows


@compiled
def fill_gaps(windows: Values, season: int) -> Values:
    """Each gap takes the value a season earlier, or else a season later, or else the window's mean."""
    filled = windows.copy()
    for row in filled:
        mean = np.nanmean(row)
        for at in range(season, len(row)):
            if np.isnan(row[at]):
                row[at] = row[at - season]
        for at in range(len(row) - 1, -1, -1):
            if np.isnan(row[at]):
                row[at] = row[at + season] if at + season < len(row) else mean
    return filled


@compiled
def smooth(windows: Values, skips: Integers, steps: Integers, parameters: Values, seasons: Values) -> Values:
    """Runs exponential smoothing over each window from position `skips`, and forecasts `steps` beyond its end.

    A row of `parameters` is as `local.Smoother.parameters`. A gap moves the state on without correcting it.
    """
    forecasts = np.empty(steps.shape)
    length = seasons.shape[1]
    for row in range(len(windows)):
        alpha, beta, gamma, phi, level, trend, offset, multiplies = parameters[row]
        season = seasons[row].copy()
        observed = windows[row, skips[row] :]
        for at in range(len(observed)):
            expected, value, factor = level + phi * trend, observed[at] + offset, season[at % length]
            if np.isnan(value) or (multiplies and value <= 0):
                level, trend = expected, phi * trend
                continue
            error = (value / factor if multiplies else value - factor) - expected
            level, trend = expected + alpha * error, phi * trend + beta * error
            if not multiplies:
                season[at % length] += gamma * error
            elif level > 0:
                season[at % length] += gamma / (1 - alpha) * (value / level - factor)
        for column, step in enumerate(steps[row]):
            ahead = level + trend * (step if phi == 1 else phi * (1 - phi**step) / (1 - phi))
            factor = season[(len(observed) + step - 1) % length]
            forecasts[row, column] = (ahead * factor if multiplies else ahead + factor) - offset
    return forecasts


@compiled
def continue_arima(windows: Values, intercepts: Values, ar: Values, ma: Values) -> Values:
    """Each window with its gaps, and so a blank end, filled by one-step forecasts.

    `ar` and `ma` are lag polynomials that start with 1, and `ar` includes the differences.
    """
    paths = windows.copy()
    for row, path in enumerate(paths):
        shocks = np.zeros(len(path))
        seen = 0
        for at in range(len(path)):
            if seen < ar.shape[1] - 1:
                if seen and np.isnan(path[at]):
                    path[at] = path[at - 1]
                seen += not np.isnan(path[at])
                continue
            expected = intercepts[row]
            for lag in range(1, ar.shape[1]):
                expected -= ar[row, lag] * path[at - lag]
            for lag in range(1, min(ma.shape[1], at + 1)):
                expected += ma[row, lag] * shocks[at - lag]
            if np.isnan(path[at]):
                path[at] = expected
            shocks[at] = path[at] - expected
    return paths
