"""The steps from a raw table to a clean one."""

from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from hitherto.clean.columns import Parsed, parse_column, with_no_dates
from hitherto.clean.computed import computed_column
from hitherto.clean.exports import Exports, as_revisions, snapshots_of
from hitherto.clean.links import check_links, parent_times
from hitherto.clean.periods import period_times, with_repeated_hours
from hitherto.clean.quarantine import locate, quarantine_of, quoted, set_aside
from hitherto.clean.schema import RAGGED, Fault, find_faults
from hitherto.clean.sensitive import refuse_sensitive_copies
from hitherto.clean.spellings import MISSING_UNLESS_A_NAME, Unclear
from hitherto.errors import InputError
from hitherto.sources.raw import RawTable
from hitherto.spec import Spec
from hitherto.spec.links import Field
from hitherto.time.calendar import NEVER, Calendar
from hitherto.time.table import Table, place_in_time, stand_revisions


@dataclass(frozen=True)
class Cleaned:
    table: Table
    quarantine: pd.DataFrame
    """The bad rows: `file`, `line`, `reason`, and their values as the source has them."""
    notes: list[str]
    """What the user should hear of, a sentence or two each."""


def clean_tables(spec: Spec, raws: dict[str, RawTable], kept: dict[str, Exports] | None = None) -> dict[str, Cleaned]:
    """Raises `InputError` where bad rows are too many, or could falsify a label.

    `kept` says which runs saw each row, for the tables with `keep_history`.
    """
    parents = {name: {spec.tables[name].parent} & set(raws) for name in raws}
    try:
        order = list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        raise InputError(
            f"tables: {' and '.join(error.args[1][1:])} take their time in a circle. Give one its own."
        ) from None
    cleaned: dict[str, Cleaned] = {}
    for name in map(str, order):
        parent = spec.tables[name].parent
        cleaned[name] = _clean(spec, raws[name], cleaned[parent].table if parent else None, (kept or {}).get(name))
    tables = {name: each.table for name, each in cleaned.items()}
    for name, notes in check_links(spec, tables).items():
        cleaned[name].notes.extend(notes)
    refuse_sensitive_copies(spec, tables)
    return {name: cleaned[name] for name in raws}


def _clean(spec: Spec, raw: RawTable, parent: Table | None, kept: Exports | None) -> Cleaned:
    declared, calendar = spec.tables[raw.name], Calendar(spec.timezone)
    raw = raw.as_declared(declared)
    if declared.vanished:
        raw = replace(raw, frame=raw.frame.assign(**{declared.vanished: ""}))
    parsed = {name: _parse(spec, raw, name, calendar) for name in raw.frame}
    frame = pd.DataFrame({name: each.values for name, each in parsed.items()}, copy=False)
    for name in filter(declared.is_from_source, declared.computed):
        parsed[name] = computed_column(spec, Field(raw.name, name), frame.__getitem__, len(frame))
        frame[name] = parsed[name].values
        raw = replace(raw, frame=raw.frame.assign(**{name: parsed[name].values}))
    frame = with_repeated_hours(spec, raw.name, frame)
    if (times := period_times(spec, raw.name, frame)) is None:
        _refuse_periods_dated_by_their_end(spec, raw, frame)
    needed = [*spec.entity, *declared.key, declared.time, declared.recorded, declared.export_date, declared.parent_link]
    parts = (*declared.inputs_of(declared.time), *declared.inputs_of(declared.recorded))
    needed += [name for name in parts if declared.columns[name].is_date and not declared.columns[name].known]
    faults = find_faults(declared, parsed, frame, [name for name in needed if name])
    if ragged := raw.ragged():
        faults += [Fault(name, np.array(list(ragged)), RAGGED) for name in frame]
    if parent is not None:
        times, orphans = parent_times(spec, raw.name, frame, parent)
        faults += orphans
    bare = {name: each.bare for name, each in parsed.items() if each.bare is not None}
    table = place_in_time(raw.name, declared, frame, calendar, bare, times)
    table, quarantine, notes = set_aside(spec, raw, table, faults) if faults else (table, quarantine_of(raw), [])
    if parent is not None:
        table = table.take(np.flatnonzero(table.known < NEVER))  # Their parent's date has not come yet.
    if not raw.ordered:
        table = table.take(_order_by_values(table))
    exports = snapshots_of(spec, raw, table) if declared.snapshots else kept and kept.take(table.frame.index)
    _refuse_differing_copies(raw, table, exports)
    if exports:
        table = as_revisions(spec, table, exports)
    # Up to here the index is the row's position, which tells the files of a glob apart.
    table.frame.index = (
        raw.frame.index
        if len(table) == len(frame) and raw.ordered and not exports
        else raw.frame.index[table.frame.index]
    )
    if declared.recorded or not exports:
        table = stand_revisions(table)
    return Cleaned(table, quarantine, [*notes, *_notes(raw, table)])


