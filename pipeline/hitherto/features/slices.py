"""A window of one stream for each of a set of rows, and the calls to the kernels that summarise it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hitherto.features.keys import Keys
from hitherto.features.streams import Floats, Places, Stream
from hitherto.kernels.compiler import in_slices
from hitherto.kernels.fold import MOMENTS, fold
from hitherto.kernels.inputs import Queries
from hitherto.kernels.slide import STATISTICS, slide
from hitherto.kernels.sorting import frozen, sort_groups
from hitherto.time.calendar import Instants

# The kernel takes tuples, which Numba compiles anew for each length. So they are padded to these.
WINDOWS_A_CALL = 6
COLUMNS_A_CALL = 8


class Measure(NamedTuple):
    """A number for each event of a stream, and the name that its results are kept under."""

    name: Hashable
    values: Floats


NO_VALUES = Measure("no values", frozen(np.empty(0), np.float64))


class GroupedQueries:
    """Rows in order of their group and of the instant at which they look."""

    def __init__(self, keys: Keys, seen: Instants) -> None:
        self.keys, self.seen = keys, frozen(seen, np.int64)
        # Rows with a missing key form a last group of their own, which matches no events.
        codes = keys.codes if keys.codes.min(initial=0) >= 0 else np.where(keys.codes < 0, len(keys.labels), keys.codes)
        starts, self.rows, _ = sort_groups(codes, len(keys.labels) + 1, seen)
        self.groups = np.flatnonzero(np.diff(starts))
        """The groups that have any rows."""
        self.starts = np.append(starts[self.groups], len(self.rows))


@dataclass(eq=False)
class WindowSlice:
    """Each row sees the events of its group that happened in `[begin, end)` and are visible to it, less `skip`."""

    stream: Stream
    grouped: GroupedQueries
    begin: Instants
    end: Instants
    skip: Places | None = None
    reads: list[Instants] = field(default_factory=list)
    """For each call to a kernel, the latest known-time that it read for each row."""
    results: dict[tuple[Hashable, str], Floats] = field(default_factory=dict)
    """By the measure's name and the moment. The number of rows is the same whichever measure it came with."""

    def queries(self) -> Queries:
        grouped, skip = self.grouped, np.empty(0) if self.skip is None else self.skip
        groups = self.stream.groups_of(grouped.keys)[grouped.groups]
        return Queries(
            grouped.starts, grouped.rows, groups, grouped.seen, frozen(self.end, np.int64), frozen(skip, np.int64)
        )

    def moment(self, measure: Measure, moment: str) -> Floats:
        if (measure.name, moment) not in self.results:
            fold_together([(self, measure, moment)])
        return self.results[measure.name, moment]

    def statistic(self, measure: Measure, statistic: str, parameter: Floats | float = np.nan) -> Floats:
        size, queries = len(self.end), self.queries()
        ranked = self.stream.ranked(*measure, by_place=statistic in ("nth_last", "changes"))
        out, latest = np.empty(size), np.empty(size, np.int64)
        in_slices(
            slide,
            len(queries.groups),
            *(self.stream.events, queries, frozen(self.begin, np.int64), ranked, self.stream.visibility_changes),
            *(STATISTICS.index(statistic), frozen(np.broadcast_to(parameter, size), np.float64), out, latest),
            weight=size + len(self.stream) // 8,
        )
        self.reads.append(latest)
        return out


def fold_together(wanted: Iterable[tuple[WindowSlice, Measure, str]]) -> None:
    """Computes moments. Slices that differ only in how far back they reach share a pass, so list short ones first."""
    passes: dict[tuple[int, ...], dict[tuple[WindowSlice, Hashable, str], Measure]] = {}
    for view, measure, moment in wanted:
        if (measure.name, moment) not in view.results:
            shared = id(view.stream), id(view.grouped), id(view.end), id(view.skip)
            passes.setdefault(shared, {})[view, measure.name, moment] = measure
    for asked in passes.values():
        slices = list(dict.fromkeys(view for view, _, _ in asked))
        for first_slice in range(0, len(slices), WINDOWS_A_CALL):
            some_slices = slices[first_slice : first_slice + WINDOWS_A_CALL]
            by_name = {name: measure for (view, name, _), measure in asked.items() if view in some_slices}
            measures = list(by_name.values())
            for first in range(0, len(measures), COLUMNS_A_CALL):
                _fold(some_slices, measures[first : first + COLUMNS_A_CALL], asked)


def _fold(
    slices: list[WindowSlice], measures: list[Measure], asked: Iterable[tuple[WindowSlice, Hashable, str]]
) -> None:
    names = [measure.name for measure in measures]
    outputs = [(view, name, moment) for view, name, moment in asked if view in slices and name in names]
    slots = np.full((len(measures), len(slices), len(MOMENTS)), -1)
    for slot, (view, name, moment) in enumerate(outputs):
        slots[names.index(name), slices.index(view), MOMENTS.index(moment)] = slot
    begins = tuple(frozen(slices[index % len(slices)].begin, np.int64) for index in range(WINDOWS_A_CALL))
    columns = tuple(measures[index % len(measures)].values for index in range(COLUMNS_A_CALL))

    # A row's results lie side by side, because the kernel visits rows by group, not in their own order.
    size = len(slices[0].end)
    out, latest = np.empty((size, len(outputs))), np.empty(size, np.int64)
    in_slices(fold, size, slices[0].stream.events, slices[0].queries(), begins, columns, slots, out, latest)
    for slot, (view, name, moment) in enumerate(outputs):
        view.results[NO_VALUES.name if moment == "rows" else name, moment] = out[:, slot]
    for view in slices:
        view.reads.append(latest)
