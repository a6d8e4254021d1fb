"""Transformers of numbers. An infinite value counts as missing, and missing stays missing unless it is imputed."""

import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import normalize

from hitherto.encoders.base import Transformer
from hitherto.encoders.columns import Columns, finite, spread_evenly

IMPUTER_ROWS = 10_000


def nearest_multiple(values: NDArray, step: float) -> NDArray:
    return np.round(values / step) * step


def is_above(values: NDArray, threshold: float) -> NDArray:
    return np.heaviside(values - threshold, 0)


def signed_log(values: NDArray, unit: float) -> NDArray:
    return np.copysign(np.log1p(np.abs(values) / unit), values)


def _learnable(values: NDArray) -> NDArray:
    """With 0 in the columns that are empty, which scikit-learn would warn about or drop."""
    return np.where(np.isnan(values).all(axis=0), 0, values)


class Elementwise(Transformer):
    def __init__(self, function: Callable[[NDArray, float], NDArray], setting: float) -> None:
        self.function = function
        self.setting = setting

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.names_ = list(X.columns)
        return self

    def transform(self, X: pd.DataFrame) -> NDArray:
        return self.function(finite(X), self.setting)


class Scaled(Transformer):
    def __init__(self, scaler: Any) -> None:
        self.scaler = scaler

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.scaler.fit(_learnable(finite(X)))
        self.names_ = list(X.columns)
        return self

    def transform(self, X: pd.DataFrame) -> NDArray:
        return self.scaler.transform(finite(X))


class NormalizeRows(Transformer):
    def __init__(self, norm: str) -> None:
        self.norm = norm

    def fit(self, X: Columns, y: Any = None) -> Self:
        self.names_ = list(X.types)
        return self

    def transform(self, X: Columns) -> Any:
        return normalize(X.stacked(np.nan_to_num(finite(X.frame))), self.norm)


class Impute(Transformer):
    def __init__(self, by: str, flag: bool) -> None:
        self.by = by
        self.flag = flag

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        values = finite(X)
        self.flagged_ = np.isnan(values).any(axis=0) & self.flag
        self.names_ = [*X.columns, *(f"{name} is missing" for name in X.columns[self.flagged_])]
        self.inputs_ = [[name] for name in [*X.columns, *X.columns[self.flagged_]]]
        if self.by == "model":
            self.imputer_ = _iterative_imputer(_learnable(values[spread_evenly(len(X), IMPUTER_ROWS)]))
        else:
            strategy = "most_frequent" if self.by == "mode" else self.by
            self.imputer_ = SimpleImputer(strategy=strategy, keep_empty_features=True).fit(values)
        return self

    def transform(self, X: pd.DataFrame) -> NDArray:
        values = finite(X)
        return np.hstack([self.imputer_.transform(values), np.isnan(values)[:, self.flagged_]])


def _iterative_imputer(sample: NDArray) -> Any:
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    imputer = IterativeImputer(max_iter=3, n_nearest_features=20, initial_strategy="median", random_state=0)
    # Three rounds are the budget, whether or not a fourth would still move a value.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return imputer.fit(sample)


class Bins(Transformer):
    """scikit-learn's `KBinsDiscretizer` refuses missing values, and makes one bin of a column that is mostly 0."""

    def __init__(self, edges: list[float] | None = None, bins: int = 0) -> None:
        self.edges = edges
        self.bins = bins

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        if self.edges:
            self.edges_ = np.unique(self.edges)
        else:
            values = np.sort(_learnable(finite(X))[:, 0])
            values = values[~np.isnan(values)]
            cuts = values[np.arange(1, self.bins) * len(values) // self.bins]
            # A cut at the lowest value, as in a column that is mostly 0, moves up to the next value.
            above_lowest = values[values > values[0]]
            self.edges_ = np.unique(np.maximum(cuts, above_lowest[0] if len(above_lowest) else values[0]))
        short = [f"{edge:g}" for edge in self.edges_]
        edges = short if len(set(short)) == len(short) else [str(edge) for edge in self.edges_]
        self.labels_ = [f"under {edges[0]}", *map(" to ".join, pairwise(edges)), f"{edges[-1]} and over"]
        self.names_ = list(X.columns)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        values = finite(X)[:, 0]
        codes = np.where(np.isnan(values), -1, np.searchsorted(self.edges_, values, side="right"))
        return pd.DataFrame({self.names_[0]: pd.Categorical.from_codes(codes, self.labels_)})
