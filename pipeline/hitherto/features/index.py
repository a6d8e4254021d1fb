"""Builds each stream of a history once: grouped, put in order, and filtered by `where`."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hitherto.expr.evaluate import matches
from hitherto.features.keys import Keys, as_ids
from hitherto.features.slices import GroupedQueries, Measure, WindowSlice
from hitherto.features.streams import Floats, Places, Stream
from hitherto.frames import stack
from hitherto.history import History
from hitherto.spec.duration import Duration
from hitherto.spec.expression import Expression
from hitherto.spec.features import EVERYONE
from hitherto.spec.links import (
    Field,
    clock_of,
    column_named,
    date_clock,
    entity_link,
    join_columns,
    listing_tables,
    lookup_source,
)
from hitherto.time.calendar import ALWAYS, NEVER, Instants


class StreamKey(NamedTuple):
    """Names a stream."""

    table: str
    key: tuple[str | Field, ...]
    """The table's columns that group its events. A `Field` is the value that an event's entity had at the time."""
    clock: str | None = None
    """The date column that times the events, where that is not the row's own time."""
    where: Expression | None = None
    once_shown: bool = False
    """Whether a static row waits until a timed table has shown its entity (time rule 10)."""


def stream_of(history: History, source: StreamKey) -> Stream:
    source = source._replace(once_shown=source.once_shown and history.tables[source.table].spec.static)
    return history.once(source, lambda: _filtered(history, source))


def column_of(history: History, table: str, name: str) -> pd.Series:
    """A column of the table, its own or looked up."""
    frame = history.tables[table].frame
    if name in frame:
        return frame[name]

    def look_up() -> pd.Series:
        source = lookup_source(history.spec, table, name)
        assert source
        return _as_it_stood(history, table, None, source, join_columns(history.spec, table, name)).rename(name)

    return history.once(("column", table, name), look_up)


def relative_column(history: History, table: str, name: str, group: str) -> pd.Series:
    """Each value less the mean of its group over the year up to it, as that was known with the value."""

    def build() -> pd.Series:
        clock, values = clock_of(history.spec, table, name), column_of(history, table, name)
        key = () if group == EVERYONE else (group,)
        stream, (at, known) = stream_of(history, StreamKey(table, key, clock)), history.tables[table].timing(clock)
        keys = Keys.of([as_categorical(column_of(history, table, each)) for each in key], len(at))
        grouped = GroupedQueries(keys, np.minimum(known + 1, NEVER))
        begin = history.calendar.shift(at, Duration(-1, "y"))
        measure = Measure(name, stream.measure(name, lambda: values.to_numpy()[stream.rows]))
        return values - WindowSlice(stream, grouped, begin, at + 1).moment(measure, "mean")

    return history.once(("relative", table, name, group), build)


def written_at(history: History, table: str, clock: str | None) -> Instants:
    """The times of a table's events as they were written."""
    if not date_clock(history.spec, table, clock):
        # A column that is computed from several hidden ones happens with the last of them.
        return history.tables[table].last_instants.get(clock or "", history.tables[table].written)
    return history.once(
        ("written", table, clock), lambda: history.calendar.instants(column_of(history, table, str(clock)))
    )


def places_of(stream: Stream) -> Measure:
    """Each event's own place. The greatest in a window is its last event."""
    return Measure(None, stream.measure(None, lambda: np.arange(len(stream), dtype=np.float64)))


def rows_at(stream: Stream, places: Floats) -> Places:
    """The table's rows at places that a kernel gave, with -1 for none."""
    if places.min(initial=0) >= 0:
        return stream.rows[places.astype(np.int64)]
    rows = np.full(len(places), -1)
    found = np.flatnonzero(places >= 0)
    rows[found] = stream.rows[places[found].astype(np.int64)]
    return rows


def pick(column: pd.Series, rows: Places) -> pd.Series:
    return pd.Series(pd.api.extensions.take(column.array, rows, allow_fill=True), dtype=column.dtype, copy=False)


def _ordered(history: History, source: StreamKey) -> Stream:
    table = history.tables[source.table]
    at, known = table.timing(source.clock)
    keys = Keys.of([_key_column(history, source, part) for part in source.key], len(table))
    if source.clock:
        keys = Keys(np.where(at < NEVER, keys.codes, -1), keys.labels)
    if source.once_shown:
        known = np.maximum(known, _first_shown(history, source.table))
    return Stream.of(keys, at, known, table.until)


def _key_column(history: History, source: StreamKey, part: str | Field) -> pd.Categorical:
    if isinstance(part, str):
        return as_categorical(column_of(history, source.table, part))
    ours, theirs = (entity_link(history.spec, table) for table in (source.table, part.table))
    join = {ours[name]: theirs[name] for name in theirs if name in ours}
    return as_categorical(_as_it_stood(history, source.table, source.clock, part, join, source.once_shown))


def as_categorical(column: pd.Series) -> pd.Categorical:
    return column.array if isinstance(column.dtype, pd.CategoricalDtype) else pd.Categorical(column)


