"""Fitting a cutoff's models: choose on inner temporal splits, then fit on all the training rows."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from hitherto.catalog.models import SEED, Task, model_specs
from hitherto.errors import CannotTrain, InputError, suggest
from hitherto.learn.blend import blend_weights, mix
from hitherto.learn.calibration import Calibration
from hitherto.learn.details import split_details, training_details
from hitherto.learn.examples import Examples, feature_columns, training_examples
from hitherto.learn.fitted import FittedModels
from hitherto.learn.learner import Learner, Matrices, Recipe, as_prediction
from hitherto.learn.repeatable import repeatable
from hitherto.learn.schedule import fit_cutoff, latest_turn, tuning_cutoff
from hitherto.learn.tuning import Folds, Trial
from hitherto.metrics.metrics import DEFAULT_METRIC, metrics_for
from hitherto.spec.duration import Duration

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind

STUDIED_ROWS = 1000
KFOLD_FOLDS = 3
CLOSE_RIVAL = 0.97
KFOLD_EVERY = Duration(1, "y")

Parameters = dict[str, dict[str, Any]]
_SEARCHES: "WeakKeyDictionary[Kind, dict[pd.Timestamp, Parameters]]" = WeakKeyDictionary()


def main_metric(kind: "Kind") -> str:
    """`predict.metric`, or the default for the label."""
    metric, fitting = kind.spec.predict.metric or DEFAULT_METRIC[kind.target], metrics_for(kind.target)
    if metric not in fitting:
        raise InputError(f'predict.metric: "{metric}" does not score a {kind.target} label. {suggest("", fitting)}')
    return metric


def fit_supervised(kind: "Kind", features: pd.DataFrame, cutoff: pd.Timestamp) -> FittedModels:
    """The cutoff's models, from feature rows before it and their labels as known at it. Raises `CannotTrain`."""
    with repeatable():
        metric = main_metric(kind)
        examples, trained_on = training_examples(kind, features, cutoff)
        folds = Folds.temporal(kind, examples, metric)
        recipes = _recipes(kind, examples)
        settled = _settled(kind, features, cutoff)
        trials = {name: folds.search(recipe, settled.get(name)) for name, recipe in recipes.items() if folds}
        calibrations = {name: _calibration(recipes[name], trial, folds) for name, trial in trials.items()}
        held_out = {name: as_prediction(trial.scores, calibrations[name]) for name, trial in trials.items()}
        blend = _blend(recipes, held_out, folds)

        matrices, sample = Matrices(kind, examples), _fair_sample(examples)
        parameters = {
            name: trials[name].parameters if folds else next(iter(recipe.search)) | settled.get(name, {})
            for name, recipe in recipes.items()
        }
        learners = {
            name: _fit(recipe, matrices, parameters[name], calibrations.get(name)) for name, recipe in recipes.items()
        }
        label_range = (0.0 if examples.labels.min() >= 0 else -np.inf, np.inf)
        columns = feature_columns(kind, features)
        fitted = FittedModels(
            learners, matrices.preprocessors, blend, columns, examples.classes, label_range, trained_on
        )
        if folds:
            held_out["best"] = mix(held_out, blend)
        leader, half_life = max(blend, key=blend.__getitem__), kind.spec.training.half_life
        fitted.details = {
            "metric": metric,
            "training": training_details(trained_on, len(examples)) | {"half_life_days": half_life and half_life.days},
            "inner_splits": [
                split_details(*(examples.features["as_of"].iloc[side] for side in split)) for split in folds.splits
            ],
            "inner_scores": {name: folds.measure(values) for name, values in held_out.items()},
            "blend": blend,
            "parameters": {name: values for name, values in parameters.items() if values},
            "selected": {name: kept for step in fitted.preprocessors.values() for name, kept in step.selected_.items()},
            "importance": fitted.study(kind, sample),
            "kfold": _kfold(recipes[leader], trials[leader], examples, folds)
            if folds and _kfold_due(kind, cutoff)
            else None,
        }
        return fitted


def _recipes(kind: "Kind", examples: Examples) -> dict[str, Recipe]:
    task = Task(kind.target, main_metric(kind), len(examples))
    return {line.title: Recipe.of(line, task, kind) for line in model_specs(kind.spec)}


