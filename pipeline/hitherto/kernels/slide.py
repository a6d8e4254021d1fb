"""Statistics that need the window's values themselves: distinct, mode, entropy, quantiles, ranks and changes.

The window slides along each group. An event is added when it is both inside the window and visible, and removed when
it no longer is, in a tree that counts the values by their rank within the group.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hitherto.kernels.compiler import inlined, kernel
from hitherto.kernels.inputs import Events, Queries, extent, extremes, is_visible
from hitherto.kernels.sorting import seek
from hitherto.time.calendar import ALWAYS

STATISTICS = ("distinct", "entropy", "mode", "quantile", "percentile", "nth_last", "changes")
DISTINCT, ENTROPY, MODE, QUANTILE, PERCENTILE, NTH_LAST, CHANGES = range(len(STATISTICS))

# Entropy is summed in integers, so that it does not depend on what was added and removed before.
ENTROPY_UNIT = 2.0**-31


class Ranked(NamedTuple):
    values: NDArray
    ranks: NDArray
    """Each event's rank within its group, or -1 for one to leave out."""
    examples: NDArray
    """At `starts[g] + rank`, the place of an event with that rank."""
    sizes: NDArray
    """The number of ranks in each group."""


class VisibilityChanges(NamedTuple):
    """The times when events appear or end, in order of group and time."""

    starts: NDArray
    places: NDArray
    times: NDArray


@inlined
def _nth(totals: NDArray, leaves: int, n: int) -> int:
    """The rank of the n-th smallest value in the window, counting from 0."""
    node = 1
    while node < leaves:
        node *= 2
        if totals[node] <= n:
            n -= totals[node]
            node += 1
    return node - leaves


@inlined
def _below(totals: NDArray, leaves: int, rank: int) -> int:
    """The number of values in the window whose rank is lower."""
    if rank >= leaves:
        return totals[1]
    count, node = 0, leaves + rank
    while node > 1:
        count += totals[node - 1] * (node & 1)
        node >>= 1
    return count


@inlined
def _information(count: int) -> int:
    return round(count * np.log2(count) / ENTROPY_UNIT) if count > 1 else 0


@inlined
def _changes_around(totals: NDArray, leaves: int, values: NDArray, rank: int) -> int:
    """How many more changes the window has with the event at `rank` than without it."""
    earlier, later = _below(totals, leaves, rank), _below(totals, leaves, rank + 1)
    before = values[_nth(totals, leaves, earlier - 1)] if earlier else np.nan
    after = values[_nth(totals, leaves, later)] if later < totals[1] else np.nan
    # A comparison with a missing neighbour is false.
    return int(abs(before - values[rank]) > 0) + int(abs(after - values[rank]) > 0) - int(abs(before - after) > 0)


@inlined
def _rank_of(ranked: Ranked, start: int, size: int, value: float) -> int:
    low, high = 0, size
    while low < high:
        middle = (low + high) >> 1
        if ranked.values[ranked.examples[start + middle]] < value:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def slide(
    first: int,
    stop: int,
    events: Events,
    queries: Queries,
    begin: NDArray,
    ranked: Ranked,
    visibility: VisibilityChanges,
    statistic: int,
    parameter: NDArray,
    out: NDArray,
    latest: NDArray,
) -> None:
    """Answers the groups of queries from `first` to `stop`. `mode` and `nth_last` give the place of an event.

    `parameter` is, for each row, the quantile, the value whose percentile is asked, or how many events to go back.
    """
    largest, _ = extremes(events, queries, first, stop)
    inside = np.zeros(largest, np.bool_)
    totals, commonest = np.zeros(4 * largest + 2, np.int32), np.zeros(4 * largest + 2, np.int32)

    for group in range(first, stop):
        source = queries.groups[group]
        start, end = extent(events, source)
        size = ranked.sizes[source] if source >= 0 else 0
        change, last_change = (visibility.starts[source], visibility.starts[source + 1]) if source >= 0 else (0, 0)
        leaves = 1
        while leaves < size:
            leaves *= 2
        inside[: end - start], totals[: 2 * leaves], commonest[: 2 * leaves] = False, 0, 0
        count, distinct, information, changes, read = 0, 0, 0, 0, ALWAYS
        low, high, skip = start, start, -1

        for row in queries.rows[queries.starts[group] : queries.starts[group + 1]]:
            seen, old_low, old_high, old_skip, old_change = queries.seen[row], low, high, skip, change
            low = seek(events.at, low, start, end, begin[row])
            high = max(low, seek(events.at, high, start, end, queries.end[row]))
            skip = queries.skip[row] if len(queries.skip) else -1
            change = seek(visibility.times, change, change, last_change, seen)
            overlaps = max(low, old_low) < min(high, old_high)
            # The events that may have come or gone: at either end, the skipped ones, and those that appeared or ended.
            affected = (
                (min(low, old_low), max(low, old_low)) if overlaps else (old_low, old_high),
                (min(high, old_high), max(high, old_high)) if overlaps else (low, high),
                (skip, skip + 1),
                (old_skip, old_skip + 1),
                (old_change, change if overlaps else old_change),
            )
            for part, (part_start, part_stop) in enumerate(affected):
                for index in range(part_start, part_stop):
                    place = visibility.places[index] if part == len(affected) - 1 else index
                    if not start <= place < end or ranked.ranks[place] < 0:
                        continue
                    belongs = low <= place < high and place != skip and is_visible(events, place, seen)
                    if belongs == inside[place - start]:
                        continue
                    inside[place - start] = belongs
                    step, node = 1 if belongs else -1, leaves + ranked.ranks[place]
                    read = max(read, events.known[place])
                    count += step
                    distinct += int(totals[node] + step > 0) - int(totals[node] > 0)
                    if statistic == ENTROPY:
                        information += _information(totals[node] + step) - _information(totals[node])
                    elif statistic == CHANGES:
                        changes += step * _changes_around(totals, leaves, ranked.values[start:end], node - leaves)
                    totals[node] += step
                    commonest[node] = totals[node]
                    while statistic > ENTROPY and node > 1:
                        node >>= 1
                        totals[node] += step
                        commonest[node] = max(commonest[2 * node], commonest[2 * node + 1])

            latest[row], answer = read, np.nan
            if statistic == DISTINCT:
                answer = distinct
            elif count == 0:
                pass
            elif statistic == ENTROPY:
                answer = (_information(count) - information) * ENTROPY_UNIT / count
            elif statistic == CHANGES:
                answer = changes
            elif statistic == MODE:
                node = 1
                while node < leaves:
                    node = 2 * node + (commonest[2 * node] < commonest[node])
                answer = ranked.examples[start + node - leaves]
            elif statistic == NTH_LAST and parameter[row] <= count:
                answer = start + _nth(totals, leaves, count - int(parameter[row]))
            elif statistic == QUANTILE:
                exact = parameter[row] * (count - 1)
                lower = ranked.values[ranked.examples[start + _nth(totals, leaves, int(exact))]]
                upper = ranked.values[ranked.examples[start + _nth(totals, leaves, int(np.ceil(exact)))]]
                answer = lower + (upper - lower) * (exact - int(exact))
            elif statistic == PERCENTILE and parameter[row] == parameter[row]:
                rank = _rank_of(ranked, start, size, parameter[row])
                is_tied = rank < size and ranked.values[ranked.examples[start + rank]] == parameter[row]
                answer = (_below(totals, leaves, rank) + _below(totals, leaves, rank + is_tied)) / (2 * count)
            out[row] = answer
