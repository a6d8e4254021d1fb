"""The one transformer in front of every model: the spec's encoders in order, then the family's defaults."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from hitherto.catalog.encoders import ENCODERS, entry_for
from hitherto.catalog.options import read_options
from hitherto.encoders.base import Transformer
from hitherto.encoders.columns import CONTEXT, Columns
from hitherto.encoders.defaults import Defaults
from hitherto.encoders.pool import ColumnPool
from hitherto.errors import blaming
from hitherto.spec.features import Encoded

Family = Literal["linear", "forest", "boosted"]


@dataclass
class FittedEncoder:
    """One fitted transformer of the line `name`, with the names of the columns that go in and come out."""

    name: str
    takes_sparse: bool
    timed: bool
    transformer: Any
    inputs: list[str]
    outputs: list[str] = field(default_factory=list)

    def given(self, available: Columns) -> Any:
        columns = available.pick(self.inputs)
        if self.takes_sparse:
            return columns
        return columns.timed() if self.timed else columns.dense()

    def origins(self) -> list[list[str]]:
        """For each output, the inputs that it was made from: all, unless the transformer or the name says which."""
        inputs = set(self.inputs)
        said = getattr(self.transformer, "inputs_", None)
        return said or [[name] if name in inputs else self.inputs for name in self.transformer.names_]

    def named(self, made: Any, index: pd.Index) -> Columns:
        if sparse.issparse(made):
            return Columns(pd.DataFrame(index=index), [(pd.Index(self.outputs), sparse.csr_matrix(made))])
        frame = made if isinstance(made, pd.DataFrame) else pd.DataFrame(made, copy=False).infer_objects()
        return Columns(frame.set_axis(self.outputs, axis=1).set_axis(index))


class Preprocessor(Transformer):
    """Turns a features frame, with `as_of` and (when fitting) `label_known_at`, into a float32 matrix.

    `dense` is for a model that takes no sparse matrix.

    After fitting, `sources_` has, for each output column in order, the stored features that it was made from, and
    `selected_` has the columns that each selection kept. A row's output never depends on the other rows in its batch.
    """

    def __init__(self, encoded: dict[str, Encoded], family: Family, dense: bool, folder: Path) -> None:
        self.encoded = encoded
        self.family = family
        self.dense = dense
        self.folder = folder

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> Any:
        pool = ColumnPool(_columns(X))
        self.fits_: list[FittedEncoder] = []
        self.selected_: dict[str, list[str]] = {}
        for name, line in self.encoded.items():
            with blaming(name):
                self._fit_line(name, line, pool, y)
        self.live_ = pool.live
        self.defaults_ = Defaults(self.family, self.dense, frozenset(pool.scaled))
        matrix = self.defaults_.fit_transform(pool.columns.pick(pool.live), y)
        self.names_ = self.defaults_.names_
        self.sources_ = pool.traced(self.defaults_.inputs_)
        return matrix

    def transform(self, X: pd.DataFrame) -> Any:
        if not len(X):
            return np.zeros((0, len(self.names_)), np.float32)
        columns = _columns(X)
        for fit in self.fits_:
            with blaming(fit.name):
                made = fit.transformer.transform(fit.given(columns))
                columns = columns.beside(fit.named(made, columns.frame.index))
        return self.defaults_.transform(columns.pick(self.live_))

    def _fit_line(self, name: str, line: Encoded, pool: ColumnPool, y: Any) -> None:
        entry, options = entry_for(line.encode), line.options
        keep = options.pop("keep", entry.keep)
        inputs = pool.resolve(line.of or ["*"], entry)
        if line.encode in ENCODERS:
            options = read_options(entry.build, options)
            if options.get("times"):
                options["times"] = pool.resolve(options["times"], entry)
                inputs = list(dict.fromkeys(inputs + options["times"]))
        build = partial(entry.build, self.folder) if entry.files else entry.build

        outputs: list[str] = []
        groups = [[column] for column in inputs] if entry.each else [inputs]
        for columns in filter(None, groups):
            fit = FittedEncoder(name, entry.sparse, entry.timed, build(**options), columns)
            if entry.topic == "selection":
                outputs = self.selected_[name] = fit.transformer.fit(fit.given(pool.columns), y).names_
                continue
            made = fit.transformer.fit_transform(fit.given(pool.columns), y)
            names = fit.transformer.names_
            fit.outputs = [name] if len(inputs) == 1 and names == inputs else [f"{name}: {label}" for label in names]
            pool.add(fit.named(made, pool.columns.frame.index), fit.origins(), entry.scaled)
            outputs += fit.outputs
            self.fits_.append(fit)
        pool.replace([] if keep else inputs, name, outputs)


def _columns(X: pd.DataFrame) -> Columns:
    rows = X.reset_index(drop=True)
    context = [name for name in CONTEXT if name in rows]
    features = {name: column for name, column in rows.items() if name not in context}
    return Columns(pd.DataFrame(features, rows.index, copy=False), context=rows[context])
