"""What the outcomes cover, and the features whose windows their tables do not."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.features.index import StreamKey, column_of, entities, first_shown, stream_of
from hitherto.features.window import Window
from hitherto.history import History
from hitherto.spec.links import clock_of, column_named, entity_link
from hitherto.time.calendar import Instants
from hitherto.time.coverage import TOLERATED_SHARE, Coverage, FeedMonitor
from hitherto.time.feed import Feed

COUNTING = ("count", "sum", "any", "none", "distinct")
"""The aggregations that missing rows would lower."""
ELAPSED = ("days_since", "last_gap", "mean_gap")
"""The aggregations that missing rows would raise."""


def outcome_monitor(history: History) -> FeedMonitor:
    """Watches the outcomes that count: those that pass `where`, and have a value."""
    spec, question = history.spec, history.spec.predict
    whole = history.monitor(question.table, clock_of(spec, question.table, question.column))

    def build() -> FeedMonitor:
        feed = history.feed("outcomes", _outcome_feed)
        part_of = None if feed is whole.feed else whole
        return replace(whole, feed=feed, part_of=part_of, entities=partial(history.feed, "entities", _entity_feed))

    return history.summaries("outcome monitor", build)


def _entity_feed(history: History) -> Feed:
    everyone = entities(history)
    shown = first_shown(history, {part: everyone[part].array for part in everyone}, len(everyone))
    return Feed.of(shown, shown, history.calendar)


def _outcome_feed(history: History) -> Feed:
    spec, question = history.spec, history.spec.predict
    table, clock = history.tables[question.table], clock_of(spec, question.table, question.column)
    has_value = _has_value(history)
    if question.where or table.spec.where:
        key = tuple(entity_link(spec, table.name).values())
        stream = stream_of(history, StreamKey(table.name, key, clock, question.where))
        rows, at, known, repeats = stream.rows, stream.at, stream.known, stream.until is not None
    elif has_value is not None:
        rows, (at, known), repeats = np.arange(len(table)), table.timing(clock), table.until is not None
    else:
        return history.monitor(table.name, clock).feed
    if has_value is not None:
        rows, at, known = (each[has_value[rows]] for each in (rows, at, known))
    if question.column in table.revealed:
        known = np.maximum(known, table.revealed[question.column][rows])
    if repeats:
        return Feed.of_revisions(table, rows, at, known, history.calendar)
    return Feed.of(at, known, history.calendar)


def _has_value(history: History) -> np.ndarray | None:
    """Which rows have a value in the outcome's column, or for a flag a yes. None where all do."""
    question = history.spec.predict
    declared = column_named(history.spec, question.table, question.column) if question.column else None
    if not question.column or not declared or declared.is_date:
        return None
    values = column_of(history, question.table, question.column)
    is_counted_flag = declared.type == "flag" and getattr(question, "agg", None) in COUNTING
    has_value = (values == 1 if is_counted_flag else values.notna()).to_numpy()
    is_hidden = question.column in history.tables[question.table].revealed
    return None if has_value.all() and not is_hidden else has_value


def where_covered(window: Window, values: pd.Series) -> pd.Series:
    """A feature's values, missing where it counts or measures time through what its table did not cover then."""
    query, feature = window.query, window.feature
    table, clock = query.spec.tables[feature.table], clock_of(query.spec, feature.table, feature.column)
    is_known_ahead = table.columns[clock].known == "ahead" if clock else table.ahead or table.static
    counts = feature.agg in (*COUNTING, "decayed") and (feature.window or feature.half_life)
    if is_known_ahead or not (counts or feature.agg in ELAPSED):
        return values
    monitor = query.history.monitor(feature.table, clock)
    lacking = query.once(("lacking", feature.table, clock), lambda: monitor.lacking(query.seen, with_start=False))
    if not lacking:
        return values
    begin, end = _counted_time(window) if counts else _elapsed_time(window)
    is_covered = Coverage.covers if counts else _is_mostly_covered
    covered = np.ones(len(values), bool)
    for rows, coverage in lacking:
        covered[rows] = is_covered(coverage, begin[rows], end[rows])
    return values.where(covered)


def _counted_time(window: Window) -> tuple[Instants, Instants]:
    """A decayed count takes three quarters of its weight from its last two half-lives."""
    feature = window.feature
    begin = window.query.edge(-feature.offset, -feature.half_life * 2) if feature.half_life else window.begin
    return begin, window.end


def _elapsed_time(window: Window) -> tuple[Instants, Instants]:
    """The time that a feature measures. It is empty after an event that has never recurred, such as a hire."""
    last = window.last_time()
    if window.feature.agg == "days_since":
        begin, end = last, window.end
    else:
        begin, end = window.last_time(2) if window.feature.agg == "last_gap" else window.first_time(), last
    return np.where((window.count() > 1) & (begin < end), begin, end), end


def _is_mostly_covered(coverage: Coverage, begin: Instants, end: Instants) -> NDArray[np.bool_]:
    """A long silence stays long, whatever a short hole in it hid."""
    return coverage.time_lacking(begin, end) <= TOLERATED_SHARE * (end - begin)
