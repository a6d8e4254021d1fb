"""Choosing cutoffs that fit the data."""

import numpy as np
import pandas as pd

from hitherto.features.coverage import outcome_monitor
from hitherto.history import History
from hitherto.spec.duration import NO_TIME
from hitherto.spec.links import clock_of
from hitherto.time.calendar import NEVER
from hitherto.time.coverage import Coverage

MAX_CUTOFFS = 36
MAX_SCORED = 12


def fitting_cutoffs(history: History) -> dict[str, str]:
    """Up to three years of cutoffs that have outcomes to learn from. The last third of the closed ones are scored."""
    spec, calendar = history.spec, history.calendar
    table = history.tables[spec.predict.table]
    times = table.last_instants.get(clock_of(spec, table.name, spec.predict.column) or "", table.at)
    gap, horizon = spec.label_window or (table.spec.lag(spec.predict.column or "") or NO_TIME, spec.cutoffs.every)
    period = spec.predict.step(spec.tables)
    step = max(1, period.months) if period else 1
    if not (times < NEVER).any():
        return {}

    def month(time: pd.Timestamp) -> int:
        return (time.year * 12 + time.month - 1) // step * step

    # A low quantile, so that a few early strays do not add years of empty cutoffs.
    begun = int(np.quantile(times[times < NEVER], 0.005, method="lower"))
    until = calendar.instant(history.complete_until)
    coverage = outcome_monitor(history).at(until) if spec.label_window else Coverage()
    first = month(calendar.stamp(max(begun, coverage.start))) + step
    whole = min(calendar.after(history.complete_until, -coverage.settle), calendar.stamp(min(until, coverage.stopped)))
    closed = month(min(calendar.after(calendar.after(whole, -horizon), -gap), history.ready_until))
    first = max(first, closed - (MAX_CUTOFFS - 1) * step)
    scored = min(MAX_SCORED, ((closed - first) // step + 1) // 3)
    if scored < 1:
        return {}
    months = {"start": first, "score_from": closed - (scored - 1) * step}
    cutoffs = {name: f"{number // 12:04}-{number % 12 + 1:02}" for name, number in months.items()}
    if step > 1:
        cutoffs["every"] = f"{step}mo"
    if not period and 0 < horizon.days < 28:
        cutoffs["points"] = "1w"
    return cutoffs
