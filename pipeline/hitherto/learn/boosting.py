"""Gradient boosting, made cheap on wide tables: each tree has histograms for only a sample of the columns."""

from collections.abc import Iterator
from math import ceil, sqrt
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone

from hitherto.catalog.models import SEED
from hitherto.learn.trees import BINS, MISSING, NODE, grow, joined, path_attributions, sum_of_leaves

BIN_ROWS = 10_000
PILOT = {"max_iter": 20, "learning_rate": 0.2}
STAGES = 6
MAX_LEAVES = 1024
# A tree draws twice the columns that a split tries, unless they are already this many.
ENOUGH_COLUMNS = 32


class Boosted(BaseEstimator):
    """The mean of `bags` boosters, on the `max_columns` columns that a short pilot run gained most from."""

    def __init__(
        self,
        max_iter: int = 180,
        learning_rate: float = 0.05,
        max_leaf_nodes: int | None = 12,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 10.0,
        max_features: float | Literal["sqrt"] = 0.3,
        max_columns: int | None = 60,
        bags: int = 1,
        median: bool = False,
    ) -> None:
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_features = max_features
        self.max_columns = max_columns
        self.bags = bags
        self.median = median

    def fit(self, X: NDArray, y: NDArray, sample_weight: NDArray | None = None) -> Self:
        edges = [_edges(column) for column in X.T]
        bins = np.empty(X.shape, np.uint8)
        for at, column in enumerate(X.T):
            bins[:, at] = np.where(np.isnan(column), MISSING, np.searchsorted(edges[at], column))
        weights, targets = np.ones(len(y)) if sample_weight is None else sample_weight, self._targets(y)
        self.start_, columns = self._start(targets, weights), np.arange(X.shape[1])
        if self.max_columns and len(columns) > self.max_columns:
            pilot = clone(self).set_params(**PILOT)
            nodes = np.concatenate([*pilot._boost(bins, targets, weights, columns, self.start_, SEED)], dtype=NODE)
            gains = np.bincount(nodes["column"], nodes["gain"] * (nodes["left"] > 0), len(columns))
            columns = np.sort(np.argsort(-gains, kind="stable")[: self.max_columns])

        bags = [list(self._boost(bins, targets, weights, columns, self.start_, SEED + bag)) for bag in range(self.bags)]
        # For each output, its trees by round and then by bag, so that the first rounds are a model too.
        self.trees_ = [
            joined([tree for trees in zip(*(bag[at :: len(targets)] for bag in bags), strict=True) for tree in trees])
            for at in range(len(targets))
        ]
        upper_ends = np.array([np.pad(own, (0, BINS - len(own)), constant_values=np.inf) for own in edges])
        for nodes, _ in self.trees_:
            nodes["threshold"] = upper_ends[nodes["column"], nodes["threshold"].astype(int)]
            nodes["value"] /= self.bags
        return self

    def stages(self, X: NDArray) -> Iterator[tuple[int, NDArray]]:
        """Numbers of rounds, each with the scores that a fit of that `max_iter` would give."""
        stride, matrix = max(self.max_iter // STAGES, 1), np.ascontiguousarray(X, np.float64)
        scores = self.start_
        for rounds in range(stride, self.max_iter + 1, stride):
            scores = scores + self._leaves(matrix, slice((rounds - stride) * self.bags, rounds * self.bags))
            yield rounds, scores[:, 0] if len(self.trees_) == 1 else scores

    def attributions(self, X: NDArray, output: int = -1) -> NDArray:
        return path_attributions(np.ascontiguousarray(X, np.float64), *self.trees_[output])

    def _scores(self, X: NDArray) -> NDArray:
        scores = self.start_ + self._leaves(np.ascontiguousarray(X, np.float64), slice(None))
        return scores[:, 0] if len(self.trees_) == 1 else scores

    def _leaves(self, matrix: NDArray, trees: slice) -> NDArray:
        return np.column_stack([sum_of_leaves(matrix, nodes, roots[trees]) for nodes, roots in self.trees_])

    def _boost(
        self, bins: NDArray, targets: NDArray, weights: NDArray, columns: NDArray, start: NDArray, seed: int
    ) -> Iterator[NDArray]:
        """Each round's tree for each line of `targets`."""
        random, count = np.random.default_rng(seed), len(bins)
        tried = ceil(sqrt(len(columns)) if self.max_features == "sqrt" else self.max_features * len(columns))
        drawn = min(max(tried, min(2 * tried, ENOUGH_COLUMNS)), len(columns))
        limits = (self.max_depth or count, min(self.min_samples_leaf, count // 10 + 1), float(self.l2_regularization))
        most_nodes = 2 * min(self.max_leaf_nodes or MAX_LEAVES, count) - 1
        scores = np.repeat(start[:, None], count, axis=1)
        for _ in range(self.max_iter):
            derivatives = self._derivatives(targets, scores, weights)
            for target, score, gradients, hessians in zip(targets, scores, *derivatives, strict=True):
                own = np.sort(random.permutation(columns)[:drawn]).astype(np.uint32)
                is_tried = random.random((most_nodes, drawn)).argsort(axis=1) < tried
                nodes = np.zeros(most_nodes, NODE)
                rows, spans = grow(bins, gradients, hessians, own, is_tried, limits, nodes)
                nodes, values, rows = nodes[: len(spans)], nodes["value"], rows.astype(np.intp)
                for leaf in np.flatnonzero(nodes["left"] == 0):
                    members = rows[slice(*spans[leaf])]
                    if self.median:
                        values[leaf] = _median(target[members] - score[members], weights[members])
                    values[leaf] *= self.learning_rate
                    score[members] += values[leaf]
                yield nodes

    def _targets(self, y: NDArray) -> NDArray:
        """A line for each output that gets trees of its own."""
        return np.asarray(y, np.float64)[None]

    def _start(self, targets: NDArray, weights: NDArray) -> NDArray:
        return np.array([_median(targets[0], weights) if self.median else np.average(targets[0], weights=weights)])

    def _derivatives(self, targets: NDArray, scores: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
        """The loss's gradients and hessians along the scores."""
        errors = scores - targets
        return (np.sign(errors) if self.median else errors) * weights, weights[None]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BoostedRegressor(RegressorMixin, Boosted):
    def predict(self, X: NDArray) -> NDArray:
        return self._scores(X)


class BoostedClassifier(ClassifierMixin, Boosted):
    def decision_function(self, X: NDArray) -> NDArray:
        return self._scores(X)

    def predict_proba(self, X: NDArray) -> NDArray:
        scores = self._scores(X)
        return softmax(np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores, axis=1)

    def _targets(self, y: NDArray) -> NDArray:
        self.classes_ = np.unique(y)
        return (self.classes_[int(len(self.classes_) == 2) :, None] == y).astype(np.float64)

    def _start(self, targets: NDArray, weights: NDArray) -> NDArray:
        rates = targets @ weights / weights.sum()
        return np.log(rates / (1 - rates) if len(rates) == 1 else rates)

    def _derivatives(self, targets: NDArray, scores: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
        chances = expit(scores) if len(scores) == 1 else softmax(scores, axis=0)
        return (chances - targets) * weights, chances * (1 - chances) * weights


def _edges(values: NDArray) -> NDArray:
    """Upper ends of all bins but the last: every distinct value if they are few, or else quantiles."""
    present = values[~np.isnan(values)]
    ordered = np.sort(present[:: len(present) // BIN_ROWS + 1])
    distinct = np.unique(ordered)
    return distinct[:-1] if len(distinct) <= BINS else np.unique(ordered[np.arange(1, BINS) * len(ordered) // BINS])


def _median(values: NDArray, weights: NDArray) -> float:
    if weights.min() == weights.max():
        return np.partition(values, len(values) // 2)[len(values) // 2]
    order = np.argsort(values, kind="stable")
    reach = np.cumsum(weights[order])
    return values[order[np.searchsorted(reach, reach[-1] / 2)]]
