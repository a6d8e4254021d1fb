"""How many rows a feed has on each day, and how surprising it is when it has none.

Days are numbered from 1970-01-01 on the project's clock. A stretch of days is `[start, end)`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Days = NDArray[np.int64]
Floats = NDArray[np.float64]

HOLE_CHANCE = 5e-5
"""A silence that is less likely than this is missing data."""
ORDINARY_CHANCE = 0.01
"""A silence at either end of a feed is taken for "nothing happened" only if it is likelier than this."""
MIN_DAYS, MIN_ROWS = 4, 20
"""With fewer, a feed has no rhythm to judge by."""
CYCLES = 8
"""A stretch is compared with this many like it on each side."""
LONG_STEP = 1.5
"""Only a step between days with rows that is this many times the usual one is looked into."""
REGULAR_MISS = 0.05
"""The chance that one row is absent from a feed whose rows come like clockwork."""
TRICKLE = 0.02
"""Rows at less than this share of the usual rate are a silence."""
STEP_UP = 10
"""A rate that jumps to this many times what it was, and stays there, is a feed that had not begun."""
LONGEST_HOLIDAY = 21
YEAR = 365.25


@dataclass(frozen=True)
class Rhythm:
    days: Days
    """The days that have rows, in order."""
    counts: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.days)

    def __getitem__(self, part: slice | NDArray[np.bool_]) -> "Rhythm":
        return Rhythm(self.days[part], self.counts[part])

    def reversed(self) -> "Rhythm":
        """The feed with time running backwards."""
        return Rhythm(-self.days[::-1], self.counts[::-1])

    @cached_property
    def is_established(self) -> bool:
        return len(self) >= MIN_DAYS and self._totals[-1] >= MIN_ROWS

    @cached_property
    def usual_step(self) -> int:
        """Nine times in ten, the next day with rows comes within this many days."""
        steps = np.sort(np.diff(self.days))
        return int(steps[len(steps) * 9 // 10 - 1]) if len(steps) else 1

    @cached_property
    def _totals(self) -> NDArray[np.int64]:
        return np.concatenate([[0], np.cumsum(self.counts)])

    def rows_between(self, start: Days, end: Days) -> NDArray[np.int64]:
        return self._totals[np.searchsorted(self.days, end)] - self._totals[np.searchsorted(self.days, start)]

    def without_trickle(self) -> "Rhythm":
        """Leaves out the days that are next to nothing beside the half year before, so that they break no silence."""
        if not self.is_established:
            return self
        # A backlog or a record day must not set the standard.
        usual = Rhythm(self.days, np.minimum(self.counts, np.sort(self.counts)[len(self) * 9 // 10 - 1]))
        daily = usual.rows_between(self.days - 182, self.days) / np.clip(self.days - self.days[0], 28, 182)
        return self[self.counts > TRICKLE * daily * np.gradient(self.days).clip(max=LONGEST_HOLIDAY)]

    def step_up(self) -> int | None:
        """The day on which a trickle of rows gave way, at once and for good, to many times as many."""
        if not self.is_established:
            return None
        first, stop = self.days[0], self.days[-1] + 1
        days = self.days[(self.days > first + 62) & (self.days <= stop - 28)]

        def rate(start: Days, end: Days) -> Floats:
            return self.rows_between(start, end) / (end - start)

        # Growth is no step, so the last three months count too. Their few rows may be double the rate by chance.
        before = np.maximum(rate(np.full(len(days), first), days), rate(days - 91, days) / 2)
        # The next months must be busy, and so must each quarter of all the rest: a burst or a season is no start.
        edges = days + (stop - days) * np.arange(5)[:, None] // 4
        soon = np.minimum(days + 62, stop)
        after = np.minimum(rate(days, soon), rate(edges[:-1], edges[1:]).min(axis=0))
        steps = (after > STEP_UP * before) & (self.rows_between(days, np.array(stop)) >= MIN_ROWS)
        if not steps.any():
            return None
        # A trickle's last rows pass too. The step is where the rows have fallen furthest behind a rate between the two.
        behind = after[steps].max() / 3 * days[steps] - self.rows_between(np.array(first), days[steps])
        return int(days[steps][np.argmax(behind)])

    def holes(self, today: int) -> tuple[Days, Days]:
        """The start and end of each silence that the rhythm cannot explain. One that has not ended ends `today`."""
        if not self.is_established:
            return self.days[:0], self.days[:0]
        starts, ends = self.days + 1, np.append(self.days[1:], today)
        is_pause = ends - self.days > self.usual_step
        is_pause[0] &= self.counts[0] < 10 * np.median(self.counts)  # Opening balances are dated before a feed starts.
        starts, ends = starts[is_pause], ends[is_pause]
        suspect = np.flatnonzero(ends - starts + 1 > LONG_STEP * self.usual_step)
        if len(suspect):
            suspect = suspect[~_are_holidays(starts, ends, suspect)]
        if len(suspect):
            stretches = starts[suspect], ends[suspect]
            is_hole = self.chance_of_silence(*stretches) < HOLE_CHANCE
            # Several missing months pass for each other's precedent. Week by week, each is still an abrupt stop.
            is_abrupt = self.chance_of_silence(*stretches, week_by_week=True) < HOLE_CHANCE / 500
            unlikely = suspect[is_hole | (is_abrupt & (stretches[1] - stretches[0] > LONGEST_HOLIDAY))]
            suspect = np.array([at for at in unlikely if not self._is_yearly(starts[at], ends[at])], int)
        return starts[suspect], ends[suspect]

    def ordinary_silence(self, *, before_first: bool = False) -> int:
        """How many days after the last row (or before the first) could well have had none."""
        lengths = np.unique(np.concatenate([np.arange(1, 35), np.geomspace(35, 10 * YEAR, 50).astype(int)]))
        edge = np.full(len(lengths), self.days[0] if before_first else self.days[-1] + 1)
        starts, ends = (edge - lengths, edge) if before_first else (edge, edge + lengths)
        ordinary = np.logical_and.accumulate(self.chance_of_silence(starts, ends) > ORDINARY_CHANCE)
        return int(lengths[ordinary].max(initial=0))

    def chance_of_silence(self, starts: Days, ends: Days, week_by_week: bool = False) -> Floats:
        """How likely each stretch was to have no rows.

        It is compared with the same stretch whole weeks away, and whole months away, so that weekends and month ends
        are expected. The cycle that finds it likelier decides, unless the rows keep to the other like clockwork.
        """
        first, stop = self.days[0], self.days[-1] + 1
        longer_side = np.maximum(starts - first, stop - ends)
        # A silence that is long beside the feed's life is judged from shorter stretches, scaled up.
        length = np.clip(ends - starts, 1, np.clip(longer_side // 5, 1, 7 if week_by_week else None))[:, None]
        cycles = np.concatenate([np.arange(-CYCLES, 0), np.arange(1, CYCLES + 1)])
        origin = np.where(cycles < 0, starts[:, None], ends[:, None] - length)
        weeks, months = 7 * cycles * -(-length // 7), cycles * -(-length // 31)
        by_week = origin + weeks, origin + length + weeks
        by_month = _add_months(origin, months), _add_months(origin + length, months)

        chances, by_clockwork = [], np.ones(len(starts))
        for begin, end in [by_week] if week_by_week else [by_week, by_month]:
            in_life = (begin >= first) & (end <= stop)
            rows = np.where(in_life, self.rows_between(begin, np.maximum(begin, end)), np.nan)
            active_days = np.searchsorted(self.days, end[:, -1]) - np.searchsorted(self.days, begin[:, 0])
            level, dispersion = _level_and_dispersion(rows)
            # Rows come in batches, so the level is only as sure as the number of days that it rests on.
            dispersion += 2 / np.maximum(active_days, 1)
            expected = np.where(in_life.sum(axis=1) >= 3, level * (ends - starts) / length[:, 0], np.nan)
            chances.append((1 + expected * dispersion) ** (-1 / dispersion))  # A negative binomial's chance of zero.
            by_clockwork = np.fmin(by_clockwork, np.where(_is_regular(rows), REGULAR_MISS**expected, 1))
        return np.fmin(np.fmax.reduce(chances), by_clockwork)

    def _is_yearly(self, start: int, end: int) -> bool:
        """Whether most years nearby were nearly silent at about the same dates. A holiday moves as much as Easter."""
        length, first, stop = end - start, self.days[0], self.days[-1] + 1
        years = np.round(YEAR * np.array([[-2], [-1], [1], [2]])).astype(int)
        around = np.clip(start + years - 91, first, stop), np.clip(end + years + 91, first, stop)
        due = self.rows_between(*around) * length / np.maximum(around[1] - around[0] - length, 1)
        leeway, margin = (35 if length <= LONGEST_HOLIDAY else 14), length // 8
        shifts = years + np.arange(-leeway, leeway + 1)
        begins, ends = start + margin + shifts, end - margin + shifts
        could_tell = (begins >= first) & (ends <= stop) & (due >= 3)
        rows = self.rows_between(begins, ends)
        # A closure is a fall. The slow first months of a feed are none.
        has_fallen = self.rows_between(begins - length, begins) > 2 * rows + 2
        silent_years = np.count_nonzero((could_tell & has_fallen & (rows <= due / 8)).any(axis=1))
        return bool(silent_years and 2 * silent_years >= np.count_nonzero(could_tell.any(axis=1)))


def _are_holidays(starts: Days, ends: Days, asked: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which of the `asked` pauses are short, and either at the turn of the year or one of several like them."""
    lengths = ends - starts
    alike = (np.abs(starts - starts[asked, None]) < YEAR) & (1.5 * lengths >= lengths[asked, None])
    new_year = (starts[asked] + 14).astype("datetime64[D]").astype("datetime64[Y]").astype("datetime64[D]").astype(int)
    at_new_year = ends[asked] <= new_year + 8
    return (lengths[asked] <= LONGEST_HOLIDAY) & (at_new_year | (alike.sum(axis=1) >= 4))


