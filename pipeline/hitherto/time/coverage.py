"""The time that a feed covers, as far as could be told at an instant. Elsewhere, "no rows" means "not known"."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.lazy import Memo
from hitherto.spec.duration import NO_TIME, Duration
from hitherto.spec.tables import TableSpec
from hitherto.time.calendar import ALWAYS, DAY, NEVER, Calendar, Instants
from hitherto.time.feed import Feed
from hitherto.time.rhythm import LONG_STEP, Days, Rhythm, month_starts

# A window counts as covered while it lacks at most this share of its time, and at most this long.
TOLERATED_SHARE = 0.1
TOLERATED_TIME = 20 * DAY
LAUNCH_GROWTH = 3
"""Where a feed's rows jump and the entities grow this many times with them, nothing was missing before."""


class Stretch(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class Coverage:
    start: int = ALWAYS
    holes: tuple[Stretch, ...] = ()
    stopped: int = NEVER
    """When a silence began that has not ended, and that nobody has explained."""
    end: int = NEVER
    """When the feed ended for good, by the user's word."""
    settle: Duration = NO_TIME
    """How long rows take to be entered, beyond the table's `delay`."""

    def __and__(self, other: "Coverage") -> "Coverage":
        """What both cover. This one's `settle` stands."""
        start, stopped, end = max(self.start, other.start), min(self.stopped, other.stopped), min(self.end, other.end)
        return Coverage(start, _merged([*self.holes, *other.holes]), stopped, end, self.settle)

    @property
    def uncovered(self) -> tuple[Stretch, ...]:
        return _merged([Stretch(ALWAYS, self.start), *self.holes, Stretch(min(self.stopped, self.end), NEVER)])

    def covers(self, begin: Instants, end: Instants) -> NDArray[np.bool_]:
        """Whether each window `[begin, end)` is covered."""
        return self.time_lacking(begin, end) <= _tolerated(end - begin)

    def time_lacking(self, begin: Instants, end: Instants) -> Instants:
        lacking = np.zeros(np.shape(begin), np.int64)
        for start, stop in self.uncovered:
            lacking += np.maximum(np.minimum(end, stop) - np.maximum(begin, start), 0)
        return lacking

    def watched_until(self, begin: Instants, horizon: Duration) -> Instants:
        """How long the feed goes on from each instant, without a hole that would matter to such a horizon."""
        until, tolerated = np.full(len(begin), NEVER), _tolerated(np.array(horizon.days * DAY))
        for start, stop in self.uncovered[::-1]:
            until = np.where(stop - tolerated > np.maximum(begin, start), np.maximum(begin, start), until)
        return until


def _tolerated(length: Instants) -> NDArray[np.float64]:
    return np.minimum(TOLERATED_SHARE * length, TOLERATED_TIME)


def _merged(stretches: list[Stretch]) -> tuple[Stretch, ...]:
    merged: list[Stretch] = []
    for start, end in sorted(each for each in stretches if each.start < each.end):
        if merged and start <= merged[-1].end:
            merged[-1] = Stretch(merged[-1].start, max(end, merged[-1].end))
        else:
            merged.append(Stretch(start, end))
    return tuple(merged)


@dataclass
class FeedMonitor:
    """A feed's coverage at any instant, from what was known when that day began, and the table's `covers`."""

    feed: Feed
    table: TableSpec
    calendar: Calendar
    longest_silence: Duration | None = None
    part_of: "FeedMonitor | None" = None
    """The whole table's, where this feed is some of its events. They share its holes, however rare they are."""
    entities: Callable[[], Feed] | None = None
    """When each entity was first shown. Only with this can a trickle before the feed's start be told from a pilot."""
    _once: Memo = field(default_factory=Memo, init=False)

    def at(self, instant: int) -> Coverage:
        return self._on(self.calendar.day(instant), with_start=True)

    def lacking(self, seen: Instants, with_start: bool) -> list[tuple[NDArray[np.intp], Coverage]]:
        """Groups rows that each have their own instant by what was uncovered then. Rows with nothing are left out."""
        codes, days = pd.factorize(self.calendar.days(seen))
        reviews = self._review_days(days)
        found = {day: self._on(day, with_start) for day in np.unique(reviews).tolist()}
        return [(np.flatnonzero((reviews == day)[codes]), each) for day, each in found.items() if each.uncovered]

    def _review_days(self, days: Days) -> Days:
        """Coverage is inferred anew when a month begins, and on each day of a long silence and the day after it."""
        arrivals, reviews = self._once("arrivals", lambda: np.unique(self.feed.known)), month_starts(days)
        for first in np.unique(reviews[reviews > arrivals.min(initial=NEVER) - 31]):
            earlier = arrivals[arrivals < first][-100:]
            month = np.arange(first, first + 32)
            silences = month - arrivals[np.maximum(np.searchsorted(arrivals, month) - 1, 0)]
            is_long = silences > LONG_STEP * Rhythm(earlier, np.ones_like(earlier)).usual_step
            latest = np.maximum.accumulate(np.where(is_long | np.append(False, is_long[:-1]), month, first))
            in_month = reviews == first
            reviews[in_month] = latest[days[in_month] - first]
        return reviews

    def _on(self, today: int, with_start: bool) -> Coverage:
        return self._once((today, with_start), lambda: self._infer(today, with_start))

    def _infer(self, today: int, with_start: bool) -> Coverage:
        feed, table, calendar = self.feed.before(today), self.table, self.calendar
        rhythm, lag = feed.rhythm(), feed.entry_lag(today)
        delay = 31 * table.delay.months or int(np.ceil(table.delay.days))
        coverage = Coverage(settle=Duration(max(lag - delay, 0), "d"))
        if (step := rhythm.step_up() if self.entities else None) and not self._is_launch(step, today):
            rhythm = rhythm[rhythm.days >= step]
        if len(rhythm):
            holes, stopped = _silences(rhythm, table, today - max(lag, delay), calendar, self.longest_silence)
            coverage = replace(coverage, holes=holes, stopped=stopped)
        if with_start and rhythm.is_established:
            first = rhythm.days[:1] - rhythm.ordinary_silence(before_first=True)
            coverage = replace(coverage, start=int(_written(first, table, calendar)[0]))
        if self.part_of:
            coverage &= self.part_of._on(today, with_start)
        return _as_declared(coverage, table, calendar)

    def _is_launch(self, day: int, today: int) -> bool:
        assert self.entities
        entities = self.entities()
        earlier, later = (entities.before(each).counts.sum() for each in (day, min(day + 91, today)))
        return bool(later >= LAUNCH_GROWTH * earlier)


def _silences(
    rhythm: Rhythm, table: TableSpec, today: int, calendar: Calendar, longest: Duration | None
) -> tuple[tuple[Stretch, ...], int]:
    """The holes, and when the feed stopped. The rows of the days from `today` on may be yet to arrive."""
    rhythm = rhythm.without_trickle()
    rhythm = rhythm[: int(np.searchsorted(rhythm.days, today)) + 1]
    starts, ends = rhythm.holes(today)
    silent_from = int(rhythm.days[-1]) + 1
    has_stopped = today - silent_from > longest.days if longest else silent_from in starts
    closed = (starts < silent_from) & (ends - starts > (longest.days if longest else 0))
    starts, ends = starts[closed], ends[closed]
    if len(starts) and not table.period and 28 <= np.median(np.diff(rhythm.days)) <= 31:
        starts, ends = month_starts(starts - 1, 1), month_starts(ends)  # Each batch speaks for its own month.
    holes = map(Stretch, calendar.midnights(starts).tolist(), _written(ends, table, calendar).tolist())
    return _merged(list(holes)), calendar.midnight(silent_from) if has_stopped else NEVER


def _written(days: Days, table: TableSpec, calendar: Calendar) -> Instants:
    """Where the time begins that a row on each of these days covers."""
    if table.period and table.period.days > 1:
        return calendar.shift(calendar.midnights(days + 1), -table.period)
    return calendar.midnights(days)


def _as_declared(coverage: Coverage, table: TableSpec, calendar: Calendar) -> Coverage:
    covers = table.covers
    if covers.start:
        coverage = replace(coverage, start=calendar.instant(covers.start))
    if covers.until:
        coverage = replace(coverage, stopped=NEVER, end=calendar.instant(covers.until))
    if covers.holes is not None or (covers.start and covers.until):
        holes = [Stretch(*map(calendar.instant, hole)) for hole in covers.holes or ()]
        coverage = replace(coverage, holes=_merged(holes))
    return coverage
