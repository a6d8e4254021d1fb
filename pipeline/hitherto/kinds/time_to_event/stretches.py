"""Reads boosted trees for every stretch of a row at once. Only two of a row's columns differ between its stretches."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hitherto.kinds.time_to_event.durations import Floats
from hitherto.learn.boosting import BoostedClassifier


def log_odds_by_stretch(trees: BoostedClassifier, rounds: int, matrix: Floats, guide: Floats) -> Floats:
    """What the first `rounds` trees give each cell, whose columns are its row's, its `guide`, and its stretch."""
    (booster,) = trees.boosters_
    each = [tree.nodes for (tree,) in booster._predictors[:rounds]]
    sizes, nodes = [len(tree) for tree in each], np.concatenate(each)
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    columns = np.where(nodes["is_leaf"], -1, trees.columns_[nodes["feature_idx"]])
    # The trees split on bin numbers. Splitting on the bins' edges instead spares binning the rows.
    values = nodes["value"].copy()
    for split in np.flatnonzero(columns >= 0):
        values[split] = trees.edges_[nodes["feature_idx"][split]][int(nodes["num_threshold"][split])]
    sums = _sum_of_leaves(np.ascontiguousarray(matrix), np.ascontiguousarray(guide), roots, columns, values, children)
    return booster._baseline_prediction.item() + sums


@njit(cache=True, nogil=True)
def _sum_of_leaves(
    matrix: Floats, guide: Floats, roots: NDArray, columns: NDArray, values: Floats, children: NDArray
) -> Floats:
    """A node's value is its threshold, or for a leaf its output. Splits on a row's own columns are passed once."""
    width, sums = matrix.shape[1], np.zeros(guide.shape)
    for row in range(len(matrix)):
        cell, in_all = np.append(matrix[row], (0.0, 0.0)), 0.0
        for shared in roots:
            while 0 <= columns[shared] < width:
                shared = children[shared, int(cell[columns[shared]] > values[shared])]
            if columns[shared] < 0:
                in_all += float(values[shared])
                continue
            for stretch in range(guide.shape[1]):
                node, cell[width], cell[width + 1] = shared, guide[row, stretch], stretch
                while columns[node] >= 0:
                    node = children[node, int(cell[columns[node]] > values[node])]
                sums[row, stretch] += values[node]
        sums[row] += in_all
    return sums
