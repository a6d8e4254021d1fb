"""Counts, sums, extremes and deviations over windows.

A short window is scanned, newest event first, and nested windows share one scan. A long one is put together from a
tree of blocks. Each block is summarised when first needed, and again only once an event in it has appeared or ended.

Sums carry their own rounding error in a second float. That makes them, once rounded, the same however the events are
grouped into blocks, which later rows can change: a difference in the last bit would be enough to move a tree's split.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from hitherto.features.kernels.inputs import Events, Queries, extent, is_visible
from hitherto.features.kernels.sorting import seek
from hitherto.features.kernels.threads import inlined, kernel
from hitherto.time.calendar import ALWAYS, NEVER

MOMENTS = ("rows", "count", "sum", "mean", "min", "max", "std")
ROWS, COUNT, SUM, MEAN, MIN, MAX, STD = range(len(MOMENTS))

BITS = 4
BLOCK = 1 << BITS
WORTH_THE_TREE = 6 * BLOCK

# Visible events, those with a value, the sum and its error, the sum of squares and its error, the least and the
# greatest value, and the latest known-time.
Summary = tuple[float, float, float, float, float, float, float, float, int]
NOTHING = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, np.inf, -np.inf, ALWAYS)


@intrinsic
def _fma(context: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
    return a(a, b, c), lambda context, builder, signature, arguments: builder.fma(*arguments)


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
        min(a[6], b[6]),
        max(a[7], b[7]),
        max(a[8], b[8]),
    )


@inlined
def _scan(summary: Summary, events: Events, values: NDArray, start: int, end: int, seen: int) -> Summary:
    for place in range(np.uint64(start), np.uint64(end)):  # Unsigned places need no check for a negative index.
        if is_visible(events, place, seen):
            value, known = values[place], events.known[place]
            if value == value:
                square = value * value
                one = (1.0, 1.0, value, -0.0, square, _fma(value, value, -square), value, value, known)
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


@kernel
def _refresh(
    sums: NDArray,
    times: NDArray,
    events: Events,
    values: NDArray,
    start: int,
    stop: int,
    top: int,
    block: int,
    seen: int,
) -> None:
    """Summarises a block, and those inside it that have changed. `times[:, 1]` is how long a summary holds."""
    size, level = stop - start, top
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


@kernel
def _climb(
    sums: NDArray,
    times: NDArray,
    events: Events,
    values: NDArray,
    start: int,
    stop: int,
    low: int,
    high: int,
    seen: int,
) -> Summary:
    """The summary of `low:high` in the group at `start:stop`, from the largest blocks that fit."""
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
        node = _node(level, block, stop - start)
        if times[node, 1] < seen:
            _refresh(sums, times, events, values, start, stop, level, block, seen)
        summary = _merge(summary, _stored(sums, times, node))
        first += width
    return summary


@inlined
def _deviation(summary: Summary) -> float:
    count = summary[1]
    total, error = _add(summary[2], summary[3])
    squares, squares_error = _add(summary[4], summary[5])
    scaled, squared = count * squares, total * total
    rest = (_fma(count, squares, -scaled) + count * squares_error) - (_fma(total, total, -squared) + 2 * total * error)
    spread = max((scaled - squared) + rest, 0.0) if summary[6] < summary[7] else 0.0
    return np.sqrt(spread / (count * (count - 1))) if count > 1 else np.nan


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
    that was read. Short windows should come first.
    """
    windows = slots.shape[1]
    largest, busiest = 0, 0
    first_group, last_group = np.searchsorted(queries.starts, first, "right") - 1, np.searchsorted(queries.starts, stop)
    for group in range(first_group, last_group):
        start, end = extent(events, queries.groups[group])
        largest, busiest = max(largest, end - start), max(busiest, queries.starts[group + 1] - queries.starts[group])
    sums, times = np.empty((2 * (largest >> BITS), 8)), np.empty((2 * (largest >> BITS), 2), np.int64)
    seen, read = np.empty(busiest, np.int64), np.empty(busiest, np.int64)
    edges = np.empty((windows + 1, busiest), np.int64)

    for group in range(first_group, last_group):
        start, end = extent(events, queries.groups[group])
        rows = queries.rows[max(first, queries.starts[group]) : min(stop, queries.starts[group + 1])]
        for query, row in enumerate(rows):
            seen[query], read[query], edges[windows, query] = queries.seen[row], ALWAYS, queries.end[row]
        for window in range(windows):
            begin = begins[window]
            for query, row in enumerate(rows):
                edges[window, query] = begin[row]
        for window in range(windows + 1):
            place = start
            for query in range(len(rows)):
                place = edges[window, query] = seek(events.at, place, start, end, edges[window, query])

        for column in range(len(slots)):
            values = columns[column]
            times[: 2 * ((end - start) >> BITS), 1] = ALWAYS
            for query, row in enumerate(rows):
                skip = queries.skip[row] if len(queries.skip) else -1
                summary, high = NOTHING, edges[windows, query]
                for window in range(windows):
                    low = edges[window, query]
                    if low > high:  # A month is sometimes shorter than the 30 days before it in the list.
                        summary, high = NOTHING, edges[windows, query]
                    if low <= skip < high:
                        newer = _climb(sums, times, events, values, start, end, skip + 1, high, seen[query])
                        summary, high = _merge(summary, newer), skip
                    if high - low < WORTH_THE_TREE:
                        summary = _scan(summary, events, values, low, high, seen[query])
                    else:
                        summary = _merge(
                            summary, _climb(sums, times, events, values, start, end, low, high, seen[query])
                        )
                    high = min(low, high)
                    read[query] = max(read[query], summary[8])

                    count, total = summary[1], summary[2] + summary[3]
                    least, most = (summary[6], summary[7]) if count else (np.nan, np.nan)
                    for moment, figure in enumerate((summary[0], count, total, total / count, least, most)):
                        if slots[column, window, moment] >= 0:
                            out[row, slots[column, window, moment]] = figure
                    if slots[column, window, STD] >= 0:
                        out[row, slots[column, window, STD]] = _deviation(summary)
        for query, row in enumerate(rows):
            latest[row] = read[query]
