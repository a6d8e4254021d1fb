"""Values that no forecast should repeat, such as one mistyped day."""

import numpy as np

from hitherto.kinds.forecast.kernels import Mask, Values

# A value that comes this often is the series' way, or its new level.
TIMES_TO_BE_USUAL = 3
VALUES_TO_JUDGE = 10
# An outlier is this many times the largest usual value, and this many times their range beyond them.
FAR = 5.0
# A slow seller's orders differ by much more.
FAR_FOR_SLOW_SELLERS = 100.0
SHARE_OF_SERIES_FOR_AN_EVENT = 0.2


def outliers(windows: Values) -> Mask:
    counts, ordered = np.isfinite(windows).sum(axis=1, keepdims=True), np.sort(windows, axis=1)
    low = np.take_along_axis(ordered, np.minimum(TIMES_TO_BE_USUAL - 1, counts - 1), axis=1)
    high = np.take_along_axis(ordered, np.maximum(counts - TIMES_TO_BE_USUAL, 0), axis=1)
    size = np.maximum(np.abs(low), np.abs(high))
    far = np.where((windows == 0).sum(axis=1, keepdims=True) > counts / 2, FAR_FOR_SLOW_SELLERS, FAR)
    beyond = (windows > high + far * (high - low)) | (windows < low - far * (high - low))
    return beyond & (np.abs(windows) > far * size) & (size > 0) & (counts >= VALUES_TO_JUDGE)


def outliers_across(histories: Values, year: int) -> Mask:
    """For series over the same periods. A peak that many share, or that came in two years running, is no outlier."""
    found = outliers(histories)
    shared = found.sum(axis=0) >= max(SHARE_OF_SERIES_FOR_AN_EVENT * len(found), 2)
    twice = found[:, year:] & found[:, :-year]
    found[:, year:] &= ~twice
    found[:, :-year] &= ~twice
    return found & ~shared
