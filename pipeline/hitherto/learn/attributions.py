"""How much each input moved a fitted model's output for a row."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

from hitherto.frames import stack
from hitherto.kernels.compiler import compiled
from hitherto.learn.boosting import Boosted
from hitherto.learn.linear import Linear
from hitherto.learn.sklearn_private import Tree, boosted_trees

HISTOGRAM_BOOSTERS = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)
FORESTS = (RandomForestClassifier, RandomForestRegressor)
SUBSTITUTED_ROWS = 20_000


def attribute(estimator: Any, matrix: Any, output: int = -1) -> Any:
    """Rows by columns, adding up to the estimator's raw output less a constant. None if it cannot be read.

    A linear model gives weight times value (sparse, if the matrix is). In a tree, each split on a row's path is
    credited with the change in the expected output (Saabas's method). The raw output is a score or log-odds, or a
    forest's probability; `output` picks the class, and is the second where there are two.
    """
    if isinstance(estimator, Linear):
        matrix = estimator.clipped(matrix)
    if isinstance(estimator, Linear) or type(estimator).__module__.startswith("sklearn.linear_model"):
        weights = np.atleast_2d(getattr(estimator, "coef_", []))
        if weights.shape[1] != matrix.shape[1]:
            return None
        return matrix.multiply(weights[output]).tocsr() if sparse.issparse(matrix) else matrix * weights[output]
    if sparse.issparse(matrix):
        return None
    if isinstance(estimator, Boosted):
        binned, shares = estimator.binned(matrix), np.zeros(matrix.shape)
        mean = np.mean([attribute(booster, binned, output) for booster in estimator.boosters_], axis=0)
        shares[:, estimator.columns_] = mean[:, : len(estimator.columns_)]
        return shares
    if isinstance(estimator, HISTOGRAM_BOOSTERS) and estimator.is_categorical_ is None:
        return _along_paths(boosted_trees(estimator, output), matrix)
    if isinstance(estimator, FORESTS):
        trees = [_forest_tree(tree.tree_, output) for tree in estimator.estimators_]
        return _along_paths(trees, matrix) / len(trees)
    return None


def by_substitution(
    predict: Callable[[pd.DataFrame], NDArray], features: pd.DataFrame, typical: Mapping[str, Any]
) -> pd.DataFrame:
    """For any model: how far each prediction is from what it would be with one feature at its `typical` value.

    It costs one prediction a row for each feature in `typical`. `predict` must treat rows independently.
    """
    actual = np.asarray(predict(features))
    names, batch = list(typical), max(SUBSTITUTED_ROWS // max(len(features), 1), 1)
    moves: dict[str, NDArray] = {}
    for start in range(0, len(names), batch):
        group = names[start : start + batch]
        changed = stack([features.assign(**{name: _filled(features[name], typical[name])}) for name in group])
        moves |= zip(group, actual - np.asarray(predict(changed)).reshape(len(group), -1), strict=True)
    return pd.DataFrame(moves, index=features.index)


def _filled(column: pd.Series, value: Any) -> pd.Series:
    categorical = isinstance(column.dtype, pd.CategoricalDtype)
    return pd.Series(value, column.index, dtype="category" if categorical else column.dtype)


def _forest_tree(tree: Any, output: int) -> Tree:
    children = (tree.children_left, tree.children_right)
    size, value = tree.weighted_n_node_samples, tree.value[:, 0, output]
    return Tree(tree.feature, tree.threshold, tree.missing_go_to_left, *children, size, value)


def _along_paths(trees: list[Tree], matrix: NDArray) -> NDArray[np.float64]:
    rows, shares = np.ascontiguousarray(matrix, np.float64), np.zeros(matrix.shape)
    roots = np.cumsum([0, *(len(tree[0]) for tree in trees)])
    types = (np.int64, np.float64, np.bool_, np.int64, np.int64, np.float64, np.float64)
    fields: list[NDArray] = [
        np.concatenate(parts).astype(kind) for parts, kind in zip(zip(*trees, strict=True), types, strict=True)
    ]
    _walk(rows, shares, roots, *fields)
    return shares


@compiled
def _walk(
    rows: NDArray,
    shares: NDArray,
    roots: NDArray,
    column: NDArray,
    threshold: NDArray,
    missing_left: NDArray,
    left: NDArray,
    right: NDArray,
    size: NDArray,
    expected: NDArray,
) -> None:
    """Children are numbered from their tree's root and come after their parent. A leaf has no child above 0."""
    for tree in range(len(roots) - 1):
        root = roots[tree]
        for node in range(roots[tree + 1] - 1, root - 1, -1):
            if left[node] > 0:
                low, high = root + left[node], root + right[node]
                expected[node] = (size[low] * expected[low] + size[high] * expected[high]) / (size[low] + size[high])
    for row in range(len(rows)):
        for root in roots[:-1]:
            node = root
            while left[node] > 0:
                value = rows[row, column[node]]
                goes_left = missing_left[node] if np.isnan(value) else value <= threshold[node]
                child = root + (left[node] if goes_left else right[node])
                shares[row, column[node]] += expected[child] - expected[node]
                node = child
