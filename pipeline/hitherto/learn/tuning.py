"""Trying a model's parameters on the inner temporal splits of a cutoff's own training rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import ParameterGrid, ParameterSampler

from hitherto.catalog.models import SEED
from hitherto.learn.boosting import Boosted
from hitherto.learn.examples import Examples
from hitherto.learn.learner import Encoding, Matrices, Recipe, as_prediction, encode
from hitherto.metrics.measures import Outcomes
from hitherto.metrics.metrics import METRICS
from hitherto.spec.training import ModelSpec, Tuning
from hitherto.time.splits import Split, inner_splits

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind

Values = NDArray[np.float64]
# Few rows make one split noisy, and more of them cheap.
SMALL = 5000
# Shares of a model's skill.
NEAR_TIE = 0.01
STILL_LEARNING = 0.03


@dataclass(frozen=True)
class Trial:
    parameters: dict[str, Any]
    scores: Values
    """For the assessed rows of every split, one split after another."""


def settings_to_try(line: ModelSpec, tuning: Tuning) -> Iterable[dict[str, Any]]:
    """Every combination of a model's `tune` values, or a seeded sample of them."""
    grid = ParameterGrid(line.tune)
    is_sampled = tuning.search == "random" and len(grid) > tuning.trials
    return ParameterSampler(line.tune, tuning.trials, random_state=SEED) if is_sampled else grid


class Folds:
    """Splits of the examples, each with encoders fitted on its own training rows."""

    def __init__(self, kind: "Kind", examples: Examples, metric: str, splits: list[Split]) -> None:
        self.kind, self.metric = kind, metric
        self.splits = [split for split in splits if np.ptp(examples.labels[split[0]]) > 0]
        self.training = [Matrices(kind, examples.take(train)) for train, _ in self.splits]
        self.assessing = [examples.take(assess) for _, assess in self.splits]
        self.positions = np.concatenate([np.zeros(0, np.intp), *(assess for _, assess in self.splits)])
        labels, stands_for = examples.labels[self.positions], examples.stands_for[self.positions]
        self.outcomes = Outcomes(labels, stands_for, kind.spec.training.top_k)
        self._assessed: dict[tuple[int, Encoding], Any] = {}

    @classmethod
    def temporal(cls, kind: "Kind", examples: Examples, metric: str) -> "Folds":
        """Empty where history is too short to train on one part and assess differing labels in a later one."""
        count, share = (2, 0.4) if len(examples) < SMALL else (1, 0.25)
        folds = cls(kind, examples, metric, inner_splits(examples.as_of, examples.known_at, count, share))
        return folds if folds and np.ptp(folds.outcomes.labels) > 0 else cls(kind, examples, metric, [])

    def __len__(self) -> int:
        return len(self.splits)

    def measure(self, predicted: Values) -> float:
        """The metric on the assessed rows. Like the backtest, a ranking is judged within each cutoff."""
        if not METRICS[self.metric].ranks:
            return self.outcomes.measure(self.metric, predicted)
        values = [outcomes.measure(self.metric, predicted[rows]) for rows, outcomes in self._periods]
        return float(np.average(values, weights=[outcomes.labels.sum() for _, outcomes in self._periods]))

    def loss(self, predicted: Values) -> float:
        return self.measure(predicted) * (-1 if METRICS[self.metric].higher_is_better else 1)

    @cached_property
    def _periods(self) -> list[tuple[NDArray[np.intp], Outcomes]]:
        """The assessed rows of each cutoff that has both outcomes, or all together if none has."""
        labels, weights = self.outcomes.labels, self.outcomes.weights
        as_of = np.concatenate([assessed.as_of for assessed in self.assessing])
        starts = [*self.kind.calendar.instants(self.kind.cutoffs), *(rows.as_of.min() for rows in self.assessing)]
        period = np.searchsorted(np.sort(starts), as_of, side="right")
        groups = [rows for at in np.unique(period) if np.ptp(labels[rows := np.flatnonzero(period == at)])]
        return [
            (rows, replace(self.outcomes, labels=labels[rows], weights=weights[rows]))
            for rows in groups or [np.arange(len(labels))]
        ]

    def trials(self, recipe: Recipe, parameters: dict[str, Any]) -> list[Trial]:
        """One trial, or for boosting one for each of several numbers of rounds, which a single fit yields."""
        staged = isinstance(recipe.estimator, Boosted) and "max_iter" not in recipe.line.params | parameters
        parts: dict[int | None, list[Values]] = {}
        for fold, matrices in enumerate(self.training):
            learner = recipe.fit(matrices[recipe.encoding], matrices.examples, parameters)
            if (key := (fold, recipe.encoding)) not in self._assessed:
                self._assessed[key] = encode(matrices.preprocessors, recipe.encoding, self.assessing[fold].features)
            if staged:
                for rounds, raw in learner.estimator.stages(self._assessed[key]):
                    parts.setdefault(rounds, []).append(learner.rescaled(raw))
            else:
                parts.setdefault(None, []).append(learner.scores(self._assessed[key]))
        return [
            Trial(parameters | ({"max_iter": rounds} if rounds else {}), np.concatenate(scores))
            for rounds, scores in parts.items()
        ]

    def search(self, recipe: Recipe, settled: dict[str, Any] | None = None) -> Trial:
        """The best trial. `settled` holds the values of `tune` that an earlier search found."""
        asked = [settled] if settled else settings_to_try(recipe.line, self.kind.spec.training.tuning)
        return min((trial for given in asked for trial in self._own_search(recipe, given)), key=self.trial_loss)

    def trial_loss(self, trial: Trial) -> float:
        return self.loss(as_prediction(trial.scores))

    def skill(self, loss: float) -> float:
        """How much better a loss is than a constant's: the scale on which a difference is small or large."""
        return max(self._constant_loss - loss, 0.0)

    @cached_property
    def _constant_loss(self) -> float:
        labels, weights, classes = self.outcomes.labels, self.outcomes.weights, len(self.assessing[0].classes)
        if not classes:
            return self.loss(np.full(len(labels), np.median(labels) if self.metric == "mae" else labels.mean()))
        rates = np.tile(np.bincount(labels, weights, classes) / weights.sum(), (len(labels), 1))
        return self.loss(rates[:, 1] if classes == 2 else rates)

    def _own_search(self, recipe: Recipe, given: dict[str, Any]) -> Iterator[Trial]:
        for own in recipe.search or [{}]:
            stages = self.trials(recipe, given | own)
            losses = np.array([self.trial_loss(stage) for stage in stages])
            skill = self.skill(losses.min())
            # The final fit has more rows than these did, so a near tie goes to more rounds.
            yield stages[np.flatnonzero(~(losses > losses.min() + NEAR_TIE * skill))[-1]]
            if (
                isinstance(recipe.estimator, Boosted)
                and losses[len(losses) * 2 // 3 - 1] - losses[-1] <= STILL_LEARNING * skill
            ):
                return
