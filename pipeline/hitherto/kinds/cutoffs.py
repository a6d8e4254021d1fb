"""The calendar of a project: its cutoffs, and the points inside each (time rules 1 and 8)."""

import pandas as pd

from hitherto.errors import InputError
from hitherto.features.coverage import outcome_monitor
from hitherto.history import History
from hitherto.spec.duration import Duration
from hitherto.spec.links import listing_tables
from hitherto.time.calendar import NEVER
from hitherto.time.table import Table

MAX_CUTOFFS = 2400
A_MONTH = Duration(1, "mo")


def allowed_cutoffs(history: History, needs_earlier_rows: bool = True) -> list[pd.Timestamp]:
    """A cutoff waits until the data reaches it."""
    wanted, calendar = history.spec.cutoffs, history.calendar
    end = min(calendar.cutoff(wanted.end), history.ready_until) if wanted.end else history.ready_until
    start = calendar.cutoff(wanted.start) if wanted.start else _default_start(history, end)
    if not (wanted.start or needs_earlier_rows):
        start = min(start, calendar.cutoff(end))
    if (end - start).days / wanted.every.days > MAX_CUTOFFS:
        raise InputError(
            f"cutoffs: {start:%Y-%m} to {end:%Y-%m} is past the limit of {MAX_CUTOFFS:,} cutoffs. Set `cutoffs.start`."
        )
    if start > end:
        limit = history.completeness.points
        advice = "Set an earlier `cutoffs.start`, or a later `complete_until`."
        raise InputError(
            f"cutoffs: the first is {start:%Y-%m-%d}, but the data is complete only until {end:%Y-%m-%d}. "
            + (f'"{limit.table}" {limit.reason}' if limit.is_inferred else advice)
        )
    return calendar.steps(start, wanted.every, end)


def points_in(history: History, cutoff: pd.Timestamp, step: Duration | None) -> list[pd.Timestamp]:
    if step is None:
        return [cutoff] if cutoff <= history.ready_until else []
    following = history.calendar.after(cutoff, history.spec.cutoffs.every)
    points = history.calendar.steps(cutoff, step, min(following, history.ready_until))
    return [point for point in points if point < following]


def _default_start(history: History, end: pd.Timestamp) -> pd.Timestamp:
    """The first cutoff that has both entities and outcomes. It is a whole number of steps from the grid's origin."""
    spec, calendar = history.spec, history.calendar
    origin, first_row = _origin_and_first_row(history)
    first_outcome = _first_outcome(history) if spec.label_window else None
    start = first_row if first_outcome is None else max(first_row, min(first_outcome, end))
    months = 12 * (start.year - origin.year) + start.month - origin.month
    return calendar.after(origin, spec.cutoffs.every * (months // spec.cutoffs.every.months))


def _origin_and_first_row(history: History) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The grid's origin comes from the first row to be known, so that no later entry can move it."""
    spec, calendar = history.spec, history.calendar
    listing = [name for name in listing_tables(spec) if not spec.tables[name].static] or [spec.predict.table]
    tables = [history.tables[name] for name in ([spec.row_table] if spec.row_table else listing)]
    firsts = [first for table in tables if (first := _first_times(history, table))]
    if not firsts:
        raise InputError(f'table "{tables[0].name}" has no rows with a time. Check its source.')
    known, written_of_known, written = (
        calendar.cutoff(calendar.stamp(min(each))) for each in zip(*firsts, strict=True)
    )
    if spec.row_table:
        return written_of_known, written
    return calendar.after(known, A_MONTH), calendar.after(known, A_MONTH)


def _first_times(history: History, table: Table) -> tuple[int, int, int] | None:
    """Strays aside: when the first row was known, that row's time, and the earliest time of any row."""
    days = history.monitor(table.name, None).feed.rhythm().days
    if not len(days):
        return None
    real = table.at >= history.calendar.midnight(days[0])
    known = table.known.min(where=real, initial=NEVER)
    written_of_known = table.written.min(where=real & (table.known == known), initial=NEVER)
    written = table.written.min(where=real, initial=NEVER)
    return written_of_known if table.spec.ahead else known, written_of_known, written


def _first_outcome(history: History) -> pd.Timestamp | None:
    calendar, monitor = history.calendar, outcome_monitor(history)
    if declared := monitor.table.covers.start:
        return calendar.stamp(calendar.instant(declared))
    day = monitor.feed.first_entered()
    return None if day is None else calendar.stamp(calendar.midnight(day))
