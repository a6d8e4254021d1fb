"""Numbers the groups of one or more id columns, and matches one side's groups to another's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.clean.columns import parse_column
from hitherto.spec.tables import Column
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
        codes = columns[0].codes.astype(np.int64)
        for column in columns[1:]:
            present = (codes >= 0) & (column.codes >= 0)
            combined = codes[present] * len(column.categories) + column.codes[present]
            codes = np.full(size, -1)
            codes[present] = pd.factorize(combined, sort=True)[0]
        examples = np.zeros(codes.max(initial=-1) + 1, np.int64)
        examples[codes[codes >= 0]] = np.flatnonzero(codes >= 0)
        levels, parts = zip(*((column.categories, column.codes[examples]) for column in columns), strict=True)
        return cls(codes, pd.MultiIndex(levels, parts, verify_integrity=False))

    def found_in(self, labels: pd.Index) -> NDArray[np.int64]:
        """For each of these groups, its number among `labels`, or -1."""
        if labels is self.labels or labels.equals(self.labels):
            return np.arange(len(labels))
        return labels.get_indexer(self.labels)
