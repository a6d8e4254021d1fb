"""The arithmetic of each metric, on weighted rows. Tied predictions share their place, so row order never matters.

These are plain NumPy because choosing a blend calls them hundreds of times. Tests hold them against scikit-learn's.
"""

from collections.abc import Iterable
from dataclasses import dataclass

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

    @classmethod
    def of_frame(cls, scored: pd.DataFrame, target: str, top_k: float) -> tuple["Outcomes", Values]:
        weights = np.ones(len(scored))
        if target != "multiclass":
            return cls(scored["label"].to_numpy(float), weights, top_k), scored["prediction"].to_numpy(float)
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

    def mean(self, values: np.ndarray) -> np.float64:
        return (values * self.weights).sum() / self.weights.sum()


def score(scored: pd.DataFrame, target: str, top_k: float = 0.1) -> dict[str, float]:
    """Each metric of one model's predictions beside their known `label`. One that is undefined there is left out."""
    if scored.empty:
        return {}
    outcomes, predicted = Outcomes.of_frame(scored, target, top_k)
    return outcomes.scores(predicted, metrics_for(target))


def selected_share(predicted: Values, weights: Values, top_k: float) -> Values:
    """1 for each row in the top k and 0 outside it. Rows that tie for the last places share them."""
    total = weights.sum()
    places = min(max(np.round(top_k * total if top_k < 1 else top_k), 1), total)
    _, level = np.unique(-predicted, return_inverse=True)
    sizes = np.bincount(level, weights)
    return np.clip((places - (np.cumsum(sizes) - sizes)) / sizes, 0, 1)[level]


def _by_level(outcomes: Outcomes, predicted: Values) -> tuple[NDArray, NDArray]:
    """The weight of the positives and of the negatives at each distinct prediction, highest first."""
    _, level = np.unique(-predicted, return_inverse=True)
    positive = outcomes.weights * outcomes.labels
    return np.bincount(level, positive), np.bincount(level, outcomes.weights - positive)


def auc(outcomes: Outcomes, predicted: Values) -> float:
    positives, negatives = _by_level(outcomes, predicted)
    return (negatives * (np.cumsum(positives) - positives / 2)).sum() / (positives.sum() * negatives.sum())


def average_precision(outcomes: Outcomes, predicted: Values) -> float:
    positives, negatives = _by_level(outcomes, predicted)
    return (positives * np.cumsum(positives) / np.cumsum(positives + negatives)).sum() / positives.sum()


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
    selected = selected_share(predicted, outcomes.weights, outcomes.top_k)
    return outcomes.mean(selected * outcomes.labels) / outcomes.mean(selected)


def recall_at_k(outcomes: Outcomes, predicted: Values) -> float:
    selected = selected_share(predicted, outcomes.weights, outcomes.top_k)
    return outcomes.mean(selected * outcomes.labels) / outcomes.mean(outcomes.labels)


def lift_at_k(outcomes: Outcomes, predicted: Values) -> float:
    return precision_at_k(outcomes, predicted) / outcomes.mean(outcomes.labels)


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
