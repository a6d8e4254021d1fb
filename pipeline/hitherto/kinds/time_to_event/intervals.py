"""Reads boosted trees for every interval of a row at once. Only two of a row's columns differ between its intervals."""

import numpy as np
from numpy.typing import NDArray

from hitherto.kernels.compiler import kernel
from hitherto.kinds.time_to_event.durations import Floats
from hitherto.learn.boosting import BoostedClassifier
from hitherto.learn.trees import child_of


def log_odds_by_interval(model: BoostedClassifier, rounds: int, matrix: Floats, base_hazard: Floats) -> Floats:
    """What the first `rounds` trees give each cell, whose columns are its row's, its base hazard, and its interval."""
    ((nodes, roots),) = model.trees_
    matrix, base_hazard = np.ascontiguousarray(matrix), np.ascontiguousarray(base_hazard)
    return model.start_ + _sum_of_leaves(matrix, base_hazard, nodes, roots[: rounds * model.bags])


@kernel
def _sum_of_leaves(matrix: Floats, base_hazard: Floats, nodes: NDArray, roots: NDArray) -> Floats:
    """Splits on a row's own columns are passed once."""
    width, sums = matrix.shape[1], np.zeros(base_hazard.shape)
    for row in range(len(matrix)):
        cell, in_all = np.append(matrix[row], (0.0, 0.0)), 0.0
        for root in roots:
            shared = nodes[root]
            while shared.left and shared.column < width:
                shared = nodes[root + child_of(shared, cell[shared.column])]
            if not shared.left:
                in_all += shared.value
                continue
            for interval in range(base_hazard.shape[1]):
                node, cell[width], cell[width + 1] = shared, base_hazard[row, interval], interval
                while node.left:
                    node = nodes[root + child_of(node, cell[node.column])]
                sums[row, interval] += node.value
        sums[row] += in_all
    return sums
