"""Named columns, of which some are sparse, and the labels beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from hitherto.encoders.registry import ColumnType
from hitherto.errors import InputError

CONTEXT = ("as_of", "label_known_at")
MOST_CLASSES = 20


@dataclass(frozen=True)
class Columns:
    frame: pd.DataFrame
    blocks: Sequence[tuple[pd.Index, sparse.csr_matrix]] = ()
    """The sparse columns, with their names: a block for each encoder that made some."""
    context: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The rows' `as_of`, and `label_known_at` when fitting."""

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def types(self) -> dict[str, ColumnType]:
        dense = {str(name): type_of(dtype) for name, dtype in self.frame.dtypes.items()}
        return dense | {name: "number" for names, _ in self.blocks for name in names.tolist()}

    def pick(self, wanted: Sequence[str]) -> "Columns":
        """These columns: the dense ones in the order asked for, then the sparse."""
        found = [(names, matrix, names.isin(wanted)) for names, matrix in self.blocks]
        blocks = [(names[at], matrix if at.all() else matrix[:, at]) for names, matrix, at in found if at.any()]
        present = set(self.frame.columns)
        dense = {name: self.frame[name] for name in wanted if name in present}
        return Columns(pd.DataFrame(dense, index=self.frame.index, copy=False), blocks, self.context)

    def beside(self, other: "Columns") -> "Columns":
        return Columns(pd.concat([self.frame, other.frame], axis=1), [*self.blocks, *other.blocks], self.context)

    def dense(self) -> pd.DataFrame:
        parts = [pd.DataFrame(matrix.toarray(), self.frame.index, names) for names, matrix in self.blocks]
        return pd.concat([self.frame, *parts], axis=1) if parts else self.frame

    def timed(self) -> pd.DataFrame:
        return pd.concat([self.dense(), self.context], axis=1)


def type_of(dtype: Any) -> ColumnType:
    if isinstance(dtype, pd.CategoricalDtype):
        return "category"
    if pd.api.types.is_datetime64_any_dtype(dtype):
        return "date"
    return "number" if pd.api.types.is_numeric_dtype(dtype) else "text"


def distinct(column: pd.Series) -> tuple[NDArray[np.intp], pd.Index]:
    """Each row's position among the column's own values, as text in order of appearance. Missing is -1."""
    codes, values = pd.factorize(column)
    return codes, pd.Index(np.asarray(values, dtype=object), dtype="str")


def spread_evenly(count: int, most: int) -> NDArray[np.intp]:
    """The positions of a sample, in order. It is seeded, since a fixed stride would beat against a panel's rows."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def outcomes(y: Any) -> pd.DataFrame:
    """The labels as numbers: one column, or for three classes or more a flag for each of the commonest."""
    if y is None:
        raise InputError("an encoder that learns from labels was fitted without any. Pass y to fit.")
    labels = pd.Series(np.asarray(y))
    if labels.dtype.kind == "f" or (labels.dtype.kind in "iu" and labels.nunique() > MOST_CLASSES):
        return pd.DataFrame({"outcome": labels.astype(float)})
    classes = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index[:MOST_CLASSES]
    if len(classes) <= 2:
        return pd.DataFrame({"outcome": (labels == classes.max()).astype(float)})
    return pd.DataFrame({str(name): (labels == name).astype(float) for name in sorted(classes)})
