"""Reads boosted trees for every interval of a row at once. Only two of a row's columns differ between its intervals."""

import numpy as np
from numpy.typing import NDArray

from hitherto.kernels.compiler import compiled
from hitherto.kinds.time_to_event.durations import Floats
from hitherto.learn.boosting import BoostedClassifier
from hitherto.learn.sklearn_private import Tree, boosted_trees, initial_score


def log_odds_by_interval(model: BoostedClassifier, rounds: int, matrix: Floats, base_hazard: Floats) -> Floats:
    """What the first `rounds` trees give each cell, whose columns are its row's, its base hazard, and its interval."""
    matrix, base_hazard = np.ascontiguousarray(matrix), np.ascontiguousarray(base_hazard)
    sums = []
    for booster in model.boosters_:
        trees = boosted_trees(booster)[:rounds]
        sizes, nodes = [len(tree.value) for tree in trees], Tree(*map(np.concatenate, zip(*trees, strict=True)))
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.column_stack([nodes.left, nodes.right]) + np.repeat(roots, sizes)[:, None]
        columns = np.where(nodes.left == 0, -1, model.columns_[nodes.column])
        # The trees split on bin numbers. Splitting on the bins' edges instead spares binning the rows.
        for split in np.flatnonzero(columns >= 0):
            nodes.value[split] = model.edges_[nodes.column[split]][int(nodes.threshold[split])]
        sums.append(initial_score(booster) + _sum_of_leaves(matrix, base_hazard, roots, columns, nodes.value, children))
    return np.mean(sums, axis=0)


@compiled
def _sum_of_leaves(
    matrix: Floats, base_hazard: Floats, roots: NDArray, columns: NDArray, values: Floats, children: NDArray
) -> Floats:
    """A node's value is its threshold, or for a leaf its output. Splits on a row's own columns are passed once."""
    width, sums = matrix.shape[1], np.zeros(base_hazard.shape)
    for row in range(len(matrix)):
        cell, in_all = np.append(matrix[row], (0.0, 0.0)), 0.0
        for shared in roots:
            while 0 <= columns[shared] < width:
                shared = children[shared, int(cell[columns[shared]] > values[shared])]
            if columns[shared] < 0:
                in_all += float(values[shared])
                continue
            for interval in range(base_hazard.shape[1]):
                node, cell[width], cell[width + 1] = shared, base_hazard[row, interval], interval
                while columns[node] >= 0:
                    node = children[node, int(cell[columns[node]] > values[node])]
                sums[row, interval] += values[node]
        sums[row] += in_all
    return sums
