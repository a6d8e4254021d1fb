"""The one transformer in front of every model: the spec's encoders in order, then the family's defaults."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from hitherto.encoders.base import Step
from hitherto.encoders.catalogue import ENCODERS
from hitherto.encoders.columns import CONTEXT, Columns
from hitherto.encoders.defaults import Defaults
from hitherto.encoders.options import read_options
from hitherto.encoders.registry import ColumnType, Encoder, is_pattern
from hitherto.errors import InputError
from hitherto.spec.features import Encoded


@dataclass
class Fit:
    """One fitted transformer, with the names of the columns that go in and come out."""

    entry: Encoder
    transformer: Any
    inputs: list[str]
    outputs: list[str]

    def given(self, pool: Columns) -> Any:
        columns = pool.pick(self.inputs)
        return columns if self.entry.sparse else columns.timed() if self.entry.timed else columns.dense()

    def named(self, made: Any, index: pd.Index) -> Columns:
        if sparse.issparse(made):
            return Columns(pd.DataFrame(index=index), [(pd.Index(self.outputs), sparse.csr_matrix(made))])
        frame = made if isinstance(made, pd.DataFrame) else pd.DataFrame(made, copy=False).infer_objects()
        return Columns(frame.set_axis(self.outputs, axis=1).set_axis(index))


class Preprocessor(Step):
    """Turns a features frame, with `as_of` and (when fitting) `label_known_at`, into a float32 matrix.

    After fitting, `sources_` has, for each output column in order, the stored features that it was made from, and
    `selected_` has the columns that each selection kept. A row's output never depends on the other rows in its batch.
    """

    def __init__(self, encoded: dict[str, Encoded], family: str, dense: bool, folder: Path) -> None:
        self.encoded = encoded
        self.family = family
        self.dense = dense
        self.folder = folder

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> Any:
        pool = _columns(X)
        live = [name for name, kind in pool.types.items() if kind != "date"]
        sources = {name: [name] for name in pool.types}
        groups = dict(sources)
        scaled: set[str] = set()
        self.fits_: list[Fit] = []
        self.selected_: dict[str, list[str]] = {}

        for name, line in self.encoded.items():
            entry, options = ENCODERS[line.encode], line.options
            keep = options.pop("keep", entry.keep)
            types = pool.types
            inputs = _resolve(name, line.of or ["*"], entry, groups, live, types)
            options = read_options(entry.build, options)
            if options.get("times"):
                options["times"] = _resolve(name, options["times"], entry, groups, live, types)
                options["first"], inputs = inputs, list(dict.fromkeys(inputs + options["times"]))
            groups[name] = []
            for columns in [[column] for column in inputs] if entry.each else [inputs] if inputs else []:
                fit = Fit(entry, self._build(entry, options), columns, [])
                if entry.topic == "selection":
                    groups[name] = self.selected_[name] = fit.transformer.fit(fit.given(pool), y).names_
                    continue
                made = fit.transformer.fit_transform(fit.given(pool), y)
                origins = _origins(fit, made.shape[1])
                alone = len(inputs) == 1 and list(origins) == inputs
                fit.outputs = [name] if alone else [f"{name}: {output}" for output in origins]
                sources |= zip(fit.outputs, _traced(list(origins.values()), sources), strict=True)
                pool = pool.beside(fit.named(made, pool.frame.index))
                groups[name] += fit.outputs
                scaled.update(fit.outputs if entry.scaled else ())
                self.fits_.append(fit)
            replaced = set() if keep else set(inputs)
            live = list(dict.fromkeys([column for column in live if column not in replaced] + groups[name]))

        self.live_ = live
        self.defaults_ = Defaults(self.family, self.dense, frozenset(scaled))
        matrix = self.defaults_.fit_transform(pool.pick(live), y)
        self.names_ = self.defaults_.names_
        self.sources_ = _traced(self.defaults_.inputs_, sources)
        return matrix

    def transform(self, X: pd.DataFrame) -> Any:
        if X.empty and not len(X):
            return np.zeros((0, len(self.names_)), np.float32)
        pool = _columns(X)
        for fit in self.fits_:
            pool = pool.beside(fit.named(fit.transformer.transform(fit.given(pool)), pool.frame.index))
        return self.defaults_.transform(pool.pick(self.live_))

    def _build(self, entry: Encoder, options: dict[str, Any]) -> Any:
        options = dict(options)
        first = options.pop("first", None)
        transformer = entry.build(self.folder, **options) if entry.files else entry.build(**options)
        return transformer.set_params(first=first) if first else transformer


def _columns(X: pd.DataFrame) -> Columns:
    rows = X.reset_index(drop=True)
    context = [name for name in CONTEXT if name in rows]
    features = {name: column for name, column in rows.items() if name not in context}
    return Columns(pd.DataFrame(features, rows.index, copy=False), context=rows[context])


def _resolve(
    name: str,
    wanted: list[str],
    entry: Encoder,
    groups: dict[str, list[str]],
    live: list[str],
    types: dict[str, ColumnType],
) -> list[str]:
    """The columns that `of` means. A name reaches any feature or earlier encoder; a pattern, only what is left."""
    found: list[str] = []
    for word in wanted:
        if word not in groups and is_pattern(word):
            matched = {column for group in groups if fnmatchcase(group, word) for column in groups[group]}
            found += [column for column in live if column in matched and types[column] in entry.matches]
            continue
        if word not in groups:
            raise InputError(f'features.{name}.of: "{word}" is not among the features of this model. Declare it above.')
        for column in groups[word]:
            if types[column] not in entry.takes:
                raise InputError(
                    f'features.{name}.of: "{column}" is a {types[column]}, and {entry.build.__name__} takes a '
                    f"{entry.takes[0]}. Choose another encoder, or change the column's type."
                )
        found += groups[word]
    return list(dict.fromkeys(found))


def _origins(fit: Fit, width: int) -> dict[str, list[str]]:
    """A fitted transformer's output names, each with the inputs that it was made from."""
    transformer = fit.transformer
    names = [str(name) for name in transformer.get_feature_names_out()]
    inputs = set(fit.inputs)
    made_from = getattr(transformer, "inputs_", None) or [[name] if name in inputs else fit.inputs for name in names]
    return dict(zip(names, made_from, strict=True))


def _traced(inputs: list[list[str]], sources: dict[str, list[str]]) -> list[list[str]]:
    """The stored features behind each list of columns."""
    traced: dict[int, list[str]] = {}
    for columns in inputs:
        if id(columns) not in traced:
            traced[id(columns)] = list(dict.fromkeys(source for column in columns for source in sources[column]))
    return [traced[id(columns)] for columns in inputs]
