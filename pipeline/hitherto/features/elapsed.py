"""Aggregations of when events happened. All measure from the times as written (time rule 4)."""

import numpy as np
import pandas as pd

from hitherto.features.streams import Floats
from hitherto.features.summaries import ratio
from hitherto.features.window import Window
from hitherto.spec.duration import NO_TIME, Duration
from hitherto.time.calendar import NEVER

DEFAULT_HORIZON = Duration(1, "mo")


def days_since(window: Window) -> Floats:
    time, query = window.last_time(), window.query
    if window.feature.range is None:
        return window.days_between(time, query.as_of)
    at_least, under = window.feature.range
    return ((time <= query.edge(-at_least)) & (time > query.edge(-under))).astype(np.float64)


def days_since_first(window: Window) -> Floats:
    return window.days_between(window.first_time(), window.query.as_of)


def days_until(window: Window) -> Floats:
    return window.days_between(window.query.as_of, window.first_time())


def mean_gap(window: Window) -> Floats:
    window.fold([(window.places, moment) for moment in ("min", "max", "count")])
    days = window.days_between(window.first_time(), window.last_time())
    return ratio(days, window.moment("count", window.places) - 1)


def last_gap(window: Window) -> Floats:
    return window.days_between(window.last_time(2), window.last_time())


def anniversary(window: Window) -> Floats:
    """Whether a whole number of years since the latest event falls inside the label's window."""
    time, query = window.last_time(), window.query
    gap, horizon = query.spec.label_window or (NO_TIME, DEFAULT_HORIZON)
    event = query.calendar.stamps(time)

    def years_passed(instants: np.ndarray) -> Floats:
        """The anniversaries whose day has ended. That of February 29 is otherwise on March 1."""
        now = query.calendar.stamps(instants)
        return np.maximum((_day_number(now) - _day_number(event) - 1) // 10_000, 0)

    return np.where(time < NEVER, years_passed(query.edge(gap, horizon)) > years_passed(query.edge(gap)), np.nan)


def _day_number(times: pd.DatetimeIndex) -> Floats:
    return np.asarray(times.year * 10_000.0 + times.month * 100 + times.day)


def speed(window: Window) -> Floats:
    from hitherto.features.derived.places import haversine_km

    longitudes = window.but(of=f"{window.feature.table}.{window.feature.longitude}")
    places = window.last(2, with_value=True), window.last(with_value=True)
    coordinates = [each.value_at(place).to_numpy() for place in places for each in (window, longitudes)]
    earlier, later = map(window.time_at, places)
    return ratio(haversine_km(*coordinates), (later - earlier) / 3.6e9)
