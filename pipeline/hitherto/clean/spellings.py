"""A column's distinct values as tidy text. All parsing works on these, and never on each row."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hitherto.spec.columns import Column
from hitherto.text import normalize

Mask = NDArray[np.bool_]

MISSING = ("", "\\N", "NULL", "Null", "null", "NaN", "nan", "NaT", "N/A", "n/a", "#N/A", "<NA>")
MISSING_UNLESS_A_NAME = ("NA", "na", "None", "none", "-")
"""Namibia, North America, no discount: among names these may be values."""


class Unclear(Exception):
    """A column can be read in two ways. The message goes on from "<column> is <value>, "."""

    def __init__(self, example: int, message: str) -> None:
        super().__init__(message)
        self.example = example


@dataclass(frozen=True)
class Distinct:
    values: pd.Series
    codes: NDArray[np.integer]
    """Each row's slot, or -1 where it has no value."""
    slots: NDArray[np.intp]
    """Each value's slot."""

    @classmethod
    def of(cls, column: pd.Series) -> "Distinct":
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, values = column.array.codes, pd.Series(column.cat.categories)
            slots = _used(codes, len(values))
            return cls(values.iloc[slots].reset_index(drop=True), codes, slots)
        if isinstance(column.dtype, np.dtype) and column.dtype.kind == "i" and len(column):
            codes = column.to_numpy()
            # Small whole numbers are their own slots. Read as unsigned, a negative one is huge.
            highest = int(codes.view(f"u{codes.itemsize}").max())
            if highest <= min(4 * len(codes), np.iinfo(codes.dtype).max):
                slots = _used(codes, highest + 1)
                return cls(pd.Series(slots), codes, slots)
        codes, distinct = pd.factorize(column)
        return cls(pd.Series(distinct), codes, np.arange(len(distinct)))

    def spread(self, each: NDArray[Any], absent: Any) -> NDArray[Any]:
        """From one result for each distinct value to one for each row."""
        by_slot = np.full(self.slots.max(initial=-1) + 2, absent, dtype=each.dtype)
        by_slot[self.slots] = each
        return by_slot[self.codes]

    def rows(self, marked: Mask) -> Mask | None:
        """The rows that have a marked value, or None where there are none."""
        return self.spread(marked, False) if marked.any() else None


def _used(codes: NDArray[np.integer], count: int) -> NDArray[np.intp]:
    seen = np.zeros(count + 1, dtype=bool)
    seen[codes] = True
    return np.flatnonzero(seen[:count])


def as_text(values: pd.Series) -> pd.Series:
    """Values of any type as they would stand in a CSV file."""
    if values.dtype.kind in "iu":
        return pd.Series(pa.array(values).cast(pa.large_string()), dtype="str")
    if values.dtype.kind == "f":
        return pd.Series(values.to_numpy(dtype=getattr(values.dtype, "numpy_dtype", None)).astype(str), dtype="str")
    return values.astype("str")


def tidy(values: pd.Series, column: Column) -> pd.Series:
    """The values in one spelling each, after the column's `fold` and `map`. Those that mean nothing are missing."""
    if values.dtype.kind in "iu" and not (column.missing or column.map):
        return as_text(values)
    text = normalize(as_text(values), column.type, column.fold)
    is_name = column.type in ("id", "category", "text") and column.allowed is None
    usual = respell([*MISSING, *(() if is_name else MISSING_UNLESS_A_NAME)], column)
    meant = respell([*(column.allowed or ()), *column.map], column)
    missing = text.isin([*(set(usual) - set(meant)), *respell(column.missing, column)])
    if column.map:
        replacements = dict(zip(respell(column.map, column), respell(column.map.values(), column), strict=True))
        text = text.mask(text.isin(replacements), text.map(replacements).astype("str"))
    return text.mask(missing | (text == ""))


def respell(values: Iterable[str], column: Column) -> list[str]:
    """Values from the spec, spelled as the column's are."""
    return normalize(pd.Series(list(values), dtype="str"), column.type, column.fold).tolist()
