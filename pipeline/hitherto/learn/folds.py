"""Splits of labelled examples, and how a general model does on them."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hitherto.catalog.metrics import METRICS
from hitherto.catalog.models import SEED
from hitherto.learn.boosting import Boosted
from hitherto.learn.encoding import EncodedCache, FeatureRows
from hitherto.learn.estimators import ModelConfig, as_prediction
from hitherto.learn.examples import Examples, WeightedLabels
from hitherto.learn.problem import Parameters, Problem, Trial
from hitherto.metrics.measures import Outcomes, members_of
from hitherto.time.splits import Split, inner_splits

Values = NDArray[np.float64]
# Few rows make one split noisy, and more of them cheap.
SMALL = 5000
# Shares of a model's skill.
NEAR_TIE = 0.01
STILL_LEARNING = 0.03
# Weak penalties are the slowest to fit, so none is tried that is more than this many times weaker than the best yet.
WEAKER_PENALTY = 40


class Folds:
    """Each split has encoders of its own. A trial's `held_out` has the raw scores of one split after another."""

    def __init__(self, problem: Problem, examples: Examples, splits: list[Split]) -> None:
        self.problem, self.metric, self.examples = problem, problem.metric, examples
        self.splits = [split for split in splits if np.ptp(examples.labels[split[0]]) > 0]
        self.training = [examples.take(train) for train, _ in self.splits]
        self.encoded = [EncodedCache(problem, rows.features, rows.labels) for rows in self.training]
        columns = list(examples.features.columns.drop(["as_of", "label_known_at"]))
        self.assessed = [FeatureRows(examples.features.iloc[assess], columns) for _, assess in self.splits]
        self.positions = np.concatenate([np.zeros(0, np.intp), *(assess for _, assess in self.splits)])
        labels, stands_for = examples.labels[self.positions], examples.stands_for[self.positions]
        self.outcomes = Outcomes(labels, stands_for, problem.spec.training.top_k, self._lists())

    @classmethod
    def temporal(cls, problem: Problem, examples: Examples) -> "Folds":
        """Empty where history is too short to train on one part and assess differing labels in a later one."""
        count, share = (2, 0.4) if len(examples) < SMALL else (1, 0.25)
        folds = cls(problem, examples, inner_splits(examples.as_of, examples.known_at, count, share))
        return folds if folds and np.ptp(folds.outcomes.labels) > 0 else cls(problem, examples, [])

    def __len__(self) -> int:
        return len(self.splits)

    def measure(self, predicted: Values) -> float:
        return self.outcomes.measure(self.metric, predicted)

    def loss(self, predicted: Values) -> float:
        return self.measure(predicted) * (-1 if METRICS[self.metric].higher_is_better else 1)

    def _lists(self) -> NDArray[np.int64] | None:
        """Each assessed row's point, or an event's cutoff and split. None where no such list has differing labels."""
        lists, labels = self.examples.as_of[self.positions], self.examples.labels[self.positions]
        if self.problem.spec.row_table:
            cutoffs = self.problem.calendar.instants(self.problem.schedule.cutoffs)
            starts = [*cutoffs, *(self.examples.as_of[assess].min() for _, assess in self.splits)]
            lists = np.searchsorted(np.sort(starts), lists, side="right")
        return lists if len(labels) and any(np.ptp(labels[rows]) for rows in members_of(lists, len(lists))) else None

    def trials(self, config: ModelConfig, parameters: Parameters) -> list[Trial]:
        """One trial, or for boosting one for each of several numbers of rounds, which a single fit yields."""
        staged = isinstance(config.estimator, Boosted) and "max_iter" not in config.line.params | parameters
        parts: dict[int | None, list[Values]] = {}
        for examples, encoded, assessed in zip(self.training, self.encoded, self.assessed, strict=True):
            fitted = config.fit(encoded[config.encoding], examples, parameters)
            matrix = assessed.matrix(encoded.preprocessors.get(config.encoding))
            if staged:
                for rounds, raw in fitted.estimator.stages(matrix):
                    parts.setdefault(rounds, []).append(fitted.rescaled(raw))
            else:
                parts.setdefault(None, []).append(fitted.scores(matrix))
        scores = {rounds: np.concatenate(own) for rounds, own in parts.items()}
        return [
            Trial(parameters | ({"max_iter": rounds} if rounds else {}), own, self.loss(as_prediction(own)))
            for rounds, own in scores.items()
        ]

    def loss_on_half(self, config: ModelConfig, parameters: Parameters) -> float:
        """The loss with half of the training rows, in the classes that were sampled down."""
        parts = []
        for examples, encoded, assessed in zip(self.training, self.encoded, self.assessed, strict=True):
            shares = np.where(examples.kept < 1, 0.5, 1.0)
            chances = shares[examples.labels if examples.classes else 0]
            rows = np.flatnonzero(np.random.default_rng(SEED).random(len(examples)) < chances)
            half = WeightedLabels(
                examples.labels[rows], examples.weights[rows], examples.classes, examples.kept * shares
            )
            fitted = config.fit(encoded[config.encoding][rows], half, parameters)
            parts.append(fitted.predict(assessed.matrix(encoded.preprocessors[config.encoding])))
        return self.loss(np.concatenate(parts))

    def skill(self, loss: float) -> float:
        """How much better a loss is than a constant's: the scale on which a difference is small or large."""
        return max(self._constant_loss - loss, 0.0)

    @cached_property
    def _constant_loss(self) -> float:
        labels, weights, classes = self.outcomes.labels, self.outcomes.weights, len(self.examples.classes)
        if not classes:
            return self.loss(np.full(len(labels), np.median(labels) if self.metric == "mae" else labels.mean()))
        rates = np.tile(np.bincount(labels, weights, classes) / weights.sum(), (len(labels), 1))
        return self.loss(rates[:, 1] if classes == 2 else rates)

    def search(self, config: ModelConfig, given: Parameters) -> Iterator[Trial]:
        """A trial for each of the model's own settings that is worth trying."""
        best: Trial | None = None
        for own in config.search:
            if best and own.get("penalty", np.inf) < best.parameters.get("penalty", 0) / WEAKER_PENALTY:
                return
            stages = self.trials(config, given | own)
            losses = np.array([stage.loss for stage in stages])
            skill = self.skill(losses.min())
            # The final fit has more rows than these did, so a near tie goes to more rounds.
            yield (trial := stages[np.flatnonzero(~(losses > losses.min() + NEAR_TIE * skill))[-1]])
            best = best if best and best.loss <= trial.loss else trial
            late_gain = losses[len(losses) * 2 // 3 - 1] - losses[-1]
            if isinstance(config.estimator, Boosted) and late_gain <= STILL_LEARNING * skill:
                return
