"""What both window kernels are given."""

from typing import NamedTuple

from numpy.typing import NDArray

from hitherto.kernels.compiler import inlined


class Events(NamedTuple):
    """Events in order of group and time. One is visible at t where `known < t <= until`."""

    starts: NDArray
    at: NDArray
    known: NDArray
    until: NDArray
    """Empty where no event ever ends."""


class Queries(NamedTuple):
    """Rows that ask about a window of events. `rows[starts[g]:starts[g + 1]]` ask about the events of `groups[g]`.

    Within a group, `seen` never falls. `seen`, `end` and `skip` are indexed by row.
    """

    starts: NDArray
    rows: NDArray
    groups: NDArray
    """-1 for a group with no events."""
    seen: NDArray
    end: NDArray
    skip: NDArray
    """The place of an event to leave out, or -1. Empty where there are none."""


@inlined
def is_visible(events: Events, place: int, seen: int) -> bool:
    return events.known[place] < seen and (len(events.until) == 0 or seen <= events.until[place])


@inlined
def extent(events: Events, group: int) -> tuple[int, int]:
    return (events.starts[group], events.starts[group + 1]) if group >= 0 else (0, 0)


@inlined
def extremes(events: Events, queries: Queries, first: int, stop: int) -> tuple[int, int]:
    """The most events, and the most queries, of any of these groups."""
    largest, busiest = 0, 0
    for group in range(first, stop):
        start, end = extent(events, queries.groups[group])
        largest, busiest = max(largest, end - start), max(busiest, queries.starts[group + 1] - queries.starts[group])
    return largest, busiest
