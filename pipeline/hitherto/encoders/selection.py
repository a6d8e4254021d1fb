"""Choices among columns. `names_` holds the inputs that stay, as they are and in their order.

Those that look at the label judge each input by the columns that a linear model would get from it, so a category or a
text stays or goes whole. They treat the label as a number, or as a flag for each class.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import rel_entr
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Lasso
from sklearn.utils.sparsefuncs import mean_variance_axis

from hitherto.encoders.base import Transformer
from hitherto.encoders.columns import Columns, finite, spread_evenly, standard_outcomes
from hitherto.encoders.defaults import Defaults
from hitherto.errors import InputError
from hitherto.time.calendar import Calendar
from hitherto.time.splits import inner_splits

JUDGED_ROWS = 50_000
TREE_ROWS = 20_000
BINS = 10
MAX_CANDIDATES = 500
MAX_COMPARED = 5000
MIN_GAIN = 1e-4


class Selection(Transformer):
    def transform(self, X: Columns) -> Columns:
        return X.pick(self.names_)


class DropConstant(Selection):
    def __init__(self, max_share: float) -> None:
        self.max_share = max_share

    def fit(self, X: Columns, y: Any = None) -> Self:
        commonest = {name: np.bincount(pd.factorize(column)[0] + 1).max() for name, column in X.frame.items()}
        for names, matrix in X.blocks:
            entries = matrix.tocoo()
            repeats = pd.DataFrame({"column": entries.col, "value": entries.data}).value_counts(sort=False)
            most = repeats.groupby("column").max().reindex(range(len(names)), fill_value=0)
            commonest |= zip(names, np.maximum(most, len(X) - matrix.getnnz(axis=0)), strict=True)
        self.names_ = [name for name, rows in commonest.items() if rows < self.max_share * len(X)]
        return self


class ByVariance(Selection):
    def __init__(self, above: float) -> None:
        self.above = above

    def fit(self, X: Columns, y: Any = None) -> Self:
        dense = pd.DataFrame(finite(X.frame), copy=False)
        # Measured from a value of its own, a constant column has a variance of exactly 0.
        variances = [(dense - dense.min()).var(ddof=0), *(_variances(matrix) for _, matrix in X.blocks)]
        self.names_ = pd.Index(X.types)[np.concatenate(variances) > self.above].tolist()
        return self


class DropCorrelated(Selection):
    def __init__(self, above: float) -> None:
        self.above = above

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        if X.shape[1] > MAX_COMPARED:
            raise InputError(f"{X.shape[1]:,} inputs are past the limit of {MAX_COMPARED:,}. Select some first.")
        sample = pd.DataFrame(finite(X.iloc[spread_evenly(len(X), TREE_ROWS)]))
        scores = ((sample - sample.mean()) / sample.std()).to_numpy()
        present = np.isfinite(scores)
        scores = np.where(present, scores, 0)
        # Each pair is compared over the rows that have both.
        squares = (scores**2).T @ present
        alike = np.abs(scores.T @ scores) > self.above * np.sqrt(squares * squares.T)
        kept: list[int] = []
        for column in range(X.shape[1]):
            if not alike[column, kept].any():
                kept.append(column)
        self.names_ = X.columns[kept].tolist()
        return self


class LinearSample:
    """A sample of the labelled rows as a linear model would get them, and the input behind each column."""

    def __init__(self, X: Columns, y: Any, rows: int) -> None:
        known, labels = standard_outcomes(y)
        sample = spread_evenly(len(known), rows)
        self.rows, self.labels = known[sample], labels[sample]
        self.defaults = Defaults("linear")
        self.matrix = self.defaults.fit_transform(X.take(self.rows), np.asarray(y)[self.rows]).astype(float)
        self.owners = np.array([inputs[0] if inputs else "" for inputs in self.defaults.inputs_], dtype=object)

    def covariances(self) -> NDArray:
        return self.matrix.T @ (self.labels - self.labels.mean(axis=0)) / len(self.rows)

    def correlations(self) -> NDArray:
        return np.abs(self.covariances()).max(axis=1) / np.sqrt(np.maximum(_variances(self.matrix), 1e-12))


def _dense(matrix: Any) -> NDArray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _variances(matrix: Any) -> NDArray:
    return mean_variance_axis(matrix.astype(float), 0)[1] if sparse.issparse(matrix) else matrix.var(axis=0)


class ByLabel(Selection):
    """Keeps the `most` inputs with the highest scores above 0."""

    rows = JUDGED_ROWS

    def __init__(self, most: int | None) -> None:
        self.most = most

    def fit(self, X: Columns, y: Any = None) -> Self:
        scores = self._scores(LinearSample(X, y, self.rows), X)
        kept = set(scores[scores > 0].sort_values(ascending=False, kind="stable").index[: self.most])
        self.names_ = [name for name in X.types if name in kept]
        return self

    def _scores(self, view: LinearSample, X: Columns) -> pd.Series:
        raise NotImplementedError


class ByCorrelation(ByLabel):
    def _scores(self, view: LinearSample, X: Columns) -> pd.Series:
        return pd.Series(view.correlations()).groupby(view.owners).max()


class ByMutualInformation(ByLabel):
    """Counted in deciles, which is far quicker than scikit-learn's nearest neighbours."""

    def _scores(self, view: LinearSample, X: Columns) -> pd.Series:
        classes = view.labels.argmax(axis=1) if view.labels.shape[1] > 1 else _deciles(view.labels[:, 0])
        flags = np.eye(classes.max() + 1)[classes]
        numbers = len(view.defaults.numbers_.names)
        nonzero = (view.matrix[:, numbers:] != 0).T @ flags
        tables = [
            np.bincount(_deciles(column) * flags.shape[1] + classes, minlength=2 * BINS * flags.shape[1])
            for column in _dense(view.matrix[:, :numbers]).T
        ]
        scores = [
            _information(np.reshape(tables, (numbers, 2 * BINS, flags.shape[1]))),
            _information(np.stack([nonzero, flags.sum(axis=0) - nonzero], axis=1)),
        ]
        return pd.Series(np.concatenate(scores)).groupby(view.owners).max()


