"""Transformers of one category column. They go by its values, never by its list of categories or their codes."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from hitherto.encoders.base import Transformer
from hitherto.encoders.columns import outcomes
from hitherto.frames import distinct
from hitherto.time.calendar import Calendar, Instants

MISSING = "(missing)"
OTHER = "(other)"


def values_of(X: pd.DataFrame) -> tuple[NDArray[np.intp], NDArray[np.object_]]:
    """`distinct`, with missing as a value like any other."""
    codes, values = distinct(X.iloc[:, 0])
    return np.where(codes < 0, len(values), codes), np.append(values.to_numpy(object), MISSING)


def level_counts(X: pd.DataFrame) -> pd.Series:
    """How many rows have each value: the commonest first, and ties by name."""
    codes, values = values_of(X)
    names, same = np.unique(values, return_inverse=True)
    counts = np.bincount(same[codes], minlength=len(names))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return pd.Series(counts[order], pd.Index(names[order], dtype=object))


def positions(X: pd.DataFrame, levels: pd.Index) -> NDArray[np.intp]:
    """Each row's position in `levels`, or -1."""
    codes, values = values_of(X)
    return levels.get_indexer(pd.Index(values, dtype=object))[codes]


class PoolRare(Transformer):
    def __init__(self, min_rows: int, min_share: float) -> None:
        self.min_rows = min_rows
        self.min_share = min_share

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        counts = level_counts(X).drop(OTHER, errors="ignore")
        self.levels_ = counts.index[counts >= max(self.min_rows, self.min_share * len(X))]
        self.names_ = [X.columns[0]]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        pooled = pd.Categorical.from_codes(positions(X, self.levels_) + 1, self.levels_.insert(0, OTHER).astype("str"))
        return pd.DataFrame({self.names_[0]: pooled})


class OneHot(Transformer):
    """scikit-learn's `OneHotEncoder` fails if no value is left to flag, and warns of unseen ones if it drops one."""

    def __init__(self, most: int, min_rows: int = 1, drop_first: bool = False) -> None:
        self.most = most
        self.min_rows = min_rows
        self.drop_first = drop_first

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        counts = level_counts(X)
        common = counts.index[(counts >= self.min_rows) & (counts < len(X))]
        self.levels_ = common[int(self.drop_first) : self.most]
        self.names_ = [f"{X.columns[0]}={level}" for level in self.levels_]
        return self

    def transform(self, X: pd.DataFrame) -> sparse.csr_matrix:
        at = positions(X, self.levels_)
        seen = at >= 0
        entries = np.ones(seen.sum(), np.float32), at[seen], np.append(0, seen.cumsum())
        return sparse.csr_matrix(entries, shape=(len(X), len(self.levels_)))


class Hash(Transformer):
    def __init__(self, buckets: int) -> None:
        self.buckets = buckets

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.names_ = [f"{X.columns[0]} bucket {number}" for number in range(self.buckets)]
        return self

    def transform(self, X: pd.DataFrame) -> sparse.csr_matrix:
        codes, values = values_of(X)
        hasher = FeatureHasher(self.buckets, input_type="string", alternate_sign=False, dtype=np.float32)
        return hasher.transform([value] for value in values.tolist())[codes]


class CountRank(Transformer):
    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.levels_ = level_counts(X).index
        self.names_ = [X.columns[0]]
        return self

    def transform(self, X: pd.DataFrame) -> NDArray:
        at = positions(X, self.levels_)
        return np.where(at < 0, len(self.levels_), at)[:, None] + 1.0


class RunningTotals:
    """Running totals for each level, which can be read as they stood at any instant."""

    def __init__(self, levels: NDArray, times: Instants, amounts: NDArray) -> None:
        ticks, self.times = pd.factorize(times, sort=True)
        entries = pd.DataFrame(amounts).groupby(levels * len(self.times) + ticks).sum()
        self.keys = np.append(-1, entries.index.to_numpy())
        # Each level adds up alone, so that a huge amount cannot spoil its neighbours.
        totals = entries.groupby(self.keys[1:] // len(self.times)).cumsum().to_numpy()
        self.totals = np.vstack([np.zeros(amounts.shape[1]), totals])

    def read(self, levels: NDArray, times: Instants) -> NDArray:
        """The totals of the entries made up to and at each time. They are 0 for the level -1."""
        first = levels * len(self.times)
        codes, keys = pd.factorize(first + np.searchsorted(self.times, times, side="right"), sort=True)
        at = (np.searchsorted(self.keys, keys) - 1)[codes]
        return self.totals[np.where((levels >= 0) & (self.keys[at] >= first), at, 0)]


class _FromEarlierRows(Transformer):
    """Each row sees only the training rows from before its own `as_of`, in training as in prediction."""

    def _record(self, X: pd.DataFrame, times: Instants, amounts: NDArray) -> None:
        self.levels_ = level_counts(X).index
        levels = positions(X, self.levels_)
        self.own_, self.all_ = (
            RunningTotals(levels, times, amounts),
            RunningTotals(np.zeros_like(levels), times, amounts),
        )

    def _read(self, X: pd.DataFrame) -> tuple[NDArray, NDArray]:
        levels, as_of = positions(X, self.levels_), _instants(X["as_of"])
        return self.own_.read(levels, as_of), self.all_.read(np.zeros_like(levels), as_of)


class Counts(_FromEarlierRows):
    """A count over all training rows would tell an early row how long its entity is going to stay."""

    def __init__(self, share: bool) -> None:
        self.share = share

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self._record(X, _instants(X["as_of"]) + 1, np.ones((len(X), 1)))
        self.names_ = [f"{X.columns[0]} {'share' if self.share else 'count'}"]
        return self

    def transform(self, X: pd.DataFrame) -> NDArray:
        own, everyone = self._read(X)
        return own / np.maximum(everyone, 1) if self.share else own


class BinCounts(_FromEarlierRows):
    def __init__(self, smoothing: float, relative: bool) -> None:
        self.smoothing = smoothing
        self.relative = relative

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        labels = outcomes(y)
        # An event's label can be known at its own instant, and must not reach its own row.
        closed = np.maximum(_instants(X["label_known_at"]), _instants(X["as_of"]) + 1)
        self._record(X, closed, np.column_stack([labels.notna().all(axis=1), labels.fillna(0)]))
        self.names_ = [f"{X.columns[0]} past {name}" for name in labels]
        return self

    def transform(self, X: pd.DataFrame) -> NDArray:
        own, everyone = self._read(X)
        overall = everyone[:, 1:] / np.maximum(everyone[:, :1], 1)
        excess = (own[:, 1:] - own[:, :1] * overall) / (own[:, :1] + self.smoothing)
        return excess if self.relative else np.where(everyone[:, :1] > 0, overall + excess, np.nan)


def _instants(times: pd.Series) -> Instants:
    return Calendar().instants(times)
