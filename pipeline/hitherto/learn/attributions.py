"""How much each input moved a fitted model's output for a row."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from hitherto.frames import stack
from hitherto.learn.boosting import Boosted
from hitherto.learn.linear import Linear
from hitherto.learn.trees import NODE, joined, path_attributions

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
        return estimator.attributions(matrix, output)
    if isinstance(estimator, FORESTS):
        trees = [_nodes_of(tree.tree_, output) for tree in estimator.estimators_]
        return path_attributions(np.ascontiguousarray(matrix, np.float64), *joined(trees)) / len(trees)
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


def _nodes_of(tree: Any, output: int) -> NDArray:
    nodes = np.zeros(tree.node_count, NODE)
    nodes["column"], nodes["threshold"], nodes["missing_left"] = tree.feature, tree.threshold, tree.missing_go_to_left
    nodes["left"], nodes["right"] = np.maximum(tree.children_left, 0), np.maximum(tree.children_right, 0)
    nodes["rows"], nodes["value"] = tree.weighted_n_node_samples, tree.value[:, 0, output]
    return nodes