def _filtered(history: History, source: StreamKey) -> Stream:
    """Where `where` reads a hidden column, an event is split into the intervals before and after it is revealed."""
    table, unfiltered = history.tables[source.table], source._replace(where=None)
    stream = history.once(("ordered", unfiltered), lambda: _ordered(history, unfiltered))
    where = table.spec.where & source.where if table.spec.where else source.where
    if where is None:
        return stream

    hidden = {name: table.revealed[name][stream.rows] for name in where.names if name in table.revealed}
    if hidden:
        ends = np.full(len(stream), NEVER) if stream.until is None else stream.until
        reveals = np.column_stack([np.clip(times, stream.known, ends) for times in hidden.values()])
        edges = np.column_stack([stream.known, np.sort(reveals, axis=1), ends])
        places, interval = np.nonzero(edges[:, :-1] < edges[:, 1:])
        stream = stream.select(places, edges[places, interval], edges[places, interval + 1])
        hidden = {name: times[places] for name, times in hidden.items()}

    def as_seen(name: str) -> pd.Series:
        rows = np.where(hidden[name] <= stream.known, stream.rows, -1) if name in hidden else stream.rows
        return pick(column_of(history, source.table, name), rows).rename(name)

    declared = {name: column_named(history.spec, source.table, name) for name in where.names}
    matching = matches(where, as_seen, len(stream), history.calendar, declared)
    return stream.select(np.flatnonzero(matching))


def _as_it_stood(
    history: History, table: str, clock: str | None, source: Field, join: dict[str, str], once_shown: bool = False
) -> pd.Series:
    """For each row of `table`, the latest value of `source` at the row's own time, as it was known with that row."""
    at, known = history.tables[table].timing(clock)
    if once_shown:
        known = np.maximum(known, _first_shown(history, table))
    if history.tables[table].spec.static and clock is None:
        at = known
    stream = stream_of(history, StreamKey(source.table, tuple(join.values()), clock_of(history.spec, *source)))
    keys = Keys.of([as_categorical(column_of(history, table, name)) for name in join], len(at))
    expires = column_named(history.spec, *source).expires
    begin = history.calendar.shift(at + 1, -expires) if expires else np.full(len(at), ALWAYS)
    grouped = GroupedQueries(keys, np.minimum(known + 1, NEVER))
    latest = WindowSlice(stream, grouped, begin, at + 1).moment(places_of(stream), "max")
    return pick(column_of(history, *source), rows_at(stream, latest))


def entity_columns(history: History, table: str) -> list[pd.Categorical]:
    """The parts of the entity that the table is linked by."""
    return [as_categorical(column_of(history, table, name)) for name in entity_link(history.spec, table).values()]


def entities(history: History) -> pd.DataFrame:
    """Every entity that is ever listed, in order."""

    def build() -> pd.DataFrame:
        parts, tables = history.spec.entity, listing_tables(history.spec)
        if len(parts) == len(tables) == 1:
            ids = entity_columns(history, tables[0])[0]
            return pd.DataFrame({parts[0]: pd.Categorical.from_codes(np.arange(len(ids.categories)), dtype=ids.dtype)})
        keys = [Keys.of(entity_columns(history, table), len(history.tables[table])) for table in tables]
        listed = stack([each.labels.to_frame(index=False).set_axis(parts, axis=1) for each in keys])
        return listed.drop_duplicates().sort_values(parts, ignore_index=True).astype("str").astype("category")

    return history.once("entities", build)


def entity_ids(history: History, part: str, values: pd.Series) -> pd.Categorical:
    """A part of the entity as ids. Those that are already spelled as the tables spell them need no cleansing."""
    if not isinstance(values.dtype, pd.CategoricalDtype | pd.StringDtype):
        return as_ids(values).array
    listed = entities(history)[part].dtype
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.categories is listed.categories:
        return values.array
    codes, distinct = pd.factorize(values)
    places = listed.categories.get_indexer(distinct)
    if (places < 0).any():
        return as_ids(values).array
    return pd.Categorical.from_codes(np.append(places, -1)[codes], dtype=listed, validate=False)


def first_shown(history: History, parts: dict[str, pd.Categorical], size: int) -> Instants:
    """When a timed table first showed each of these entities."""
    if not parts:
        return np.full(size, ALWAYS)
    keys = Keys.of(list(parts.values()), size)
    shown = np.full(len(keys.labels) + 1, NEVER)
    for name, table in history.tables.items():
        theirs = dict(zip(entity_link(history.spec, name), entity_columns(history, name), strict=True))
        if not table.spec.static and theirs.keys() >= parts.keys():
            other = Keys.of([theirs[part] for part in parts], len(table))
            np.minimum.at(shown, np.append(other.found_in(keys.labels), -1)[other.codes], table.known)
    shown[-1] = NEVER
    return shown[keys.codes]


def _first_shown(history: History, static: str) -> Instants:
    parts = dict(zip(entity_link(history.spec, static), entity_columns(history, static), strict=True))
    return first_shown(history, parts, len(history.tables[static]))
