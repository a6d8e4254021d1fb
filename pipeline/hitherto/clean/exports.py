"""From a series of full exports of a table to revisions of its rows, for `snapshots` and `keep_history`."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.clean.spellings import Mask
from hitherto.errors import InputError
from hitherto.sources.raw import RawTable
from hitherto.sources.snapshots import date_in_name
from hitherto.spec import Spec
from hitherto.spec.links import clock_of, identity_of
from hitherto.time.calendar import ALWAYS, NEVER, Calendar, Instants
from hitherto.time.table import ONE_DAY, Table

Numbers = NDArray[np.intp]

EVENTS_AN_ENTITY = 1.5
"""A table with more rows than this for each entity holds events, and is no list of entities."""


@dataclass(frozen=True)
class Exports:
    """Which exports hold each row. They are numbered in order of time."""

    times: Instants
    first: Numbers
    gone: Numbers
    """The first export that no longer holds the row. For one that the latest holds, the number of exports."""

    def take(self, rows: "NDArray | pd.Index") -> "Exports":
        return Exports(self.times, self.first[rows], self.gone[rows])


def snapshots_of(spec: Spec, raw: RawTable, table: Table) -> Exports:
    """Each row is in one export, which counts at the last instant of its day or month."""
    calendar = Calendar(spec.timezone)
    if column := table.spec.export_date:
        of_rows = calendar.shift(calendar.start_of_day(calendar.instants(table.frame[column])), ONE_DAY) - 1
        times = np.unique(of_rows)
    else:
        of_parts = calendar.instants([(_date_of(raw.name, part.label) + 1).start_time for part in raw.parts]) - 1
        of_rows = np.repeat(of_parts, [part.rows for part in raw.parts])[table.frame.index]
        times = np.unique(of_parts)
    first = np.searchsorted(times, of_rows)
    return Exports(times, first, first + 1)


def _date_of(table: str, label: str) -> pd.Period:
    if date := date_in_name(label):
        return date
    raise InputError(
        f'tables.{table}.snapshots: "{label}" has no date in its name. Name each file like {table}_2024-01-31.csv or '
        f"{table}_2024-01.csv, or set `snapshots` to the column that holds the export's date."
    )


def as_revisions(spec: Spec, table: Table, exports: Exports) -> Table:
    """Each row stands from the export that first shows it until one that shows it changed, or no longer has it."""
    calendar, declared = Calendar(spec.timezone), table.spec
    arrivals = exports.times if declared.keep_history else calendar.shift(exports.times + 1, declared.delay) - 1
    rows, ids = _in_order(spec, table, exports)
    table, exports = table.take(rows), exports.take(rows)
    is_new = ids != _before(ids)
    is_revision = ~is_new & (exports.first == _before(exports.gone))
    vanished = ~_after(is_revision, False) & (exports.gone < len(arrivals))
    since, until = arrivals[exports.first], np.append(arrivals, NEVER)[exports.gone]

    if not declared.time and not declared.static:
        first_seen = exports.times[exports.first[is_new]][np.cumsum(is_new) - 1]
        table = replace(table, written=first_seen, at=first_seen)
    if declared.keep_history and (declared.time or declared.static):
        # What happened after the run before is dated as in any other table. So is all that the first run found.
        run_before = np.append(ALWAYS - 1, arrivals)[exports.first]
        table = _with_values_that_came_due(table, is_revision, run_before)
        since = np.where(is_new & (table.known > run_before), ALWAYS, since)

    stays = vanished & (_holds_an_outcome(spec, table, until) | _aged_out(spec, table, exports, vanished))
    next_since = np.where(_after(is_new, True), NEVER, _after(since, NEVER))
    until = np.where(stays, next_since, until)
    if table.until is not None:
        until = np.minimum(until, table.until)

    # A revision that changes nothing only prolongs the one before it.
    repeats = is_revision & (_before(until) == since) & _is_as_before(table)
    is_last = ~_after(repeats, False)
    table, since, until = table.take(np.flatnonzero(~repeats)), since[~repeats], until[is_last]
    if declared.vanished:
        gone = np.where(vanished, exports.gone, len(arrivals))[is_last]
        table = _with_vanishing_dated(
            table, np.append(exports.times, NEVER)[gone], np.append(arrivals, NEVER)[gone], calendar
        )
    known = np.maximum(table.known, since)
    table = replace(
        table,
        known=known,
        until=until if (until < NEVER).any() else None,
        revealed={name: np.maximum(times, known) for name, times in table.revealed.items()},
        exports=arrivals if declared.snapshots else None,
    )
    return table.take(np.flatnonzero(known < until))


def _in_order(spec: Spec, table: Table, exports: Exports) -> tuple[Numbers, Numbers]:
    """The rows in order of identity and then of export, one copy of each, and a number for each row's identity."""
    declared, columns = table.spec, identity_of(spec, table.name)
    ids = np.zeros(len(table), np.intp)
    if columns:
        ids = table.frame.groupby(columns, observed=True, dropna=False).ngroup().to_numpy()
    copies = ids * len(exports.times) + exports.first
    rows = np.argsort(copies, kind="stable")
    is_first = copies[rows] != _before(copies[rows])
    if declared.key:
        rows = rows[is_first if declared.duplicates == "first" else _after(is_first, True)]
        return rows, ids[rows]
    # Without a key every row counts, so those that are alike are told apart by their order.
    nth = np.arange(len(rows)) - np.flatnonzero(is_first)[np.cumsum(is_first) - 1]
    ids = ids[rows] * (nth.max(initial=0) + 1) + nth
    order = np.argsort(ids, kind="stable")
    return rows[order], ids[order]


