"""What one table takes from another: a parent's time, and ids that must match."""

from itertools import permutations

import numpy as np
import pandas as pd

from hitherto.clean.schema import Fault
from hitherto.clean.spellings import Mask
from hitherto.errors import InputError
from hitherto.spec import Spec
from hitherto.spec.links import Field, pointed_at
from hitherto.time.calendar import NEVER, Calendar, Instants
from hitherto.time.table import Table


def parent_times(
    spec: Spec, name: str, frame: pd.DataFrame, parent: Table
) -> tuple[tuple[Instants, Instants, Instants], list[Fault]]:
    """Each row's `written`, `at` and `known`, from the first version of its parent that showed the time."""
    table = spec.tables[name]
    link, date = str(table.parent_link), str(table.time).partition(".")[2]
    target = pointed_at(spec, name, link).column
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
    holders: dict[str, list[Field]] = {}
    linking = set(spec.entity)
    for name, table in tables.items():
        for column in table.frame.select_dtypes("category"):
            shared = column
            if table.spec.columns[column].to:
                linking.add(shared := pointed_at(spec, name, column).column)
            if table.spec.columns[column].type == "id" or column in spec.entity:
                holders.setdefault(shared, []).append(Field(name, column))
    notes: dict[str, list[str]] = {name: [] for name in tables}
    for shared, fields in holders.items():
        for field, other in permutations(fields, 2):
            ours, theirs = (tables[each.table].frame[each.column].cat.categories for each in (field, other))
            # Each table may have an `id` of its own.
            if (shared in linking or shared != "id") and (pair := _differ_by_zeros(ours, theirs)):
                raise InputError(
                    f'{field} has "{pair[0]}" where {other} has "{pair[1]}": the ids differ in their leading zeros, '
                    "so these rows would not be linked. Export the column as text in both tables."
                )
            comparable = shared in linking and field.table < other.table and len(ours) and len(theirs)
            if comparable and not _among(ours, theirs).any():
                notes[field.table].append(
                    f'{field} ("{ours[0]}", ...) and {other} ("{theirs[0]}", ...) have no id in common, so none of '
                    "their rows are linked. Check that both use the same ids."
                )
    return notes


def _among(ids: pd.Index, others: pd.Index) -> Mask:
    return others.unique().get_indexer(ids) >= 0  # `isin` would convert the others one by one.


def _differ_by_zeros(ours: pd.Index, theirs: pd.Index) -> tuple[str, str] | None:
    """An example, where more of our padded ids match theirs without the zeros than with them."""
    padded = ours[ours.str.match(r"0\d")]
    if padded.empty:
        return None
    lost, spare = padded[~_among(padded, theirs)], theirs[~_among(theirs, ours)]
    near = lost[_among(lost.str.lstrip("0"), spare.str.lstrip("0"))]
    if len(near) <= len(padded) - len(lost):
        return None
    return near[0], spare[spare.str.lstrip("0") == near[0].lstrip("0")][0]
