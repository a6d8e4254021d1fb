"""A table's events in order of group and time: the index that the kernels read."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.features.keys import Keys
from hitherto.kernels.inputs import Events
from hitherto.kernels.slide import Ranked, VisibilityChanges
from hitherto.kernels.sorting import frozen, gather, sort_groups
from hitherto.lazy import Memo
from hitherto.time.calendar import NEVER, Instants

Floats = NDArray[np.float64]
Places = NDArray[np.int64]


@dataclass(eq=False)
class Stream:
    """An event's place is its index here. `rows` leads from a place to its row in the table."""

    labels: pd.Index
    starts: Places
    rows: Places
    at: Instants
    known: Instants
    until: Instants | None
    _matched: list[tuple[pd.Index, Places]] = field(default_factory=list)
    _once: Memo = field(default_factory=Memo, init=False)

    @classmethod
    def of(cls, keys: Keys, at: Instants, known: Instants, until: Instants | None) -> "Stream":
        starts, rows, ordered = sort_groups(keys.codes, len(keys.labels), at)
        known = ordered if known is at else gather(known, rows)
        return cls(keys.labels, starts, rows, ordered, known, None if until is None else gather(until, rows))

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, places: Places, known: Instants | None = None, until: Instants | None = None) -> "Stream":
        """The events at these places, in rising order. One may be repeated, with an interval of visibility for each."""
        at = self.at[places]
        if known is None:
            known = at if self.known is self.at else self.known[places]
            until = None if self.until is None else self.until[places]
        starts = np.searchsorted(places, self.starts)
        return Stream(self.labels, starts, self.rows[places], at, known, until, self._matched)

    def groups_of(self, keys: Keys) -> Places:
        """For each of the keys' groups, and a last one for a missing key, its group here or -1."""
        # Cutoff after cutoff asks with the same list of entities, so the latest answer is kept.
        matched = self._matched[:1]
        if not matched or matched[0][0] is not keys.labels:
            matched = self._matched[:] = [(keys.labels, np.append(keys.found_in(self.labels), -1))]
        return matched[0][1]

    def visible(self, instant: int) -> Places:
        return np.flatnonzero((self.known < instant) & (True if self.until is None else self.until >= instant))

    def measure(self, name: Hashable, build: Callable[[], Floats]) -> Floats:
        """A number for each event, built once."""
        return self._once(("measure", name), lambda: frozen(build(), np.float64))

    @cached_property
    def events(self) -> Events:
        until = np.empty(0) if self.until is None else self.until
        return Events(*(frozen(times, np.int64) for times in (self.starts, self.at, self.known, until)))

    @cached_property
    def groups(self) -> NDArray[np.int32]:
        """The group of each event."""
        return np.repeat(np.arange(len(self.labels), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def visibility_changes(self) -> VisibilityChanges:
        ending = np.empty(0, np.int64) if self.until is None else np.flatnonzero(self.until < NEVER)
        places = np.concatenate([np.arange(len(self)), ending])
        times = self.known if self.until is None else np.concatenate([self.known, self.until[ending]])
        starts, order, times = sort_groups(self.groups[places], len(self.labels), times)
        return VisibilityChanges(starts, places[order], times)

    def ranked(self, name: Hashable, values: Floats, by_place: bool) -> Ranked:
        """The values ranked within each group: by size, or by their place in the stream."""
        rank = self._rank_by_place if by_place else self._rank_by_size
        return self._once(("ranked", name, by_place), lambda: rank(values))

    def _rank_by_place(self, values: Floats) -> Ranked:
        places = np.arange(len(self))
        ranks = np.where(np.isnan(values), -1, places - self.starts[self.groups])
        return Ranked(values, ranks, places, np.diff(self.starts))

    def _rank_by_size(self, values: Floats) -> Ranked:
        codes = pd.factorize(values, sort=True)[0]
        starts, places, codes = sort_groups(np.where(codes < 0, -1, self.groups), len(self.labels), codes)
        groups = self.groups[places]
        is_new = (np.diff(codes, prepend=-1) != 0) | (np.diff(groups, prepend=-1) != 0)
        counted = np.concatenate([[0], np.cumsum(is_new)])
        ranks, examples = np.full(len(self), -1), np.zeros(len(self), np.int64)
        ranks[places] = counted[1:] - 1 - counted[starts[groups]]
        examples[self.starts[groups] + ranks[places]] = places
        return Ranked(values, ranks, examples, np.diff(counted[starts]))
