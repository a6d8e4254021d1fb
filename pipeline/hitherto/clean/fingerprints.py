"""A digest of what a table showed before any instant, which nothing known later can change."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.time.calendar import DAY, Instants
from hitherto.time.table import Table

Hashes = NDArray[np.uint64]

BLOCK = 2**16
"""Rows are hashed this many at a time, which keeps the temporaries in the processor's cache."""
DAYS = 40_000
"""About a century on either side of 1970."""


@dataclass(frozen=True)
class Shown:
    rows: int
    """How many rows became known."""
    digest: str


@dataclass(frozen=True)
class _Changes:
    """Changes of one kind in order of time, with the running total of their hashes."""

    instants: Instants
    totals: Hashes

    def between(self, start: int, end: int) -> tuple[int, int]:
        first, stop = np.searchsorted(self.instants, [start, end])
        earlier, later = (int(self.totals[count - 1]) if count else 0 for count in (first, stop))
        return int(stop - first), later - earlier


@dataclass(frozen=True)
class Fingerprint:
    """Each arrival of a row, each revealed value and each retirement adds its hash at the instant that it happens."""

    arrivals: _Changes
    later: list[_Changes]

    def between(self, start: int, end: int) -> Shown:
        """What became known in [start, end)."""
        rows, total = self.arrivals.between(start, end)
        total += sum(changes.between(start, end)[1] for changes in self.later)
        return Shown(rows, f"{total % 2**64:016x}")

    def before(self, instant: int) -> Shown:
        return self.between(np.iinfo(np.int64).min, instant)


def fingerprint(table: Table) -> Fingerprint:
    rows = _seeds(len(table), "row")
    for times in (table.written, table.at, table.known):
        _hash_into(rows, times)
    for name in sorted(set(table.frame) - set(table.revealed)):
        _hash_column(rows, table, name)
    arrivals = _changes(table.known, rows)
    later = []
    for name, revealed in table.revealed.items():
        values = _seeds(len(table), name)
        for more in (rows, revealed):
            _hash_into(values, more)
        _hash_column(values, table, name)
        later.append(_changes(revealed, values))
    if table.until is not None:
        _hash_into(rows, table.until)
        later.append(_changes(table.until, rows))
    if table.exports is not None:
        later.append(_changes(table.exports, _seeds(len(table.exports), "export")))
    return Fingerprint(arrivals, later)


def _changes(instants: Instants, hashes: Hashes) -> _Changes:
    """Also mixes into each hash its rank among the changes of its instant, which is the order that breaks ties."""
    from hitherto.kernels.sorting import sort_groups

    # Grouped by day first, the rows sort in a time that grows only as their number does.
    _, order, ordered = sort_groups(
        np.clip(instants // DAY, -DAYS, DAYS).astype(np.int32) + DAYS, 2 * DAYS + 1, instants
    )
    totals = order.view(np.uint64)  # Each block of the order is used once, so the totals can take its memory.
    for start in range(0, len(order), BLOCK):
        block = slice(start, start + BLOCK)
        rows = order[block]
        ranks = np.arange(start + 1, start + 1 + len(rows)) - np.searchsorted(ordered, ordered[block])
        hashes[rows] = ranked = pd.util.hash_array(hashes[rows] + ranks.view(np.uint64))
        totals[block] = ranked
    return _Changes(ordered, np.cumsum(totals, out=totals))


def _seeds(count: int, word: str) -> Hashes:
    return np.full(count, _hash_text([word])[0])


def _hash_column(hashes: Hashes, table: Table, name: str) -> None:
    values = table.frame[name]
    if values.dtype.kind == "M":
        _hash_into(hashes, values.array.asi8)
        if name in table.last_instants:
            _hash_into(hashes, table.last_instants[name])
    elif values.dtype.kind == "f":
        _hash_into(hashes, values.to_numpy())
    else:
        names = values.astype("category").array
        _hash_into(hashes, np.append(_hash_text(names.categories), np.uint64(0))[names.codes])


def _hash_text(text: Any) -> Hashes:
    return pd.util.hash_array(np.asarray(text, dtype=object), categorize=False)


def _hash_into(hashes: Hashes, values: NDArray[Any]) -> None:
    for start in range(0, len(hashes), BLOCK):
        block = values[start : start + BLOCK]
        if block.dtype.kind == "f":
            block = np.where(np.isnan(block), np.nan, block + 0.0)  # One NaN and one zero.
        hashes[start : start + BLOCK] = pd.util.hash_array(hashes[start : start + BLOCK] + block.view(np.uint64))
