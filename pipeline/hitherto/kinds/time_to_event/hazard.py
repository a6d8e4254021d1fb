"""The discrete hazard: a classifier gives the chance of the event between two knots, if it has not happened yet."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from hitherto.catalog.models import SEED, Task
from hitherto.kinds.time_to_event.curves import LEAST_HAZARD, SurvivalCurves
from hitherto.kinds.time_to_event.durations import Floats
from hitherto.kinds.time_to_event.estimators import Estimator, Inputs, Sample, WeibullRegression
from hitherto.kinds.time_to_event.intervals import log_odds_by_interval
from hitherto.learn.attributions import attribute
from hitherto.learn.boosting import BoostedClassifier
from hitherto.learn.calibration import Calibration
from hitherto.learn.estimators import ModelConfig
from hitherto.learn.examples import WeightedLabels
from hitherto.spec.models import WeibullParams
from hitherto.spec.training import ModelSpec

MAX_EVENTS = 40_000
MIN_QUIET = 40_000
QUIET_FOR_EACH_EVENT = 2
UNTUNED_TREES = 80
BOOSTED_DEFAULTS = {
    "learning_rate": 0.1,
    "max_iter": 240,
    "max_leaf_nodes": 6,
    "min_samples_leaf": 200,
    "l2_regularization": 30,
    "max_features": 0.2,
}


class DiscreteHazard(Estimator):
    """Learns from cells: a row in one interval between knots, in which its event either happened or did not.

    Beside the features and the interval, the classifier sees the hazard that a Weibull regression gives the cell. That
    hands it a weighted sum of many weak features, which splits on single features would need far more data to find.
    """

    @abstractmethod
    def _log_odds(self, matrix: Floats, base_hazards: Floats) -> Floats:
        """A line a row, and a column an interval."""

    @abstractmethod
    def _cell_attributions(self, columns: Floats) -> Floats | None: ...

    def predict(self, inputs: Inputs) -> SurvivalCurves:
        log_odds = self._log_odds(inputs.matrix, self._base_hazards(inputs))
        return SurvivalCurves.from_steps(self.knots, np.logaddexp(0, log_odds))

    def attributions(self, inputs: Inputs) -> Floats | None:
        midway = min(int(np.searchsorted(self.knots, self.horizon / 2)), self.intervals - 1)
        base_hazard = self._base_hazards(inputs)[:, midway]
        found = self._cell_attributions(self._columns(inputs.matrix, base_hazard, np.full(len(base_hazard), midway)))
        if found is None:
            return None
        # What was taken from the Weibull regression goes back to its features, in proportion to their effects.
        through_base = self.base.attributions(inputs)
        size = np.abs(through_base.sum(axis=1, keepdims=True))
        return found[:, :-2] + through_base * np.abs(found[:, -2:-1]) / np.maximum(size, 1)

    def _columns(self, matrix: Floats, base_hazard: Floats, interval: NDArray) -> Floats:
        return np.column_stack([matrix, base_hazard, interval])

    def _training_cells(self, sample: Sample) -> tuple[Floats, NDArray[np.bool_], Floats]:
        durations = sample.durations
        self.base = WeibullRegression(WeibullParams(), self.horizon, durations.resolution)
        self.base.fit(sample)
        last_event = durations.midpoints[durations.observed].max()
        self.intervals = min(int(np.searchsorted(self.knots, last_event, "right")) + 1, len(self.knots))
        columns, happened, weights = self._cells(sample)
        # An event weighs about 1 however the rows were sampled, so that `l2_regularization` keeps its meaning.
        weights /= weights[happened].mean() if happened.any() else 1
        if happened.all() or not happened.any():
            # Classifiers need both outcomes, so half a cell is held back, as in the Kaplan-Meier curve.
            return np.vstack([columns, columns[:1]]), np.append(happened, not happened[0]), np.append(weights, 0.5)
        return columns, happened, weights

    def _cells(self, sample: Sample) -> tuple[Floats, NDArray[np.bool_], Floats]:
        durations, ends = sample.durations, self.knots[: self.intervals]
        starts = np.r_[0, ends[:-1]]
        days = durations.midpoints[:, None]
        happened = durations.observed[:, None] & (starts <= days) & (days < ends)
        # A row censored inside an interval counts for the share of it that was watched.
        weights = np.where(happened, 1, np.clip((days - starts) / (ends - starts), 0, 1)) * sample.weights[:, None]

        # Most cells are quiet. They are sampled, the more surprising ones first, and weighted up to match.
        base_hazard = self._base_hazards(sample.inputs)
        quiet, events = (weights > 0) & ~happened, max(int(happened.sum()), 1)
        surprise = np.sqrt(-np.expm1(-base_hazard) + events / len(days) / self.intervals / 10) * quiet
        wanted = max(MIN_QUIET, QUIET_FOR_EACH_EVENT * min(events, MAX_EVENTS))
        kept_quiet = quiet if quiet.sum() <= wanted else surprise * wanted / surprise.sum()
        chance = np.minimum(np.where(happened, MAX_EVENTS / events, kept_quiet), 1)
        row, interval = cell = np.nonzero(np.random.default_rng(SEED).random(chance.shape) < chance)
        columns = self._columns(sample.inputs.matrix[row], base_hazard[cell], interval)
        return columns, happened[cell], weights[cell] / chance[cell]

    def _base_hazards(self, inputs: Inputs) -> Floats:
        return np.diff(self.base.predict(inputs).cumulative_hazard, axis=1, prepend=0)[:, : self.intervals]


class BoostedHazard(DiscreteHazard):
    """Boosted trees, with as many rounds as the inner split favours."""

    rounds = UNTUNED_TREES

    def tune(self, earlier: Sample, later: Sample) -> dict[str, float]:
        self.trees = self._booster().fit(*self._training_cells(earlier))
        columns, happened, weights = self._cells(later)
        losses = {
            rounds: weights @ np.logaddexp(0, np.where(happened, -log_odds, log_odds))
            for rounds, log_odds in self.trees.stages(columns)
        }
        self.rounds = min(losses, key=losses.__getitem__)
        return {"max_iter": self.rounds}

    def fit(self, sample: Sample) -> None:
        self.rounds = min(self.rounds, self._booster().max_iter)
        self.trees = self._booster().set_params(max_iter=self.rounds).fit(*self._training_cells(sample))

    def _booster(self) -> BoostedClassifier:
        return BoostedClassifier(**BOOSTED_DEFAULTS | self.params.model_dump(exclude_none=True))

    def _log_odds(self, matrix: Floats, base_hazards: Floats) -> Floats:
        return log_odds_by_interval(self.trees, self.rounds, matrix, base_hazards)

    def _cell_attributions(self, columns: Floats) -> Floats:
        return attribute(self.trees, columns)


class ClassifierHazard(DiscreteHazard):
    """Any general model, or a classifier named by its import path. The inner split calibrates it."""

    def __init__(self, line: ModelSpec, folder: Path, horizon: float, resolution: float) -> None:
        super().__init__(line, horizon, resolution)
        self.folder = folder
        self.settings: dict[str, Any] | None = None
        self.calibration: Calibration | None = None

    def tune(self, earlier: Sample, later: Sample) -> dict[str, float]:
        config, training, examples = self._prepared(earlier)
        columns, happened, weights = self._cells(later)
        outcomes, trials = np.eye(2)[happened.astype(int)], []
        for settings in config.search:
            fitted = config.fit(training, examples, settings)
            calibration = Calibration.fit(scores := fitted.scores(columns), outcomes, weights)
            loss = -weights @ np.log((calibration.probabilities(scores) * outcomes).sum(axis=1) + LEAST_HAZARD)
            trials.append((loss, settings, calibration, fitted))
        _, self.settings, self.calibration, fitted = min(trials, key=lambda trial: trial[0])
        self.fitted = config.calibrated(fitted, training, examples, self.calibration)
        return self.settings

    def fit(self, sample: Sample) -> None:
        config, training, examples = self._prepared(sample)
        fitted = config.fit(training, examples, self.settings or next(iter(config.search)))
        self.fitted = config.calibrated(fitted, training, examples, self.calibration)

    def _prepared(self, sample: Sample) -> tuple[ModelConfig, Floats, WeightedLabels]:
        columns, happened, weights = self._training_cells(sample)
        config = ModelConfig.of(self.params, Task("binary", "log_loss", len(columns)), self.folder)
        return config, columns, WeightedLabels(happened.astype(np.intp), weights, [False, True], np.ones(2))

    def _columns(self, matrix: Floats, base_hazard: Floats, interval: NDArray) -> Floats:
        """On the scale of the other columns, and of log-odds, for the models that are not trees."""
        usual = self.horizon / self.intervals / self.base.mean_wait
        return np.column_stack([matrix, np.log(np.clip(base_hazard / usual, 1e-3, 1e3)), interval / self.intervals])

    def _log_odds(self, matrix: Floats, base_hazards: Floats) -> Floats:
        cells = (self._columns(matrix, hazard, np.full(len(matrix), at)) for at, hazard in enumerate(base_hazards.T))
        return logit(np.column_stack([self.fitted.predict(columns) for columns in cells]).clip(max=1 - LEAST_HAZARD))

    def _cell_attributions(self, columns: Floats) -> Floats | None:
        return self.fitted.attributions(columns)
