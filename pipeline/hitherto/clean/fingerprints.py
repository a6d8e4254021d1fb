"""A digest of what a table showed before any instant, which nothing known later can change."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.time.calendar import Instants
from hitherto.time.table import Table

Hashes = NDArray[np.uint64]

BLOCK = 2**16
"""Rows are hashed this many at a time, which keeps the temporaries in the processor's cache."""


@dataclass(frozen=True)
class Shown:
    rows: int
    """How many rows became known."""
    digest: str


@dataclass(frozen=True)
class _Changes:
    """Changes of one kind, as running totals at each instant that has any. The totals start with a zero."""

    instants: Instants
    counts: NDArray[np.intp]
    sums: Hashes

    def between(self, start: int, end: int) -> tuple[int, int]:
        first, last = np.searchsorted(self.instants, [start, end])
        return int(self.counts[last] - self.counts[first]), int(self.sums[last]) - int(self.sums[first])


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
        _stir(rows, times)
    for name in sorted(set(table.frame) - set(table.revealed)):
        _stir_column(rows, table, name)
    arrivals = _changes(table.known, rows)
    later = []
    for name, revealed in table.revealed.items():
        values = _seeds(len(table), name)
        for more in (rows, revealed):
            _stir(values, more)
        _stir_column(values, table, name)
        later.append(_changes(revealed, values))
    if table.until is not None:
        _stir(rows, table.until)
        later.append(_changes(table.until, rows))
    return Fingerprint(arrivals, later)


def _changes(instants: Instants, hashes: Hashes) -> _Changes:
    """Also stirs into each hash its rank among the changes of its instant, which is the order that breaks ties."""
    order = np.argsort(instants, kind="stable")
    ordered = instants[order]
    ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], len(order) > 0)) + 1
    counts, distinct = np.append(0, ends), ordered[ends - 1]
    del ordered
    sums = np.zeros(len(counts), dtype=np.uint64)
    for start in range(0, len(order), BLOCK):
        rows = order[start : start + BLOCK]
        places = np.arange(start, start + len(rows))
        groups = np.searchsorted(ends, places, side="right")
        hashes[rows] = ranked = pd.util.hash_array(hashes[rows] + (places - counts[groups] + 1).astype(np.uint64))
        np.add.at(sums, groups + 1, ranked)
    return _Changes(distinct, counts, np.cumsum(sums, out=sums))


def _seeds(count: int, word: str) -> Hashes:
    return np.full(count, _hash_text([word])[0])


def _stir_column(hashes: Hashes, table: Table, name: str) -> None:
    values = table.frame[name]
    if values.dtype.kind == "M":
        _stir(hashes, values.array.asi8)
        if name in table.last_instants:
            _stir(hashes, table.last_instants[name])
    elif values.dtype.kind == "f":
        _stir(hashes, values.to_numpy())
    else:
        names = values.astype("category").array
        _stir(hashes, np.append(_hash_text(names.categories), np.uint64(0))[names.codes])


def _hash_text(text: Any) -> Hashes:
    return pd.util.hash_array(np.asarray(text, dtype=object), categorize=False)


def _stir(hashes: Hashes, values: NDArray[Any]) -> None:
    for start in range(0, len(hashes), BLOCK):
        block = values[start : start + BLOCK]
        if block.dtype.kind == "f":
            block = np.where(np.isnan(block), np.nan, block + 0.0)  # One NaN and one zero.
        hashes[start : start + BLOCK] = pd.util.hash_array(hashes[start : start + BLOCK] + block.view(np.uint64))
