"""A feed is a table's events, counted by the day of each and the day on which it became known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.time.calendar import NEVER, Calendar, Instants
from hitherto.time.rhythm import MIN_ROWS, YEAR, Days, Rhythm
from hitherto.time.table import Table

ROWS_AT_ONCE = 2**20
ARRIVED = 0.97
"""The share of rows that must have been entered before a day counts as whole."""
MAX_STRAY_DAYS = 10
_DAYS_IN_ALL = 2**23
"""More days than lie between any two dates, so that two day numbers fit in one integer."""


@dataclass(frozen=True)
class Feed:
    """One entry for each pair of days that has events, in order of `days`. Its size does not grow with the rows."""

    days: Days
    known: Days
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, at: Instants, known: Instants, calendar: Calendar) -> "Feed":
        """An event that is known ahead counts from its own day."""
        parts = []
        for start in range(0, len(at), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            if known is at and calendar.is_real(at[part]).all():
                days = calendar.days(at[part])
                counts = np.bincount(days - days.min())
                days = np.flatnonzero(counts) + days.min()
                parts.append(cls(days, days, counts[counts > 0]))
                continue
            real = calendar.is_real(at[part]) & (known[part] < NEVER)
            days = calendar.days(at[part][real])
            parts.append(cls._counted(days, np.maximum(days, calendar.days(known[part][real])), None))
        return cls.joined(parts)

    @classmethod
    def of_table(cls, table: Table, clock: str | None, calendar: Calendar) -> "Feed":
        """The table's rows, or the dates in its column `clock`."""
        at, known = table.timing(clock)
        if table.until is None or not table.spec.key:
            return cls.of(at, known, calendar)
        return cls.of_revisions(table, np.arange(len(table)), at, known, calendar)

    @classmethod
    def of_revisions(cls, table: Table, rows: NDArray, at: Instants, known: Instants, calendar: Calendar) -> "Feed":
        """An event that several revisions of a row repeat counts once, from when the first of them was known."""
        row = table.frame.groupby(table.spec.key, observed=True).ngroup().to_numpy()[rows] if table.spec.key else rows
        first = pd.Series(known).groupby([row, at], sort=False).min()
        return cls.of(first.index.get_level_values(1).to_numpy(), first.to_numpy(), calendar)

    @classmethod
    def joined(cls, feeds: list["Feed"]) -> "Feed":
        columns = [[np.zeros(0, np.int64)] * 3, *([feed.days, feed.known, feed.counts] for feed in feeds)]
        return cls._counted(*np.concatenate(columns, axis=1))

    @classmethod
    def _counted(cls, days: Days, known: Days, counts: NDArray[np.int64] | None) -> "Feed":
        codes, pairs = pd.factorize(days * _DAYS_IN_ALL + (known - days), sort=True)
        days, lags = np.divmod(pairs, _DAYS_IN_ALL)
        return cls(days, days + lags, np.bincount(codes, counts).astype(np.int64))

    def before(self, day: int) -> "Feed":
        """What was known when that day began."""
        known = self.known < day
        return Feed(self.days[known], self.known[known], self.counts[known])

    def rhythm(self) -> Rhythm:
        """The events of each day, without the strays that lie far before the rest."""
        firsts = np.flatnonzero(np.diff(self.days, prepend=-_DAYS_IN_ALL))
        rhythm = Rhythm(self.days[firsts], np.add.reduceat(self.counts, firsts))
        # Few days decide this, so that the start of a project's calendar is settled before its first model.
        return rhythm[leading_strays(rhythm, shortest_silence=90, days_compared=20) :]

    def first_entered(self) -> int | None:
        """The day of the first event to become known, strays aside. No later entry changes it."""
        rhythm = self.rhythm()
        if not len(rhythm):
            return None
        return int(self.days[np.argmin(np.where(self.days >= rhythm.days[0], self.known, _DAYS_IN_ALL))])

    def entry_lag(self, today: int) -> int:
        """How many of the days before `today` still lack rows that will be entered later."""
        if np.array_equal(self.days, self.known):
            return 0
        entry_days, entry = np.unique(self.known, return_inverse=True)
        # The last half year's entries, or more where they are few. The first day of all loads the backlog.
        recent = np.searchsorted(entry_days, entry_days[-1] - YEAR / 2)
        first = max(1, min(int(recent), len(entry_days) - 30))
        if len(entry_days) - first < 2 or self.counts[entry >= first].sum() < MIN_ROWS:
            return 0
        # Of three parts the middle one decides, so that a single backfill does not.
        parts = np.array_split(np.arange(first, len(entry_days)), min(3, len(entry_days) - first))
        masks = [(entry >= part[0]) & (entry <= part[-1]) for part in parts]

        def nearly_all(lags: Days) -> int:
            found = [np.quantile(lags[m], ARRIVED, weights=self.counts[m], method="inverted_cdf") for m in masks]
            return int(np.sort(found)[(len(found) - 1) // 2])

        # A monthly batch holds old rows, yet is whole on arrival if the batch before it had missed none.
        missed_by_previous = np.maximum(entry_days[entry - 1] + 1 - self.days, 0)
        since_latest = today - 1 - int(entry_days[-1])
        return min(nearly_all(self.known - self.days), nearly_all(missed_by_previous) + since_latest)


def leading_strays(rhythm: Rhythm, shortest_silence: int, days_compared: int) -> int:
    """How many of the first days are strays: a few thin days, before a silence far longer than those that follow."""
    steps = np.diff(rhythm.days[: MAX_STRAY_DAYS + days_compared + 1])
    for last in np.flatnonzero(steps[:MAX_STRAY_DAYS] > shortest_silence)[::-1]:
        following = slice(last + 1, last + 1 + days_compared)
        if len(steps[following]) < 4 or steps[last] <= 3 * np.quantile(steps[following], 0.95, method="higher"):
            continue
        rows, usual = rhythm.counts[: last + 1], np.median(rhythm.counts[following])
        if rows.sum() <= 3 or rows.mean() <= max(1, usual / 2) or steps[last] > 10 * YEAR:
            return int(last) + 1
    return 0
