"""A general model: a scikit-learn estimator, the encoding that it reads, and its output on a common scale."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from hitherto.catalog.models import MODELS, SEED, Task
from hitherto.errors import InputError, suggest
from hitherto.learn.attributions import attribute
from hitherto.learn.calibration import Calibration
from hitherto.learn.encoding import Encoding
from hitherto.learn.examples import WeightedLabels
from hitherto.learn.sklearn_private import check_params
from hitherto.plugins import import_named, is_import_path
from hitherto.spec.training import ModelSpec

Values = NDArray[np.float64]
MIN_PROBABILITY = 1e-4
SMOOTHING = 0.005
LEVELLED_ROWS = 5000


@dataclass(frozen=True)
class ModelConfig:
    """A line of `models` before it is fitted."""

    line: ModelSpec
    estimator: Any
    encoding: Encoding
    search: Collection[dict[str, Any]]
    """The model's own settings to try, the safest first."""
    keeps_level: bool

    @classmethod
    def of(cls, line: ModelSpec, task: Task, folder: Path) -> "ModelConfig":
        if is_import_path(line.model):
            estimator = _imported(line, folder)
            _check_suits(line, estimator, task)
            accepts = get_tags(estimator).input_tags
            encoding: Encoding = ("boosted" if accepts.allow_nan else "linear", not accepts.sparse)
            config = cls(line, estimator, encoding, [{}], keeps_level=False)
        else:
            entry, named = MODELS[line.model], line.params | line.tune
            assert entry.make
            own = entry.search(task) if entry.search else [{}]
            free = [{name: value for name, value in tried.items() if name not in named} for tried in own]
            search = [tried for place, tried in enumerate(free) if tried not in free[:place]]
            encoding = (entry.family, False) if entry.family else None
            config = cls(line, entry.make(task), encoding, search, entry.keeps_level)
        known = config.estimator.get_params()
        for name in (line.params | line.tune).keys() - known.keys():
            raise InputError(f'models: "{line.title}" has no parameter "{name}" for a {task.target} label. Remove it.')
        seeds = {name: SEED for name, value in known.items() if name.endswith("random_state") and value is None}
        config.estimator.set_params(**seeds | line.params)
        return config

    def fit(self, matrix: Any, examples: WeightedLabels, parameters: dict[str, Any]) -> "FittedEstimator":
        estimator, labels, weights = clone(self.estimator).set_params(**parameters), examples.labels, examples.weights
        weighted = {"sample_weight": weights / weights.mean()} if np.ptp(weights) else {}
        if weighted and not has_fit_parameter(estimator, "sample_weight"):
            # A row that counts more is drawn more often. One of each class is kept, so that none is lost.
            drawn = np.random.default_rng(SEED).choice(len(labels), len(labels), p=weights / weights.sum())
            if examples.classes:
                drawn = np.append(drawn, np.unique(labels, return_index=True)[1])
            matrix, labels, weighted = matrix[drawn], labels[drawn], {}
        try:
            estimator.fit(matrix, labels, **weighted)
            if is_import_path(self.line.model):
                # Some settings, such as more neighbours than rows, fail only on use.
                estimator.predict(matrix[:1])
        except (ValueError, TypeError) as error:
            if not (self.line.params or self.line.tune or is_import_path(self.line.model)):
                raise
            raise InputError(f'models: "{self.line.title}" cannot be fitted: {error} Check its params.') from error
        return FittedEstimator(estimator, examples.kept if examples.classes else None, SMOOTHING * bool(self.encoding))

    def calibrated(
        self, fitted: "FittedEstimator", matrix: Any, examples: WeightedLabels, held_out: Calibration | None
    ) -> "FittedEstimator":
        """`held_out` is the calibration that the inner splits gave, if there were any."""
        if not examples.classes or self.encoding is None or (self.keeps_level and held_out is None):
            return fitted
        if held_out and not self.keeps_level:
            return replace(fitted, calibration=held_out)
        # The held-out months' own rate is noisy and seasonal, so they set the slope, and the training rows the level.
        spread, weights = slice(None, None, len(examples) // LEVELLED_ROWS + 1), examples.weights * examples.stands_for
        scores, rates = fitted.scores(matrix[spread]), np.bincount(examples.labels, weights)
        wanted = np.broadcast_to(rates / rates.sum(), scores.shape)
        slope = held_out.slope if held_out else 1.0
        return replace(fitted, calibration=Calibration.fit(scores, wanted, weights[spread], slope))


@dataclass(frozen=True)
class FittedEstimator:
    estimator: Any
    kept: Values | None
    """The share of each class that it saw. None for a numeric label."""
    smoothing: float
    """Votes and counts often give a probability of exactly 0, and those rows would dominate calibration."""
    calibration: Calibration = field(default_factory=Calibration)

    def scores(self, matrix: Any) -> Values:
        """Values, or for each class a log-probability up to a constant, as if no class had been sampled."""
        if self.kept is None:
            return self.rescaled(self.estimator.predict(matrix))
        if hasattr(self.estimator, "decision_function"):
            return self.rescaled(self.estimator.decision_function(matrix))
        return self.rescaled(np.log(self.estimator.predict_proba(matrix) + self.smoothing))

    def rescaled(self, raw: NDArray) -> Values:
        raw = np.asarray(raw, np.float64)
        if self.kept is None:
            return raw.ravel()
        if raw.ndim == 1:
            raw = np.column_stack([np.zeros(len(raw)), raw])
        # An inner split may train without a class.
        scores = np.repeat(raw.max(axis=1, keepdims=True) + np.log(MIN_PROBABILITY), len(self.kept), axis=1)
        scores[:, self.estimator.classes_] = raw
        return scores - np.log(self.kept)

    def predict(self, matrix: Any) -> Values:
        return as_prediction(self.scores(matrix), self.calibration)

    def margin(self, matrix: Any, output: int = -1) -> Values:
        """The value, or one class's calibrated log-odds against the others, up to a constant."""
        scores = self.scores(matrix)
        if scores.ndim == 1:
            return scores
        return (scores[:, output] - np.delete(scores, output, axis=1).mean(axis=1)) * self.calibration.slope

    def attributions(self, matrix: Any, output: int = -1) -> Any:
        """How far each column moved the margin, or None for an estimator that cannot be read."""
        is_first_of_two = self.kept is not None and len(self.kept) == 2 and output == 0
        output = -1 if self.kept is None or len(self.kept) == 2 else output
        if (found := attribute(self.estimator, matrix, output)) is None:
            return None
        if self.kept is not None and not hasattr(self.estimator, "decision_function"):
            # A forest adds up probabilities. They become log-odds at the slope halfway along the row's path.
            halfway = self.estimator.predict_proba(matrix)[:, output] - found.sum(axis=1) / 2
            found /= np.maximum(halfway * (1 - halfway), 1e-3)[:, None]
        return found * (-self.calibration.slope if is_first_of_two else self.calibration.slope)


def as_prediction(scores: Values, calibration: Calibration | None = None) -> Values:
    """A value, the probability of the second of two classes, or a column of probabilities for each of more."""
    if scores.ndim == 1:
        return scores
    probabilities = (calibration or Calibration()).probabilities(scores)
    return probabilities[:, 1] if scores.shape[1] == 2 else probabilities


def by_class(predicted: Values) -> Values:
    """A classifier's prediction, with a column for each class even where there are two."""
    return predicted if predicted.ndim == 2 else np.column_stack([1 - predicted, predicted])


def check_estimator(line: ModelSpec, name: str, value: Any, folder: Path) -> None:
    """Raises a `ValueError` unless the model takes this parameter, as a classifier or as a regressor."""
    if make := line.model in MODELS and MODELS[line.model].make:
        estimators = [make(Task("binary", "auc", rows=1)), make(Task("number", "rmse", rows=1))]
    else:
        estimators = [_imported(line, folder)]
    if not (takers := [each for each in estimators if name in each.get_params()]):
        raise ValueError(f"no such setting. {suggest(name, estimators[0].get_params())}")
    errors = []
    for estimator in takers:
        try:
            return check_params(estimator.set_params(**{name: value}))
        except ValueError as error:
            errors.append(error)
    raise errors[0]


def _imported(line: ModelSpec, folder: Path) -> Any:
    named = import_named(line.model, folder)
    if isinstance(named, type) and issubclass(named, BaseEstimator):
        declared = signature(named).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in declared.values())
        try:
            named = named(**{name: value for name, value in line.params.items() if takes_any or name in declared})
        except TypeError as error:
            raise InputError(f'"{line.model}": {error}. Check its params.') from error
    if not isinstance(named, BaseEstimator):
        raise InputError(f'"{line.model}" is not a scikit-learn estimator. Name an estimator\'s class, or an instance.')
    return clone(named)


def _check_suits(line: ModelSpec, estimator: Any, task: Task) -> None:
    gives_scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    if not (is_classifier(estimator) and gives_scores if task.classifies else is_regressor(estimator)):
        needed = "classifier that gives scores" if task.classifies else "regressor"
        raise InputError(f'models: "{line.model}" does not fit a {task.target} label. Name a {needed}.')
