"""The one fitting loop: try each model on inner temporal splits, weigh the models, and refit on all the rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid, ParameterSampler

from hitherto.catalog.models import SEED, model_specs, rule_titles
from hitherto.errors import CannotTrain
from hitherto.learn.blend import Weights, best_weights
from hitherto.learn.fitted import ModelSet
from hitherto.learn.problem import Learner, Parameters, Problem, TrainingSet, Trial
from hitherto.learn.repeatable import repeatable
from hitherto.spec.training import ModelSpec, Tuning


def fit_models(problem: Problem, features: pd.DataFrame, cutoff: pd.Timestamp) -> ModelSet:
    """The cutoff's models, from the feature rows before it. Raises `CannotTrain` with the reason."""
    with repeatable():
        training = problem.training_set(features, cutoff)
        lines, tuned = model_specs(problem.spec), _tuned_params(problem, features, cutoff)
        training, trials = _try_models(problem, training, lines, tuned)
        held_out = {name: trial.held_out for name, trial in trials.items() if training.inner_splits}
        blend = _blend(problem, training, lines, trials)
        if held_out:
            held_out["best"] = problem.mix(held_out, blend)

        learners = {line.title: _refit(training, line, trials[line.title]) for line in lines}
        models = ModelSet(learners, blend, training.outputs(held_out), training.trained_on)
        training.complete(models, trials)
        models.explainer = training.explainer(models)
        scores = {name: training.score(predicted) for name, predicted in held_out.items()}
        models.details = {
            "metric": training.metric,
            "training": _training_details(problem, training),
            "inner_splits": [_split_details(*split) for split in training.inner_splits],
            "inner_scores": {name: score for name, score in scores.items() if np.isfinite(score)},
            "blend": blend,
            "parameters": {name: trial.parameters for name, trial in trials.items() if trial.parameters},
            "importance": models.explainer.importance,
            "kfold": None,
        }
        for key, value in training.details(trials, blend).items():
            models.details[key] = models.details[key] | value if key == "training" else value
        return models


def _try_models(
    problem: Problem, training: TrainingSet, lines: list[ModelSpec], tuned: dict[str, Parameters]
) -> tuple[TrainingSet, dict[str, Trial]]:
    """Each model's best trial, on a sample that grows for as long as the models gain from it."""
    trials = {line.title: _search(problem, training, line, tuned.get(line.title)) for line in lines}
    larger = training.grown([(line, trials[line.title]) for line in lines])
    return _try_models(problem, larger, lines, tuned) if larger else (training, trials)


def _refit(training: TrainingSet, line: ModelSpec, trial: Trial) -> Learner:
    return training.fit_rule(trial) if line.model == "rule" else training.fit(line, trial)


def _search(problem: Problem, training: TrainingSet, line: ModelSpec, tuned: Parameters | None = None) -> Trial:
    """The model's best trial. `tuned` holds the values of `tune` that an earlier search found."""
    if line.model == "rule":
        return min(training.rule_trials(line), key=lambda trial: trial.loss)
    if tuned or not training.inner_splits:
        return training.trial(line, tuned or {})
    trials = (training.trial(line, given) for given in _settings_to_try(line, problem.spec.training.tuning))
    return min(trials, key=lambda trial: trial.loss)


def _settings_to_try(line: ModelSpec, tuning: Tuning) -> Iterable[Parameters]:
    """Every combination of a model's `tune` values, or a seeded sample of them."""
    grid = ParameterGrid(line.tune)
    is_sampled = tuning.search == "random" and len(grid) > tuning.trials
    return ParameterSampler(line.tune, tuning.trials, random_state=SEED) if is_sampled else grid


def _tuned_params(problem: Problem, features: pd.DataFrame, cutoff: pd.Timestamp) -> dict[str, Parameters]:
    """The `tune` values that were found on what was known at an earlier tuning cutoff, if this is not one."""
    tuned_at = problem.schedule.tuning_cutoff(cutoff)
    lines = [line for line in model_specs(problem.spec) if line.tune]
    if tuned_at == cutoff or not lines:
        return {}
    if tuned_at not in problem.searches:
        try:
            training = problem.training_set(features, tuned_at)
        except CannotTrain:
            return {}
        found = {line.title: _search(problem, training, line).parameters for line in lines if training.inner_splits}
        problem.searches[tuned_at] = {
            line.title: {name: found[line.title][name] for name in line.tune} for line in lines if found
        }
    return problem.searches[tuned_at]


def _blend(problem: Problem, training: TrainingSet, lines: list[ModelSpec], trials: dict[str, Trial]) -> Weights:
    """A plain mean of the models where there was no inner split."""
    titles = rule_titles(problem.spec)
    fair = [line for line in lines if training.may_blend(line, trials[line.title])]
    names = [line.title for line in fair if line.model not in problem.constant_models] or [lines[0].title]
    models = [name for name in names if name not in titles] or names
    if not training.inner_splits:
        return dict.fromkeys(models, 1 / len(models))
    rules, held_out = [name for name in names if name not in models], {name: trials[name].held_out for name in names}
    return best_weights(models, rules, lambda weights: training.loss(problem.mix(held_out, weights)))


def _training_details(problem: Problem, training: TrainingSet) -> dict[str, Any]:
    rows, half_life = training.trained_on, problem.spec.training.half_life
    return {
        "rows": len(rows),
        "sampled_rows": training.sampled_rows,
        "first_as_of": rows["as_of"].min().isoformat(),
        "last_as_of": rows["as_of"].max().isoformat(),
        "last_label_known_at": rows["label_known_at"].max().isoformat(),
        "half_life_days": half_life and half_life.days,
    }


def _split_details(train: pd.Series, assess: pd.Series) -> dict[str, Any]:
    return {
        f"{side}_{name}": value
        for side, as_of in (("train", train), ("assess", assess))
        for name, value in (("rows", len(as_of)), ("start", as_of.min().isoformat()), ("end", as_of.max().isoformat()))
    }