def _deciles(values: NDArray) -> NDArray:
    """A value that lies on an edge gets a bin to itself, so that a rare flag is not merged with the common value."""
    edges = np.unique(np.quantile(values, np.arange(1, BINS) / BINS))
    return np.searchsorted(edges, values) + np.searchsorted(edges, values, side="right")


def _information(tables: NDArray) -> NDArray:
    """The mutual information in each table of counts, less what chance gives a table of its size (Miller-Madow)."""
    rows, columns = tables.sum(axis=2, keepdims=True), tables.sum(axis=1, keepdims=True)
    total = tables.sum(axis=(1, 2))
    expected = rows * columns / total[:, None, None]
    freedom = ((rows > 0).sum(axis=(1, 2)) - 1) * ((columns > 0).sum(axis=(1, 2)) - 1)
    return (rel_entr(tables, expected).sum(axis=(1, 2)) - freedom / 2) / total


class ByLasso(ByLabel):
    def __init__(self, strength: float, most: int | None) -> None:
        super().__init__(most)
        self.strength = strength

    def _scores(self, view: LinearSample, X: Columns) -> pd.Series:
        alpha = max(self.strength * np.abs(view.covariances()).max(), 1e-12)
        lasso = Lasso(alpha, precompute=not sparse.issparse(view.matrix), tol=1e-3, max_iter=5000)
        weights = np.atleast_2d(lasso.fit(view.matrix, view.labels).coef_)
        return pd.Series(np.abs(weights).max(axis=0) * np.sqrt(_variances(view.matrix))).groupby(view.owners).sum()


class ByTrees(ByLabel):
    rows = TREE_ROWS

    def _scores(self, view: LinearSample, X: Columns) -> pd.Series:
        tried = min(max(view.matrix.shape[1] // 3, 1), 100)
        forest = ExtraTreesRegressor(30, max_depth=8, min_samples_leaf=20, max_features=tried, random_state=0)
        labels = view.labels if view.labels.shape[1] > 1 else view.labels[:, 0]
        return pd.Series(forest.fit(view.matrix, labels).feature_importances_).groupby(view.owners).sum()


class Stepwise(ByLabel):
    def _scores(self, view: LinearSample, X: Columns) -> pd.Series:
        times = [Calendar().instants(X.context[name])[view.rows] for name in ("as_of", "label_known_at")]
        splits = inner_splits(times[0], times[1], folds=3, share=0.4)
        if not splits:
            # With no earlier closed labels to learn from, the best single inputs stand in.
            return pd.Series(view.correlations()).groupby(view.owners).max()
        candidates = np.sort(np.argsort(-view.correlations(), kind="stable")[:MAX_CANDIDATES])
        matrix, owners = view.matrix[:, candidates], view.owners[candidates]
        both = np.hstack([_dense(matrix), view.labels])
        folds = [_moments(both[train], both[assess]) for train, assess in splits]
        columns = {owner: np.flatnonzero(owners == owner) for owner in dict.fromkeys(owners)}
        outcomes = np.arange(len(candidates), both.shape[1])

        def error(inputs: list[str]) -> float:
            used = np.concatenate([np.empty(0, int), *(columns[name] for name in inputs)])
            return float(np.mean([_ridge_error(train, assess, used, outcomes) for train, assess in folds]))

        chosen: list[str] = []
        least = error(chosen)
        while True:
            moves = [[name for name in chosen if name != dropped] for dropped in chosen]
            moves += [[*chosen, name] for name in columns if name not in chosen and len(chosen) != self.most]
            errors = [error(move) for move in moves]
            if min(errors) >= least * (1 - MIN_GAIN):
                return pd.Series(1.0, chosen)
            chosen, least = moves[int(np.argmin(errors))], min(errors)


def _moments(train: NDArray, assess: NDArray) -> tuple[NDArray, NDArray]:
    """All that a ridge regression needs of a split, so that trying a set of columns never touches the rows."""
    centre = train.mean(axis=0)
    train, assess = train - centre, assess - centre
    return train.T @ train, assess.T @ assess / len(assess)


def _ridge_error(train: NDArray, assess: NDArray, used: NDArray, outcomes: NDArray) -> float:
    weights = np.linalg.solve(train[np.ix_(used, used)] + np.eye(len(used)), train[np.ix_(used, outcomes)])
    residual, both = np.vstack([-weights, np.eye(len(outcomes))]), np.append(used, outcomes)
    return float(np.sum(residual * (assess[np.ix_(both, both)] @ residual)))
