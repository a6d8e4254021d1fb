"""What the outcomes cover, and the features whose windows their tables do not."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hitherto.features.index import StreamKey, column_of, stream_of
from hitherto.features.window import Window
from hitherto.history import History
from hitherto.spec.links import clock_of, column_named, entity_link
from hitherto.time.coverage import FeedMonitor
from hitherto.time.feed import Feed

COUNTING = ("count", "sum", "any", "none", "distinct")
"""The aggregations that missing rows would lower."""


def outcome_monitor(history: History) -> FeedMonitor:
    """Watches the outcomes that count: those that pass `where`, and have a value."""
    spec, question = history.spec, history.spec.predict
    whole = history.monitor(question.table, clock_of(spec, question.table, question.column))

    def build() -> FeedMonitor:
        feed = history.feed("outcomes", _outcome_feed)
        return whole if feed is whole.feed else replace(whole, feed=feed, part_of=whole)

    return history.summaries("outcome monitor", build)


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
    """A feature's values, missing where it counts through a window that its table did not cover at the time."""
    query, feature = window.query, window.feature
    table, clock = query.spec.tables[feature.table], clock_of(query.spec, feature.table, feature.column)
    is_known_ahead = table.columns[clock].known == "ahead" if clock else table.ahead or table.static
    if is_known_ahead or feature.agg not in (*COUNTING, "decayed") or not (feature.window or feature.half_life):
        return values
    monitor = query.history.monitor(feature.table, clock)
    lacking = query.once(("lacking", feature.table, clock), lambda: monitor.lacking(query.seen, with_start=False))
    if not lacking:
        return values
    # A decayed count takes three quarters of its weight from its last two half-lives.
    begin = query.edge(-feature.offset, -feature.half_life * 2) if feature.half_life else window.begin
    covered = np.ones(len(values), bool)
    for rows, coverage in lacking:
        covered[rows] = coverage.covers(begin[rows], window.end[rows])
    return values.where(covered)
