"""The arithmetic of each metric, on weighted rows. Tied predictions share their place, so row order never matters.

These are plain NumPy because choosing a blend calls them hundreds of times. Tests hold them against scikit-learn's.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.catalog.metrics import METRICS, PROBABILITY_PREFIX, function_for, metrics_for

Values = NDArray[np.float64]
MIN_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Outcomes:
    """Labels to score predictions against. For several classes a label is the number of its probability column."""

    labels: np.ndarray
    weights: Values
    top_k: float = 0.1
    lists: NDArray | None = None
    """What the rows that are ranked together share, such as their point. Default: all are one list."""

    @classmethod
    def of_frame(cls, scored: pd.DataFrame, target: str, top_k: float, by: str = "cutoff") -> tuple["Outcomes", Values]:
        """`by` is the column that tells the lists apart, if `scored` has it."""
        weights = np.ones(len(scored))
        if target != "multiclass":
            labels = scored["label"].to_numpy(float)
            return cls(labels, weights, top_k, lists_of(scored, by)), scored["prediction"].to_numpy(float)
        # A class that the model never saw has probability 0.
        needed = PROBABILITY_PREFIX + scored["label"].astype("str")
        columns = pd.Index(sorted({*(name for name in scored if name.startswith(PROBABILITY_PREFIX)), *needed}))
        predicted = scored.reindex(columns=columns).fillna(0).to_numpy(float)
        return cls(columns.get_indexer(needed), weights, top_k), predicted

    def measure(self, metric: str, predicted: Values) -> float:
        """NaN where the metric is undefined, as AUC is for one class."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(function_for(metric, METRICS[metric].scores[0])(self, predicted))

    def scores(self, predicted: Values, metrics: Iterable[str]) -> dict[str, float]:
        values = {metric: self.measure(metric, predicted) for metric in metrics}
        return {metric: value for metric, value in values.items() if np.isfinite(value)}

    @cached_property
    def members(self) -> list[NDArray[np.intp]]:
        return members_of(self.lists, len(self.labels))

    def selected(self, predicted: Values) -> Values:
        """How far each row is in the top k of its own list."""
        shares = np.zeros(len(predicted))
        for rows in self.members:
            shares[rows] = selected_share(predicted[rows], self.weights[rows], self.top_k)
        return shares

    def mean(self, values: np.ndarray) -> np.float64:
        return (values * self.weights).sum() / self.weights.sum()


def lists_of(scored: pd.DataFrame, by: str) -> NDArray[np.intp] | None:
    return pd.factorize(scored[by])[0] if by in scored else None


def members_of(lists: NDArray | None, count: int) -> list[NDArray[np.intp]]:
    """The rows of each list. Where no list has two rows, as for a single entity, they are ranked over time instead."""
    if lists is None or len(np.unique(lists)) == count:
        return [np.arange(count)]
    order = np.argsort(lists, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(lists[order])) + 1)


def score(scored: pd.DataFrame, target: str, top_k: float = 0.1, by: str = "cutoff") -> dict[str, float]:
    """Each metric of one model's predictions beside their known `label`. One that is undefined there is left out."""
    if scored.empty:
        return {}
    outcomes, predicted = Outcomes.of_frame(scored, target, top_k, by)
    return outcomes.scores(predicted, metrics_for(target))


def selected_share(predicted: Values, weights: Values, top_k: float) -> Values:
    """1 for each row in the top k and 0 outside it. Rows that tie for the last places share them."""
    total = weights.sum()
    places = min(max(np.round(top_k * total if top_k < 1 else top_k), 1), total)
    _, level = np.unique(-predicted, return_inverse=True)
    sizes = np.bincount(level, weights)
    return np.clip((places - (np.cumsum(sizes) - sizes)) / sizes, 0, 1)[level]


