"""Pairs each table's rows, and each list's members, with the events that came after them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.checks.traces.events import Events
from hitherto.features.index import as_categorical, column_of
from hitherto.features.keys import Keys
from hitherto.features.streams import Places
from hitherto.history import History
from hitherto.spec.links import clock_of, entity_link, pointed_at
from hitherto.time.calendar import ALWAYS, DAY, NEVER, Instants
from hitherto.time.table import Table

MAX_SUBJECTS = 4_000
MAX_EVENTS = 300_000
MIN_SUBJECTS = 12
MIN_KEPT = 300
LAST_EVENTS = 100
MOSTLY = 0.9


@dataclass(frozen=True)
class Source:
    """A table's rows as events: at their own time, or at one of their later dates."""

    table: Table
    clock: str | None = None

    @property
    def name(self) -> str:
        return f"{self.table.name}.{self.clock}" if self.clock else self.table.name

    @cached_property
    def times(self) -> Instants:
        """`NEVER` for a row that has no such event, or was replaced. A date after today is a plan or a placeholder."""
        table = self.table
        times = table.last_instants[self.clock] if self.clock else table.at
        has_happened = times < pd.Timestamp.now("UTC").value // 1000
        return np.where(has_happened if table.until is None else has_happened & (table.until == NEVER), times, NEVER)

    @cached_property
    def end(self) -> int:
        return end_of(self.times)

    def is_outcome(self, history: History) -> bool:
        """Whether these are the events that are predicted, or those that end a spell."""
        spec = history.spec
        named = [each for each in (spec.predict, spec.exits) if each and each.table == self.table.name]
        return any(clock_of(spec, each.table, each.column) == self.clock for each in named)


def end_of(times: Instants) -> int:
    """When the latest of these events happened, strays aside: those beyond Tukey's outer fence for the last few."""
    last = np.sort(times[times < NEVER])[-LAST_EVENTS:]
    if not len(last):
        return ALWAYS
    low, high = np.quantile(last, [0.25, 0.75])
    return int(last[last <= high + max(3 * (high - low), 7 * DAY)][-1])


def later_dates(table: Table) -> list[str]:
    """The source's date columns that are hidden until they have passed."""
    hidden = {name: table.spec.columns[name] for name in table.last_instants if name in table.revealed}
    return [name for name, column in hidden.items() if column.known in (None, name) and not column.expr]


def sources(table: Table) -> list[Source]:
    is_timed = not table.spec.static and not table.spec.ahead
    return [Source(table, clock) for clock in [None] * is_timed + later_dates(table)]


def keys_of(history: History, table: str, columns: list[str]) -> Keys:
    def build() -> Keys:
        parts = [as_categorical(column_of(history, table, name)) for name in columns]
        return Keys.of(parts, len(history.tables[table]))

    return history.once(("keys", table, *columns), build)


def codes_among(keys: Keys, labels: pd.Index) -> NDArray[np.intp]:
    """Each row's position in `labels`, or -1."""
    return np.append(keys.found_in(labels), -1)[keys.codes]


def joins(history: History, ours: str, theirs: str) -> Iterator[tuple[list[str], list[str]]]:
    """The columns by which rows of `theirs` belong to rows of `ours`: the entity, and the ids that name our rows."""
    spec, table = history.spec, history.tables[ours]
    our_entity, their_entity = entity_link(spec, ours), entity_link(spec, theirs)
    if our_entity and our_entity.keys() <= their_entity.keys():
        yield list(our_entity.values()), [their_entity[part] for part in our_entity]
    for name, column in spec.tables[theirs].columns.items() if theirs != ours else ():
        target = pointed_at(spec, theirs, name).column if column.to == ours else name
        is_id = column.type == "id" and target in table.frame and table.spec.columns[target].type == "id"
        if is_id and [target] != list(our_entity.values()) and is_list(keys_of(history, ours, [target])):
            yield [target], [name]


def is_list(keys: Keys) -> bool:
    """Whether most keys have one row."""
    counts = np.bincount(keys.codes[keys.codes >= 0])
    return bool(np.count_nonzero(counts == 1) >= MOSTLY * np.count_nonzero(counts))


def earliest(codes: NDArray, times: Instants, size: int) -> Instants:
    """The least time of each of `size` groups. A row with the code -1 is in none."""
    first = np.full(size + 1, NEVER)
    np.minimum.at(first, codes, times)
    return first[:-1]


def first_rows(codes: NDArray, times: Instants, size: int) -> Places:
    """A row with the least time in each group, or -1."""
    rows, found = np.full(size + 1, -1), np.flatnonzero(times == np.append(earliest(codes, times, size), NEVER)[codes])
    rows[codes[found]] = found
    return rows[:-1]


def youngest_first(candidates: Places, born: Instants, most: int) -> Places:
    """A seeded sample. Those of one age are in no order, since a source is often sorted by what happened."""
    sample = np.random.default_rng(0).permutation(candidates)[:most]
    return sample[np.argsort(-born[sample], kind="stable")]


def events_of(
    source: Source, codes: NDArray, born: Instants, end: int, columns: Sequence[str]
) -> tuple[Places, Events] | None:
    """A sample of the groups that were born by `end`, and their events. `codes` has the group of each source row."""
    real = np.flatnonzero((codes >= 0) & (source.times <= end))
    affordable = MAX_EVENTS * len(born) // max(len(real), 1)
    groups = youngest_first(np.flatnonzero(born <= end), born, min(MAX_SUBJECTS, max(affordable, MIN_KEPT)))
    subject_of = np.full(len(born), -1)
    subject_of[groups] = np.arange(len(groups))
    rows = real[subject_of[codes[real]] >= 0]
    if min(len(groups), len(rows)) < MIN_SUBJECTS:
        return None
    rows = rows[np.lexsort([source.times[rows], subject_of[codes[rows]]])]
    wanted = [name for name in columns if source.table.spec.columns[name].type in ("number", "flag", "category")]
    values = source.table.frame[[] if source.clock else wanted]
    events = Events(source.name, born[groups], subject_of[codes[rows]], source.times[rows], values.iloc[rows])
    return groups, events