def _parse(spec: Spec, raw: RawTable, name: str, calendar: Calendar) -> Parsed:
    table = spec.tables[raw.name]
    period = table.period if name == table.time else None
    # A series may really start in 1900, and a row needs its time, its `recorded` and its key.
    column = table.columns[name]
    column = column if name in (table.time, table.recorded, table.export_date, *table.key) else with_no_dates(column)
    try:
        return parse_column(raw.frame[name], column, calendar, period, raw.semicolons)
    except Unclear as unclear:
        value = quoted(raw.frame[name].iloc[unclear.example])
        raise InputError(f'{locate(spec, raw, unclear.example)}: "{name}" is {value}, {unclear}') from None


def _refuse_periods_dated_by_their_end(spec: Spec, raw: RawTable, frame: pd.DataFrame) -> None:
    table = spec.tables[raw.name]
    if table.period and table.period.months:
        times = frame[table.time].dropna()
        if times.nunique() > 1 and times.dt.is_month_end.all():
            raise InputError(
                f'{locate(spec, raw, times.index[0])}: "{table.time}" is {times.iloc[0]:%Y-%m-%d}, and each is a '
                f"month's last day, but a `period` starts at its row's time. Remove tables.{raw.name}.period: such a "
                "row is known when that day ends anyway."
            )


def _refuse_differing_copies(raw: RawTable, table: Table, exports: Exports | None) -> None:
    key = table.spec.key
    if not key or table.spec.recorded or table.spec.duplicates:
        return
    frame, key = table.frame, [*key, " export"] if exports else key
    if exports:
        frame = frame.assign(**{" export": exports.first})
    copies = frame[frame.duplicated(key, keep=False)].drop_duplicates()
    differing = copies[copies.duplicated(key, keep=False)]
    if len(differing):
        pair = differing[(differing[key] == differing[key].iloc[0]).all(axis=1)].iloc[:2]
        column = next(name for name in pair if pair[name].nunique(dropna=False) > 1)
        first, second = sorted(pair.index)
        shown = ", ".join(quoted(raw.frame[name].iloc[first]) for name in table.spec.key)
        raise InputError(
            f"{raw.place(second)}: the key {shown} is also at "
            f'{raw.place(first)}, with "{column}" {quoted(raw.frame[column].iloc[first])} there and '
            f"{quoted(raw.frame[column].iloc[second])} here. Remove one, set `duplicates: first` or `last`, "
            "or name the `recorded` column that makes them revisions."
        )


def _order_by_values(table: Table) -> Any:
    """An order that depends on no database's whim. Hidden values come last, so that the future does not decide it."""

    def sortable(name: str) -> Any:
        return pd.factorize(table.frame[name], sort=True)[0]

    shown = [sortable(name) for name in table.frame if name not in table.revealed]
    hidden = [each for name, times in table.revealed.items() for each in (times, sortable(name))]
    return np.lexsort([table.at, *shown, *hidden][::-1])


def _notes(raw: RawTable, table: Table) -> list[str]:
    if raw.frame.empty:
        return [f"{raw.parts[0].label}: the table has no rows."]
    return [
        f'{raw.name}.{name}: "{word}" is read as a value. If it means that there is none, set missing: "{word}".'
        for name, values in table.frame.items()
        if values.dtype == "category" and not pd.api.types.is_numeric_dtype(raw.frame[name])
        for word in MISSING_UNLESS_A_NAME
        if table.spec.columns[name].allowed is None and word in values.cat.categories
    ]
