"""What each family of models makes of the columns that the spec's encoders leave."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from hitherto.encoders.base import Transformer
from hitherto.encoders.categories import BinCounts, Counts, OneHot, level_counts
from hitherto.encoders.columns import Columns, main_axes
from hitherto.encoders.plain_numbers import PlainNumbers
from hitherto.encoders.words import BagOfWords, Terms

MAX_FLAGS = {"linear": 48, "forest": 12, "boosted": 12}
FLAG_ROWS = 5
SMOOTHING = 20.0
MAX_TERMS = 5000
NARROW = 128
COMPONENTS = 24


class Defaults(Transformer):
    """Columns to one float32 matrix. `inputs_` has, for each output, the columns that it was made from."""

    def __init__(self, family: str, dense: bool = False, scaled: frozenset[str] = frozenset()) -> None:
        self.family = family
        self.dense = dense
        self.scaled = scaled

    def fit(self, X: Columns, y: Any = None) -> Self:
        self._fit(X, y)
        return self

    def fit_transform(self, X: Columns, y: Any = None) -> Any:
        return self._assemble(*self._fit(X, y))

    def transform(self, X: Columns) -> Any:
        return self._assemble(*self._expand(X))

    def _fit(self, X: Columns, y: Any) -> tuple[pd.DataFrame, list[sparse.csr_matrix]]:
        types = Columns(X.frame).types
        self.number_columns_ = [name for name, kind in types.items() if kind == "number"]
        own = _timed(X, [name for name, kind in types.items() if kind in ("category", "text")])
        self.steps_ = [(name, step.fit(own[name], y)) for name in own for step in self._steps(X, name, types[name], y)]
        numbers, matrices = self._expand(X)
        made_from = {output: name for name, step in self.steps_ for output in step.names_}
        self.numbers_ = PlainNumbers(numbers, self.family, self.scaled, y)
        self.names_ = list(self.numbers_.names)
        self.inputs_ = [[made_from.get(name, name)] for name in self.numbers_.inputs]

        blocks: list[tuple[list[str], str | None]] = [
            (step.names_, name) for name, step in self.steps_ if isinstance(step, OneHot | BagOfWords)
        ]
        blocks += [(names.tolist(), None) for names, _ in X.blocks]
        self.axes_: list[NDArray | None] = []
        self.sparse_ = False
        for (names, source), matrix in zip(blocks, matrices, strict=True):
            # Trees that try a few columns at each split would drown in a text's thousands of words.
            takes_sparse = not self.dense and (self.family == "linear" or (self.family == "forest" and not source))
            if len(names) <= NARROW or takes_sparse:
                self.sparse_ |= len(names) > NARROW
                self.axes_.append(None)
                self.names_ += names
                self.inputs_ += [[source or name] for name in names]
            else:
                self.axes_.append(axes := main_axes(matrix, COMPONENTS))
                title = source or names[0].partition(": ")[0]
                self.names_ += [f"{title} component {number + 1}" for number in range(axes.shape[1])]
                self.inputs_ += [[source] if source else names] * axes.shape[1]
        if not self.names_:
            # Models refuse a matrix without columns, but can fit their intercept beside a constant.
            self.names_, self.inputs_ = ["constant"], [[]]
        return numbers, matrices

    def _steps(self, X: Columns, name: str, kind: str, y: Any) -> list[Transformer]:
        if kind == "text":
            return [BagOfWords(Terms(), weighted=True, most=MAX_TERMS)]
        most, counts = MAX_FLAGS[self.family], level_counts(X.frame[[name]])
        steps: list[Transformer] = [OneHot(most, min_rows=min(FLAG_ROWS, len(X) // 20), drop_first=len(counts) == 2)]
        if len(counts) > most and "as_of" in X.context:
            steps.append(Counts(share=True))
            if y is not None and "label_known_at" in X.context:
                steps.append(BinCounts(SMOOTHING, relative=True))
        return steps

    def _expand(self, X: Columns) -> tuple[pd.DataFrame, list[sparse.csr_matrix]]:
        numbers = {name: X.frame[name] for name in self.number_columns_}
        matrices, own = [], _timed(X, {name for name, _ in self.steps_})
        for name, step in self.steps_:
            made = step.transform(own[name])
            if sparse.issparse(made):
                matrices.append(made)
            else:
                numbers |= dict(zip(step.names_, made.T, strict=True))
        return pd.DataFrame(numbers, X.frame.index, copy=False), matrices + [matrix for _, matrix in X.blocks]

    def _assemble(self, numbers: pd.DataFrame, matrices: list[sparse.csr_matrix]) -> Any:
        start = len(self.numbers_.names)
        out = np.zeros((len(numbers), start if self.sparse_ else len(self.names_)), np.float32, order="F")
        self.numbers_.write(numbers, out)
        parts = [matrix if axes is None else matrix @ axes for matrix, axes in zip(matrices, self.axes_, strict=True)]
        if self.sparse_:
            return sparse.hstack([sparse.csr_matrix(part) for part in (out, *parts)], "csr", np.float32)
        for part in parts:
            place = out[:, start : start + part.shape[1]]
            if sparse.issparse(part):
                entries = part.tocoo()
                place[entries.row, entries.col] = entries.data
            else:
                place[:] = part
            start += part.shape[1]
        return out


def _timed(X: Columns, names: Iterable[str]) -> dict[str, pd.DataFrame]:
    """Each of these columns beside the rows' times, as its transformers read it."""
    times = {name: column.array for name, column in X.context.items()}
    return {name: pd.DataFrame({name: X.frame[name].array} | times, copy=False) for name in names}
