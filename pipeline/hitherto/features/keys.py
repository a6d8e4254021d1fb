"""Numbers the groups of one or more id columns, and matches one side's groups to another's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.clean.columns import parse_column
from hitherto.spec.columns import Column
from hitherto.time.calendar import Calendar

_ID = Column(type="id")


def as_ids(values: pd.Series) -> pd.Series:
    """Ids spelled as cleansing spells them, so that 7, 7.0 and "7" all find their rows."""
    return pd.Series(parse_column(values, _ID, Calendar()).values, copy=False)


@dataclass(frozen=True)
class Keys:
    codes: NDArray
    """Each row's group, or -1 where a part of its key is missing."""
    labels: pd.Index
    """Each group's key."""

    @classmethod
    def of(cls, columns: Sequence[pd.Categorical], size: int) -> "Keys":
        """With no columns, every row is in one group."""
        if not columns:
            return cls(np.zeros(size, np.int32), pd.RangeIndex(1))
        if len(columns) == 1:
            return cls(columns[0].codes, columns[0].categories)
        codes, count = columns[0].codes, len(columns[0].categories)
        for column in columns[1:]:
            codes, count = _pairs(codes, count, column.codes, len(column.categories))
        examples = _examples(codes, count)[:-1]
        levels, parts = zip(*((column.categories, column.codes[examples]) for column in columns), strict=True)
        return cls(codes, pd.MultiIndex(levels, parts, verify_integrity=False))

    def found_in(self, labels: pd.Index) -> NDArray[np.int64]:
        """For each of these groups, its number among `labels`, or -1."""
        if labels is self.labels or labels.equals(self.labels):
            return np.arange(len(labels))
        return labels.get_indexer(self.labels)


def _examples(codes: NDArray, count: int) -> NDArray[np.int64]:
    """A row of each group, or -1. One more is for the rows that are in none."""
    examples = np.full(count + 1, -1)
    examples[codes] = np.arange(len(codes))
    return examples


def _pairs(left: NDArray, left_count: int, right: NDArray, right_count: int) -> tuple[NDArray, int]:
    """Numbers the pairs of codes that occur, in their order. Also gives how many there are."""
    pairs = left.astype(np.int64) * right_count + right
    if min(left.min(initial=0), right.min(initial=0)) < 0:
        pairs[(left < 0) | (right < 0)] = -1
    # One code often decides the other, as a receipt does its customer. Then no hash table is needed.
    codes, count = (left, left_count) if left_count > right_count else (right, right_count)
    distinct = np.full(count + 1, -1)
    distinct[codes] = pairs
    if not np.array_equal(distinct[codes], pairs):
        codes, distinct = pd.factorize(pairs)
    used = np.flatnonzero(distinct >= 0)
    numbers = np.full(len(distinct), -1, np.int32)
    numbers[used[np.argsort(distinct[used])]] = np.arange(len(used))
    return numbers[codes], len(used)
