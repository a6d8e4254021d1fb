"""The history that `keep_history` keeps: every version of a table's rows, as the source had them, in one file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

import numpy as np
import pandas as pd

from hitherto.clean.columns import parse_column
from hitherto.clean.exports import Exports
from hitherto.errors import InputError
from hitherto.sources.raw import Part, RawTable, join_parts
from hitherto.spec import Spec
from hitherto.spec.links import entity_link, identity_of
from hitherto.store import Store, digest
from hitherto.store.formats import from_parquet, to_parquet
from hitherto.time.calendar import NEVER, Calendar

FORMAT = 1
FROM, TO = "hitherto.valid_from", "hitherto.valid_to"
_UTC = Calendar()


@dataclass(frozen=True)
class KeptHistory:
    """A table's history, with the run in hand as its latest."""

    raw: RawTable
    """The rows that the source no longer has, and then those that it has."""
    exports: Exports
    stored: pd.DataFrame
    """What the file is to hold."""
    based_on: str
    """The fingerprint of the file that was read."""

    def save(self, store: Store) -> None:
        """Unless another run, or an erasure, has written since. The next run then records what this one saw."""
        path = history_path(self.raw.name)
        if digest(store.read(path) or b"") == self.based_on:
            store.write(path, to_parquet(self.stored), durable=True)

    def notes(self, spec: Spec) -> list[str]:
        name, since = self.raw.name, self.stored.attrs["columns_since"]
        days = {each: f"{pd.Timestamp(since[each]).tz_convert(spec.timezone):%Y-%m-%d}" for each in self.raw.frame}
        first = min(days.values())
        is_dated = spec.tables[name].time or spec.tables[name].static
        before = "its rows are taken as they stood on that day" if is_dated else "it has no rows"
        later = [
            f"{name}.{column} is kept since {day}, and empty before." for column, day in days.items() if day > first
        ]
        return [f"{name}: its history is kept since {first}. Before then, {before}.", *later]


def history_path(table: str) -> str:
    return f"history/{quote(table, safe='')}.parquet"


def kept_history(spec: Spec, store: Store, raw: RawTable, data_until: pd.Timestamp | None) -> KeptHistory:
    """Adds what changed since the run before. It counts from now or, where old data is replayed, from `data_until`."""
    path = history_path(raw.name)
    numbers = [name for name, column in spec.tables[raw.name].columns.items() if column.type == "number"]
    content = store.read(path)
    earlier = _opened(store, path, content) if content is not None else pd.DataFrame(columns=[FROM, TO])
    now = pd.Timestamp.now("UTC")
    time = _time_of_run(earlier.attrs, now, data_until)
    runs = np.append(_UTC.instants(earlier.attrs.get("runs", [])), time)
    since, until = _UTC.instants(earlier[FROM]), _UTC.instants(earlier[TO]).copy()

    columns = list(dict.fromkeys([*raw.frame, *earlier.columns.drop([FROM, TO])]))
    rows = join_parts([_with_columns(earlier, columns), _with_columns(raw.frame, columns)], numbers)
    is_current = np.arange(len(rows)) >= len(earlier)
    is_standing = np.append(until == NEVER, np.zeros(len(raw.frame), bool))
    identity = [name for name in identity_of(spec, raw.name) if name in raw.frame]
    groups, changed = _changes(rows[list(raw.frame)], identity, is_standing, is_current)
    until[(is_standing & changed)[: len(earlier)]] = time
    group_since = np.full(len(rows), time)
    group_since[groups[is_standing & ~changed]] = since[(is_standing & ~changed)[: len(earlier)]]
    since = np.append(since, group_since[groups[is_current]])
    until = np.append(until, np.full(len(raw.frame), NEVER))

    stored = rows.assign(**{FROM: _UTC.stamps(since), TO: _UTC.stamps(until)})[~is_current | changed]
    stored.attrs = {
        "format": FORMAT,
        "runs": [stamp.isoformat() for stamp in _UTC.stamps(runs)],
        "written": now.isoformat(),
        "columns_since": dict.fromkeys(columns, _UTC.stamp(time).isoformat()) | earlier.attrs.get("columns_since", {}),
    }
    # Rows that still stand are taken from the source, so that a message about one names its line there.
    shown = is_current | (until < NEVER)
    past = Part(path, int(shown.sum()) - len(raw.frame))
    return KeptHistory(
        replace(raw, frame=rows.loc[shown, list(raw.frame)], parts=(past, *raw.parts) if past.rows else raw.parts),
        Exports(runs, np.searchsorted(runs, since[shown]), np.searchsorted(runs, until[shown])),
        stored,
        digest(content or b""),
    )


def erase(spec: Spec, store: Store, entity: Sequence[str]) -> dict[str, int]:
    """Removes every version of an entity's rows. Gives their number, for each table that has a history."""
    if len(entity) != len(spec.entity):
        raise InputError(f"an entity is named by {', '.join(spec.entity)}. Give one value for each, in that order.")
    calendar, erased = Calendar(spec.timezone), {}
    for name, table in spec.tables.items():
        path, link = history_path(name), entity_link(spec, name)
        if (content := store.read(path)) is None:
            continue
        rows = _opened(store, path, content)
        theirs = np.ones(len(rows), bool)
        for part, value in zip(spec.entity, entity, strict=True):
            column = link.get(part, "")
            theirs &= column in rows and parse_column(rows[column], table.columns[column], calendar).values == value
        if theirs.any():
            store.write(path, to_parquet(rows[~theirs]), durable=True)
        erased[name] = int(theirs.sum())
    if not any(erased.values()):
        raise InputError(f'no history in {store.url("history")} has "{" ".join(entity)}". Check the id, and --out.')
    return erased


def _opened(store: Store, path: str, content: bytes) -> pd.DataFrame:
    try:
        rows = from_parquet(content)
        version = rows.attrs["format"]
    except (ValueError, OSError, KeyError):
        raise InputError(
            f"{store.url(path)} is damaged, and cannot be rebuilt. Restore it from a backup, "
            "or move it away to start the history again."
        ) from None
    if version > FORMAT:
        raise InputError(f"{store.url(path)} is in format {version}, which a later Hitherto wrote. Upgrade Hitherto.")
    return rows.set_axis(pd.RangeIndex(1, len(rows) + 1))


def _time_of_run(earlier: dict, now: pd.Timestamp, data_until: pd.Timestamp | None) -> int:
    """Always later than the run before. While replayed data stands still, its time goes on with the clock."""
    time = _UTC.instant(now) if data_until is None else _UTC.instant(min(data_until, now)) - 1
    if not earlier or time > _UTC.instant(earlier["runs"][-1]):
        return time
    elapsed = max(now - pd.Timestamp(earlier["written"]), pd.Timedelta(microseconds=1))
    return _UTC.instant(pd.Timestamp(earlier["runs"][-1]) + elapsed)


def _with_columns(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    absent = {name: pd.Series(index=rows.index, dtype="str").array for name in columns if name not in rows}
    return rows.assign(**absent)[columns]


def _changes(
    rows: pd.DataFrame, identity: list[str], before: np.ndarray, after: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, of those that share its identity, and whether the group differs `after` from `before`."""
    groups = np.zeros(len(rows), np.intp)
    if identity:
        groups = pd.factorize(pd.util.hash_pandas_object(rows[identity], index=False))[0]
    hashes = pd.util.hash_pandas_object(rows, index=False).to_numpy()
    difference = np.zeros(len(rows), np.uint64)
    np.add.at(difference, groups[after], hashes[after])
    np.subtract.at(difference, groups[before], hashes[before])
    return groups, difference[groups] != 0
