"""Candidates from beyond the entity's own rows: the groups that they come in, and tables that share an id with them."""

from typing import TYPE_CHECKING

from hitherto.features.describe import many, plain
from hitherto.features.groups import find_group
from hitherto.features.index import column_of, pick
from hitherto.kinds.automatic.profile import TableProfile
from hitherto.spec.links import entity_link, pointed_at

if TYPE_CHECKING:
    from hitherto.kinds.automatic.candidates import Candidates

NUMBERS = ("number", "flag")


def add_occasions(found: "Candidates", table: TableProfile) -> None:
    """Where rows come several at a time, as receipt lines do: how often, and what each occasion amounts to."""
    is_rolled_up = any(other.rollup and other.rollup.of == table.name for other in found.spec.tables.values())
    if is_rolled_up or not table.repeats or not (per := _occasion(table)):
        return
    name, windows, unit = table.name, table.windows, plain(per).removesuffix(" id")
    count = found.aggregate(0, name, "count", per=per)
    gap, since = found.aggregate(0, name, "mean_gap", per=per), found.aggregate(0, name, "days_since")
    found.formula(
        1, [name, "overdue_per", per], f"{since} / {gap}", f"days since the latest {unit}, over the usual gap"
    )
    found.formula(
        2,
        [name, "rows_per", per],
        f"{found.aggregate(0, name, 'count')} / {count}",
        f"{many(found.spec, name)} per {unit}",
    )
    found.aggregate(1.5, name, "last_gap", per=per)
    for window in table.counting_windows:
        found.aggregate(1, name, "count", per=per, window=window)
        found.aggregate(1.5, name, "decayed", per=per, half_life=window)
    found.aggregate(2, name, "mean_gap", per=per, window=windows[-1])
    for column in table.columns("number"):
        if "." not in column and not table.holds_years(column):
            for agg, tier in (("last", 1.5), ("mean", 1.5), ("max", 3), ("std", 3.5)):
                found.aggregate(tier, f"{name}.{column}", agg, per=per)
            found.aggregate(2.5, f"{name}.{column}", "mean", per=per, window=windows[1])


def _occasion(table: TableProfile) -> str | None:
    history, time = table.history, table.spec.time
    entity = list(entity_link(history.spec, table.name).values())
    ids = [name for name in table.columns("id") if not table.is_hidden(name)]
    if time not in table.spec.columns:  # Rows that take their time from a parent come in that parent's groups.
        return table.spec.parent_link if table.spec.parent_link in ids else None
    rows = history.tables[table.name].frame[[time]].iloc[table.rows].reset_index(drop=True)
    rows = rows.assign(**{name: pick(column_of(history, table.name, name), table.rows) for name in (*entity, *ids)})
    return find_group(rows, entity, time, ids) if entity else None


def add_tables_about(found: "Candidates", home: TableProfile, column: str) -> None:
    """The tables about something that a row has, such as the weather at its airport, through the id that they share."""
    points_to = home.spec.columns[column].to
    for table in found.profiles.values():
        if table in found.linked:
            continue
        is_shared = column in table.columns("id", "category") or column in table.spec.key
        if is_shared or points_to == table.name:
            key = column if is_shared else pointed_at(found.spec, home.name, column).column
            _add_table(
                found, TableProfile(found.history, table.name, table.horizon_days, (key,)), f"{home.name}.{column}"
            )


def _add_table(found: "Candidates", table: TableProfile, by: str) -> None:
    name, (short, *longer) = table.name, table.windows
    ahead = found.horizon or found.spec.predict.row_lead or short
    for column in table.columns(*NUMBERS, "category"):
        if column not in (table.key or ()):
            found.aggregate(0.5, f"{name}.{column}", "last", by=by)
            if table.spec.ahead:
                found.aggregate(0.5, f"{name}.{column}", "last", by=by, next=ahead)
    for column in table.columns(*NUMBERS) if table.repeats else ():
        for tier, window in enumerate(longer):
            found.aggregate(1 + tier, f"{name}.{column}", "mean", by=by, window=window)
        for agg in ("min", "max", "slope"):
            found.aggregate(3, f"{name}.{column}", agg, by=by, window=longer[0])
        if table.spec.ahead:
            found.aggregate(1, f"{name}.{column}", "sum", by=by, next=ahead)
    if table.spec.ahead:
        found.aggregate(0.5, name, "count", by=by, next=ahead)
        found.aggregate(1, name, "days_until", by=by)
    if not table.spec.static and not table.is_regular:
        found.aggregate(1.5, name, "days_since", by=by)
        found.aggregate(2, name, "count", by=by, window=longer[0])
