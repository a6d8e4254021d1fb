"""A table as its source has it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, union_categoricals

from hitherto.spec.tables import TableSpec

_DTYPES = {"integer": "Int64", "floating": "float64", "boolean": "boolean"}


@dataclass(frozen=True)
class Part:
    """A file, a sheet or a query's result."""

    label: str
    rows: int
    semicolons: bool = False
    """Its fields are separated as they are where the comma is the decimal mark."""
    ragged: Mapping[int, str] = field(default_factory=dict)
    """What is wrong with each line whose fields do not fit the header. Its row has no values."""


Sheets = dict[str, tuple[pd.DataFrame, Part]]
"""A file's tables by sheet. A format without sheets has one, whose name is empty."""


@dataclass(frozen=True)
class RawTable:
    name: str
    frame: pd.DataFrame
    """The declared columns under their declared names. The index is each row's line in its part."""
    parts: tuple[Part, ...]
    ordered: bool = True
    """False for a database, which may return the same rows in any order."""

    @classmethod
    def numbered(cls, name: str, frame: pd.DataFrame, label: str, ordered: bool) -> "RawTable":
        return cls(name, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), (Part(label, len(frame)),), ordered)

    @property
    def semicolons(self) -> bool:
        return any(part.semicolons for part in self.parts)

    def take(self, mask: NDArray[np.bool_], without: Sequence[str] = ()) -> "RawTable":
        """The marked rows, which keep their files and lines, without some columns."""
        by_part = np.split(mask, np.cumsum([part.rows for part in self.parts])[:-1])
        parts = tuple(replace(part, rows=int(kept.sum())) for part, kept in zip(self.parts, by_part, strict=True))
        return replace(self, frame=self.frame.drop(columns=without)[mask], parts=parts)

    def as_declared(self, table: TableSpec) -> "RawTable":
        """With each fixed `value` filled in, and the parts of each time put together."""
        frame = self.frame.copy(deep=False)
        for name, column in table.columns.items():
            if column.value:
                frame[name] = pd.Categorical.from_codes(np.zeros(len(frame), np.int8), [column.value])
            elif column.parts:
                frame[name] = side_by_side([frame.pop(part) for part in table.parts_of(name)]).array
        return replace(self, frame=frame)

    def files(self, positions: NDArray[np.intp]) -> NDArray[Any]:
        """The label of the part that each of these rows came from."""
        ends = np.cumsum([part.rows for part in self.parts])
        labels = np.array([part.label for part in self.parts], dtype=object)
        return labels[np.searchsorted(ends, positions, side="right")]

    def ragged(self) -> dict[int, str]:
        """The position of each row whose line did not fit the header, and what is wrong with it."""
        found: dict[int, str] = {}
        start = 0
        for part in self.parts:
            if part.ragged:
                positions = self.frame.index[start : start + part.rows].get_indexer(list(part.ragged))
                found |= {start + at: why for at, why in zip(positions, part.ragged.values(), strict=True) if at >= 0}
            start += part.rows
        return found

    def place(self, position: int) -> str:
        """`pay.csv:2031`."""
        return f"{self.files(np.array([position]))[0]}:{self.frame.index[position]}"


def side_by_side(columns: Sequence[pd.Series]) -> pd.Series:
    """Each row's values as one text, with spaces between them."""
    texts = [column.astype("str").str.strip().str.removesuffix(".0").fillna("") for column in columns]
    return reduce(lambda left, right: left + " " + right.array, texts).str.strip()


def one_type(cells: Sequence[Any] | pd.Series, is_number: bool) -> pd.Series:
    """Python values as a column of their common type, or else as text."""
    values = pd.Series(cells, dtype=object)
    kind = infer_dtype(values, skipna=True)
    if kind in ("string", "empty"):
        return values.astype("str")
    with suppress(OverflowError, TypeError, ValueError):  # Integers past 64 bits, or times of several zones.
        if kind in _DTYPES:
            return values.astype(_DTYPES[kind])
        if kind == "datetime":
            return pd.to_datetime(values)

    def as_text(value: Any) -> str:
        text = f"{value:f}" if isinstance(value, Decimal) else str(value)
        # The exponent marks the point as a decimal one, whichever mark the column's text cells use.
        typed_fraction = is_number and not isinstance(value, str) and "." in text and "e" not in text.lower()
        return f"{text}e0" if typed_fraction else text

    return values.map(as_text, na_action="ignore").astype("str")


def join_parts(frames: Sequence[pd.DataFrame], numbers: Sequence[str]) -> pd.DataFrame:
    """The frames one under another, though each may store a column in a type of its own."""
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    if len(frames) == 1:
        return frames[0]

    def joined(name: str) -> Any:
        pieces = [frame[name] for frame in frames]
        if all(piece.dtype == "category" and piece.cat.categories.dtype == "str" for piece in pieces):
            return union_categoricals(pieces, ignore_order=True)
        types = {piece.dtype for piece in pieces if piece.notna().any()} or {pieces[0].dtype}
        if len(types) == 1 and (dtype := types.pop()).kind not in "iub":
            pieces = [piece if piece.dtype == dtype else pd.Series(index=piece.index, dtype=dtype) for piece in pieces]
        elif len({piece.dtype for piece in pieces}) > 1:
            return one_type(pd.concat([piece.astype(object) for piece in pieces]), name in numbers).array
        return pd.concat(pieces).array

    lines = frames[0].index.append([frame.index for frame in frames[1:]])
    return pd.DataFrame({name: joined(name) for name in frames[0]}, index=lines, copy=False)
