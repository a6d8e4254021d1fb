"""Counts, sums, extremes and deviations over windows.

A short window is scanned, and nested windows share one scan. A long one is put together from a
tree of blocks. Each block is summarised when first needed, and again only once an event in it has appeared or ended.

Sums carry their own rounding error in a second float. That makes them, once rounded, the same however the events are
grouped into blocks, which later rows can change: a difference in the last bit would be enough to move a tree's split.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hitherto.kernels.compiler import fma, inlined, kernel, loop, prefetch
from hitherto.kernels.inputs import Events, Queries, extent, extremes, is_visible
from hitherto.kernels.sorting import seek
from hitherto.time.calendar import ALWAYS, NEVER

MOMENTS = ("rows", "count", "sum", "mean", "min", "max", "std")
ROWS, COUNT, SUM, MEAN, MIN, MAX, STD = range(len(MOMENTS))

BITS = 4
BLOCK = 1 << BITS
WORTH_THE_TREE = 6 * BLOCK
LOOK_AHEAD = 6
CACHE_LINE = 64

# Visible events, those with a value, the sum and its error, the sum of squares and its error, the least and the
# greatest value, and the latest known-time.
Summary = tuple[float, float, float, float, float, float, float, float, int]
NOTHING = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, np.inf, -np.inf, ALWAYS)

# What is kept for each query while its group is worked on. The end and each window's beginning are places.
SEEN, SKIP, READ, END, BEGINS = range(5)


class Tree(NamedTuple):
    """The summaries of a group's blocks."""

    sums: NDArray
    times: NDArray
    """For each block, the latest known-time in its summary, and the instant until which that summary holds."""
    start: int
    size: int


@inlined
def _add(a: float, b: float) -> tuple[float, float]:
    """A sum and its exact rounding error (Knuth's two-sum)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@inlined
def _merge(a: Summary, b: Summary) -> Summary:
    total, error = _add(a[2], b[2])
    squares, squares_error = _add(a[4], b[4])
    return (
        a[0] + b[0],
        a[1] + b[1],
        total,
        a[3] + (b[3] + error),
        squares,
        a[5] + (b[5] + squares_error),
        a[6] if a[6] < b[6] else b[6],
        a[7] if a[7] > b[7] else b[7],
        max(a[8], b[8]),
    )


@inlined
def _scan(summary: Summary, events: Events, values: NDArray, start: int, end: int, seen: int) -> Summary:
    for place in range(np.uint64(start), np.uint64(end)):  # Unsigned places need no check for a negative index.
        if is_visible(events, place, seen):
            value, known = values[place] if len(values) else np.nan, events.known[place]
            if value == value:
                square = value * value
                one = (1.0, 1.0, value, -0.0, square, fma(value, value, -square), value, value, known)
                summary = _merge(summary, one)
            else:
                summary = _merge(summary, (1.0, 0.0, -0.0, -0.0, -0.0, -0.0, np.inf, -np.inf, known))
    return summary


@inlined
def _stored(sums: NDArray, times: NDArray, node: int) -> Summary:
    s = sums[node]
    return s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], times[node, 0]


@inlined
def _node(level: int, block: int, size: int) -> int:
    """Where a block of `BLOCK ** level` events is stored. Each level has half the room of the one below."""
    room = 2 * (size >> BITS)
    return room - (room >> (level - 1)) + block


@loop
def _refresh(tree: Tree, events: Events, values: NDArray, top: int, block: int, seen: int) -> None:
    """Summarises a block, and those inside it that have changed."""
    (sums, times, start, size), level = tree, top
    while level <= top:
        summary, holds_until = NOTHING, max(seen, NEVER)
        if level == 1:
            first = start + block * BLOCK
            summary = _scan(summary, events, values, first, first + BLOCK, seen)
            for place in range(first, first + BLOCK):
                if events.known[place] >= seen:
                    holds_until = min(holds_until, events.known[place])
                elif len(events.until) and events.until[place] >= seen:
                    holds_until = min(holds_until, events.until[place])
        else:
            first = _node(level - 1, block * BLOCK, size)
            stale = first
            while stale < first + BLOCK and times[stale, 1] >= seen:
                stale += 1
            if stale < first + BLOCK:
                level, block = level - 1, block * BLOCK + stale - first
                continue
            for child in range(first, first + BLOCK):
                summary = _merge(summary, _stored(sums, times, child))
                holds_until = min(holds_until, times[child, 1])
        node = _node(level, block, size)
        for index, figure in enumerate(summary[:8]):
            sums[node, index] = figure
        times[node, 0], times[node, 1] = summary[8], holds_until
        level, block = level + 1, block >> BITS


@loop
def _climb(tree: Tree, events: Events, values: NDArray, low: int, high: int, seen: int) -> Summary:
    """The summary of the events at `low:high`, from the largest blocks that fit."""
    sums, times, start, size = tree
    if high - low < 2 * BLOCK:
        return _scan(NOTHING, events, values, low, high, seen)
    first, last = (low - start + BLOCK - 1) >> BITS, (high - start) >> BITS
    summary = _scan(NOTHING, events, values, low, start + first * BLOCK, seen)
    summary = _scan(summary, events, values, start + last * BLOCK, high, seen)
    while first < last:
        level, width = 1, 1
        while first % (width * BLOCK) == 0 and first + width * BLOCK <= last:
            level, width = level + 1, width * BLOCK
        block = first >> (BITS * (level - 1))
        node = _node(level, block, size)
        if times[node, 1] < seen:
            _refresh(tree, events, values, level, block, seen)
        summary = _merge(summary, _stored(sums, times, node))
        first += width
    return summary


@inlined
def _deviation(summary: Summary) -> float:
    count = summary[1]
    total, error = _add(summary[2], summary[3])
    squares, squares_error = _add(summary[4], summary[5])
    scaled, squared = count * squares, total * total
    scaled_error = fma(count, squares, -scaled) + count * squares_error
    squared_error = fma(total, total, -squared) + 2 * total * error
    spread = max((scaled - squared) + (scaled_error - squared_error), 0.0) if summary[6] < summary[7] else 0.0
    return np.sqrt(spread / (count * (count - 1))) if count > 1 else np.nan


@inlined
def _write(summary: Summary, slots: NDArray, out: NDArray) -> None:
    count, total = summary[1], summary[2] + summary[3]
    least, most = (summary[6], summary[7]) if count else (np.nan, np.nan)
    if slots[ROWS] >= 0:
        out[np.uint64(slots[ROWS])] = summary[0]
    if slots[COUNT] >= 0:
        out[np.uint64(slots[COUNT])] = count
    if slots[SUM] >= 0:
        out[np.uint64(slots[SUM])] = total
    if slots[MEAN] >= 0:
        out[np.uint64(slots[MEAN])] = total / count
    if slots[MIN] >= 0:
        out[np.uint64(slots[MIN])] = least
    if slots[MAX] >= 0:
        out[np.uint64(slots[MAX])] = most
    if slots[STD] >= 0:
        out[np.uint64(slots[STD])] = _deviation(summary)


@inlined
def _locate(events: Events, queries: Queries, begins: Any, group: int, rows: NDArray, bounds: NDArray) -> None:
    """Fills in a line of `bounds` for each of a group's rows."""
    start, end = extent(events, queries.groups[group])
    for query, row in enumerate(rows):
        bounds[query, SEEN], bounds[query, READ], bounds[query, END] = queries.seen[row], ALWAYS, queries.end[row]
        bounds[query, SKIP] = queries.skip[row] if len(queries.skip) else -1
    for window in range(bounds.shape[1] - BEGINS):
        begin = begins[window]
        for query, row in enumerate(rows):
            bounds[query, BEGINS + window] = begin[row]
    for edge in range(END, bounds.shape[1]):
        place = start
        for query in range(len(rows)):
            place = bounds[query, edge] = seek(events.at, place, start, end, bounds[query, edge])


