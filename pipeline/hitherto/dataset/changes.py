"""Compares each table with what the last run saw of it, so that a source that lost or rewrote its past stops a run."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitherto.history import History
from hitherto.spec.links import identity_of
from hitherto.store import digest
from hitherto.time.calendar import ALWAYS, DAY, NEVER, Instants
from hitherto.time.table import Table

MIN_ROWS = 10
"""Fewer rows than this are corrections, whatever their share."""
MAX_LOST_SHARE = 0.1
MAX_DELETED_SHARE = 1 / 3
"""Under `keep_history`, where rows are expected to go."""
MAX_SHARE_IN_EMPTIED_MONTHS = 0.005
MAX_REWRITTEN_SHARE = 0.05
SAMPLE = 1_000

_DECIDES_TIMES = {"time", "period", "recorded", "delay", "ahead", "static", "key", "duplicates", "deleted", "snapshots"}
_UNKNOWN = 0


@dataclass(frozen=True)
class Seen:
    """What a run saw of a table. It holds only counts, times and hashes."""

    settings: str
    """Under other settings, the same source would be seen differently."""
    rows: int
    months: dict[str, int]
    """The most rows that each month has had, so that a loss of a day at a time is noticed too."""
    latest: list[int]
    """The last few instants at which anything became known."""
    last_month: str
    """That of `complete_until`, where this table decided it."""
    sample: list[int]
    """The hashed identities of some old rows."""
    values: dict[str, list[int]]
    """The hashes of those rows' values, under each column's name and a fingerprint of its settings."""
    kept_since: int | None

    @classmethod
    def from_json(cls, value: dict | None) -> "Seen | None":
        return cls(**value) if value and value.keys() == cls.__annotations__.keys() else None


def compare(history: History, name: str, before: Seen | None, kept_since: int | None) -> tuple[Seen, list[str]]:
    """What this run sees of a table, and a sentence for each change since `before` that is more than a correction."""
    spec, table = history.spec, history.tables[name]
    columns = identity_of(spec, name)
    declared = table.spec.model_dump(include=_DECIDES_TIMES, exclude_defaults=True)
    settings = digest([spec.timezone, declared, [_column_settings(table, column) for column in columns]])
    before = before if before and before.settings == settings else None
    times = table.known
    if table.spec.keep_history:  # It loses no revision, so it is judged by the rows that still stand.
        ends = [each for each in (table.until, table.revealed.get(table.spec.vanished or "")) if each is not None]
        times = table.at[np.all([each == NEVER for each in ends], axis=0)] if ends else table.at
    months, identities = _by_month(history, times), _identities(table, columns)
    old = table.known < history.calendar.instant(history.calendar.cutoff(history.complete_until))
    sample = _smallest(pd.unique(identities[old]), SAMPLE if columns and not table.spec.keep_history else 0)
    decides_the_end = name == spec.predict.table and spec.complete_until is None
    earlier_months = before.months if before and not table.spec.keep_history else {}
    seen = Seen(
        settings=settings,
        rows=len(times),
        months=earlier_months | {month: max(rows, earlier_months.get(month, 0)) for month, rows in months.items()},
        latest=_latest(history, [times] if table.spec.keep_history else [times, *table.revealed.values()]),
        last_month=f"{history.complete_until:%Y-%m}" if decides_the_end else "",
        sample=sample.tolist(),
        values=_values(table, identities, sample.tolist()),
        kept_since=kept_since,
    )
    if before is None:
        return seen, []
    changes = list(_ends_earlier(history, name, before, seen)) or list(_lost(table, before, seen, months))
    if kept_since is not None and before.kept_since not in (None, kept_since):
        changes.append(f"{name}: the history that was kept for it is gone from history/. Restore it from a backup.")
    return seen, changes + ([] if table.spec.keep_history else list(_rewritten(table, identities, before)))


def _ends_earlier(history: History, name: str, before: Seen, seen: Seen) -> Iterator[str]:
    if not before.latest or not seen.latest:
        return
    beyond = sum(instant > seen.latest[-1] for instant in before.latest)
    if beyond >= MIN_ROWS or (beyond and seen.last_month and seen.last_month < before.last_month):
        was, now = (history.calendar.stamp(each.latest[-1]) for each in (before, seen))
        yield f"{name} ends on {now:%Y-%m-%d}, but the last run saw it end on {was:%Y-%m-%d}."


def _lost(table: Table, before: Seen, seen: Seen, months: dict[str, int]) -> Iterator[str]:
    lost = before.rows - seen.rows
    if lost >= MIN_ROWS and lost > (MAX_DELETED_SHARE if table.spec.keep_history else MAX_LOST_SHARE) * before.rows:
        yield f"{table.name} has {seen.rows:,} rows, but the last run saw {before.rows:,}."
    emptied = sorted(month for month, rows in seen.months.items() if month and months.get(month, 0) < rows / 2)
    lost = sum(seen.months[month] - months.get(month, 0) for month in emptied)
    if lost >= MIN_ROWS and lost > MAX_SHARE_IN_EMPTIED_MONTHS * before.rows:
        when = " to ".join(dict.fromkeys([emptied[0], emptied[-1]]))
        yield f"{table.name} has lost {lost:,} rows of {when}, which earlier runs saw."


def _rewritten(table: Table, identities: np.ndarray, before: Seen) -> Iterator[str]:
    values = _values(table, identities, before.sample)
    # Where the number of an identity's rows has changed, its values cannot be compared.
    is_there = np.equal(values[""], before.values[""])
    for name in table.frame.columns.drop(table.spec.computed):
        key = _column_settings(table, name)
        old, new = np.array(before.values.get(key, values[key]))[is_there], np.array(values[key])[is_there]
        compared = old != _UNKNOWN
        changed, total = int((compared & (old != new)).sum()), int(compared.sum())
        if changed >= MIN_ROWS and changed > MAX_REWRITTEN_SHARE * total:
            yield f"{table.name}.{name} has been rewritten in {changed:,} of {total:,} old rows that were compared."


def _column_settings(table: Table, name: str) -> str:
    return f"{name} {digest(table.spec.columns[name].model_dump(exclude_defaults=True, exclude={'source_name'}))[:8]}"


def _by_month(history: History, times: Instants) -> dict[str, int]:
    """Rows without a time are under the empty name."""
    counts = pd.Series(times // DAY).value_counts()
    months = history.calendar.stamps(counts.index.to_numpy() * DAY + DAY // 2).strftime("%Y-%m").fillna("")
    return {str(month): int(rows) for month, rows in counts.groupby(months).sum().items()}


def _latest(history: History, columns: list[Instants]) -> list[int]:
    now = history.calendar.instant(pd.Timestamp.now("UTC"))
    past = np.concatenate([times[(times > ALWAYS) & (times < now + DAY)] for times in columns])
    return sorted((-_smallest(-past, MIN_ROWS)).tolist())


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    return np.sort(np.partition(values, count)[:count] if count < len(values) else values)


def _identities(table: Table, columns: list[str]) -> np.ndarray:
    names = table.frame[columns].assign(**{" since": table.known if table.spec.versioned else 0})
    return pd.util.hash_pandas_object(names, index=False).to_numpy().view(np.int64)


def _values(table: Table, identities: np.ndarray, sample: list[int]) -> dict[str, list[int]]:
    """For each column, a hash of the values of each sampled identity. Under the empty name, the number of its rows."""
    places = pd.Index(sample, dtype="int64").get_indexer(identities)
    rows = np.flatnonzero(places >= 0)
    places = places[rows]
    found = {"": np.bincount(places, minlength=len(sample)).tolist()}
    for name, values in table.frame.iloc[rows].items():
        # Rounded, since an export may write the same number with other last digits.
        rounded = values.map("{:.9g}".format) if values.dtype.kind == "f" else values
        hashes = pd.util.hash_pandas_object(rounded, index=False).to_numpy() % 2**31 + 1
        totals = np.bincount(places, hashes, minlength=len(sample)).astype(np.int64)
        if name in table.revealed:  # A value that is declared to come later may be filled in.
            totals[places[values.isna().to_numpy()]] = _UNKNOWN
        found[_column_settings(table, str(name))] = totals.tolist()
    return found
