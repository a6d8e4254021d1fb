"""Aggregations of a column's values that take more than one call to a kernel."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hitherto.catalog.aggregations import DATES
from hitherto.features.slices import Measure
from hitherto.features.streams import Floats
from hitherto.features.window import Window
from hitherto.time.calendar import DAY, NEVER

MAX_TEXTS = 50
# Times are counted from near the present, which keeps their products with values accurate.
ORIGIN = int(np.datetime64("2020-01-01", "us").astype(np.int64))
# Weights double with each half-life, so they start afresh in eras that a float can span.
HALF_LIVES_AN_ERA = 500


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Missing where the divisor is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)


def has_any(window: Window) -> Floats:
    return (window.moment("sum" if window.type == "flag" else "count") > 0).astype(np.float64)


def has_none(window: Window) -> Floats:
    return 1 - has_any(window)


def extreme(moment: str, window: Window) -> Floats | pd.Series:
    return window.value_at(window.moment(moment, window.places)) if window.type in DATES else window.moment(moment)


def share(window: Window) -> Floats:
    moment = "sum" if window.type else "count"
    return ratio(window.moment(moment), window.but(where=None).moment(moment))


def quantile(window: Window) -> Floats:
    assert window.feature.q is not None
    return window.statistic("quantile", window.feature.q)


def lag(window: Window) -> pd.Series:
    assert window.feature.n
    return window.value_at(window.last(window.feature.n))


def change(window: Window) -> pd.Series:
    return window.value_at(window.last(with_value=True)) - window.value_at(window.last(2, with_value=True))


def slope(window: Window) -> Floats:
    """The least-squares slope against time, in units a day."""
    values, rows = window.numbers.values, window.slice.stream.rows
    days = window.measure("days", lambda: np.where(np.isnan(values), np.nan, (window.written[rows] - ORIGIN) / DAY))
    products = window.measure("products", lambda: days.values * values)
    window.fold([(each, moment) for each in (days, window.numbers) for moment in ("count", "mean", "std")])
    covariance = window.moment("mean", products) - window.moment("mean", days) * window.moment("mean")
    covariance = np.where(window.moment("std") == 0, 0, covariance)
    count = window.moment("count", days)
    return ratio(covariance * count, window.moment("std", days) ** 2 * (count - 1))


def ewm(window: Window) -> Floats:
    """The mean in which a value's weight halves with each `half_life` of its age."""
    window.fold([(window.numbers, "min"), (window.numbers, "max"), (window.places, "max")])
    weights, weighted, _ = _decaying_sums(window)
    return np.clip(ratio(weighted, weights), window.moment("min"), window.moment("max"))


def decayed(window: Window) -> Floats:
    """The count, or the sum, in which an event counts half with each `half_life` of its age."""
    assert window.feature.half_life
    weights, weighted, eras = _decaying_sums(window)
    doublings = (window.end - ORIGIN) / (window.feature.half_life.days * DAY) - eras * HALF_LIVES_AN_ERA
    return np.nan_to_num((weighted if window.type else weights) * np.exp2(-doublings))


def _decaying_sums(window: Window) -> tuple[Floats, Floats, Floats]:
    """The sums of weights and of weighted values, and the era at whose start a weight is 1: that of the last event."""
    assert window.feature.half_life
    half_life = window.feature.half_life.days * DAY
    values, rows = window.numbers.values, window.slice.stream.rows

    def measures(era: float) -> tuple[Measure, Measure]:
        def weigh() -> Floats:
            doublings = (window.written[rows] - ORIGIN) / half_life - era * HALF_LIVES_AN_ERA
            return np.where(np.isnan(values), np.nan, np.exp2(np.minimum(doublings, HALF_LIVES_AN_ERA)))

        weights = window.measure(("weights", half_life, era), weigh)
        return weights, window.measure(("weighted", half_life, era), lambda: weights.values * values)

    last = window.last_time()
    eras = np.where(last < NEVER, (last - ORIGIN) / half_life // HALF_LIVES_AN_ERA, np.nan)
    sums = np.full((2, len(eras)), np.nan)
    for era in np.unique(eras[last < NEVER]):
        window.fold([(measure, "sum") for measure in measures(era)])
        sums = np.where(eras == era, [window.moment("sum", measure) for measure in measures(era)], sums)
    return sums[0], sums[1], eras


def concat(window: Window) -> pd.Series:
    """The latest `MAX_TEXTS` texts, oldest first, a line each."""
    texts = pa.nulls(len(window.end), pa.large_string())
    for back in range(min(MAX_TEXTS, int(window.count().max(initial=0))), 0, -1):
        text = pa.array(window.value_at(window.last(back, with_value=True)).astype("str"), pa.large_string())
        texts = pc.coalesce(pc.binary_join_element_wise(texts, text, pa.scalar("\n", pa.large_string())), text)
    return pd.Series(texts, dtype="str")
