"""Fitting a cutoff's survival models: choose on an inner temporal split, then fit on all the training rows."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.catalog.models import SEED, model_specs
from hitherto.errors import CannotTrain
from hitherto.kinds.time_to_event.curves import SurvivalCurves
from hitherto.kinds.time_to_event.durations import Durations, chance_followed
from hitherto.kinds.time_to_event.estimators import Estimator, KaplanMeier
from hitherto.kinds.time_to_event.fitted import SurvivalModels
from hitherto.kinds.time_to_event.metrics import Scorer
from hitherto.kinds.time_to_event.registry import METRIC_NAMES, MODELS
from hitherto.kinds.time_to_event.samples import Labelled, Rows, TrainingSet, training_set, watched_labels
from hitherto.learn.blend import blend_weights
from hitherto.learn.details import split_details, training_details
from hitherto.learn.repeatable import repeatable
from hitherto.learn.training_rows import in_reach
from hitherto.learn.tuning import settings_to_try
from hitherto.metrics.metrics import METRICS
from hitherto.spec.training import ModelSpec
from hitherto.time.splits import inner_splits

if TYPE_CHECKING:
    from hitherto.kinds.time_to_event.kind import TimeToEvent

MAX_ASSESSED = 20_000
MIN_EVENTS = 5
# The assessed rows are scored for as long as this share of them was watched, which may be short of the horizon.
STILL_WATCHED = 0.25


@dataclass
class Trial:
    estimator: Estimator
    parameters: dict[str, Any]
    curves: SurvivalCurves


@dataclass
class InnerSplit:
    """Earlier rows, censored where the later ones start, and the later rows as known at the cutoff."""

    earlier: TrainingSet
    later: Labelled
    scorer: Scorer
    metric: str

    @classmethod
    def of(cls, kind: "TimeToEvent", features: pd.DataFrame, cutoff: pd.Timestamp, metric: str) -> "InnerSplit | None":
        """None where either side would have too few events."""
        labels = watched_labels(kind, features, cutoff)
        as_of = kind.calendar.instants(labels["as_of"])
        splits = inner_splits(as_of, as_of)
        if not splits:
            return None
        newest = splits[0][1]
        try:
            earlier = training_set(kind, features, kind.calendar.stamp(as_of[newest].min()))
        except CannotTrain:
            return None
        labels = labels.iloc[np.sort(np.random.default_rng(SEED).permutation(newest)[:MAX_ASSESSED])]
        durations, horizon = Durations.of(labels, kind.resolution), kind.horizon_days(labels)
        within = durations.censored_at(horizon)
        if min(within.observed.sum(), earlier.durations.observed.sum()) < MIN_EVENTS:
            return None
        lengths = np.r_[np.unique(within.days), horizon.max()]
        longest = lengths[chance_followed(durations, lengths) >= STILL_WATCHED].max()
        rows = Rows.prepared(kind, features.loc[labels.index], earlier.preprocessor)
        scorer = Scorer(durations, np.minimum(horizon, longest or horizon))
        return cls(earlier, Labelled(rows, within, np.ones(len(labels))), scorer, metric)

    def loss(self, curves: SurvivalCurves) -> float:
        value = self.scorer.score(self.metric, curves)
        return np.inf if np.isnan(value) else -value if METRICS[self.metric].higher_is_better else value

    def search(self, kind: "TimeToEvent", line: ModelSpec) -> Trial:
        asked = settings_to_try(line, kind.spec.training.tuning)
        trials = (self._trial(_build(kind, line, given), given) for given in asked)
        return min(trials, key=lambda trial: self.loss(trial.curves))

    def blend(self, trials: dict[str, Trial]) -> dict[str, float]:
        """Each model stands in the search as a unit vector, so that any mix of them is its own list of weights."""
        parts = [trial.curves for trial in trials.values()]

        @cache
        def loss(*weights: float) -> float:
            return self.loss(SurvivalCurves.mixture(parts, weights))

        return blend_weights(dict(zip(trials, np.eye(len(trials)), strict=True)), lambda weights: loss(*weights))

    def details(self, trials: dict[str, Trial], blend: dict[str, float]) -> dict[str, Any]:
        curves = {name: trial.curves for name, trial in trials.items()}
        curves["best"] = SurvivalCurves.mixture([curves[name] for name in blend], list(blend.values()))
        scores = {name: self.scorer.score(self.metric, each) for name, each in curves.items()}
        return {
            "inner_splits": [split_details(self.earlier.rows.features["as_of"], self.later.rows.features["as_of"])],
            "inner_scores": {name: score for name, score in scores.items() if np.isfinite(score)},
            "parameters": {name: trial.parameters for name, trial in trials.items() if trial.parameters},
        }

    def _trial(self, estimator: Estimator, given: dict[str, Any]) -> Trial:
        later = self.later.sample(estimator)
        found = estimator.tune(self.earlier.sample(estimator), later)
        return Trial(estimator, given | found, estimator.predict(later.inputs))


def fit_models(kind: "TimeToEvent", features: pd.DataFrame, cutoff: pd.Timestamp) -> SurvivalModels:
    """The cutoff's models, from feature rows before it and their labels as censored at it. Raises `CannotTrain`."""
    features = features[in_reach(kind, features["as_of"], cutoff)].reset_index(drop=True)
    lines, metric = model_specs(kind.spec), kind.spec.predict.metric or METRIC_NAMES[0]
    with repeatable():
        training = training_set(kind, features, cutoff)
        split = InnerSplit.of(kind, features, cutoff, metric)
        trials = {line.title: split.search(kind, line) for line in lines} if split else {}
        estimators = {line.title: trials[line.title].estimator if split else _build(kind, line, {}) for line in lines}
        # The same curve for everyone ranks nobody, so it is in `best` only where there is no other model.
        rivals = [name for name, each in estimators.items() if not isinstance(each, KaplanMeier)] or [lines[0].title]
        blend = (
            split.blend({name: trials[name] for name in rivals}) if split else dict.fromkeys(rivals, 1 / len(rivals))
        )
        for estimator in estimators.values():
            estimator.fit(training.sample(estimator))

        trained_on = training.labels[[*kind.id_columns, "label_known_at"]].reset_index(drop=True)
        fitted = SurvivalModels(estimators, training.preprocessor, blend, trained_on)
        counts = {"events": int(training.labels["observed"].sum())}
        fitted.details = {
            "metric": metric,
            "training": training_details(trained_on, len(training.durations)) | counts,
            **(split.details(trials, blend) if split else {"inner_splits": [], "inner_scores": {}, "parameters": {}}),
            "blend": blend,
            "selected": training.preprocessor.selected_,
            "importance": fitted.study(kind, training),
            "kfold": None,
        }
    return fitted


def _build(kind: "TimeToEvent", line: ModelSpec, given: dict[str, Any]) -> Estimator:
    return MODELS[line.model].build(line.params | given, kind.horizon.days, kind.resolution)