def _within_lists(outcomes: Outcomes, predicted: Values, measure: Callable[[NDArray, NDArray], float]) -> float:
    """The mean over the lists for which it is defined, each weighted by its positives.

    `measure` is given the weight of the positives and of the negatives at each distinct prediction, highest first.
    """
    values, cases = [], []
    for rows in outcomes.members:
        _, level = np.unique(-predicted[rows], return_inverse=True)
        positive = outcomes.weights[rows] * outcomes.labels[rows]
        value = measure(np.bincount(level, positive), np.bincount(level, outcomes.weights[rows] - positive))
        if np.isfinite(value):
            values.append(value)
            cases.append(positive.sum())
    return float(np.dot(values, np.divide(cases, sum(cases)))) if values else np.nan


def auc(outcomes: Outcomes, predicted: Values) -> float:
    def of_list(positives: Values, negatives: Values) -> float:
        return (negatives * (np.cumsum(positives) - positives / 2)).sum() / (positives.sum() * negatives.sum())

    return _within_lists(outcomes, predicted, of_list)


def average_precision(outcomes: Outcomes, predicted: Values) -> float:
    def of_list(positives: Values, negatives: Values) -> float:
        return (positives * np.cumsum(positives) / np.cumsum(positives + negatives)).sum() / positives.sum()

    return _within_lists(outcomes, predicted, of_list)


def log_loss(outcomes: Outcomes, predicted: Values) -> float:
    if predicted.ndim == 1:
        given = np.where(outcomes.labels == 1, predicted, 1 - predicted)
    else:
        given = predicted[np.arange(len(predicted)), outcomes.labels]
    return outcomes.mean(-np.log(np.maximum(given, MIN_PROBABILITY)))


def brier(outcomes: Outcomes, predicted: Values) -> float:
    if predicted.ndim == 1:
        return outcomes.mean((predicted - outcomes.labels) ** 2)
    return outcomes.mean(((predicted - (outcomes.labels[:, None] == np.arange(predicted.shape[1]))) ** 2).sum(axis=1))


def precision_at_k(outcomes: Outcomes, predicted: Values) -> float:
    selected = outcomes.selected(predicted)
    return outcomes.mean(selected * outcomes.labels) / outcomes.mean(selected)


def recall_at_k(outcomes: Outcomes, predicted: Values) -> float:
    selected = outcomes.selected(predicted)
    return outcomes.mean(selected * outcomes.labels) / outcomes.mean(outcomes.labels)


def lift_at_k(outcomes: Outcomes, predicted: Values) -> float:
    """What the top k caught, over what a random pick of as many from each list would."""
    by_chance = outcomes.selected(np.zeros(len(predicted)))
    return outcomes.mean(outcomes.selected(predicted) * outcomes.labels) / outcomes.mean(by_chance * outcomes.labels)


def accuracy(outcomes: Outcomes, predicted: Values) -> float:
    return outcomes.mean(predicted.argmax(axis=1) == outcomes.labels)


def _by_class(outcomes: Outcomes, predicted: Values) -> tuple[NDArray, NDArray, NDArray]:
    """For each class, the weight of its rows that were called right, of all its rows, and of the rows called it."""
    called, classes = predicted.argmax(axis=1), predicted.shape[1]
    return (
        np.bincount(called, outcomes.weights * (called == outcomes.labels), classes),
        np.bincount(outcomes.labels, outcomes.weights, classes),
        np.bincount(called, outcomes.weights, classes),
    )


def balanced_accuracy(outcomes: Outcomes, predicted: Values) -> float:
    right, actual, _ = _by_class(outcomes, predicted)
    return float(np.nanmean(right / actual))


def macro_f1(outcomes: Outcomes, predicted: Values) -> float:
    right, actual, called = _by_class(outcomes, predicted)
    return float(np.nanmean(2 * right / (actual + called)))


def rmse(outcomes: Outcomes, predicted: Values) -> float:
    return np.sqrt(outcomes.mean((predicted - outcomes.labels) ** 2))


def mae(outcomes: Outcomes, predicted: Values) -> float:
    return outcomes.mean(np.abs(predicted - outcomes.labels))


def r2(outcomes: Outcomes, predicted: Values) -> float:
    if np.ptp(outcomes.labels) == 0:
        return np.nan
    spread = outcomes.mean((outcomes.labels - outcomes.mean(outcomes.labels)) ** 2)
    return 1 - outcomes.mean((predicted - outcomes.labels) ** 2) / spread
