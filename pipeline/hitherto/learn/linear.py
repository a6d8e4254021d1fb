"""scikit-learn's linear models behind one `penalty`, which means the same for any number of rows and unit of label."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge, SGDClassifier, SGDRegressor

from hitherto.catalog.models import SEED

MEDIAN_STEPS = 4
# In units of the label's deviation: errors under this are squared, which keeps the steps towards the median stable.
SMOOTH_WITHIN = 0.1


class Linear(BaseEstimator):
    """`clip` holds each input within that many standard scores. With `passes`, it learns by stochastic descent."""

    def __init__(
        self,
        penalty: float = 0.03,
        l1_ratio: float = 0.0,
        clip: float | None = None,
        passes: int = 0,
        median: bool = False,
    ) -> None:
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.clip = clip
        self.passes = passes
        self.median = median

    def clipped(self, X: Any) -> Any:
        if self.clip is None:
            return X
        return X.minimum(self.clip).maximum(-self.clip) if sparse.issparse(X) else np.clip(X, -self.clip, self.clip)

    def _online_settings(self, X: Any) -> dict[str, Any]:
        # A step that is small beside a row's length cannot diverge, however wide the matrix is.
        length = (X.power(2) if sparse.issparse(X) else np.square(X)).sum() / X.shape[0]
        return {
            "alpha": self.penalty,
            "max_iter": self.passes,
            "tol": None,
            "average": True,
            "learning_rate": "constant",
            "eta0": 0.1 / (1 + length),
            "random_state": SEED,
        }

    def _score(self, X: Any) -> np.ndarray:
        return self.clipped(X).astype(np.float64) @ self.coef_.T + self.intercept_  # type: ignore[attr-defined]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class LinearClassifier(ClassifierMixin, Linear):
    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        # Rare classes carry little information a row, so the penalty is set against the labels' variance.
        strength = self.penalty * len(y) * (1 - np.square(counts / len(y)).sum()) / 2
        if self.passes:
            solver = SGDClassifier("log_loss", **self._online_settings(X) | {"alpha": strength / len(y)})
        elif self.l1_ratio:
            solver = LogisticRegression(C=1 / strength, l1_ratio=self.l1_ratio, solver="saga", tol=0.01, max_iter=50)
        else:
            solver = LogisticRegression(C=1 / strength if strength else np.inf, max_iter=60)
        solver.set_params(random_state=SEED).fit(self.clipped(X), y, sample_weight=sample_weight)
        self.coef_, self.intercept_ = solver.coef_.astype(np.float64), solver.intercept_.astype(np.float64)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._score(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self._score(X)
        return softmax(np.column_stack([np.zeros(len(scores)), scores]) if len(self.classes_) == 2 else scores, axis=1)


class LinearRegressor(RegressorMixin, Linear):
    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        centre, spread = y.mean(), y.std() or 1.0
        # The steps towards the median are rough, so single precision does for them, at twice the speed.
        precision = np.float32 if self.median and self.penalty else np.float64
        X, y = self.clipped(X).astype(precision, copy=False), ((y - centre) / spread).astype(precision)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        if self.passes:
            loss = "epsilon_insensitive" if self.median else "squared_error"
            solver = SGDRegressor(loss, epsilon=0, **self._online_settings(X))
        elif self.l1_ratio:
            solver = ElasticNet(self.penalty, l1_ratio=self.l1_ratio, tol=0.001, precompute=not sparse.issparse(X))
        else:
            solver = Ridge(self.penalty * len(y))
        solver.fit(X, y, sample_weight=weights)
        for _ in range(MEDIAN_STEPS if self.median and not self.passes else 0):
            # Least squares, with each row weighted by the inverse of its error, converges on least absolute error.
            leaning = weights / np.maximum(np.abs(y - solver.predict(X)), SMOOTH_WITHIN)
            solver.fit(X, y, sample_weight=leaning / leaning.mean())
        self.coef_, self.intercept_ = (
            solver.coef_.astype(float) * spread,
            float(np.ravel(solver.intercept_)[0]) * spread + centre,
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._score(X)
