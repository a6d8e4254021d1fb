"""Named columns, of which some are sparse, and the labels beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from hitherto.errors import CannotTrain, InputError
from hitherto.frames import ColumnType, type_of

CONTEXT = ("as_of", "label_known_at")
MAX_CLASSES = 20
MAX_CELLS = 200_000_000
COMPONENT_ROWS = 20_000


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
        # `Index.isin` converts every wanted name anew for each block, which is slow for thousands of buckets.
        chosen = set(wanted)
        found = [
            (names, matrix, np.array([name in chosen for name in names.tolist()], bool))
            for names, matrix in self.blocks
        ]
        blocks = [(names[at], matrix if at.all() else matrix[:, at]) for names, matrix, at in found if at.any()]
        present = set(self.frame.columns)
        dense = {name: self.frame[name] for name in wanted if name in present}
        return Columns(pd.DataFrame(dense, index=self.frame.index, copy=False), blocks, self.context)

    def beside(self, other: "Columns") -> "Columns":
        return Columns(pd.concat([self.frame, other.frame], axis=1), [*self.blocks, *other.blocks], self.context)

    def take(self, rows: NDArray) -> "Columns":
        blocks = [(names, matrix[rows]) for names, matrix in self.blocks]
        return Columns(self.frame.iloc[rows], blocks, self.context.iloc[rows])

    def stacked(self, numbers: NDArray) -> Any:
        """`numbers`, which stand for the frame, beside the sparse columns. It is sparse if there are any."""
        matrices = [matrix for _, matrix in self.blocks]
        return sparse.hstack([sparse.csr_matrix(numbers), *matrices], "csr") if matrices else numbers

    def dense(self) -> pd.DataFrame:
        width = sum(len(names) for names, _ in self.blocks)
        if width * len(self) > MAX_CELLS:
            raise InputError(f"{width:,} sparse columns of {len(self):,} rows are too many to fill in. Select first.")
        parts = [pd.DataFrame(matrix.toarray(), self.frame.index, names) for names, matrix in self.blocks]
        return pd.concat([self.frame, *parts], axis=1) if parts else self.frame

    def timed(self) -> pd.DataFrame:
        return pd.concat([self.dense(), self.context], axis=1)


def finite(numbers: pd.DataFrame | pd.Series) -> NDArray[np.float64]:
    """With infinite values as missing."""
    values = numbers.to_numpy(np.float64)
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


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
    if labels.dtype.kind == "f" or (labels.dtype.kind in "iu" and labels.nunique() > MAX_CLASSES):
        return pd.DataFrame({"outcome": labels.astype(float)})
    classes = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index[:MAX_CLASSES]
    if len(classes) <= 2:
        return pd.DataFrame({"outcome": (labels == classes.max()).astype(float)})
    return pd.DataFrame({str(name): (labels == name).astype(float) for name in sorted(classes)})


def standard_outcomes(y: Any) -> tuple[NDArray[np.intp], NDArray]:
    """The positions of the rows that have a label, and their `outcomes` as standard scores."""
    labels = outcomes(y).dropna()
    if labels.empty:
        raise CannotTrain("no training row has a label for the encoders to learn from")
    return labels.index.to_numpy(), ((labels - labels.mean()) / labels.std(ddof=0).replace(0, 1)).to_numpy()


def main_axes(matrix: sparse.csr_matrix, count: int) -> NDArray:
    """The leading right singular vectors, as columns, from a sample of the rows."""
    from sklearn.utils.extmath import randomized_svd

    sample = matrix[spread_evenly(matrix.shape[0], COMPONENT_ROWS)].astype(np.float64)
    _, strengths, axes = randomized_svd(sample, min(count, *sample.shape), n_iter=4, random_state=0)
    # Past the matrix's rank the axes are rounding noise, which scaling would blow up.
    return np.ascontiguousarray(axes[strengths > 1e-6 * strengths[0]].T, dtype=np.float32)
