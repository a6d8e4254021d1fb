"""What each table covers at `complete_until`, as data and in sentences, for the run, the plan and the report."""

from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from hitherto.features.coverage import outcome_monitor
from hitherto.history import History
from hitherto.kinds.base import Kind
from hitherto.spec.links import tables_read
from hitherto.time.completeness import lists_entities
from hitherto.time.coverage import FeedMonitor

Span = tuple[pd.Timestamp, pd.Timestamp]
HOLES_NAMED = 3


@dataclass(frozen=True)
class Covered:
    name: str
    """A table, or the outcome in words."""
    table: str
    is_outcome: bool
    covered: list[Span]
    holes: list[Span]
    """Between its first row and `complete_until`. The last may be a silence that has not ended."""
    entry_lag_days: int


def coverage_of_tables(history: History) -> list[Covered]:
    """One entry for each timed table that has rows, and one for the outcomes where they are not a table's rows."""
    spec, question = history.spec, history.spec.predict
    timed = [name for name, table in spec.source_tables.items() if not table.static and not table.ahead]
    monitors = {name: (name, history.monitor(name, None)) for name in timed}
    outcomes = outcome_monitor(history) if spec.label_window else None
    if outcomes:
        table = spec.origin(question.table)
        name = f"{question.of} where {question.where}" if question.where else f"{question.of} (outcome)"
        monitors[table if outcomes.feed is history.monitor(table, None).feed else name] = table, outcomes
    found = (_covered(history, name, table, each, each is outcomes) for name, (table, each) in monitors.items())
    return [each for each in found if each]


def _covered(history: History, name: str, table: str, monitor: FeedMonitor, is_outcome: bool) -> Covered | None:
    calendar = history.calendar
    end = calendar.instant(history.complete_until)
    coverage, rhythm = monitor.at(end), monitor.feed.before(calendar.day(end)).rhythm()
    if not len(rhythm):
        return None
    start = max(calendar.midnight(rhythm.days[0]), coverage.start)
    holes = [(max(a, start), min(b, end)) for a, b in coverage.uncovered if max(a, start) < min(b, end)]
    edges = [calendar.stamp(edge) for edge in (start, *(edge for hole in holes for edge in hole), end)]
    spans = list(pairwise(edges))
    covered = [(a, b) for a, b in spans[::2] if a < b]
    return Covered(name, table, is_outcome, covered, spans[1::2], coverage.settle.count)


def coverage_notes(kind: Kind) -> list[str]:
    """A sentence for each thing that was inferred and changes labels or features. What `covers` states is no news."""
    history, spec, notes = kind.history, kind.spec, []
    labels, points = history.completeness.labels, history.completeness.points
    if points.is_inferred and waiting(kind):
        notes.append(waiting(kind))
    if labels.is_inferred and not (notes and labels == points):
        notes.append(f'"{labels.table}" {labels.reason}')
    for each in coverage_of_tables(history):
        table = history.tables[each.table]
        if each.is_outcome or (each.name in tables_read(spec) and not lists_entities(spec, table)):
            notes += _silence_notes(history, each)
    return [*notes, *_outcome_notes(history)]


def _silence_notes(history: History, each: Covered) -> list[str]:
    covers, until = history.spec.tables[each.table].covers, history.complete_until
    holes, notes = [hole for hole in each.holes if hole[1] < until], []
    effect = "which is taken as missing data: labels and counts that reach into it are unknown"
    if holes and covers.holes is None:
        named = ", ".join(f"{start:%Y-%m-%d} until {end:%Y-%m-%d}" for start, end in holes[-HOLES_NAMED:])
        more = f" (and {len(holes) - HOLES_NAMED} times before)" if len(holes) > HOLES_NAMED else ""
        fix = f'If nothing happened then, give "{each.table}" `covers: {{except: []}}`.'
        notes.append(f'"{each.name}" is silent from {named}{more}, {effect}. {fix}')
    # A table that points wait for has been named already.
    if len(holes) < len(each.holes) and not covers.until and history.ready_until == until:
        since = each.holes[-1][0]
        fix = f" If the pause is real, set `longest_silence: {(until - since).days + 1}d`." if each.is_outcome else ""
        notes.append(f'"{each.name}" is silent from {since:%Y-%m-%d} on, {effect}.{fix}')
    return notes


def _outcome_notes(history: History) -> list[str]:
    spec, calendar = history.spec, history.calendar
    notes: list[str] = []
    if not spec.label_window:
        return notes
    coverage = outcome_monitor(history).at(calendar.instant(history.complete_until))
    if coverage.settle and spec.predict.settle is None:
        notes.append(
            f'"{spec.predict.of}" is entered up to {coverage.settle.count:,} days late, so each label waits that long. '
            "`predict.settle` sets another wait."
        )
    first_days = outcome_monitor(history).feed.rhythm().days[:1]
    asked = spec.cutoffs.start or (calendar.stamp(calendar.midnight(first_days[0])).date() if len(first_days) else None)
    table = spec.origin(spec.predict.table)
    if asked and calendar.instant(asked) < coverage.start and not spec.tables[table].covers.start:
        notes.append(
            f'"{spec.predict.of}" starts around {calendar.stamp(coverage.start):%Y-%m-%d}, so earlier labels are '
            f'unknown. If none are missing, give "{table}" `covers: {{from: {asked}}}`.'
        )
    return notes


def waiting(kind: Kind) -> str:
    """Which month waits, for which table, and how to overrule that. Empty once `cutoffs.end` is reached."""
    cutoffs, limit = kind.spec.cutoffs, kind.history.completeness.points
    following = kind.calendar.after(kind.cutoffs[-1], cutoffs.every)
    if cutoffs.end and following > kind.calendar.cutoff(cutoffs.end):
        return ""
    cause = f' for "{limit.table}", which' if limit.table else ":"
    return f"{following:%Y-%m} waits{cause} {limit.reason}"