def _with_values_that_came_due(table: Table, is_revision: Mask, run_before: Instants) -> Table:
    """A hidden value that became known between two runs, such as a day of leaving, counts from its own date."""
    frame, revealed, last_instants = table.frame.copy(deep=False), dict(table.revealed), dict(table.last_instants)
    for name, times in table.revealed.items():
        came_due = is_revision & (times > run_before) & (times < NEVER) & (_before(times) > run_before)
        rows = np.arange(len(table)) + _after(came_due, False)
        frame[name], revealed[name] = frame[name].array.take(rows), times[rows]
        if name in last_instants:
            last_instants[name] = last_instants[name][rows]
    return replace(table, frame=frame, revealed=revealed, last_instants=last_instants)


def _with_vanishing_dated(table: Table, gone: Instants, known: Instants, calendar: Calendar) -> Table:
    """Fills the column that says `vanished: true` with the day of the first export that lacked the row."""
    name = str(table.spec.vanished)
    days = calendar.stamps(np.where(gone < NEVER, calendar.start_of_day(gone), NEVER))
    return replace(
        table,
        frame=table.frame.assign(**{name: days}),
        last_instants=table.last_instants | {name: gone},
        revealed=table.revealed | {each: known for each in table.revealed if table.spec.hidden_with(each) == name},
    )


def _holds_an_outcome(spec: Spec, table: Table, until: Instants) -> Mask:
    """Leavers who are purged from a list have still left, so their rows are not deleted."""
    events = [each for each in (spec.predict, spec.exits) if each and each.table == table.name]
    dates = {clock_of(spec, table.name, each.column) for each in events}
    passed = [times <= until for name, times in table.revealed.items() if name in dates]
    return np.any(passed, axis=0) | bool(table.spec.vanished)


def _aged_out(spec: Spec, table: Table, exports: Exports, vanished: Mask) -> Mask:
    """Events that are older than all of the next export have dropped off a rolling window, and still happened."""
    aged = np.zeros(len(table), bool)
    if table.spec.time in (None, table.spec.export_date):
        return aged
    entity = [name for name in spec.entity if name in table.frame]
    owners = table.frame.groupby(entity, observed=True, dropna=False).ngroup().to_numpy() if entity else None
    for export in np.unique(exports.gone[vanished]):
        before, after = ((exports.first <= each) & (each < exports.gone) for each in (export - 1, export))
        holds_events = owners is None or before.sum() > EVENTS_AN_ENTITY * np.count_nonzero(np.bincount(owners[before]))
        if holds_events and after.any():
            aged |= vanished & (exports.gone == export) & (table.at < table.at[after].min())
    return aged


def _is_as_before(table: Table) -> Mask:
    """Whether each row has the values of the one before it. The export's own date is no value."""
    same = table.at == _before(table.at)
    for name in table.frame.columns.difference([table.spec.export_date or ""]):
        codes = pd.factorize(table.frame[name])[0]
        same &= codes == _before(codes)
    return same


def _before(values: NDArray) -> NDArray:
    return np.append(-1, values)[:-1]


def _after(values: NDArray, last: int) -> NDArray:
    return np.append(values, last)[1:]
