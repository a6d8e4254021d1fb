"""What one table takes from another: a parent's time, and ids that must match."""

from itertools import permutations

import numpy as np
import pandas as pd

from hitherto.clean.schema import Fault
from hitherto.errors import InputError
from hitherto.spec import Spec
from hitherto.time.calendar import NEVER, Calendar, Instants
from hitherto.time.table import Table


def target_of(spec: Spec, table: str) -> str | None:
    """The column that an id with `to: table` is matched with: that table's key, or else the entity."""
    names = spec.tables[table].key or [name for name in spec.entity if name in spec.tables[table].columns]
    return names[0] if len(names) == 1 else None


def parent_times(
    spec: Spec, name: str, frame: pd.DataFrame, parent: Table
) -> tuple[tuple[Instants, Instants, Instants], list[Fault]]:
    """Each row's `written`, `at` and `known`, from the first version of its parent that showed the time."""
    table = spec.tables[name]
    link, date, target = str(table.parent_link), str(table.time).partition(".")[2], target_of(spec, parent.name)
    if target is None or (date != parent.spec.time and date not in parent.last_instants):
        raise InputError(
            f'tables.{name}.time: "{parent.name}" needs a key of one column, and the date column "{date}".'
        )
    written = Calendar(spec.timezone).instants(parent.frame[date])
    known = np.where(written < NEVER, parent.revealed.get(date, parent.known), NEVER)
    if parent.until is not None:
        known = np.where(known < parent.until, known, NEVER)
    order = np.argsort(known, kind="stable")
    ids = pd.Index(parent.frame[target].astype("str")).take(order)
    earliest = ~ids.duplicated()
    found = np.append(ids[earliest].get_indexer(frame[link].cat.categories), -1)[frame[link].cat.codes]
    written, at, known = (
        np.append(times[order[earliest]], NEVER)[found]
        for times in (written, parent.last_instants.get(date, parent.at), known)
    )
    orphans = np.flatnonzero(found < 0)
    faults = [Fault(link, orphans, f'which no good row of "{parent.name}" has')] if len(orphans) else []
    return (written, at, known), faults


def check_links(spec: Spec, tables: dict[str, Table]) -> dict[str, list[str]]:
    """Refuses ids that would match but for their leading zeros. Gives each table's notes on ids that match nothing."""
    holders: dict[str, list[tuple[str, str]]] = {}
    for name, table in tables.items():
        for column in table.frame.select_dtypes("category"):
            to = table.spec.columns[column].to
            if table.spec.columns[column].type == "id" or column in spec.entity:
                holders.setdefault((to and target_of(spec, to)) or column, []).append((name, column))
    notes: dict[str, list[str]] = {name: [] for name in tables}
    for shared, places in holders.items():
        for (name, column), (other, other_column) in permutations(places, 2):
            ours, theirs = tables[name].frame[column].cat.categories, tables[other].frame[other_column].cat.categories
            is_link = (
                shared in spec.entity
                or spec.tables[name].columns[column].to
                or spec.tables[other].columns[other_column].to
            )
            if (is_link or shared != "id") and (pair := _differ_by_zeros(ours, theirs)):
                raise InputError(
                    f'{name}.{column} has "{pair[0]}" where {other}.{other_column} has "{pair[1]}": the ids differ in '
                    "their leading zeros, so these rows would not be linked. Export the column as text in both tables."
                )
            if is_link and name < other and len(ours) and len(theirs) and not ours.isin(theirs).any():
                notes[name].append(
                    f'{name}.{column} ("{ours[0]}", ...) and {other}.{other_column} ("{theirs[0]}", ...) have no id in '
                    "common, so none of their rows are linked. Check that both use the same ids."
                )
    return notes


def _differ_by_zeros(ours: pd.Index, theirs: pd.Index) -> tuple[str, str] | None:
    """An example, where more of our padded ids match theirs without the zeros than with them."""
    padded = ours[ours.str.match(r"0\d")]
    if padded.empty:
        return None
    lost, spare = padded[~padded.isin(theirs)], theirs[~theirs.isin(ours)]
    near = lost[lost.str.lstrip("0").isin(spare.str.lstrip("0"))]
    if len(near) <= len(padded) - len(lost):
        return None
    return near[0], spare[spare.str.lstrip("0") == near[0].lstrip("0")][0]
