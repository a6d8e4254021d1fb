"""Tables with a row for each group of another table's rows.

A roll-up is a table of revisions. A group gets a new one at each instant at which one of its rows appears, ends or
reveals a value, and that revision summarises the rows then visible. So the rest of the engine needs no word of groups.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.clean.computed import computed_column
from hitherto.features.index import StreamKey, column_of, pick, places_of, rows_at, stream_of
from hitherto.features.keys import Keys
from hitherto.features.query import QueryRows
from hitherto.features.slices import GroupedQueries
from hitherto.features.streams import Stream
from hitherto.features.window import Window, fold_ahead
from hitherto.history import History
from hitherto.kernels.sorting import sort_groups
from hitherto.lazy import Memo
from hitherto.spec import Spec
from hitherto.spec.columns import Column
from hitherto.spec.dependencies import build_order
from hitherto.spec.features import Aggregate
from hitherto.spec.links import Field, clock_of, entity_link
from hitherto.spec.tables import Rollup, TableSpec
from hitherto.time.calendar import NEVER, Instants
from hitherto.time.table import Table, place_in_time, reveal_computed
from hitherto.validate.derived_tables import with_rollup

_GROUPS = "/groups"
"""A name that no table of a spec can have."""


def history_of(spec: Spec, cleaned: dict[str, Table]) -> History:
    """The clean tables, with the roll-ups and with the computed columns that read other tables."""
    building = History(spec, dict(cleaned))
    for step in build_order(spec):
        if isinstance(step, Field):
            building.tables[step.table] = _with_column(building, step)
        else:
            building.tables[step] = roll_up(building, step, spec.tables[step])
    return History(spec, {name: building.tables[name] for name in spec.tables})


def windows_of(query: QueryRows, features: Mapping[str, Aggregate]) -> dict[str, Window]:
    """Each feature's window. The features with one `per` share a roll-up that the spec does not name."""
    windows = {name: query.window(feature) for name, feature in features.items() if not feature.per}
    for table, per in dict.fromkeys((feature.table, feature.per) for feature in features.values() if feature.per):
        some = {name: each for name, each in features.items() if (each.table, each.per) == (table, per)}
        summed = tuple(sorted({each.column for each in some.values() if each.column}))
        build = partial(_with_groups, query.history, table, per, summed)
        grouped = QueryRows(query.history.once(("per", table, per, summed), build), query.rows)
        for name, feature in some.items():
            of = ".".join(filter(None, (_GROUPS, feature.column)))
            windows[name] = grouped.window(feature.model_copy(update={"of": of, "per": None}))
    return windows


def _with_groups(history: History, table: str, per: str, summed: tuple[str, ...]) -> History:
    links = [link.partition(".")[0] for link in entity_link(history.spec, table).values()]
    columns = {name: Column(type="number", of=name, agg="sum") for name in summed} or {
        _GROUPS: Column(type="number", agg="count")
    }
    declared = TableSpec(rollup=Rollup(of=table, by=list(dict.fromkeys([*links, per]))), columns=columns)
    spec = with_rollup(history.spec, _GROUPS, declared)
    return replace(
        history, spec=spec, tables=history.tables | {_GROUPS: roll_up(history, _GROUPS, spec.tables[_GROUPS])}
    )


class _Revisions(QueryRows):
    """Query rows that are a roll-up's revisions. Each sees its group's rows, just after they changed."""

    def __init__(self, history: History, by: list[str], keys: Keys, changed: Instants) -> None:
        self.history, self.spec, self.calendar, self.once = history, history.spec, history.calendar, Memo()
        self.rows, self.by = pd.DataFrame(index=range(len(changed))), tuple(by)
        self.as_of = self.seen = changed + 1
        self._grouped = GroupedQueries(keys, self.seen)

    def window(self, feature: Aggregate) -> Window:
        return Window(self, feature, self.start_of_time, self.end_of_time)

    def events(self, feature: Aggregate) -> tuple[Stream, GroupedQueries]:
        clock = clock_of(self.spec, feature.table, feature.column)
        return stream_of(self.history, StreamKey(feature.table, self.by, clock, feature.where)), self._grouped


