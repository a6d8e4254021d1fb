"""Decision trees as arrays of nodes: growing one on histograms of gradients, and reading many.

The method is that of LightGBM (Ke and others, 2017): columns are cut into bins, the leaf that gains most is split next,
and the larger child's histogram is its parent's less its sibling's. docs/models.md says why no library does it here.
"""

import numpy as np
from numpy.typing import NDArray

from hitherto.kernels.compiler import inlined, kernel, loop

BINS = 63
MISSING = BINS
"""The bin of missing values."""
MIN_HESSIAN = 1e-3

NODE = np.dtype(
    [
        ("column", np.int32),
        ("left", np.int32),  # Counted from the tree's root. A child comes after its parent, and a leaf has 0.
        ("right", np.int32),
        ("missing_left", np.bool_),
        ("threshold", np.float64),  # Values up to this go left.
        ("rows", np.float64),
        ("value", np.float64),
        ("gain", np.float64),
    ],
    align=True,
)


@kernel
def grow(
    bins: NDArray,
    gradients: NDArray,
    hessians: NDArray,
    columns: NDArray,
    is_tried: NDArray,
    limits: tuple[int, int, float],
    nodes: NDArray,
) -> tuple[NDArray, NDArray]:
    """Fills `nodes`, with thresholds in bins. Returns the rows in order of leaf, and where each node's start and end.

    `is_tried` has a line a node, saying which of the tree's `columns` it may split on. `limits` are the greatest
    depth, the fewest rows in a leaf, and the L2 penalty.
    """
    max_depth, min_rows, l2 = limits
    spans, depths = np.zeros((len(nodes), 2), np.int64), np.zeros(len(nodes), np.int64)
    histograms = np.zeros((len(nodes), len(columns), BINS + 1, 3))
    cells = histograms.reshape(len(nodes), -1)
    rows, spare = np.arange(len(bins), dtype=np.uint32), np.empty(len(bins), np.uint32)
    spans[0, 1], count, newest = len(rows), 1, 0
    _fill(histograms[0], bins, rows, gradients, hessians, columns)
    while True:
        for at in range(newest, count):
            _find_split(nodes[at], histograms[at], columns, is_tried[at], min_rows, l2, depths[at] < max_depth)
        parent, most = -1, 0.0
        for at in range(count):
            if nodes[at].left == 0 and nodes[at].gain > most:
                parent, most = at, nodes[at].gain
        if parent < 0 or count == len(nodes):
            return rows, spans[:count]

        start, end = spans[parent]
        middle = start + _partition(rows[start:end], spare, bins, nodes[parent])
        left, right, newest, count = count, count + 1, count, count + 2
        nodes[parent].left, nodes[parent].right = left, right
        spans[left, 0], spans[left, 1], spans[right, 0], spans[right, 1] = start, middle, middle, end
        depths[left] = depths[right] = depths[parent] + 1
        small, large = (left, right) if middle - start < end - middle else (right, left)
        _fill(histograms[small], bins, rows[spans[small, 0] : spans[small, 1]], gradients, hessians, columns)
        for cell in range(cells.shape[1]):
            cells[large, cell] = cells[parent, cell] - cells[small, cell]


@loop
def _fill(
    histogram: NDArray, bins: NDArray, rows: NDArray, gradients: NDArray, hessians: NDArray, columns: NDArray
) -> None:
    """For each column and bin, the sum of the gradients, the sum of the hessians and the number of rows."""
    for row in rows:
        gradient, hessian = gradients[row], hessians[row]
        for at in range(len(columns)):
            found = bins[row, columns[at]]
            histogram[at, found, 0] += gradient
            histogram[at, found, 1] += hessian
            histogram[at, found, 2] += 1


@loop
def _find_split(
    node: np.record, histogram: NDArray, columns: NDArray, is_tried: NDArray, min_rows: int, l2: float, may_split: bool
) -> None:
    """Sets the node's size and Newton step, and the split that gains most. Missing values go where they gain more."""
    gradient = hessian = size = 0.0
    for sums in histogram[0]:
        gradient, hessian, size = gradient + sums[0], hessian + sums[1], size + sums[2]
    node.rows, node.value = size, -gradient / max(hessian + l2, MIN_HESSIAN)
    unsplit = -gradient * node.value
    for at in range(len(columns) if may_split and size >= 2 * min_rows else 0):
        missing = histogram[at, MISSING]
        for missing_left in range(is_tried[at] * (2 if missing[2] else 1)):
            g, h, n = missing[0] * missing_left, missing[1] * missing_left, missing[2] * missing_left
            for last in range(BINS):
                g, h, n = g + histogram[at, last, 0], h + histogram[at, last, 1], n + histogram[at, last, 2]
                if size - n < min_rows:
                    break
                if histogram[at, last, 2] and n >= min_rows and min(h, hessian - h) >= MIN_HESSIAN:
                    gain = g**2 / (h + l2) + (gradient - g) ** 2 / (hessian - h + l2) - unsplit
                    if gain > node.gain:
                        node.gain, node.column, node.threshold = gain, columns[at], last
                        node.missing_left = missing_left == 1 if missing[2] else n > size - n


@loop
def _partition(rows: NDArray, others: NDArray, bins: NDArray, node: np.record) -> int:
    """Puts the rows that go left first, in their order, and returns how many they are."""
    lefts, last = 0, int(node.threshold)
    for at, row in enumerate(rows):
        found = bins[row, node.column]
        # Written to both sides and counted on one, since a branch here is mispredicted half of the time.
        rows[lefts] = others[at - lefts] = row
        lefts += (found <= last) | ((found == MISSING) & node.missing_left)
    for at in range(lefts, len(rows)):
        rows[at] = others[at - lefts]
    return lefts


@inlined
def child_of(node: np.record, value: float) -> int:
    return node.left if value <= node.threshold or (node.missing_left and np.isnan(value)) else node.right


@kernel
def sum_of_leaves(matrix: NDArray, nodes: NDArray, roots: NDArray) -> NDArray:
    sums = np.zeros(len(matrix))
    for row, values in enumerate(matrix):
        for root in roots:
            node = nodes[root]
            while node.left:
                node = nodes[root + child_of(node, values[node.column])]
            sums[row] += node.value
    return sums


@kernel
def path_attributions(matrix: NDArray, nodes: NDArray, roots: NDArray) -> NDArray:
    """Saabas's method: each split on a row's paths is credited with the change in the expected output."""
    expected, shares = np.empty(len(nodes)), np.zeros(matrix.shape)
    for tree, root in enumerate(roots):
        for at in range((roots[tree + 1] if tree + 1 < len(roots) else len(nodes)) - 1, root - 1, -1):
            low, high = root + nodes[at].left, root + nodes[at].right
            expected[at] = nodes[at].value
            if nodes[at].left:
                total = nodes[low].rows * expected[low] + nodes[high].rows * expected[high]
                expected[at] = total / (nodes[low].rows + nodes[high].rows)
    for row, values in enumerate(matrix):
        for root in roots:
            at = root
            while nodes[at].left:
                child = root + child_of(nodes[at], values[nodes[at].column])
                shares[row, nodes[at].column] += expected[child] - expected[at]
                at = child
    return shares


def joined(trees: list[NDArray]) -> tuple[NDArray, NDArray]:
    """The trees' nodes in one array, and where each tree starts."""
    sizes = np.array([len(tree) for tree in trees])
    return np.concatenate(trees, dtype=NODE), np.cumsum(sizes) - sizes
