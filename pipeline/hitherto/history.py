"""A project's clean tables, and the indexes built on them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import pandas as pd

from hitherto.lazy import Memo
from hitherto.spec import Spec
from hitherto.time.calendar import Calendar
from hitherto.time.completeness import Completeness
from hitherto.time.coverage import FeedMonitor
from hitherto.time.feed import Feed
from hitherto.time.table import Table


def _clock() -> int:
    return Calendar().instant(pd.Timestamp.now("UTC"))


@dataclass
class History:
    spec: Spec
    tables: dict[str, Table]
    now: int = field(default_factory=_clock)
    """Read once, so that every part of a run has the same clock."""
    sample_of: "History | None" = None
    """Where the tables hold only some entities, the history whose feeds show what they cover."""
    known_before: int | None = None
    """The instant from which everything was removed."""
    once: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)
    """Keeps each index for the rest of the run."""
    summaries: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)
    """Keeps what is too small to be worth forgetting."""

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.spec.timezone)

    @cached_property
    def completeness(self) -> Completeness:
        return Completeness(self.spec, self.tables, self.monitor, self.calendar, self.now)

    @cached_property
    def complete_until(self) -> pd.Timestamp:
        return self.calendar.stamp(self.completeness.labels.instant)

    @cached_property
    def ready_until(self) -> pd.Timestamp:
        """The last instant that can be predicted: `complete_until`, or earlier if a table of features has stopped."""
        return self.calendar.stamp(self.completeness.points.instant)

    @property
    def strays(self) -> list[str]:
        return self.completeness.strays

    def feed(self, name: Hashable, build: Callable[["History"], Feed]) -> Feed:
        """A feed, which is built once and from all entities' rows."""
        if self.sample_of is None:
            return self.summaries(("feed", name), lambda: build(self))
        whole = self.sample_of.feed(name, build)
        if self.known_before is None:
            return whole
        return self.summaries(("feed", name), partial(whole.before, self.calendar.day(self.known_before)))

    def monitor(self, table: str, clock: str | None) -> FeedMonitor:
        """The coverage of a table's rows, or of the dates in its column `clock`. A roll-up has its source's."""
        if self.spec.tables[table].rollup:
            return self.monitor(self.spec.origin(table), None)

        def build() -> FeedMonitor:
            feed = self.feed((table, clock), lambda whole: Feed.of_table(whole.tables[table], clock, self.calendar))
            longest_silence = self.spec.longest_silence if table == self.spec.origin(self.spec.predict.table) else None
            return FeedMonitor(feed, self.tables[table].spec, self.calendar, longest_silence)

        return self.summaries(("monitor", table, clock), build)

    def before(self, time: pd.Timestamp) -> "History":
        """What a run at `time` would have had: everything not yet known is physically removed."""
        instant = self.calendar.instant(time)
        spec = self.spec.model_copy(update={"complete_until": time})
        tables = {name: table.before(instant) for name, table in self.tables.items()}
        return History(spec, tables, self.now, self.sample_of, instant)

    def forget(self) -> None:
        """Frees the indexes, which take as much memory as the tables. Any that is needed again is rebuilt."""
        self.once.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return History, (self.spec, self.tables, self.now)  # Indexes are quicker to rebuild than to send.