def roll_up(history: History, name: str, declared: TableSpec) -> Table:
    """A group happens at the first of its visible rows. A row that lacks a part of `by` is in no group."""
    assert declared.rollup
    of, by = declared.rollup.of, declared.rollup.by
    source, stream = history.tables[of], stream_of(history, StreamKey(of, tuple(by)))
    read = {each for column in declared.columns.values() for each in column.summarised}
    groups, known, until = _changes(stream, [source.revealed[each] for each in read & source.revealed.keys()])

    revisions = _Revisions(history, by, Keys(groups, stream.labels), known)
    windows = {
        each: revisions.window(declared.summary(each)) for each, column in declared.columns.items() if column.agg
    }
    whole = revisions.window(Aggregate(of=of, agg="count"))
    fold_ahead(windows, (whole.slice, places_of(stream), "min"))
    first = rows_at(stream, whole.first())

    columns = {part: pick(column_of(history, of, part), first) for part in by}
    if declared.time:
        columns[declared.time] = pd.Series(history.calendar.stamps(source.written[first]))
    for each, window in windows.items():
        values = window.apply(window.feature.agg)
        columns[each] = values.astype("str") if declared.columns[each].type == "text" else values
    frame = pd.DataFrame(columns, copy=False).set_axis(source.frame.index[first])
    table = _placed(history, name, declared, frame, (source.written[first], source.at[first], known))
    table = replace(table, until=until if (until < NEVER).any() else None, exports=source.exports)
    return table if first.min(initial=0) >= 0 else table.take(np.flatnonzero(first >= 0))


def _changes(stream: Stream, reveals: list[Instants]) -> tuple[NDArray[np.int32], Instants, Instants]:
    """Each group and instant at which it changes, in that order, and when it next does."""
    groups, times = stream.groups, stream.known
    later = [each[stream.rows] for each in reveals] + ([] if stream.until is None else [stream.until])
    if later or stream.known is not stream.at:
        places = [np.flatnonzero((each > stream.known) & (each < NEVER)) for each in later]
        groups = np.concatenate([groups, *(groups[some] for some in places)])
        times = np.concatenate([times, *(each[some] for each, some in zip(later, places, strict=True))])
        _, order, times = sort_groups(groups, len(stream.labels), times)
        groups = groups[order]
    is_new = np.ones(len(times), bool)
    is_new[1:] = (groups[1:] != groups[:-1]) | (times[1:] != times[:-1])
    groups, times = groups[is_new], times[is_new]
    is_last = np.diff(groups, append=-1) != 0
    return groups, times, np.where(is_last, NEVER, np.roll(times, -1))


def _placed(
    history: History, name: str, declared: TableSpec, frame: pd.DataFrame, times: tuple[Instants, Instants, Instants]
) -> Table:
    """The time rules for the columns of rows whose `written`, `at` and `known` are settled."""
    written, at, known = times
    table = place_in_time(name, declared, frame, history.calendar, {}, (written, at, at))
    revealed = {column: np.maximum(instants, known) for column, instants in table.revealed.items()}
    return replace(table, known=known, revealed=revealed)


def _with_column(history: History, field: Field) -> Table:
    table = history.tables[field.table]
    values = computed_column(history.spec, field, lambda name: column_of(history, table.name, name), len(table)).values
    frame = table.frame.assign(**{field.column: values})
    placed = _placed(history, table.name, table.spec, frame, (table.written, table.at, table.known))
    table = replace(
        table,
        frame=frame,
        last_instants=placed.last_instants | table.last_instants,
        revealed=placed.revealed | table.revealed,
    )
    return reveal_computed(table)
