"""Metrics that respect censoring. All stop at the horizon, so they no longer change once it has passed."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hitherto.catalog.metrics import function_for
from hitherto.kernels.compiler import compiled
from hitherto.kinds.time_to_event.curves import SurvivalCurves
from hitherto.kinds.time_to_event.durations import Durations, Floats, chance_event_seen, chance_followed
from hitherto.metrics.measures import Outcomes, members_of

BRIER_SHARES = [step / 20 for step in range(1, 21)]
# Where fewer rows than this are still watched, each would stand for too many others.
MIN_FOLLOWED = 0.05


class Scorer:
    """Scores curves against what happened to their rows. `horizon` is each row's, and `lists` are ranked apart."""

    def __init__(self, durations: Durations, horizon: Floats, lists: NDArray | None = None) -> None:
        self.lists = lists
        self.durations, self.horizon, self.within = durations, horizon, durations.censored_at(horizon)
        self.outcomes = {share: outcomes_by(share, durations, horizon) for share in BRIER_SHARES}
        self.happened, self.weights = self.outcomes[1.0]

    def score(self, metric: str, curves: SurvivalCurves) -> float:
        """NaN for a metric that needs the whole horizon, until enough rows have been watched for that long."""
        if metric not in ("concordance", "log_likelihood") and not self.weights.any():
            return np.nan
        return float(function_for(metric, "time_to_event")(self, curves))


def concordance(scorer: Scorer, curves: SurvivalCurves) -> float:
    # One horizon for all rows, because a longer one would add to a row's mean whatever its risk.
    return harrell_c(scorer.within, curves.expected(scorer.horizon.max()), scorer.lists)


def log_likelihood(scorer: Scorer, curves: SurvivalCurves) -> float:
    return curves.log_likelihood(scorer.within).mean()


def integrated_brier(scorer: Scorer, curves: SurvivalCurves) -> float:
    return sum(brier(scorer, curves, share) for share in BRIER_SHARES) / len(BRIER_SHARES)


def brier(scorer: Scorer, curves: SurvivalCurves, share: float = 1.0) -> float:
    days, resolution = share * scorer.horizon, scorer.durations.resolution
    if resolution == 1:
        # A dated event counts from the start of its day, so the curve is read at the end of that day.
        days = np.ceil(days - 1e-9)
    happened, weights = scorer.outcomes[share]
    return np.average((happened - curves.probability(days)) ** 2, weights=weights)


def calibration_error(scorer: Scorer, curves: SurvivalCurves) -> float:
    """The mean gap between predicted and observed shares, over ten groups of rows in order of probability."""
    probability = curves.probability(scorer.horizon)
    group = np.searchsorted(np.quantile(probability, np.arange(1, 10) / 10), probability)
    return np.abs(np.bincount(group, scorer.weights * (scorer.happened - probability))).sum() / scorer.weights.sum()


def auc(scorer: Scorer, curves: SurvivalCurves) -> float:
    outcomes = Outcomes(scorer.happened, scorer.weights, lists=scorer.lists)
    return outcomes.measure("auc", curves.probability(scorer.horizon))


def rmse(scorer: Scorer, curves: SurvivalCurves) -> float:
    errors = expected_label(curves, scorer.horizon, scorer.durations.resolution) - scorer.within.days
    return np.sqrt(np.average(errors**2, weights=scorer.weights))


def expected_label(curves: SurvivalCurves, horizon: Floats, resolution: float) -> Floats:
    """The mean label, capped at the horizon. A label runs to the start of the event's day, not to its middle."""
    return np.maximum(curves.expected(horizon) - curves.probability(horizon) * resolution / 2, 0)


def outcomes_by(share: float, durations: Durations, horizon: Floats) -> tuple[Floats, Floats]:
    """Whether each row had its event within this share of its horizon, and a weight that makes up for censoring.

    A row censored before then weighs nothing, and the others weigh the inverse of their chance of being seen
    (Graf and others, 1999). All weigh nothing where too few rows were watched for so long.
    """
    scaled = replace(durations, days=durations.days / horizon)
    happened = scaled.observed & (scaled.days < share)
    followed = float(chance_followed(scaled, share))
    weights = np.zeros(len(scaled))
    if followed >= MIN_FOLLOWED:
        weights[scaled.days >= share] = 1 / followed
        weights[happened] = 1 / chance_event_seen(scaled, scaled.days[happened])
    return happened.astype(np.float64), weights


def harrell_c(durations: Durations, predicted_days: Floats, lists: NDArray | None = None) -> float:
    """Harrell's C: of the pairs in a list of which one row is known to be sooner, the share predicted in that order."""
    right, pairs = 0.0, 0
    for rows in members_of(lists, len(durations)):
        latest_first = rows[np.argsort(-durations.days[rows], kind="stable")]
        ranks = np.unique(predicted_days[latest_first], return_inverse=True)[1]
        own_right, own_pairs = _count_pairs(durations.days[latest_first], durations.observed[latest_first], ranks)
        right, pairs = right + own_right, pairs + own_pairs
    return right / pairs if pairs else np.nan


@compiled
def _count_pairs(days: Floats, observed: np.ndarray, ranks: np.ndarray) -> tuple[float, int]:
    """Walks from the latest time to the earliest, with the ranks of the rows that waited longer in a Fenwick tree.

    An event is not compared with a row censored at its own time, whose event may have come just then.
    """
    tree = np.zeros(len(days) + 1, np.int64)
    right, pairs, longer = 0.0, 0, 0
    for row in range(len(days)):
        while days[longer] > days[row]:
            node = ranks[longer] + 1
            while node < len(tree):
                tree[node] += 1
                node += node & -node
            longer += 1
        if observed[row]:
            pairs += longer
            right += longer - (_count_below(tree, ranks[row]) + _count_below(tree, ranks[row] + 1)) / 2
    return right, pairs


@compiled
def _count_below(tree: np.ndarray, rank: int) -> int:
    count = 0
    while rank > 0:
        count += tree[rank]
        rank -= rank & -rank
    return count
