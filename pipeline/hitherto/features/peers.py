"""Aggregations over the members of a group: headcount, attrition, and where an entity stands among its peers.

Membership is itself a stream. An entity's group, value and place in the population can change only when something
about it becomes known or runs out, so it is worked out once for each interval between two such changes.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hitherto.features.index import entities, entity_columns, first_shown
from hitherto.features.keys import Keys
from hitherto.features.population import is_member
from hitherto.features.query import QueryRows
from hitherto.features.slices import GroupedQueries, Measure, WindowSlice, fold_together
from hitherto.features.streams import Floats, Places, Stream
from hitherto.features.summaries import ratio
from hitherto.features.window import Window
from hitherto.history import History
from hitherto.kernels.sorting import sort_groups
from hitherto.spec.duration import Duration
from hitherto.spec.features import Aggregate
from hitherto.spec.links import Field, column_named, entity_link, group_of, listing_tables
from hitherto.time.calendar import NEVER, Instants
from hitherto.time.table import ONE_DAY

FEW_INSTANTS = 8


class Intervals(NamedTuple):
    """Nothing about the entity changes for an instant t with `after < t <= until`."""

    entity: Places
    after: Instants
    until: Instants


class Membership(NamedTuple):
    """The intervals in which an entity is in the population, with a row for each."""

    query: QueryRows
    after: Instants
    until: Instants


def headcount(window: Window) -> Floats:
    return _headcount_at(window, window.end)


def attrition(window: Window) -> Floats:
    """Leavers over the mean of the group's headcounts at the start and the end of the window."""
    return ratio(window.count(), (_headcount_at(window, window.begin) + _headcount_at(window, window.end)) / 2)


def percentile(window: Window) -> Floats:
    view, values, own = _peers(window)
    return view.statistic(values, "percentile", own)


def position(window: Window) -> Floats:
    view, values, own = _peers(window)
    fold_together([(view, values, "min"), (view, values, "max")])
    least = view.moment(values, "min")
    return ratio(own - least, view.moment(values, "max") - least)


def ratio_to_median(window: Window) -> Floats:
    view, values, own = _peers(window)
    return ratio(own, view.statistic(values, "quantile", 0.5))


def _headcount_at(window: Window, instants: Instants) -> Floats:
    view, values = _members(window, instants, None)
    return view.moment(values, "count")


def _peers(window: Window) -> tuple[WindowSlice, Measure, Floats]:
    latest = window.feature.model_copy(update={"agg": "last", "among": None, "description": None})
    own = window.query.window(latest)
    window.consulted.append(own)
    return *_members(window, window.query.as_of, latest), own.apply("last").to_numpy()


def _members(window: Window, instants: Instants, value: Aggregate | None) -> tuple[WindowSlice, Measure]:
    """The members of each row's group at these instants, as known then, each with its latest value."""
    query, group = window.query, group_of(window.query.spec, window.feature)
    instants_asked = query.once(("instants", id(instants)), lambda: np.sort(pd.unique(instants)))
    # At a few instants it is quicker to look at everyone than to find their changes, and one look serves every feature.
    tracked = None if len(instants_asked) <= FEW_INSTANTS else (group, value)
    membership = query.once(
        ("membership", id(instants), tracked), lambda: _membership(query.history, instants_asked, tracked)
    )

    def grouped() -> WindowSlice:
        ours, theirs = (Keys.of([each.ids(group)] if group else [], len(each)) for each in (query, membership.query))
        stream = Stream.of(theirs, membership.after, membership.after, membership.until)
        return WindowSlice(stream, GroupedQueries(ours, instants), query.start_of_time, instants)

    view = query.once(("members", id(membership), group), grouped)
    window.consulted.append(view)

    def values() -> Floats:
        return membership.query.aggregate(value).to_numpy()[view.stream.rows] if value else np.ones(len(view.stream))

    return view, Measure(value, view.stream.measure(value, values))


