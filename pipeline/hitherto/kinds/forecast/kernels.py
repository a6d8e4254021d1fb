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
    """Each gap takes the value a season earlier, or else a season later, or else that of the period before it."""
    filled = windows.copy()
    for row in filled:
        for at in range(season, len(row)):
            if np.isnan(row[at]):
                row[at] = row[at - season]
        for at in range(len(row) - 1 - season, -1, -1):
            if np.isnan(row[at]):
                row[at] = row[at + season]
        before = row[np.argmax(np.isfinite(row))]
        for at in range(len(row)):
            before = row[at] = before if np.isnan(row[at]) else row[at]
    return filled


@compiled
def smooth(windows: Values, skips: Integers, steps: int, parameters: Values, seasons: Values) -> Values:
    """Runs simple smoothing with a drift over each window from position `skips`, and forecasts `steps` beyond its end.

    A row of `parameters` is as `Theta.parameters`. A gap moves the level on without correcting it.
    """
    forecasts = np.empty((len(windows), steps))
    for row in range(len(windows)):
        alpha, level, drift, offset = parameters[row]
        observed = windows[row, skips[row] :]
        for at in range(len(observed) + steps):
            level, term = level + drift, seasons[row, at % seasons.shape[1]]
            if at >= len(observed):
                forecasts[row, at - len(observed)] = level * term - offset if offset else level + term
            elif not np.isnan(observed[at]):
                level += alpha * (((observed[at] + offset) / term if offset else observed[at] - term) - level)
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


@compiled
def read_plan(
    starts: Integers,
    firsts: Integers,
    lasts: Integers,
    known: Integers,
    until: Integers,
    values: Values,
    groups: Integers,
    last: Integers,
    seen: Integers,
    width: int,
    average: bool,
) -> Values:
    """For each row, the sum or mean of its group's visible events in each of the `width` periods up to `last`.

    A group's events are at `starts[group]:starts[group + 1]`, in order of time. Each lasts from `firsts` to `lasts`.
    """
    windows, counts = np.zeros((len(groups), width)), np.zeros(width)
    for row, group in enumerate(groups):
        first, counts[:] = last[row] - width + 1, 0
        begin, end = (starts[group], starts[group + 1]) if group >= 0 else (0, 0)
        for event in range(begin + np.searchsorted(lasts[begin:end], first), end):
            if firsts[event] > last[row]:
                break
            if known[event] < seen[row] <= until[event] and not np.isnan(values[event]):
                for at in range(max(firsts[event] - first, 0), min(lasts[event] - first + 1, width)):
                    windows[row, at] += values[event]
                    counts[at] += 1
        for at in range(width):
            windows[row, at] = windows[row, at] / (counts[at] if average else 1) if counts[at] else np.nan
    return windows
