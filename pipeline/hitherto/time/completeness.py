"""Until when the data is complete, and which table the next prediction waits for (time rule 8)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hitherto.errors import InputError
from hitherto.spec import Spec
from hitherto.spec.links import clock_of, tables_read, time_column
from hitherto.time.calendar import ALWAYS, NEVER, Calendar
from hitherto.time.coverage import FeedMonitor
from hitherto.time.feed import Feed, leading_strays
from hitherto.time.rhythm import LONG_STEP, MIN_DAYS, Rhythm
from hitherto.time.table import Table
from hitherto.time.unfinished import cut_off_at, day_before_notice, falls_short

OVERRULE = "If nothing is missing, set `complete_until`."


class Limit(NamedTuple):
    instant: int
    table: str | None
    reason: str
    """Goes on from the table's name: "ends on ...", and then how to overrule that."""
    is_inferred: bool = False
    """Whether the table has later rows that were judged not to count, which the user should hear of."""


@dataclass
class Completeness:
    spec: Spec
    tables: dict[str, Table]
    monitor: Callable[[str, str | None], FeedMonitor]
    calendar: Calendar
    now: int

    @property
    def _outcomes(self) -> Table:
        return self.tables[self.spec.origin(self.spec.predict.table)]

    @property
    def _outcome_column(self) -> str | None:
        return self.spec.predict.column if self._outcomes.name == self.spec.predict.table else None

    @cached_property
    def labels(self) -> Limit:
        """`complete_until`: how far the outcomes are whole."""
        name, declared = self._outcomes.name, self.spec.complete_until
        if declared is not None:
            instant = self.now if declared == "now" else self.calendar.instant(declared)
            return Limit(instant, None, f"`complete_until` is {self._when(instant)}.")
        if until := self.spec.tables[name].covers.until:
            return Limit(min(self.calendar.instant(until), self.now), name, f"ended on {until}, by its `covers`.")
        if exported := self._exported_until(self.tables[name]):
            return Limit(exported, name, f"was last exported on {_day(self.calendar.day(exported - 1))}. {OVERRULE}")
        limit = self._end_of_outcomes()
        return limit._replace(instant=min(limit.instant, self.now))

    @cached_property
    def points(self) -> Limit:
        """How far predictions can be made. A date in `complete_until` vouches for every table."""
        if self.spec.complete_until not in (None, "now"):
            return self.labels
        stops = [stop for name in tables_read(self.spec) if (stop := self._stop_of(self.tables[name]))]
        return min([self.labels, *stops], key=lambda limit: limit.instant)

    @cached_property
    def strays(self) -> list[str]:
        """A sentence for each date that lies far before or beyond the rest."""
        sentences = []
        for name, table in self.tables.items():
            if not table.spec.static and not table.spec.rollup:
                feed = self.monitor(name, None).feed
                for day in np.setdiff1d(feed.days, feed.rhythm().days):
                    sentences.append(f"{self._date(table, None, day)}, far before the rest. No cutoff is made for it.")
        if self.spec.complete_until is None:
            table = self._outcomes
            for clock in _clocks(table):
                days = self.monitor(table.name, clock).feed.rhythm().days
                sentences += [
                    f"{self._date(table, clock, day)}, far beyond the rest. It does not count towards `complete_until`."
                    for day in days[(days > self._last_day(table)) & (days <= self.calendar.day(self.now))]
                ]
        return sentences

    def _end_of_outcomes(self) -> Limit:
        table = self._outcomes
        clock, last_of_any = clock_of(self.spec, table.name, self._outcome_column), self._last_day(table)
        clock = clock if clock in table.last_instants else None
        if last_of_any == ALWAYS:
            raise InputError(
                f'table "{table.name}" has no date before today. Check its source, or set `complete_until`.'
            )
        # The table's other dates, such as a delivery, may run on after its rows have stopped.
        own = self._rhythm(table, [each for each in _clocks(table) if each in (None, clock, table.spec.recorded)])
        own = own[own.days <= last_of_any]
        last = int(own.days[-1]) if own.is_established else last_of_any
        if (exported := self._before_notice(table, clock, last)) is not None:
            reason = f"thins out after {_day(exported)}, as if its later dates were entered in advance. {OVERRULE}"
            return Limit(self.calendar.midnight(exported + 1), table.name, reason, is_inferred=True)
        if unfinished := self._unfinished(table, clock, last):
            return unfinished
        if table.spec.period and last == self._last_day(table, [None]):
            end = int(table.at.max(where=table.at < min(self.calendar.midnight(last + 1), self.now), initial=ALWAYS))
            return Limit(end + 1, table.name, f"ends at {self._when(end + 1)}. {OVERRULE}")
        # The other tables show when the export was taken, if the outcomes could well have paused until then.
        if own.is_established and (ordinary := self._ordinary_silence(own)):
            furthest = max([last_of_any, *self._other_ends(table)])
            last = furthest if furthest <= last + ordinary else last
        return Limit(self.calendar.midnight(last + 1), table.name, f"ends on {_day(last)}. {OVERRULE}")

    def _ordinary_silence(self, rhythm: Rhythm) -> int:
        return int(self.spec.longest_silence.days) if self.spec.longest_silence else rhythm.ordinary_silence()

    def _unfinished(self, table: Table, clock: str | None, last: int) -> Limit | None:
        """Where the last day or period is not whole."""
        declared, name = table.spec, self._outcome_column
        for each in _clocks(table):
            has_hours = time_column(self.spec, table.name, each).type == "timestamp"
            if has_hours and (each or not declared.period) and self._last_day(table, [each]) == last:
                instant = cut_off_at(table.timing(each)[0], last, self.calendar)
                if instant is None:
                    return None
                reason = f"stops at {self._when(instant)}, earlier in the day than usual. {OVERRULE}"
                return Limit(instant, table.name, reason, is_inferred=True)
        if clock or not self.spec.label_window or self._last_day(table, [None]) != last:
            return None
        end = min(self.calendar.midnight(last + 1), self.now)
        latest = int(np.argmax(np.where(table.at < end, table.at, ALWAYS)))
        summed = name if name and name in table.frame and declared.columns[name].type == "number" else None
        if not falls_short(table, summed, end):
            return None
        start = int(table.written[latest])
        reason = f"has far less than usual in its last day or period, from {self._when(start)}. {OVERRULE}"
        return Limit(start, table.name, reason, is_inferred=True)

    def _before_notice(self, table: Table, clock: str | None, last: int) -> int | None:
        """The day of the export, where outcomes that are dated after it are only those that were announced."""
        exits, population, recorded = self.spec.exits, self.spec.population, table.spec.recorded
        if clock and not table.spec.static:
            starts = table.name
        else:
            starts = population.of if population and exits and exits.table == table.name != population.of else ""
        if not self.spec.label_window or table.spec.period or not (starts or recorded):
            return None
        outcomes = self.monitor(table.name, clock).feed.rhythm()
        spells = self.monitor(starts, None).feed.rhythm() if starts else None
        own_end = self._last_day(table, [each for each in _clocks(table) if each != clock and each in (None, recorded)])
        ends = [end for end in (own_end, *self._other_ends(table)) if end >= own_end]
        return day_before_notice(outcomes, spells, ends, last)

    def _stop_of(self, table: Table) -> Limit | None:
        """Where a table that features read has fallen silent. A list of entities may well stop growing."""
        spec, end = self.spec, self.labels.instant
        if table.spec.static or table.spec.ahead or table.spec.covers.until:
            return None
        if table is self._outcomes and spec.complete_until is None:
            return None
        today = self.calendar.day(end)
        if table.exports is not None:  # A snapshot shows that the feed runs, though no row changed.
            days = np.unique(self.calendar.days(table.exports[table.exports < end]))
            rhythm = Rhythm(days, np.ones_like(days))
            if len(days) < MIN_DAYS or today - days[-1] <= LONG_STEP * np.diff(days).max():
                return None
            last, pause = int(days[-1]), rhythm.usual_step
        else:
            monitor = self.monitor(table.name, None)
            if (stopped := monitor.at(end).stopped) == NEVER or lists_entities(spec, table):
                return None
            last, rhythm = self.calendar.day(stopped) - 1, monitor.feed.before(today).rhythm()
            pause = rhythm[rhythm.days <= last].ordinary_silence()
        reason = (
            f"has been silent since {_day(last)}. Bring it up to date or, if it has ended for good, give it "
            f"`covers: {{until: {_day(last + 1)}}}`."
        )
        due = self.calendar.midnights(np.array([last + 1 + pause]))
        return Limit(int(self.calendar.shift(due, table.spec.delay)[0]), table.name, reason, is_inferred=True)

    def _other_ends(self, outcomes: Table) -> list[int]:
        """The last day that each other table has surely reached. A long period may be written as it begins."""
        tables = [self.tables[name] for name in self.spec.source_tables if name != outcomes.name]
        others = [each for each in tables if None in _clocks(each)]
        lengths = [int(each.spec.period.days) if each.spec.period else 0 for each in others]
        return [self._last_day(each, [None]) - days * (days > 31) for each, days in zip(others, lengths, strict=True)]

    def _exported_until(self, table: Table) -> int | None:
        """The end of a table's latest snapshot, if it has any."""
        exported = ALWAYS if table.exports is None else table.exported_until(self.now)
        return exported if self.calendar.is_real(np.array(exported)) else None

    def _rhythm(self, table: Table, clocks: list[str | None]) -> Rhythm:
        """The days that have begun, and the periods that have ended."""
        feeds = {clock: self.monitor(table.name, clock).feed for clock in clocks}
        rhythm = Feed.joined(list(feeds.values())).rhythm()
        takes_days = table.spec.period and table.spec.period.days >= 1 and None in clocks
        return rhythm[rhythm.days <= self.calendar.day(self.now) - bool(takes_days)]

    def _last_day(self, table: Table, clocks: list[str | None] | None = None) -> int:
        """The last day with a date in any of these clocks (default: all), strays aside."""
        rhythm = self._rhythm(table, _clocks(table) if clocks is None else clocks)
        days = rhythm.days[: len(rhythm) - leading_strays(rhythm.reversed(), shortest_silence=7, days_compared=100)]
        return int(days.max(initial=ALWAYS))

    def _date(self, table: Table, clock: str | None, day: int) -> str:
        times = table.timing(clock)[0]
        row = np.argmax((times >= self.calendar.midnight(day)) & (times < self.calendar.midnight(day + 1)))
        return f"{table.name}.{clock or table.spec.time} has a date on {_day(day)} (line {table.frame.index[row]})"

    def _when(self, instant: int) -> str:
        return f"{self.calendar.stamp(instant):%Y-%m-%d %H:%M}"


def _clocks(table: Table) -> list[str | None]:
    """The table's dates that say what has happened: its own time, which is None, and its other date columns."""
    columns = table.spec.columns
    dates = [name for name in table.last_instants if columns[name].known != "ahead" and not columns[name].expr]
    return [*dates] if table.spec.ahead or table.spec.static else [None, *dates]


def _day(day: int) -> str:
    return str(np.datetime64(int(day), "D"))


def lists_entities(spec: Spec, table: Table) -> bool:
    """Whether a row is an entity, so that a pause in the table takes nothing from the rows that there are."""
    if spec.population and spec.population.of == table.name and not spec.population.within:
        return True
    ids = [name for name in table.frame if name in (*spec.entity, *table.spec.key)]
    return set(spec.entity) == set(ids) and not table.frame.duplicated(ids).any()
