"""The calendar of a project: its cutoffs, and the points inside each (time rules 1 and 8)."""

import pandas as pd

from hitherto.errors import InputError
from hitherto.history import History
from hitherto.spec.duration import Duration
from hitherto.spec.links import listing_tables
from hitherto.time.calendar import ALWAYS, NEVER

MAX_CUTOFFS = 2400
A_MONTH = Duration(1, "mo")


def allowed_cutoffs(history: History) -> list[pd.Timestamp]:
    """A cutoff that is later than `complete_until` waits."""
    wanted, calendar = history.spec.cutoffs, history.calendar
    start = calendar.cutoff(wanted.start) if wanted.start else _first_with_history(history)
    end = min(calendar.cutoff(wanted.end), history.complete_until) if wanted.end else history.complete_until
    if (end - start).days / wanted.every.days > MAX_CUTOFFS:
        raise InputError(
            f"cutoffs: {start:%Y-%m} to {end:%Y-%m} is past the limit of {MAX_CUTOFFS:,} cutoffs. Set `cutoffs.start`."
        )
    if start > end:
        raise InputError(
            f"cutoffs: the first is {start:%Y-%m-%d}, but the data is complete only until {end:%Y-%m-%d}. "
            "Set an earlier `cutoffs.start`, or a later `complete_until`."
        )
    return calendar.steps(start, wanted.every, end)


def points_in(history: History, cutoff: pd.Timestamp, step: Duration | None) -> list[pd.Timestamp]:
    if step is None:
        return [cutoff] if cutoff <= history.complete_until else []
    following = history.calendar.after(cutoff, history.spec.cutoffs.every)
    points = history.calendar.steps(cutoff, step, min(following, history.complete_until))
    return [point for point in points if point < following]


def _first_with_history(history: History) -> pd.Timestamp:
    spec, calendar = history.spec, history.calendar
    names = [spec.row_table] if spec.row_table else [*listing_tables(spec), spec.predict.table]
    times = [
        table.written if spec.row_table or table.spec.ahead else table.known
        for table in (history.tables[name] for name in names)
    ]
    first = next((each.min() for each in times if len(each) and each.min() > ALWAYS), NEVER)
    if first == NEVER:
        raise InputError(f'table "{names[0]}" has no rows with a time. Check its source.')
    month = calendar.cutoff(calendar.stamp(first))
    return month if spec.row_table else calendar.after(month, A_MONTH)