def _settled(kind: "Kind", features: pd.DataFrame, cutoff: pd.Timestamp) -> Parameters:
    """The `tune` values that were found on what was known at an earlier tuning cutoff, if this is not one.

    Searching again gives the same answer, so the memory of it only saves time.
    """
    tuned_at = tuning_cutoff(kind, cutoff)
    if tuned_at == cutoff or not any(line.tune for line in model_specs(kind.spec)):
        return {}
    found = _SEARCHES.setdefault(kind, {})
    if tuned_at not in found:
        try:
            examples, _ = training_examples(kind, features, tuned_at)
        except CannotTrain:
            return {}
        folds = Folds.temporal(kind, examples, main_metric(kind))
        found[tuned_at] = {
            name: {key: value for key, value in folds.search(recipe).parameters.items() if key in recipe.line.tune}
            for name, recipe in _recipes(kind, examples).items()
            if folds and recipe.line.tune
        }
    return found[tuned_at]


def _calibration(recipe: Recipe, trial: Trial, folds: Folds) -> Calibration | None:
    if trial.scores.ndim == 1 or recipe.encoding is None:
        return None
    happened = np.eye(trial.scores.shape[1])[folds.outcomes.labels]
    return Calibration.fit(trial.scores, happened, folds.outcomes.weights)


def _blend(recipes: dict[str, Recipe], held_out: dict[str, np.ndarray], folds: Folds) -> dict[str, float]:
    """Equal weights where there was no inner split. A constant model is in `best` only if there is no other."""
    names = [name for name, recipe in recipes.items() if recipe.encoding] or list(recipes)[:1]
    if not folds:
        return dict.fromkeys(names, 1 / len(names))
    skills = {name: folds.skill(folds.loss(held_out[name])) for name in names}
    most = max(skills.values())
    weights = blend_weights({name: held_out[name] for name in names if skills[name] >= most / 2}, folds.loss)
    # The inner splits can hardly tell close rivals apart, so half of the weight is shared equally among them.
    rivals = [name for name in names if skills[name] >= CLOSE_RIVAL * most]
    shares = {name: (weights.get(name, 0) + (name in rivals) / len(rivals)) / 2 for name in names}
    return {name: share for name, share in shares.items() if share}


def _fit(recipe: Recipe, matrices: Matrices, parameters: dict[str, Any], calibration: Calibration | None) -> Learner:
    matrix, examples = matrices[recipe.encoding], matrices.examples
    learner = recipe.fit(matrix, examples, parameters)
    if not examples.classes or recipe.encoding is None or (recipe.keeps_level and calibration is None):
        return learner
    if recipe.keeps_level or calibration is None:
        # The held-out months' own rate is noisy and seasonal, so they set the slope, and the training rows the level.
        spread = slice(None, None, len(examples) // 5000 + 1)
        scores, weights = learner.scores(matrix[spread]), (examples.weights * examples.stands_for)[spread]
        rates = np.bincount(examples.labels, examples.weights * examples.stands_for)
        wanted = np.broadcast_to(rates / rates.sum(), scores.shape)
        calibration = Calibration.fit(scores, wanted, weights, calibration.slope if calibration else 1.0)
    return replace(learner, calibration=calibration)


def _fair_sample(examples: Examples) -> pd.DataFrame:
    """Rows in the proportions that the classes had before sampling."""
    reach = np.cumsum(examples.stands_for)
    marks = np.linspace(0, reach[-1], min(STUDIED_ROWS, len(examples)), endpoint=False)
    return examples.features.iloc[np.searchsorted(reach, marks, side="right")].reset_index(drop=True)


def _kfold_due(kind: "Kind", cutoff: pd.Timestamp) -> bool:
    """At the first fit of each year from `score_from`: it costs two more fits, and changes no prediction."""
    previous = kind.calendar.after(cutoff, -kind.spec.cutoffs.every)
    return cutoff <= kind.score_from or fit_cutoff(kind, previous) < latest_turn(kind, cutoff, KFOLD_EVERY)


def _kfold(recipe: Recipe, trial: Trial, examples: Examples, temporal: Folds) -> dict[str, Any] | None:
    """The rows that the inner splits assessed, scored again by the same model trained on shuffled folds."""
    splits = KFold(KFOLD_FOLDS, shuffle=True, random_state=SEED).split(examples.labels)
    assessed = [(train, np.intersect1d(test, temporal.positions)) for train, test in splits]
    shuffled = Folds(temporal.kind, examples, temporal.metric, [split for split in assessed if len(split[1])])
    if len(shuffled.positions) < len(temporal.positions):
        return None
    scores = shuffled.trials(recipe, trial.parameters)[0].scores
    return {
        "model": recipe.line.title,
        "metric": temporal.metric,
        "folds": KFOLD_FOLDS,
        "rows": len(scores),
        "kfold": shuffled.measure(as_prediction(scores)),
        "temporal": temporal.measure(as_prediction(trial.scores)),
    }
