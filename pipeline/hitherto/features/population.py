"""Who gets a row at an instant."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.features.index import entities, rows_at
from hitherto.features.query import QueryRows
from hitherto.features.window import Window
from hitherto.history import History
from hitherto.spec.base import NamesEvents
from hitherto.spec.links import entity_link, listing_tables
from hitherto.time.calendar import ALWAYS, NEVER, Instants

ROWS_AT_ONCE = 2_000_000


def population_at(history: History, points: list[pd.Timestamp]) -> pd.DataFrame:
    """The entity and `as_of` of each member at each point, in order of point and entity."""
    everyone, instants = entities(history), history.calendar.instants(points)
    parts = []
    for some in np.array_split(instants, 1 + len(instants) * len(everyone) // ROWS_AT_ONCE):
        rows = everyone.iloc[np.tile(np.arange(len(everyone)), len(some))]
        rows = rows.assign(as_of=history.calendar.stamps(np.repeat(some, len(everyone))))
        parts.append(rows[is_member(QueryRows(history, rows))])
    return pd.concat(parts, ignore_index=True).astype(dict.fromkeys(history.spec.entity, "str"))


def is_member(query: QueryRows) -> NDArray[np.bool_]:
    return _is_listed(query) & _has_been_shown(query)


def _has_been_shown(query: QueryRows) -> NDArray[np.bool_]:
    """A static list is of today, so it names entities before anyone had heard of them. An event shows its own."""
    spec = query.spec
    timed = [name for name, table in spec.tables.items() if not table.static]
    timed = [name for name in timed if not (spec.exits and spec.exits.table == name)]
    showing = [name for name in timed if len(entity_link(spec, name)) == len(spec.entity)]
    if spec.row_table or not showing or not all(spec.tables[name].static for name in listing_tables(spec)):
        return np.ones(len(query), bool)
    return np.any([query.between(name, None, ALWAYS, NEVER).count() > 0 for name in showing], axis=0)


def _is_listed(query: QueryRows) -> NDArray[np.bool_]:
    population, now = query.spec.population, query.as_of
    if population is None:
        seen = [query.between(table, None, ALWAYS, now).count() > 0 for table in listing_tables(query.spec)]
        return np.any(seen, axis=0)

    begin = query.edge(-population.within) if population.within else query.start_of_time
    listed = query.between(population.of, None, begin, now)
    member = listed.count() > 0
    if exits := query.spec.exits:
        member &= _has_open_spell(
            query.between(population.of, None, ALWAYS, now) if population.within else listed, exits
        )
    if population.where:
        matching = listed.but(where=population.where)
        member &= rows_at(matching.slice.stream, matching.last()) == rows_at(listed.slice.stream, listed.last())
    return member


def _has_open_spell(starts: Window, exits: NamesEvents) -> NDArray[np.bool_]:
    query = starts.query
    ends = query.between(exits.of, None, ALWAYS, query.as_of)
    begun, ended = starts.count(), ends.count()
    if exits.table == starts.feature.table:
        return begun > ended
    # Two tables need not pair up: a rehire may overwrite the first start, and an exit may be entered twice. So the
    # later day decides. On the same day, only the counts tell a transfer from someone who left as they came.
    started, left = (query.calendar.start_of_day(window.last_time()) for window in (starts, ends))
    return (begun > 0) & ((ended == 0) | (started > left) | ((started == left) & (begun == ended + 1)))


def spell_ends(history: History, rows: pd.DataFrame, seen: pd.Timestamp | int | None) -> Instants:
    """When each row's entity left the population, as known at `seen`, or `NEVER`. Going quiet is not leaving."""
    population, query = history.spec.population, QueryRows(history, rows, NEVER if seen is None else seen)
    ends = np.full(len(rows), NEVER)
    if population and (exits := history.spec.exits):
        ends = query.between(exits.of, None, query.as_of, NEVER).first_time()
        starts = query.between(population.of, None, ALWAYS, query.as_of)
        had_left = (starts.count() > 0) & ~_has_open_spell(starts, exits)
        ends = np.where(had_left, query.as_of, ends)
    if population and population.where:
        ends = np.minimum(ends, query.between(population.of, ~population.where, query.as_of, NEVER).first_time())
    return np.maximum(ends, query.as_of)
