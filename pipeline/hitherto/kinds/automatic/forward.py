"""How much each feature helps forward in time: what it shows in earlier rows, tried on the rows that follow.

The rows are cut into periods. For each period, the outcome's mean in each of a feature's bins is learned from the
periods before it. The feature's gain is the share of that period's squared error which those means take away.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]

PERIODS = 12
BINS = 12
PRIOR_ROWS = 30
CLASSES = 5
RIDGE = 0.1
# Rows that are next to each other in time agree this well on a feature that only tells the date.
DATE_LIKE = 0.97
# There are far fewer dates than rows, so such a feature must gain this many standard errors to be believed.
CLEAR_GAIN = 2.0


class ForwardTest:
    def __init__(self, values: pd.DataFrame, outcomes: pd.DataFrame) -> None:
        """`outcomes` has a line for each row of `values`, in time order: its plain `label` and `weight`, its `as_of`,
        its `cutoff`, and when its horizon `ends`.
        """
        self.names = values.columns
        self.weights = outcomes["weight"].to_numpy() / (outcomes["weight"].mean() or 1)
        # The rows of one instant stay in one period.
        self.periods = ((outcomes["as_of"].rank(method="min") - 1) * PERIODS // len(outcomes)).to_numpy(int)
        ends = outcomes["ends"].groupby(self.periods).max().reindex(range(PERIODS)).ffill()
        cutoffs = outcomes["cutoff"].groupby(self.periods).min().reindex(range(PERIODS)).ffill()
        self.closed = np.minimum(ends.searchsorted(cutoffs, "right"), np.arange(PERIODS))
        """For each period, how many had closed by its cutoff."""
        self.shares_instant = outcomes["as_of"].duplicated().to_numpy()[1:]
        self.outcomes = _outcomes(outcomes["label"])
        self.bins = [_bins(values[name]) for name in values]
        self.ranks = _scaled_ranks(values)

    def relevance(self) -> pd.Series:
        """For each feature, its gain over all periods, or zero."""
        gains = [self._gains(bins, self.outcomes, np.arange(PERIODS)).sum() for bins in self.bins]
        return pd.Series(np.maximum(gains, 0), self.names)

    def likeness(self) -> pd.DataFrame:
        """The size of the rank correlation between each two features."""
        return pd.DataFrame(np.abs(self.ranks.T @ self.ranks).round(9), self.names, self.names)

    def idle_dates(self) -> list[str]:
        """The features that only tell the date, and do not clearly add to what the others say.

        Neighbouring dates share their luck, so these learn only from the periods that a model would have had.
        """
        is_date = self._agreement() > DATE_LIKE
        if not (is_date.any() and self.weights.any()):
            return list(self.names[is_date])
        left = self._unexplained(self.ranks[:, ~is_date])
        gains = {self.names[at]: self._gains(self.bins[at], left, self.closed) for at in np.flatnonzero(is_date)}
        return [name for name, own in gains.items() if not _is_clear(own)]

    def _agreement(self) -> Floats:
        """Each feature's rank correlation between neighbouring rows. Where most share an instant, only those count."""
        steps = np.diff(self.ranks, axis=0)
        if self.shares_instant.sum() > len(steps) / 2:
            steps = steps[self.shares_instant]
        return (self.ranks**2).sum(axis=0) - (steps**2).sum(axis=0) * len(self.ranks) / max(2 * len(steps), 1)

    def _unexplained(self, columns: Floats) -> Floats:
        """What is left of the outcomes by a ridge regression on these columns."""
        columns = columns - np.average(columns, axis=0, weights=self.weights)
        weighted = columns.T * self.weights
        slopes: Floats = np.linalg.solve(weighted @ columns + RIDGE * np.eye(len(weighted)), weighted @ self.outcomes)
        return self.outcomes - columns @ slopes

    def _gains(self, bins: NDArray[np.intp], outcomes: Floats, learned: NDArray[np.intp]) -> Floats:
        """A gain for each period that has rows, and rows to learn from in as many of the first periods as `learned`."""
        size = int(bins.max()) + 1

        def totals(values: Floats) -> tuple[NDArray, NDArray]:
            """By period and bin: the period's own, and those that it learns from."""
            own = np.bincount(self.periods * size + bins, values, PERIODS * size).reshape(PERIODS, size)
            return own, np.vstack([np.zeros(size), own.cumsum(axis=0)])[learned]

        (rows, rows_before), gains = totals(self.weights), np.zeros(PERIODS)
        for outcome in outcomes.T:
            sums, sums_before = totals(self.weights * outcome)
            mean = (sums_before.sum(axis=1) / np.maximum(rows_before.sum(axis=1), 1e-12))[:, None]
            effects = (sums_before - mean * rows_before) / (rows_before + PRIOR_ROWS)
            gains += (2 * effects * (sums - mean * rows) - effects**2 * rows).sum(axis=1)
        return (gains[rows.any(axis=1) & rows_before.any(axis=1)] / len(bins)).round(12)


def _is_clear(gains: Floats) -> bool:
    return len(gains) > 1 and gains.mean() > CLEAR_GAIN * gains.std(ddof=1) / np.sqrt(len(gains))


def _outcomes(labels: pd.Series) -> Floats:
    """A number's rank, which no outlier can dominate, or a flag for each of the commonest classes."""
    if pd.api.types.is_numeric_dtype(labels):
        return labels.rank(pct=True).fillna(0).to_numpy()[:, None]
    return pd.get_dummies(labels, dtype=float)[labels.value_counts().index[:CLASSES]].to_numpy()


def _bins(values: pd.Series) -> NDArray[np.intp]:
    """Each name, or each of a few numbers, has a bin to itself. Missing values have the first."""
    is_number = pd.api.types.is_numeric_dtype(values)
    codes, distinct = pd.factorize(values, sort=is_number)
    if is_number and len(distinct) > 2 * BINS:
        counts = np.bincount(codes[codes >= 0])
        return np.append(1 + (counts.cumsum() - counts) * BINS // counts.sum(), 0)[codes]
    return codes + 1


def _scaled_ranks(frame: pd.DataFrame) -> Floats:
    """Columns whose dot products are rank correlations. A missing value, or a name, sits in the middle."""
    ranks = frame.select_dtypes("number").rank()
    centred = (ranks - ranks.mean()).reindex(columns=frame.columns).fillna(0).to_numpy(np.float64)
    return centred / np.maximum(np.sqrt((centred**2).sum(axis=0)), 1e-12)
