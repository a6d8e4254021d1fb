"""Rows at their own instants, and the windows that they look through."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from hitherto.catalog.aggregations import AGGREGATIONS
from hitherto.errors import InputError
from hitherto.features.index import StreamKey, as_categorical, entity_ids, stream_of
from hitherto.features.keys import Keys, as_ids
from hitherto.features.slices import GroupedQueries, WindowSlice
from hitherto.features.streams import Stream
from hitherto.features.window import Window
from hitherto.history import History
from hitherto.lazy import Memo
from hitherto.spec.duration import NO_TIME, Duration
from hitherto.spec.expression import Expression
from hitherto.spec.features import Aggregate
from hitherto.spec.links import (
    Field,
    clock_of,
    column_named,
    entity_link,
    field_named,
    group_column,
    group_of,
    shared_id,
)
from hitherto.time.calendar import ALWAYS, NEVER, Calendar, Instants


class QueryRows:
    """A frame of entity and `as_of`. Each row sees what was known before its `as_of`, or before `seen` if given."""

    def __init__(self, history: History, rows: pd.DataFrame, seen: pd.Timestamp | int | None = None) -> None:
        if absent := [name for name in (*history.spec.entity, "as_of") if name not in rows]:
            raise InputError(f'the rows have no column "{absent[0]}". They need the entity and "as_of".')
        self.history, self.spec, self.calendar, self.rows = history, history.spec, history.calendar, rows
        self.as_of = _instants(rows["as_of"], self.calendar)
        instant = self.calendar.instant(seen) if isinstance(seen, pd.Timestamp) else seen
        self.seen = self.as_of if instant is None else np.full(len(rows), instant)
        self.once = Memo()
        """Keeps what the features of these rows share."""

    def __len__(self) -> int:
        return len(self.rows)

    def aggregate(self, feature: Aggregate) -> pd.Series:
        return self.window(feature).apply(feature.agg)

    def window(self, feature: Aggregate) -> Window:
        """The window that a feature describes (time rule 4)."""
        declared = column_named(self.spec, feature.table, feature.column) if feature.column else None
        aggregation = AGGREGATIONS[feature.agg]
        length = feature.window or (declared.expires if declared and aggregation.reads_attribute else None)
        if feature.next:
            return Window(self, feature, self.as_of, self.edge(feature.next))
        if aggregation.looks_ahead:
            return Window(self, feature, self.as_of, self.end_of_time)
        is_fixed_ahead = declared and declared.known == "ahead" and aggregation.reads_attribute
        begin = self.edge(-feature.offset, -length) if length else self.start_of_time
        end = self.end_of_time if is_fixed_ahead and not length and not feature.offset else self.edge(-feature.offset)
        return Window(self, feature, begin, end)

    def between(self, of: str, where: Expression | None, start: Instants | int, end: Instants | int) -> Window:
        """The entity's events in `[start, end)`, wherever that lies. A table without it is reached by a shared id."""
        feature = Aggregate(of=of, agg="count", where=where, by=shared_id(self.spec, of.partition(".")[0]))
        begin, stop = (edge if isinstance(edge, np.ndarray) else np.full(len(self), edge) for edge in (start, end))
        return Window(self, feature, begin, stop, shared=False)

    def edge(self, first: Duration, second: Duration = NO_TIME) -> Instants:
        """Each row's instant after two steps. Steps in one unit are added up first, so that month ends do not drift."""
        if first.months and second.months:
            first, second = Duration(first.months + second.months, "mo"), NO_TIME
        steps = tuple(step for step in (first, second) if step)
        return self.once(steps, lambda: self.calendar.shift(self.calendar.shift(self.as_of, first), second))

    @cached_property
    def start_of_time(self) -> Instants:
        return np.full(len(self), ALWAYS)

    @cached_property
    def end_of_time(self) -> Instants:
        return np.full(len(self), NEVER)

    def latest(self, field: Field) -> Window:
        """The window whose last event holds each row's current value of an attribute."""
        return self.once(("latest", field), lambda: self.window(Aggregate(of=str(field), agg="last")))

    def carries(self, field: Field) -> bool:
        """Whether the rows themselves hold this column."""
        is_own = field.table == self.spec.row_table and field.column in self.spec.given
        return field.column in self.spec.entity or (is_own and field.column in self.rows)

    def ids(self, part: str | Field) -> pd.Categorical:
        """A part of the entity, or the group that each row is in at its instant."""
        return self.once(("ids", part), lambda: self._ids(part))

    def _ids(self, part: str | Field) -> pd.Categorical:
        if isinstance(part, str):
            return entity_ids(self.history, part, self.rows[part])
        if part.column in self.spec.entity:
            return self.ids(part.column)
        if not self.carries(part):
            return as_categorical(self.latest(part).apply("last"))
        values = self.rows[part.column]
        return as_categorical(as_ids(values) if column_named(self.spec, *part).type in ("id", "category") else values)

    def grouped(self, key: Sequence[str | Field]) -> GroupedQueries:
        columns = [self.ids(part) for part in key]
        return self.once(("grouped", *key), lambda: GroupedQueries(Keys.of(columns, len(self)), self.seen))

    def events(self, feature: Aggregate) -> tuple[Stream, GroupedQueries]:
        """The stream that a feature summarises, and these rows grouped to match it."""
        ours: list[str | Field]
        theirs: list[str | Field]
        if group := group_of(self.spec, feature):
            ours, theirs = [group], [group_column(self.spec, feature, group) or group]
        else:
            link = {} if feature.by else entity_link(self.spec, feature.table)
            ours, theirs = list(link), list(link.values())
        if feature.same:
            ours, theirs = [*ours, field_named(self.spec, feature.same)], [*theirs, feature.same]
        clock = clock_of(self.spec, feature.table, feature.column)
        source = StreamKey(feature.table, tuple(theirs), clock, feature.where, once_shown=bool(feature.by))
        return stream_of(self.history, source), self.grouped(ours)

    def slice(self, stream: Stream, grouped: GroupedQueries, begin: Instants, end: Instants) -> WindowSlice:
        """One slice for all the features that look through it, so that each result is computed once."""
        parts = stream, grouped, begin, end
        return self.once(("slice", *map(id, parts)), lambda: WindowSlice(*parts))


def _instants(as_of: pd.Series, calendar: Calendar) -> Instants:
    """Text must be ISO 8601, so that no day is taken for a month."""
    try:
        times = as_of if as_of.dtype.kind == "M" else pd.to_datetime(as_of.astype("str"), format="ISO8601")
    except ValueError as error:
        cause = str(error).splitlines()[0].partition(". ")[0]
        raise InputError(f'the rows\' "as_of" cannot be read: {cause}. Convert it with pandas.to_datetime.') from None
    instants = calendar.instants(times)
    if instants.max(initial=0) >= NEVER:
        raise InputError(f'row {int(instants.argmax())} has no "as_of". Give every row a time.')
    return instants
