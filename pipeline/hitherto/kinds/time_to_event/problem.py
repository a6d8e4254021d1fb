"""Time to event as `learn` sees it: each split is censored anew, and predictions are curves."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.catalog.models import SEED, variant_of
from hitherto.errors import CannotTrain
from hitherto.kinds.problem import KindProblem
from hitherto.kinds.time_to_event.curves import knots_for
from hitherto.kinds.time_to_event.durations import chance_followed
from hitherto.kinds.time_to_event.estimators import Estimator
from hitherto.kinds.time_to_event.exits import ExitModels
from hitherto.kinds.time_to_event.hazard import ClassifierHazard
from hitherto.kinds.time_to_event.metrics import Scorer
from hitherto.kinds.time_to_event.outputs import CurveOutputs, SurvivalLearner, SurvivalPrediction
from hitherto.kinds.time_to_event.rule import SurvivalRule, candidates
from hitherto.kinds.time_to_event.samples import CensoredRows, SurvivalRows, training_rows, watched_labels
from hitherto.learn.encoding import in_batches
from hitherto.learn.explain import BACKGROUND_ROWS, FeatureExplainer
from hitherto.learn.fitted import ModelSet
from hitherto.learn.problem import Parameters, TrainingSet, Trial
from hitherto.metrics.measures import lists_of
from hitherto.spec.training import ModelSpec
from hitherto.time.splits import inner_splits

if TYPE_CHECKING:
    from hitherto.kinds.time_to_event.kind import TimeToEvent

MAX_ASSESSED = 20_000
MIN_EVENTS = 5
# The assessed rows are scored for as long as this share of them was watched, which may be short of the horizon.
STILL_WATCHED = 0.25


class SurvivalProblem(KindProblem):
    kind: "TimeToEvent"

    def training_set(self, features: pd.DataFrame, cutoff: pd.Timestamp) -> "SurvivalTraining":
        reached = features[self.schedule.in_reach(features["as_of"], cutoff)]
        return SurvivalTraining(self, reached.reset_index(drop=True), cutoff)

    def batches(self, features: pd.DataFrame, outputs: CurveOutputs) -> Iterator[SurvivalRows]:
        return (SurvivalRows.of(self.kind, rows) for rows in in_batches(features))

    def mix(self, predictions: Mapping[str, SurvivalPrediction], weights: Mapping[str, float]) -> SurvivalPrediction:
        return SurvivalPrediction.mix(predictions, weights)


class SurvivalTraining(TrainingSet):
    def __init__(self, problem: SurvivalProblem, features: pd.DataFrame, cutoff: pd.Timestamp) -> None:
        self.problem, self.kind, self.metric = problem, problem.kind, problem.metric
        self.whole = training_rows(self.kind, features, cutoff)
        self.trained_on = self.whole.labels[[*self.kind.id_columns, "label_known_at"]].reset_index(drop=True)
        self.sampled_rows, self.inner_splits = len(self.whole.durations), []
        if split := _inner_split(self.kind, features, cutoff):
            self.earlier, self.later, self.scorer = split
            self.inner_splits = [(self.earlier.rows.features["as_of"], self.later.rows.features["as_of"])]

    def trial(self, line: ModelSpec, given: Parameters) -> Trial:
        estimator = self._build(line.model_copy(update={"params": line.params | given}))
        if not self.inner_splits:
            return Trial(given, learned=estimator)
        later = self.later.sample(estimator)
        found = estimator.tune(self.earlier.sample(estimator), later)
        held_out = SurvivalPrediction(estimator.predict(later.inputs))
        held_out = held_out.among(self._earlier_exits, estimator, self.later.rows, self.later.matrix)
        return Trial(given | found, held_out, self.loss(held_out), learned=estimator)

    def score(self, held_out: SurvivalPrediction) -> float:
        return self.scorer.score(self.metric, held_out.curves)

    def fit(self, line: ModelSpec, trial: Trial) -> SurvivalLearner:
        trial.learned.fit(self.whole.sample(trial.learned))
        return SurvivalLearner(trial.learned, self.whole.preprocessor, self._exits)

    def rule_trials(self, line: ModelSpec) -> Iterator[Trial]:
        exits = ExitModels.fit(self.earlier, apart=False, featureless=True) if self.inner_splits else None
        for rule in candidates(self.earlier if self.inner_splits else self.whole, line):
            trial = Trial(rule.parameters(self.problem.descriptions), learned=rule)
            if self.inner_splits:
                held_out = SurvivalRule.fit(rule, self.earlier, exits).predict(self.later.rows)
                trial = replace(trial, held_out=held_out, loss=self.loss(held_out))
            yield trial

    def fit_rule(self, trial: Trial) -> SurvivalRule:
        return SurvivalRule.fit(trial.learned, self.whole, ExitModels.fit(self.whole, featureless=True))

    def outputs(self, held_out: dict[str, SurvivalPrediction]) -> CurveOutputs:
        return CurveOutputs(
            knots_for(self.kind.horizon.days, self.kind.resolution), tuple(self._exits.hazards if self._exits else ())
        )

    def explainer(self, models: ModelSet) -> FeatureExplainer:
        rows, weights = self.whole.rows.features, self.whole.weights
        background = rows.sample(BACKGROUND_ROWS, replace=True, weights=weights, random_state=SEED)
        return FeatureExplainer(self.problem, models, background.reset_index(drop=True))

    def details(self, trials: dict[str, Trial], blend: dict[str, float]) -> dict[str, Any]:
        events = int(self.whole.labels["observed"].sum())
        return {"training": {"events": events}, "selected": self.whole.preprocessor.selected_}

    @cached_property
    def _exits(self) -> ExitModels | None:
        return ExitModels.fit(self.whole)

    @cached_property
    def _earlier_exits(self) -> ExitModels | None:
        return ExitModels.fit(self.earlier, apart=False)

    def _build(self, line: ModelSpec) -> Estimator:
        spec, sizes = self.kind.spec, (self.kind.horizon.days, self.kind.resolution)
        if variant := variant_of(line.model, spec.predict.kind):
            return variant.build(variant.params(**line.params), *sizes)
        return ClassifierHazard(line, spec.folder, *sizes)


def _inner_split(
    kind: "TimeToEvent", features: pd.DataFrame, cutoff: pd.Timestamp
) -> tuple[CensoredRows, CensoredRows, Scorer] | None:
    """Earlier rows, censored where the later ones start, and the later ones. None where either has too few events."""
    labels = watched_labels(kind, features, cutoff)
    as_of = kind.calendar.instants(labels["as_of"])
    if not (splits := inner_splits(as_of, as_of)):
        return None
    newest = splits[0][1]
    try:
        earlier = training_rows(kind, features, kind.calendar.stamp(as_of[newest].min()))
    except CannotTrain:
        return None
    labels = labels.iloc[np.sort(np.random.default_rng(SEED).permutation(newest)[:MAX_ASSESSED])]
    durations, horizon = kind.waits(labels), kind.horizon_days(labels)
    within = kind.waits_while_there(labels).censored_at(horizon)
    if min(within.observed.sum(), earlier.durations.observed.sum()) < MIN_EVENTS:
        return None
    lengths = np.r_[np.unique(durations.censored_at(horizon).days), horizon.max()]
    longest = lengths[chance_followed(durations, lengths) >= STILL_WATCHED].max()
    rows, encoder = SurvivalRows.of(kind, features.loc[labels.index]), earlier.preprocessor
    later = CensoredRows(rows, encoder, rows.matrix(encoder), within, np.ones(len(labels)), labels)
    return (
        earlier,
        later,
        Scorer(durations, np.minimum(horizon, longest or horizon), lists_of(labels, kind.list_column)),
    )
