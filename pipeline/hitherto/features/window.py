"""What an aggregation is written against: one feature's events, as each row sees them."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.catalog.aggregations import AGGREGATIONS, DATES
from hitherto.errors import blaming
from hitherto.features.index import column_of, pick, places_of, relative_column, rows_at, written_at
from hitherto.features.slices import NO_VALUES, Measure, WindowSlice, fold_together
from hitherto.features.streams import Floats, Places
from hitherto.kernels.sorting import gather
from hitherto.spec.features import Aggregate
from hitherto.spec.links import clock_of, column_named, group_of
from hitherto.time.calendar import NEVER, Instants

if TYPE_CHECKING:
    from hitherto.features.query import QueryRows


@dataclass(eq=False)
class Window:
    """Each method gives one value for each row of the query."""

    query: "QueryRows"
    feature: Aggregate
    begin: Instants
    end: Instants
    own_rows: Callable[[WindowSlice], Places] | None = None
    """Finds the event that each row must not count, where there is one."""
    shared: bool = True
    """Whether the query keeps the results for other features."""
    consulted: list["Window | WindowSlice"] = field(default_factory=list)
    """The other windows that an aggregation read."""

    def apply(self, agg: str) -> pd.Series:
        return pd.Series(AGGREGATIONS[agg].compute(self), copy=False)

    @cached_property
    def slice(self) -> WindowSlice:
        stream, grouped = self.query.events(self.feature)
        if self.shared:
            view = self.query.slice(stream, grouped, self.begin, self.end)
        else:
            view = WindowSlice(stream, grouped, self.begin, self.end)
            view.skip = self.own_rows(view) if self.own_rows else None
        self.consulted.append(view)
        return view

    def reads(self) -> list[Instants]:
        """The latest known-times that the kernels read for this window, and to find each row's group."""
        group = group_of(self.query.spec, self.feature)
        finder = [self.query.latest(group)] if group and not self.query.carries(group) else []
        reads = []
        for other in (*self.consulted, *finder):
            reads += other.reads if isinstance(other, WindowSlice) else other.reads()
        return reads

    def but(self, **changes: Any) -> "Window":
        """The same interval of time, with other settings of the feature."""
        other = replace(self, feature=self.feature.model_copy(update=changes), consulted=[])
        self.consulted.append(other)
        return other

    @cached_property
    def type(self) -> str | None:
        """The type of the column, or None for a whole table."""
        name = self.feature.column
        return column_named(self.query.spec, self.feature.table, name).type if name else None

    @property
    def column(self) -> pd.Series:
        history, feature = self.query.history, self.feature
        assert feature.column
        if feature.relative_to:
            return relative_column(history, feature.table, feature.column, feature.relative_to)
        return column_of(history, feature.table, feature.column)

    def measure(self, name: Hashable, build: Callable[[], Floats]) -> Measure:
        """A number for each event of the stream, worked out from this column."""
        key = self.feature.column, self.feature.relative_to, name
        return Measure(key, self.slice.stream.measure(key, build))

    @cached_property
    def numbers(self) -> Measure:
        """The column's values. Anything but a number stands in as its rank."""
        if self.type is None:
            return places_of(self.slice.stream)

        def build() -> Floats:
            if self.type in ("number", "flag"):
                return gather(self.column.to_numpy(), self.slice.stream.rows)
            ranks = self.column.array.codes if self.type in ("id", "category") else pd.factorize(self.column, True)[0]
            return np.where(ranks < 0, np.nan, ranks)[self.slice.stream.rows]

        return self.measure("numbers", build)

    @cached_property
    def places(self) -> Measure:
        """The place of each event that has a value."""
        values = self.numbers.values
        if self.measure("has gaps", lambda: np.array([np.isnan(values).any()], float)).values[0]:
            return self.measure("places", lambda: np.where(np.isnan(values), np.nan, np.arange(len(values))))
        return places_of(self.slice.stream)

    @property
    def written(self) -> Instants:
        """The time of each row's event in the table, as written."""
        table = self.feature.table
        return written_at(self.query.history, table, clock_of(self.query.spec, table, self.feature.column))

    def moment(self, moment: str, measure: Measure | None = None) -> Floats:
        if measure is None and self.type is None:
            return self.slice.moment(NO_VALUES, "rows")
        return self.slice.moment(measure or self.numbers, moment)

    def fold(self, wanted: list[tuple[Measure, str]]) -> None:
        """Computes several moments in one pass, ahead of the calls to `moment`."""
        fold_together((self.slice, measure, moment) for measure, moment in wanted)

    def statistic(self, statistic: str, parameter: float = np.nan) -> Floats:
        return self.slice.statistic(self.numbers, statistic, parameter)

    def count(self) -> Floats:
        return self.moment("count")

    def first(self, with_value: bool = False) -> Floats:
        """The place of the first event, or of the first that has a value."""
        return self.moment("min", self.places if with_value else places_of(self.slice.stream))

    def last(self, back: int = 1, with_value: bool = False) -> Floats:
        """The place of the last event, or of the one so many back."""
        places = self.places if with_value else places_of(self.slice.stream)
        if back == 1:
            return self.moment("max", places)
        self.fold([(places, "max"), (places, "min"), (places, "count")])
        last, count = self.moment("max", places), self.moment("count", places)
        if not np.any(last - self.moment("min", places) + 1 > count):  # No row has a hole among its events.
            return np.where(count >= back, last - back + 1, np.nan)
        return self.slice.statistic(places, "nth_last", back)

    def value_at(self, places: Floats) -> pd.Series:
        return pick(self.column, rows_at(self.slice.stream, places))

    def time_at(self, places: Floats) -> Instants:
        """The times as written, with `NEVER` for no event."""
        rows = rows_at(self.slice.stream, places)
        return np.where(rows < 0, NEVER, self.written[rows]) if len(self.written) else np.full(len(rows), NEVER)

    def first_time(self) -> Instants:
        return self.time_at(self.first(with_value=True))

    def last_time(self, back: int = 1) -> Instants:
        return self.time_at(self.last(back, with_value=True))

    def days_between(self, earlier: Instants, later: Instants) -> Floats:
        return self.query.calendar.days_between(earlier, later)


def fold_ahead(windows: Mapping[str, Window], *also: tuple[WindowSlice, Measure, str]) -> None:
    """Lets the plain counts, sums and means of a table share one pass over it."""
    plain = []
    for name, window in windows.items():
        with blaming(name):
            if (moment := AGGREGATIONS[window.feature.agg].moment) and window.type not in DATES and window.slice:
                plain.append((window, moment))
    plain.sort(key=lambda each: each[0].feature.window.days if each[0].feature.window else np.inf)
    # Rows are counted along with any column, so a table's own count needs no pass of its own.
    carriers = {view.stream: measure for view, measure, _ in also}
    carriers |= {window.slice.stream: window.numbers for window, _ in plain if window.type}
    wanted = list(also)
    for window, moment in plain:
        measure = window.numbers if window.type else carriers.get(window.slice.stream, NO_VALUES)
        wanted.append((window.slice, measure, moment if window.type else "rows"))
    fold_together(wanted)
