"""Orders rows by group and then by time, keeping the order of ties."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hitherto.kernels.compiler import in_slices, inlined, kernel, loop

SHORT = 24
NEAR = 6


class Sorted(NamedTuple):
    starts: NDArray[np.int64]
    """Group g is at `starts[g]:starts[g + 1]`."""
    rows: NDArray[np.int64]
    times: NDArray[np.int64]


def sort_groups(groups: NDArray, group_count: int, times: NDArray[np.int64]) -> Sorted:
    """Rows whose group is -1 are left out."""
    groups, times = frozen(groups, np.int32), frozen(times, np.int64)
    starts = np.zeros(group_count + 1, np.int64)
    _count(groups, starts)
    result = Sorted(starts, np.empty(starts[-1], np.int64), np.empty(starts[-1], np.int64))
    in_slices(_sort, group_count, groups, times, *result, weight=len(groups))
    return result


def gather(values: NDArray, rows: NDArray[np.int64]) -> NDArray:
    """`values[rows]`, on all cores."""
    out = np.empty(len(rows), values.dtype)
    in_slices(lambda start, stop: np.take(values, rows[start:stop], out=out[start:stop], mode="clip"), len(rows))
    return out


def frozen(values: NDArray, dtype: type) -> NDArray:
    """A contiguous, read-only view. Numba compiles a kernel anew for each mix of layouts and flags."""
    view: NDArray = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


@kernel
def _count(groups: NDArray, starts: NDArray) -> None:
    for group in groups:
        starts[group + 1] += 1
    starts[0] = 0
    for group in range(1, len(starts)):
        starts[group] += starts[group - 1]


@kernel
def _sort(
    first: int, stop: int, groups: NDArray, times: NDArray, starts: NDArray, rows: NDArray, ordered: NDArray
) -> None:
    """Collects the rows of the groups from `first` to `stop`, and sorts each group."""
    free = starts[first:stop].copy()
    mine = np.empty(4096, np.int64)
    for block in range(0, len(groups), len(mine)):
        found = 0
        for row in range(block, min(block + len(mine), len(groups))):  # No branch here for the CPU to guess wrong.
            mine[found] = row
            found += (groups[row] >= first) & (groups[row] < stop)
        for row in mine[:found]:
            place = free[groups[row] - first]
            free[groups[row] - first] += 1
            rows[place], ordered[place] = row, times[row]

    longest = 0
    for group in range(first, stop):
        longest = max(longest, starts[group + 1] - starts[group])
    spare = np.empty((3, longest + 1), np.int64)
    for group in range(first, stop):
        start, end = starts[group], starts[group + 1]
        _sort_one(ordered[start:end], rows[start:end], spare)


@loop
def _sort_one(times: NDArray, rows: NDArray, spare: NDArray) -> None:
    """Spreads the times over as many buckets as there are rows, which leaves each nearly in place."""
    size = len(times)
    in_order = True
    for index in range(1, size):
        in_order &= times[index - 1] <= times[index]
    if in_order:
        return
    old_times, old_rows, ends = spare[0], spare[1], spare[2]
    low, high = times[0], times[0]
    for index in range(size):
        old_times[index], old_rows[index], ends[index + 1] = times[index], rows[index], 0
        low, high = min(low, times[index]), max(high, times[index])
    scale = (size - 1) / max(float(high) - float(low), 1.0)
    ends[0] = 0
    for index in range(size):
        ends[int((float(times[index]) - float(low)) * scale) + 1] += 1
    fullest = 0
    for bucket in range(size):
        fullest = max(fullest, ends[bucket + 1])
        ends[bucket + 1] += ends[bucket]
    for index in range(size):
        bucket = int((float(old_times[index]) - float(low)) * scale)
        times[ends[bucket]], rows[ends[bucket]] = old_times[index], old_rows[index]
        ends[bucket] += 1
    if fullest > SHORT:
        start = 0
        for end in ends[:size]:
            if end - start > SHORT:
                _merge_sort(times[start:end], rows[start:end], old_times, old_rows)
            start = end
    _insertion_sort(times, rows)


@loop
def _merge_sort(times: NDArray, rows: NDArray, left_times: NDArray, left_rows: NDArray) -> None:
    width = 1
    while width < len(times):
        for start in range(0, len(times) - width, 2 * width):
            right, end = start + width, min(start + 2 * width, len(times))
            if times[right - 1] <= times[right]:
                continue
            for index in range(width):
                left_times[index], left_rows[index] = times[start + index], rows[start + index]
            left, place = 0, start
            while left < width:
                if right < end and times[right] < left_times[left]:
                    times[place], rows[place] = times[right], rows[right]
                    right += 1
                else:
                    times[place], rows[place] = left_times[left], left_rows[left]
                    left += 1
                place += 1
        width *= 2


@inlined
def _insertion_sort(times: NDArray, rows: NDArray) -> None:
    for index in range(1, len(times)):
        time, row, place = times[index], rows[index], index
        while place > 0 and times[place - 1] > time:
            times[place], rows[place] = times[place - 1], rows[place - 1]
            place -= 1
        times[place], rows[place] = time, row


@inlined
def seek(times: NDArray, guess: int, start: int, stop: int, edge: int) -> int:
    """The first place in `times[start:stop]` that is not before `edge`. Quick where it is just past `guess`."""
    if start == stop:
        return start
    if (guess > start) & (times[np.uint64(max(guess - 1, start))] >= edge):
        stop = guess
    else:
        ahead = 0
        for step in range(NEAR):  # Counting has no branch for the CPU to guess wrong.
            ahead += times[np.uint64(min(guess + step, stop - 1))] < edge
        start = min(guess + ahead, stop)
        if (ahead < NEAR) | (start == stop):
            return start
    while start < stop:
        middle = (start + stop) >> 1
        if times[middle] < edge:
            start = middle + 1
        else:
            stop = middle
    return start
