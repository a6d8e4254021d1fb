"""Columns against what came later in their own table: a date in their row, or their entity's next row."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hitherto.checks.traces.events import Events
from hitherto.checks.traces.finding import Finding, example_of, groupings, known_from, suspects
from hitherto.checks.traces.judge import Comparison
from hitherto.checks.traces.subjects import (
    MIN_SUBJECTS,
    Source,
    end_of,
    keys_of,
    later_dates,
    youngest_first,
)
from hitherto.features.streams import Places
from hitherto.history import History
from hitherto.spec.links import entity_link
from hitherto.time.calendar import ALWAYS, NEVER, Instants
from hitherto.time.table import Table

MAX_ROWS = 20_000


def by_later_dates(history: History, table: Table) -> Iterator[Finding]:
    """Columns against the later dates in their own row."""
    for hidden_with, columns in suspects(history, table) if later_dates(table) else ():
        known = known_from(history, table, hidden_with)
        for date in (date for date in later_dates(table) if date != hidden_with):
            source = Source(table, date)
            times = table.last_instants[date] if table.until is not None else source.times
            # A date that had passed by then, as in a revision that brings it along, hides nothing.
            for finding in _by_one_date(history, source, columns, known, times, np.flatnonzero(times > known)):
                yield replace(finding, known_with=date)


def by_next_rows(history: History, table: Table) -> Iterator[Finding]:
    """Columns against the time of their entity's next row."""
    link = entity_link(history.spec, table.name)
    shown = [columns for hidden_with, columns in suspects(history, table) if not hidden_with]
    if not (link and shown) or table.spec.static or table.spec.ahead or table.until is not None:
        return
    keys = keys_of(history, table.name, list(link.values()))
    rows = np.flatnonzero((keys.codes >= 0) & (keys.codes % (len(table) // MAX_ROWS + 1) == 0))
    steps = pd.DataFrame({"key": keys.codes[rows], "at": table.at[rows]}, rows)
    distinct = steps.drop_duplicates(keep="last").sort_values(["key", "at"])
    times = np.full(len(table), NEVER)
    times[distinct.index] = distinct.groupby("key")["at"].shift(-1, fill_value=NEVER)
    pending = distinct.index[times[distinct.index] > table.known[distinct.index]].to_numpy()
    for columns in shown:
        yield from _by_one_date(history, Source(table), columns, table.known, times, pending)


def _by_one_date(
    history: History, source: Source, columns: list[str], known: Instants, times: Instants, pending: Places
) -> Iterator[Finding]:
    table = source.table
    end = max(end_of(times), Source(table).end if not table.spec.ahead else ALWAYS)
    rows = youngest_first(pending[known[pending] <= end], known, MAX_ROWS)
    dated = np.flatnonzero(times[rows] <= end)
    if len(dated) < MIN_SUBJECTS:
        return
    starts = {name: each[rows] for name, each in table.last_instants.items() if name not in (source.clock, *columns)}
    events = Events(source.clock or f"next row of {table.name}", known[rows], dated, times[rows][dated], starts=starts)
    is_outcome = bool(source.clock) and source.is_outcome(history)
    values = table.frame[columns].iloc[rows]
    comparison = Comparison(values, events, end, groupings(table, rows), True, is_outcome)
    graded = [each for each in comparison.readings if each.is_graded]
    found = comparison.traces() if source.clock else dict(comparison.functions(graded))
    for column, evidence in found.items():
        yield Finding(table.name, column, evidence, example_of(history, table, rows, comparison, column))
