"""scikit-learn's histogram boosting, made cheap on wide tables: columns are binned once and the useless dropped."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from hitherto.catalog.models import SEED
from hitherto.learn.sklearn_private import split_gains

BINS = 63
BIN_ROWS = 10_000
PILOT = {"max_iter": 20, "learning_rate": 0.2}
STAGES = 6


class Boosted(BaseEstimator):
    """The mean of `bags` boosters, on the `max_columns` columns that a short pilot run gained most from."""

    def __init__(
        self,
        max_iter: int = 180,
        learning_rate: float = 0.05,
        max_leaf_nodes: int = 12,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 10.0,
        max_features: float | Literal["sqrt"] = 0.3,
        max_columns: int = 60,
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
        self.columns_ = np.flatnonzero(~np.isnan(X).all(axis=0))
        self.edges_ = [_edges(X[:, column]) for column in self.columns_]
        binned = self.binned(X)
        if len(self.columns_) > self.max_columns:
            pilot = self._booster(binned, SEED).set_params(**PILOT).fit(binned, y, sample_weight)
            kept = np.sort(np.argsort(-_gains(pilot), kind="stable")[: self.max_columns])
            self.columns_, self.edges_, binned = self.columns_[kept], [self.edges_[at] for at in kept], binned[:, kept]
        self.boosters_ = [self._booster(binned, SEED + bag).fit(binned, y, sample_weight) for bag in range(self.bags)]
        if is_classifier(self):
            self.classes_ = self.boosters_[0].classes_
        return self

    def binned(self, X: NDArray) -> NDArray[np.float64]:
        """The kept columns as bin numbers. scikit-learn's own binning of weighted rows is slower than the boosting."""
        binned = np.zeros((len(X), max(len(self.columns_), 1)), order="F")
        for at, (column, edges) in enumerate(zip(self.columns_, self.edges_, strict=True)):
            binned[:, at] = np.where(np.isnan(X[:, column]), np.nan, np.searchsorted(edges, X[:, column]))
        return binned

    def stages(self, X: NDArray) -> Iterator[tuple[int, NDArray]]:
        """Numbers of rounds, each with the scores that a fit of that `max_iter` would give."""
        method = "staged_decision_function" if is_classifier(self) else "staged_predict"
        binned, stride = self.binned(X), max(self.max_iter // STAGES, 1)
        staged = [islice(getattr(booster, method)(binned), stride - 1, None, stride) for booster in self.boosters_]
        for stage, scores in enumerate(zip(*staged, strict=True), start=1):
            yield stage * stride, np.mean(scores, axis=0)

    def _booster(self, binned: NDArray, seed: int) -> Any:
        rows, columns = binned.shape
        booster = (
            HistGradientBoostingClassifier()
            if is_classifier(self)
            else HistGradientBoostingRegressor("absolute_error" if self.median else "squared_error")
        )
        shared = {name: value for name, value in self.get_params().items() if name in booster.get_params()}
        if self.max_features == "sqrt":
            shared["max_features"] = columns**-0.5
        # Its own early stopping holds out random rows, which flatters models of data in time.
        own = {"early_stopping": False, "max_bins": BINS, "random_state": seed}
        return booster.set_params(**shared | own | {"min_samples_leaf": min(self.min_samples_leaf, rows // 10 + 1)})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BoostedClassifier(ClassifierMixin, Boosted):
    def decision_function(self, X: NDArray) -> NDArray:
        binned = self.binned(X)
        return np.mean([booster.decision_function(binned) for booster in self.boosters_], axis=0)

    def predict_proba(self, X: NDArray) -> NDArray:
        scores = self.decision_function(X)
        return softmax(np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores, axis=1)


class BoostedRegressor(RegressorMixin, Boosted):
    def predict(self, X: NDArray) -> NDArray:
        binned = self.binned(X)
        return np.mean([booster.predict(binned) for booster in self.boosters_], axis=0)


def _edges(values: NDArray) -> NDArray:
    """Upper ends of all bins but the last: every distinct value if they are few, or else quantiles."""
    present = values[~np.isnan(values)]
    ordered = np.sort(present[:: len(present) // BIN_ROWS + 1])
    distinct = np.unique(ordered)
    return distinct[:-1] if len(distinct) <= BINS else np.unique(ordered[np.arange(1, BINS) * len(ordered) // BINS])


def _gains(booster: Any) -> NDArray:
    columns, gains = map(np.concatenate, zip(*split_gains(booster), strict=True))
    return np.bincount(columns, gains, booster.n_features_in_)