def _level_and_dispersion(rows: Floats) -> tuple[Floats, Floats]:
    """For each line of counts in order of time: the level in its middle, and its squared variation beyond chance.

    The level is the lowest of the whole line's mean and of its nearest counts on each side. Variation is taken from
    neighbours' differences, so that growth is not mistaken for it.
    """
    parts = rows, rows[:, CYCLES - 3 : CYCLES], rows[:, CYCLES : CYCLES + 3]
    with np.errstate(invalid="ignore"):
        level = np.fmin.reduce([np.nansum(part, axis=1) / np.isfinite(part).sum(axis=1) for part in parts])
    earlier, later = rows[:, :-1], rows[:, 1:]
    beyond_chance = np.nansum((later - earlier) ** 2 - later - earlier, axis=1)
    return level, np.maximum(beyond_chance, 0) / np.maximum(2 * np.nansum(earlier * later, axis=1), 1)


def _is_regular(rows: Floats) -> NDArray[np.bool_]:
    """Which lines of counts are too even to be chance, as where each store has a row each month."""
    steps = np.diff(rows)
    is_long_enough = np.isfinite(steps).sum(axis=1) >= CYCLES - 1
    return is_long_enough & (np.nansum(steps**2, axis=1) < np.nansum(rows, axis=1) / 4)


def month_starts(days: Days, months_later: int | Days = 0) -> Days:
    months = days.astype("datetime64[D]").astype("datetime64[M]") + months_later
    return months.astype("datetime64[D]").astype(np.int64)


def _add_months(days: Days, months: Days) -> Days:
    """The same day of the month. One of a month's last three keeps its distance from the month's end."""
    into, left = days - month_starts(days), month_starts(days, 1) - days
    return np.where(left <= 3, month_starts(days, months + 1) - left, month_starts(days, months) + into)