def _membership(
    history: History, instants_asked: Instants, tracked: tuple[Field | None, Aggregate | None] | None
) -> Membership:
    everyone = entities(history)
    if tracked is None:
        entity, until = np.tile(np.arange(len(everyone)), len(instants_asked)), np.repeat(instants_asked, len(everyone))
        after = until - 1
    else:
        entity, after, until = history.once(("intervals", tracked), lambda: _intervals(history, *tracked))
    if any(history.spec.tables[name].static for name in listing_tables(history.spec)):
        parts = {part: everyone[part].array for part in everyone}
        shown = history.once("first shown", lambda: first_shown(history, parts, len(everyone)))
        after = np.maximum(after, shown[entity])

    # An interval is the same throughout, so it is looked at when it is first instants_asked about.
    sampled_at = np.append(instants_asked, NEVER + 1)[np.searchsorted(instants_asked, after, "right")]
    intervals = np.flatnonzero(sampled_at <= until)
    rows = everyone.iloc[entity[intervals]].assign(as_of=history.calendar.stamps(sampled_at[intervals]))
    member = is_member(QueryRows(history, rows))
    return Membership(QueryRows(history, rows[member]), after[intervals[member]], until[intervals[member]])


def _intervals(history: History, group: Field | None, value: Aggregate | None) -> Intervals:
    spec, everyone = history.spec, entities(history)
    lifetimes: dict[str, set[Duration | None]] = {
        table: {spec.population.within if spec.population else None} for table in listing_tables(spec)
    }
    if spec.exits:
        lifetimes.setdefault(spec.exits.table, set())
    if group and group.column not in spec.entity:
        lifetimes.setdefault(group.table, set()).add(column_named(spec, *group).expires)
    if value and value.column:
        lifetime = value.window or column_named(spec, value.table, value.column).expires
        lifetimes.setdefault(value.table, set()).add(lifetime)

    owners, changes = [], []
    for name, lengths in lifetimes.items():
        entity, rows = _owners(history, name)
        for times in _change_times(history, name, [length for length in lengths if length]):
            owners.append(np.where(times[rows] < NEVER, entity, -1))
            changes.append(times[rows])
    starts, _, after = sort_groups(np.concatenate(owners), len(everyone), np.concatenate(changes))
    entity = np.repeat(np.arange(len(everyone)), np.diff(starts))
    until = np.where(np.diff(entity, append=-1) == 0, np.roll(after, -1), NEVER)
    lasts = after < until
    return Intervals(entity[lasts], after[lasts], until[lasts])


def _owners(history: History, table: str) -> tuple[Places, Places]:
    """Each pair of an entity and a row of the table that is about it."""
    everyone, link = entities(history), entity_link(history.spec, table)
    ours = Keys.of([everyone[part].array for part in link], len(everyone))
    theirs = Keys.of(entity_columns(history, table), len(history.tables[table]))
    groups = np.append(theirs.found_in(ours.labels), -1)[theirs.codes]
    pairs = pd.DataFrame({"group": ours.codes, "entity": np.arange(len(everyone))}).merge(
        pd.DataFrame({"group": groups, "row": np.arange(len(groups))})
    )
    return pairs["entity"].to_numpy(), pairs["row"].to_numpy()


def _change_times(history: History, name: str, lifetimes: list[Duration]) -> list[Instants]:
    """Every time after which a row of the table may count differently."""
    table, calendar = history.tables[name], history.calendar
    event_times = [table.at, *table.last_instants.values()]
    changes = [*event_times, *table.revealed.values(), *([] if table.until is None else [table.until])]
    for lifetime in lifetimes:
        for times in event_times:
            lapses = calendar.shift(times + 1, lifetime)
            # A month after January 31 is in February, but a window of a month holds that day until March.
            changes += [lapses - 1, *([calendar.shift(lapses, ONE_DAY) - 1] if lifetime.months else [])]
    return [table.known, *(np.where((times > table.known) & (times < NEVER - 1), times, NEVER) for times in changes)]
