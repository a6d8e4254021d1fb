"""One line of `models`: an estimator, the encoding that it reads, and its output on a common scale."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from hitherto.catalog.models import MODELS, SEED, Task, is_import_path
from hitherto.encoders import Family, make_preprocessor
from hitherto.errors import InputError, suggest
from hitherto.learn.calibration import Calibration
from hitherto.learn.examples import Examples
from hitherto.plugins import import_named
from hitherto.spec.features import Encoded
from hitherto.spec.training import ModelSpec

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind

Values = NDArray[np.float64]
Encoding = tuple[Family, bool] | None
"""A family of default encoders and whether its matrix must be dense. None reads no features."""
LEAST_PROBABILITY = 1e-4
SMOOTHING = 0.005


@dataclass(frozen=True)
class Recipe:
    """A model before it is fitted."""

    line: ModelSpec
    estimator: Any
    encoding: Encoding
    search: Collection[dict[str, Any]]
    keeps_level: bool

    @classmethod
    def of(cls, line: ModelSpec, task: Task, kind: "Kind") -> "Recipe":
        if is_import_path(line.model):
            estimator = _imported(line, task, kind)
            accepts = get_tags(estimator).input_tags
            recipe = cls(
                line, estimator, ("boosted" if accepts.allow_nan else "linear", not accepts.sparse), [{}], False
            )
        else:
            entry = MODELS[line.model]
            named = line.params | line.tune
            own = entry.search(task) if entry.search else [{}]
            free = [{name: value for name, value in tried.items() if name not in named} for tried in own]
            search = [tried for place, tried in enumerate(free) if tried not in free[:place]]
            encoding = (entry.family, False) if entry.family else None
            recipe = cls(line, entry.make(task), encoding, search, entry.keeps_level)
        known = recipe.estimator.get_params()
        for name in line.params | line.tune:
            if name not in known:
                raise InputError(f'models: "{line.title}" has no parameter "{name}". {suggest(name, known)}')
        seeds = {name: SEED for name, value in known.items() if name.endswith("random_state") and value is None}
        recipe.estimator.set_params(**seeds | line.params)
        return recipe

    def fit(self, matrix: Any, examples: Examples, parameters: dict[str, Any]) -> "Learner":
        estimator = clone(self.estimator).set_params(**parameters)
        weighted = {"sample_weight": examples.weights / examples.weights.mean()} if np.ptp(examples.weights) else {}
        if weighted and not has_fit_parameter(estimator, "sample_weight"):
            raise InputError(
                f'models: "{self.line.title}" cannot weight its rows, which training.half_life and '
                "training.seasonal ask for. Remove those settings, or choose another estimator."
            )
        try:
            estimator.fit(matrix, examples.labels, **weighted)
            if is_import_path(self.line.model):
                # Some settings, such as more neighbours than rows, fail only on use.
                estimator.predict(matrix[:1])
        except (ValueError, TypeError) as error:
            if not (self.line.params or self.line.tune or is_import_path(self.line.model)):
                raise
            raise InputError(f'models: "{self.line.title}" cannot be fitted: {error} Check its params.') from error
        return Learner(estimator, self.encoding, examples.kept if examples.classes else None)


@dataclass
class Learner:
    """A fitted model."""

    estimator: Any
    encoding: Encoding
    kept: Values | None
    """The share of each class that it saw. None for a numeric label."""
    calibration: Calibration = field(default_factory=Calibration)

    def scores(self, matrix: Any) -> Values:
        """Values, or for each class a log-probability up to a constant, as if no class had been sampled."""
        if self.kept is None:
            return self.rescaled(self.estimator.predict(matrix))
        if hasattr(self.estimator, "decision_function"):
            return self.rescaled(self.estimator.decision_function(matrix))
        # Votes and counts often give exactly 0, and those rows would dominate calibration.
        return self.rescaled(np.log(self.estimator.predict_proba(matrix) + (SMOOTHING if self.encoding else 0)))

    def rescaled(self, raw: NDArray) -> Values:
        raw = np.asarray(raw, np.float64)
        if self.kept is None:
            return raw.ravel()
        if raw.ndim == 1:
            raw = np.column_stack([np.zeros(len(raw)), raw])
        # An inner split may train without a class.
        scores = np.repeat(raw.max(axis=1, keepdims=True) + np.log(LEAST_PROBABILITY), len(self.kept), axis=1)
        scores[:, self.estimator.classes_] = raw
        return scores - np.log(self.kept)

    def predict(self, matrix: Any) -> Values:
        return as_prediction(self.scores(matrix), self.calibration)


def as_prediction(scores: Values, calibration: Calibration | None = None) -> Values:
    """A value, the probability of the second of two classes, or a column of probabilities for each of more."""
    if scores.ndim == 1:
        return scores
    probabilities = (calibration or Calibration()).probabilities(scores)
    return probabilities[:, 1] if scores.shape[1] == 2 else probabilities


class Matrices:
    """The training rows under each encoding, fitted once and shared by the models that read it."""

    def __init__(self, kind: "Kind", examples: Examples) -> None:
        self.kind = kind
        self.examples = examples
        self.preprocessors: dict[Encoding, Any] = {}
        self._matrices: dict[Encoding, Any] = {None: np.zeros((len(examples), 1))}

    def __getitem__(self, encoding: Encoding) -> Any:
        if encoding is not None and encoding not in self._matrices:
            encoded = {name: line for name, line in self.kind.features.items() if isinstance(line, Encoded)}
            self.preprocessors[encoding] = step = make_preprocessor(self.kind.spec, encoded, *encoding)
            labels = self.examples.labels.astype(float) if self.kind.target == "binary" else self.examples.labels
            self._matrices[encoding] = step.fit_transform(self.examples.features, labels)
        return self._matrices[encoding]


def encode(preprocessors: dict[Encoding, Any], encoding: Encoding, features: Any) -> Any:
    """New rows as a model's matrix, in double precision so that a row's prediction does not depend on its batch."""
    if encoding is None:
        return np.zeros((len(features), 1))
    return preprocessors[encoding].transform(features.drop(columns="label_known_at", errors="ignore")).astype(float)


def _imported(line: ModelSpec, task: Task, kind: "Kind") -> Any:
    named = import_named(line.model, kind.spec.folder)
    place, needed = f'models: "{line.model}"', "classifier" if task.classifies else "regressor"
    if isinstance(named, type) and issubclass(named, BaseEstimator):
        try:
            named = named(**line.params)
        except TypeError as error:
            raise InputError(f"{place}: {error}. Check its params.") from error
    if not isinstance(named, BaseEstimator):
        raise InputError(f"{place} is not a scikit-learn estimator. Name an estimator's class, or an instance.")
    estimator = clone(named)
    scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    if not (is_classifier(estimator) and scores if task.classifies else is_regressor(estimator)):
        raise InputError(f"{place} does not fit a {task.target} label. Name a {needed} that gives scores.")
    return estimator