@loop
def _fold_column(
    tree: Tree,
    events: Events,
    values: NDArray,
    rows: NDArray,
    upcoming: NDArray,
    bounds: NDArray,
    slots: NDArray,
    out: NDArray,
) -> None:
    for query in range(len(rows)):
        line, results = bounds[query], out[rows[query]]
        if query < len(upcoming):  # Rows lie all over `out`, and waiting for each would take a third of the time.
            for byte in range(0, out.strides[0] + CACHE_LINE - 1, CACHE_LINE):
                prefetch(out.ctypes.data + np.uint64(upcoming[query] * out.strides[0] + byte))
        seen, skip = line[SEEN], line[SKIP]
        summary, high = NOTHING, line[END]
        for window in range(len(slots)):
            low = line[BEGINS + window]
            if low > high:  # A month is sometimes shorter than the 30 days before it in the list.
                summary, high = NOTHING, line[END]
            if low <= skip < high:
                summary, high = _merge(summary, _climb(tree, events, values, skip + 1, high, seen)), skip
            if high - low < WORTH_THE_TREE:
                summary = _scan(summary, events, values, low, high, seen)
            else:
                summary = _merge(summary, _climb(tree, events, values, low, high, seen))
            high = min(low, high)
            line[READ] = max(line[READ], summary[8])
            _write(summary, slots[window], results)


@kernel
def fold(
    first: int,
    stop: int,
    events: Events,
    queries: Queries,
    begins: Any,
    columns: Any,
    slots: NDArray,
    out: NDArray,
    latest: NDArray,
) -> None:
    """Answers the queries from `first` to `stop`, for each window `[begins[w], end)` and each column of values.

    `out[row, slots[column, w, moment]]` gets each moment whose slot is not -1, and `latest[row]` the latest known-time
    that was read. An empty column has no values. Short windows should come first.
    """
    groups = np.searchsorted(queries.starts, first, "right") - 1, np.searchsorted(queries.starts, stop)
    largest, busiest = extremes(events, queries, *groups)
    nodes = 2 * (largest >> BITS)
    scratch = Tree(np.empty((nodes, 8)), np.empty((nodes, 2), np.int64), 0, 0)
    bounds = np.empty((busiest, BEGINS + slots.shape[1]), np.int64)
    _fold_groups(first, stop, groups, events, queries, begins, columns, slots, out, latest, scratch, bounds)


@loop
def _fold_groups(
    first: int,
    stop: int,
    groups: tuple[int, int],
    events: Events,
    queries: Queries,
    begins: Any,
    columns: Any,
    slots: NDArray,
    out: NDArray,
    latest: NDArray,
    scratch: Tree,
    bounds: NDArray,
) -> None:
    for group in range(*groups):
        begin = max(first, queries.starts[group])
        rows = queries.rows[begin : min(stop, queries.starts[group + 1])]
        start, end = extent(events, queries.groups[group])
        _locate(events, queries, begins, group, rows, bounds)
        for column in range(len(slots)):
            for node in range(2 * ((end - start) >> BITS)):
                scratch.times[node, 1] = ALWAYS
            tree = Tree(scratch.sums, scratch.times, start, end - start)
            upcoming = queries.rows[begin + LOOK_AHEAD : 0 if column else stop]
            _fold_column(tree, events, columns[column], rows, upcoming, bounds, slots[column], out)
        for query, row in enumerate(rows):
            latest[row] = bounds[query, READ]
