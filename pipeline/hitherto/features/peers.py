"""Aggregations over the members of a group: headcount, attrition, and where an entity stands among its peers.

Membership is itself a stream. An entity's group, value and place in the population can change only when something
about it becomes known or runs out, so it is worked out once for each stretch between two such turns.
"""

from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from hitherto.features.index import entity_columns, first_shown
from hitherto.features.kernels.sorting import frozen, sort_groups
from hitherto.features.keys import Keys
from hitherto.features.population import entities, is_member
from hitherto.features.probe import Probe
from hitherto.features.spans import Askers, Measure, Span, fold_together
from hitherto.features.streams import Floats, Places, Stream
from hitherto.features.summaries import ratio
from hitherto.features.window import Window
from hitherto.history import History
from hitherto.spec.duration import Duration
from hitherto.spec.features import Aggregate
from hitherto.spec.links import Field, column_named, entity_link, group_of, listing_tables
from hitherto.time.calendar import NEVER, Instants
from hitherto.time.table import ONE_DAY


class Stretches(NamedTuple):
    """Nothing about the entity changes for an instant t with `after < t <= until`."""

    entity: Places
    after: Instants
    until: Instants


def headcount(window: Window) -> Floats:
    return _headcount_at(window, window.end)


def attrition(window: Window) -> Floats:
    """Leavers over the mean of the group's headcounts at the start and the end of the window."""
    return ratio(window.count(), (_headcount_at(window, window.begin) + _headcount_at(window, window.end)) / 2)


def percentile(window: Window) -> Floats:
    span, values, own = _peers(window)
    return span.statistic(values, "percentile", own)


def position(window: Window) -> Floats:
    span, values, own = _peers(window)
    fold_together([(span, values, "min"), (span, values, "max")])
    least = span.moment(values, "min")
    return ratio(own - least, span.moment(values, "max") - least)


def ratio_to_median(window: Window) -> Floats:
    span, values, own = _peers(window)
    return ratio(own, span.statistic(values, "quantile", 0.5))


def _headcount_at(window: Window, instants: Instants) -> Floats:
    span, values = _members(window, instants, None)
    return span.moment(values, "count")


def _peers(window: Window) -> tuple[Span, Measure, Floats]:
    latest = window.feature.model_copy(update={"agg": "last", "among": None, "description": None})
    own = window.probe.window(latest)
    window.consulted.append(own)
    return *_members(window, window.probe.as_of, latest), own.apply("last").to_numpy()


def _members(window: Window, instants: Instants, value: Aggregate | None) -> tuple[Span, Measure]:
    """The members of each row's group at these instants, as known then, each with its latest value."""
    probe, group = window.probe, group_of(window.probe.spec, window.feature)

    def build() -> tuple[Span, Measure, Instants]:
        history = probe.history
        stretches = history.once(("stretches", group, value), lambda: _stretches(history, group, value))
        asked = np.append(np.unique(instants), NEVER + 1)
        is_asked = asked[np.searchsorted(asked, stretches.after, "right")] <= stretches.until
        entity, after, until = (column[is_asked] for column in stretches)
        # A stretch is the same throughout, so it is looked at when first asked about.
        as_of = history.calendar.stamps(asked[np.searchsorted(asked, after, "right")])
        others = Probe(history, entities(history).iloc[entity].assign(as_of=as_of))
        keys = Keys.of([others.ids(group)] if group else [], len(others))
        stream = Stream.of(Keys(np.where(is_member(others), keys.codes, -1), keys.labels), after, after, until)
        values = others.aggregate(value).to_numpy()[stream.rows] if value else np.ones(len(stream))
        askers = Askers(Keys.of([probe.ids(group)] if group else [], len(probe)), instants)
        return Span(stream, askers, probe.start_of_time, instants), Measure(None, frozen(values, np.float64)), instants

    key = "members", group, value, id(instants)
    if key not in probe.built:
        probe.built[key] = build()
    span, values, _ = cast(tuple[Span, Measure, Instants], probe.built[key])
    window.consulted.append(span)
    return span, values


def _stretches(history: History, group: Field | None, value: Aggregate | None) -> Stretches:
    spec, everyone = history.spec, entities(history)
    lifetimes: dict[str, set[Duration | None]] = {
        table: {spec.population.within if spec.population else None} for table in listing_tables(spec)
    }
    if group and group.column not in spec.entity:
        lifetimes.setdefault(group.table, set()).add(column_named(spec, *group).expires)
    if value and value.column:
        lifetimes.setdefault(value.table, set()).add(
            value.window or column_named(spec, value.table, value.column).expires
        )

    owners, turns = [], []
    for name, lengths in lifetimes.items():
        entity, rows = _owners(history, name)
        for times in _turns(history, name, [length for length in lengths if length]):
            owners.append(np.where(times[rows] < NEVER, entity, -1))
            turns.append(times[rows])
    starts, _, after = sort_groups(np.concatenate(owners), len(everyone), np.concatenate(turns))
    entity = np.repeat(np.arange(len(everyone)), np.diff(starts))
    until = np.where(np.diff(entity, append=-1) == 0, np.roll(after, -1), NEVER)
    if any(spec.tables[name].static for name in listing_tables(spec)):
        parts = {part: everyone[part].array for part in spec.entity}
        after = np.maximum(after, first_shown(history, parts, len(everyone))[entity])
    lasts = after < until
    return Stretches(entity[lasts], after[lasts], until[lasts])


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


def _turns(history: History, name: str, lifetimes: list[Duration]) -> list[Instants]:
    """Every time after which a row of the table may count differently."""
    table, calendar = history.tables[name], history.calendar
    happenings = [table.at, *table.last_instants.values()]
    turns = [*happenings, *table.revealed.values(), *([] if table.until is None else [table.until])]
    for lifetime in lifetimes:
        for times in happenings:
            lapses = calendar.shift(times + 1, lifetime)
            # A month after January 31 is in February, but a window of a month holds that day until March.
            turns += [lapses - 1, *([calendar.shift(lapses, ONE_DAY) - 1] if lifetime.months else [])]
    return [table.known, *(np.where((times > table.known) & (times < NEVER - 1), times, NEVER) for times in turns)]
