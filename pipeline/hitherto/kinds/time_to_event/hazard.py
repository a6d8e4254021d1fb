"""Boosted trees for the chance of the event between two knots, given that it has not happened yet."""

import numpy as np
from numpy.typing import NDArray

from hitherto.kinds.time_to_event.curves import SurvivalCurves
from hitherto.kinds.time_to_event.durations import Floats
from hitherto.kinds.time_to_event.estimators import Estimator, Inputs, Sample, WeibullRegression
from hitherto.kinds.time_to_event.stretches import log_odds_by_stretch
from hitherto.learn.attributions import attribute
from hitherto.learn.boosting import BoostedClassifier
from hitherto.spec.time_to_event import HazardParams, WeibullParams

MAX_EVENTS = 40_000
MIN_QUIET = 40_000
QUIET_FOR_EACH_EVENT = 2
UNTUNED_TREES = 80


class BoostedHazard(Estimator):
    """Learns from cells: a row in one stretch between knots, in which its event either happened or did not.

    Beside the features and the stretch, the trees see the hazard that a Weibull regression gives the cell. That hands
    them a weighted sum of many weak features, which splits on one feature at a time would need far more data to find.
    """

    params: HazardParams
    rounds = UNTUNED_TREES

    def tune(self, earlier: Sample, later: Sample) -> dict[str, float]:
        self.trees = BoostedClassifier(**self.params.model_dump()).fit(*self._training_cells(earlier))
        columns, happened, weights = self._cells(later)
        losses = {
            rounds: weights @ np.logaddexp(0, np.where(happened, -log_odds, log_odds))
            for rounds, log_odds in self.trees.stages(columns)
        }
        self.rounds = min(losses, key=losses.__getitem__)
        return {"max_iter": self.rounds}

    def fit(self, sample: Sample) -> None:
        self.rounds = min(self.rounds, self.params.max_iter)
        self.trees = BoostedClassifier(**self.params.model_dump(exclude={"max_iter"}), max_iter=self.rounds)
        self.trees.fit(*self._training_cells(sample))

    def predict(self, inputs: Inputs) -> SurvivalCurves:
        log_odds = log_odds_by_stretch(self.trees, self.rounds, inputs.matrix, self._guide_hazards(inputs))
        return SurvivalCurves.from_steps(self.knots, np.logaddexp(0, log_odds))

    def attributions(self, inputs: Inputs) -> Floats:
        midway = min(int(np.searchsorted(self.knots, self.horizon / 2)), self.stretches - 1)
        guide = self._guide_hazards(inputs)[:, midway]
        pushes = np.asarray(attribute(self.trees, np.column_stack([inputs.matrix, guide, np.full(len(guide), midway)])))
        # What the trees took from the Weibull regression goes back to its features, in proportion to their pushes.
        through_guide = self.guide.attributions(inputs)
        size = np.abs(through_guide.sum(axis=1, keepdims=True))
        return pushes[:, :-2] + through_guide * np.abs(pushes[:, -2:-1]) / np.maximum(size, 1)

    def _training_cells(self, sample: Sample) -> tuple[Floats, NDArray[np.bool_], Floats]:
        durations = sample.durations
        self.guide = WeibullRegression(WeibullParams(), self.horizon, durations.resolution)
        self.guide.fit(sample)
        last_event = durations.midpoints[durations.observed].max()
        self.stretches = min(int(np.searchsorted(self.knots, last_event, "right")) + 1, len(self.knots))
        columns, happened, weights = self._cells(sample)
        # An event weighs about 1 however the rows were sampled, so that `l2_regularization` keeps its meaning.
        weights /= weights[happened].mean() if happened.any() else 1
        if happened.all() or not happened.any():
            # Trees need both outcomes, so half a cell is held back, as in the Kaplan-Meier curve.
            return np.vstack([columns, columns[:1]]), np.append(happened, not happened[0]), np.append(weights, 0.5)
        return columns, happened, weights

    def _cells(self, sample: Sample) -> tuple[Floats, NDArray[np.bool_], Floats]:
        durations, ends = sample.durations, self.knots[: self.stretches]
        starts = np.r_[0, ends[:-1]]
        days = durations.midpoints[:, None]
        happened = durations.observed[:, None] & (starts <= days) & (days < ends)
        # A row censored inside a stretch counts for the share of it that was watched.
        weights = np.where(happened, 1, np.clip((days - starts) / (ends - starts), 0, 1)) * sample.weights[:, None]

        # Most cells are quiet. They are sampled, the more surprising ones first, and weighted up to match.
        guide = self._guide_hazards(sample.inputs)
        quiet, events = (weights > 0) & ~happened, max(int(happened.sum()), 1)
        surprise = np.sqrt(-np.expm1(-guide) + events / len(days) / self.stretches / 10) * quiet
        wanted = max(MIN_QUIET, QUIET_FOR_EACH_EVENT * min(events, MAX_EVENTS))
        kept_quiet = quiet if quiet.sum() <= wanted else surprise * wanted / surprise.sum()
        chance = np.minimum(np.where(happened, MAX_EVENTS / events, kept_quiet), 1)
        row, stretch = cell = np.nonzero(np.random.default_rng(0).random(chance.shape) < chance)
        columns = np.column_stack([sample.inputs.matrix[row], guide[cell], stretch])
        return columns, happened[cell], weights[cell] / chance[cell]

    def _guide_hazards(self, inputs: Inputs) -> Floats:
        return np.diff(self.guide.predict(inputs).cumulative_hazard, axis=1, prepend=0)[:, : self.stretches]
