"""Checks on the rows of a table that arrive in the period before each cutoff."""

from collections.abc import Sequence
from math import sqrt

import numpy as np
import pandas as pd

from hitherto.checks.expectations.declared import declared_verdicts
from hitherto.checks.expectations.ranges import EARLIER_PERIODS, MIN_PERIODS, Figure, range_verdicts
from hitherto.history import History
from hitherto.time.calendar import NEVER
from hitherto.verdict import Verdict

MISSING_SHARE_MARGIN = 0.1


def table_verdicts(history: History, name: str, cutoffs: Sequence[pd.Timestamp]) -> dict[pd.Timestamp, list[Verdict]]:
    """`volume`, `missing_share` and the checks of `expect` for each cutoff, from what was known before it."""
    figures = _figures(history, name, cutoffs) if cutoffs and not history.tables[name].spec.static else []
    verdicts = range_verdicts(figures, cutoffs, ["volume", "missing_share"])
    declared = declared_verdicts(history, name, cutoffs)
    return {cutoff: [*verdicts[cutoff], *declared[cutoff]] for cutoff in cutoffs}


def _figures(history: History, name: str, cutoffs: Sequence[pd.Timestamp]) -> list[Figure]:
    table, calendar = history.tables[name], history.calendar
    ends, every = calendar.instants(list(cutoffs)), history.spec.cutoffs.every
    bounds = np.column_stack([calendar.shift(ends, every * back) for back in range(-EARLIER_PERIODS - 1, 1)])
    edges = np.unique(bounds)
    slots = np.searchsorted(edges, table.known, side="right")

    def by_period(marked: np.ndarray) -> np.ndarray:
        return np.diff(np.bincount(marked, minlength=len(edges)).cumsum()[np.searchsorted(edges, bounds)])

    rows = by_period(slots)
    # A hidden value is absent when its row arrives.
    shown = [column for column in table.frame if column not in table.revealed]
    missing = {column: by_period(slots[table.frame[column].isna().to_numpy()]) for column in shown}
    whole = bounds[:, :-2] >= table.known.min(initial=NEVER)  # The periods since the table began.
    figures = []
    for index, cutoff in enumerate(cutoffs):
        count, earlier = rows[index, -1], rows[index, :-1]
        if whole[index].sum() >= MIN_PERIODS:
            least, most = earlier[whole[index]].min(), earlier.max()
            # Half or double, and wider for small counts, which vary that much by chance.
            low, high = max(0, min(least / 2, least - 3 * sqrt(least))), max(2 * most, most + 3 * sqrt(most) + 3)
            figures.append(Figure(cutoff, "volume", f'The number of new rows in "{name}"', count, low, high))
        if count and np.count_nonzero(earlier) >= MIN_PERIODS:
            for column, gaps in missing.items():
                shares = gaps[index, :-1][earlier > 0] / earlier[earlier > 0]
                margin = MISSING_SHARE_MARGIN + 1 / sqrt(count)
                low, high = max(0, shares.min() - margin), min(1, shares.max() + margin)
                what = f'The missing share of "{name}.{column}"'
                figures.append(Figure(cutoff, "missing_share", what, gaps[index, -1] / count, low, high))
    return figures
