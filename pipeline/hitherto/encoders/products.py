"""Products of columns. One with a missing factor is missing."""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from itertools import chain, combinations, combinations_with_replacement, islice, product
from typing import Any, Self

import numpy as np
import pandas as pd

from hitherto.encoders.base import Transformer
from hitherto.encoders.categories import level_counts, positions, values_of
from hitherto.encoders.columns import finite
from hitherto.errors import InputError
from hitherto.frames import type_of

MAX_PRODUCTS = 1000
MAX_SLOPES = 12


def _at_most(groups: Iterable[tuple[str, ...]]) -> list[list[str]]:
    listed = [list(group) for group in islice(groups, MAX_PRODUCTS + 1)]
    if len(listed) > MAX_PRODUCTS:
        raise InputError(f"this makes more than {MAX_PRODUCTS:,} products. Name fewer inputs, or select some first.")
    return listed


def _multiplied(X: pd.DataFrame, factors: list[str]) -> Any:
    return reduce(np.multiply, (finite(X[name]) for name in factors))


class Polynomial(Transformer):
    """scikit-learn's `PolynomialFeatures` refuses missing values."""

    def __init__(self, degree: int) -> None:
        self.degree = degree

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        sizes = range(2, self.degree + 1)
        self.inputs_ = _at_most(chain(*(combinations_with_replacement(X.columns, size) for size in sizes)))
        self.names_ = [
            " * ".join(name if power == 1 else f"{name}^{power}" for name, power in Counter(factors).items())
            for factors in self.inputs_
        ]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(dict(enumerate(_multiplied(X, factors) for factors in self.inputs_)), copy=False)


class Interactions(Transformer):
    def __init__(self, times: list[str] | None) -> None:
        self.times = times

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        others = [name for name in X if name not in (self.times or ())]
        pairs = product(others, self.times) if self.times is not None and others else combinations(X.columns, 2)
        self.levels_ = {name: level_counts(X[[name]]).index[:MAX_SLOPES] for name in X if _is_category(X[name])}
        self.pairs_ = [sorted(pair, key=self.levels_.__contains__) for pair in _at_most(pairs)]
        self.names_, self.inputs_ = [], []
        for a, b in self.pairs_:
            split = b in self.levels_ and a not in self.levels_
            names = [f"{a} where {b}={level}" for level in self.levels_[b]] if split else [f"{a} * {b}"]
            self.names_ += names
            self.inputs_ += [[a, b]] * len(names)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        made = []
        for a, b in self.pairs_:
            if a in self.levels_:
                made.append(_crossed(X[[a]], X[[b]]))
            elif b in self.levels_:
                at, values = positions(X[[b]], self.levels_[b]), finite(X[a])
                made += [np.where(at == level, values, 0) for level in range(len(self.levels_[b]))]
            else:
                made.append(_multiplied(X, [a, b]))
        return pd.DataFrame(dict(enumerate(made)), X.index, copy=False)


def _is_category(column: pd.Series) -> bool:
    return type_of(column.dtype) == "category"


def _crossed(a: pd.DataFrame, b: pd.DataFrame) -> pd.Categorical:
    (left, left_values), (right, right_values) = values_of(a), values_of(b)
    codes, pairs = pd.factorize(left * len(right_values) + right)
    names = left_values[pairs // len(right_values)] + " & " + right_values[pairs % len(right_values)]
    return pd.Categorical(names).take(codes)
