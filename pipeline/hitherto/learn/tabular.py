"""Training where a row has one label: a number, or one of two or more classes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import KFold

from hitherto.catalog.metrics import METRICS, PROBABILITY_PREFIX
from hitherto.catalog.models import SEED, Task, model_specs
from hitherto.encoders.preprocessor import Preprocessor
from hitherto.learn.calibration import Calibration
from hitherto.learn.encoding import EncodedCache, FeatureRows
from hitherto.learn.estimators import FittedEstimator, ModelConfig, as_prediction, by_class
from hitherto.learn.examples import Examples
from hitherto.learn.explain import BACKGROUND_ROWS, FeatureExplainer
from hitherto.learn.fitted import ModelSet
from hitherto.learn.folds import Folds
from hitherto.learn.problem import Parameters, Problem, TrainingSet, Trial
from hitherto.learn.tabular_rules import TabularRule, rule_trials
from hitherto.spec.duration import Duration
from hitherto.spec.training import ModelSpec

Values = NDArray[np.float64]
GROWTH = 3
MAX_GROWN_VALUES = 50_000_000
# As a share of the best model's skill.
WORTH_GROWING = 0.02
KFOLD_FOLDS = 3
KFOLD_YEARS = (1, 2, 4, 8, 16, 32, 64)


@dataclass(frozen=True)
class TabularLearner:
    fitted: FittedEstimator
    preprocessor: Preprocessor | None
    floor: float
    """Zero if no training label was below it."""

    def predict(self, rows: FeatureRows) -> Values:
        return np.maximum(self.fitted.predict(rows.matrix(self.preprocessor)), self.floor)

    def margin(self, rows: FeatureRows, output: int) -> Values:
        return self.fitted.margin(rows.matrix(self.preprocessor), output)

    def attributions(self, rows: FeatureRows, output: int) -> Values | None:
        if self.preprocessor is None:
            return np.zeros((len(rows.features), len(rows.columns)))
        found = self.fitted.attributions(rows.matrix(self.preprocessor), output)
        return None if found is None else rows.by_feature(self.preprocessor, found)


@dataclass(frozen=True)
class TabularOutputs:
    classes: list[Any]
    """Those of a multi-class label, each of which gets a column."""

    @property
    def types(self) -> dict[str, str]:
        probabilities = {f"{PROBABILITY_PREFIX}{name}": "float64" for name in self.classes}
        return {"prediction": "str" if self.classes else "float64"} | probabilities

    def columns(self, batch: FeatureRows, predictions: dict[str, Values]) -> dict[str, dict[str, Any]]:
        return {name: dict(zip(self.types, self._values(own), strict=True)) for name, own in predictions.items()}

    def _values(self, predicted: Values) -> list[Any]:
        if not self.classes:
            return [predicted]
        table = by_class(predicted)
        return [pd.array(self.classes, dtype="str")[table.argmax(axis=1)], *table.T]


class TabularTraining(TrainingSet):
    def __init__(
        self,
        problem: Problem,
        examples: Examples,
        trained_on: pd.DataFrame,
        cutoff: pd.Timestamp,
        draw: Callable[[int], Examples] | None = None,
    ) -> None:
        """`draw` gives a sample of another size, where the spec leaves the size open."""
        self.draw = draw
        self.problem, self.examples, self.trained_on, self.cutoff = problem, examples, trained_on, cutoff
        self.metric, self.sampled_rows = problem.metric, len(examples)
        self.folds = Folds.temporal(problem, examples)
        as_of = examples.features["as_of"]
        self.inner_splits = [(as_of.iloc[train], as_of.iloc[assess]) for train, assess in self.folds.splits]
        self.encoded = EncodedCache(problem, examples.features, examples.labels)

    def trial(self, line: ModelSpec, given: Parameters) -> Trial:
        config = self._config(line)
        if not self.folds:
            return Trial(next(iter(config.search)) | given)
        best = min(self.folds.search(config, given), key=lambda trial: trial.loss)
        scores, outcomes, calibration = best.held_out, self.folds.outcomes, None
        if self.examples.classes and config.encoding:
            calibration = Calibration.fit(scores, np.eye(scores.shape[1])[outcomes.labels], outcomes.weights)
        return replace(best, held_out=as_prediction(scores, calibration), learned=calibration)

    def score(self, held_out: Values) -> float:
        return self.folds.measure(held_out)

    def fit(self, line: ModelSpec, trial: Trial) -> TabularLearner:
        config = self._config(line)
        matrix, examples = self.encoded[config.encoding], self.examples
        fitted = config.calibrated(config.fit(matrix, examples, trial.parameters), matrix, examples, trial.learned)
        return TabularLearner(fitted, self.encoded.preprocessors.get(config.encoding), examples.floor)

    def rule_trials(self, line: ModelSpec) -> Iterator[Trial]:
        return rule_trials(self.problem, self.folds, line)

    def fit_rule(self, trial: Trial) -> TabularRule:
        return TabularRule.fit(self.problem, trial.learned, self.examples)

    def grown(self, trials: list[tuple[ModelSpec, Trial]]) -> "TabularTraining | None":
        """Where doubling the sample gained so much that the same again would take a model well into the lead."""
        rows = min(GROWTH * len(self.examples), MAX_GROWN_VALUES // self.examples.features.shape[1])
        if not (self.folds and self.draw) or (self.examples.kept == 1).all() or rows < 1.5 * len(self.examples):
            return None
        least = min(trial.loss for _, trial in trials)
        for line, trial in trials:
            if line.model != "rule" and (config := self._config(line)).encoding:
                gain = self.folds.loss_on_half(config, trial.parameters) - trial.loss
                if least - (trial.loss - gain) > WORTH_GROWING * self.folds.skill(least) > 0:
                    return TabularTraining(self.problem, self.draw(rows), self.trained_on, self.cutoff, self.draw)
        return None

    def outputs(self, held_out: dict[str, Values]) -> TabularOutputs:
        return TabularOutputs(self.examples.classes if self.problem.target == "multiclass" else [])

    def explainer(self, models: ModelSet) -> FeatureExplainer:
        # Rows in the proportions that the classes had before sampling.
        reach = np.cumsum(self.examples.stands_for)
        marks = np.linspace(0, reach[-1], min(BACKGROUND_ROWS, len(reach)), endpoint=False)
        background = self.examples.features.iloc[np.searchsorted(reach, marks, side="right")]
        return FeatureExplainer(self.problem, models, background.drop(columns="label_known_at").reset_index(drop=True))

    def details(self, trials: dict[str, Trial], blend: dict[str, float]) -> dict[str, Any]:
        lines = [line for line in model_specs(self.problem.spec) if line.model != "rule"]
        leader = max(lines, key=lambda line: (blend.get(line.title, 0), -trials[line.title].loss), default=None)
        kfold = self._kfold(leader, trials[leader.title]) if leader and self.folds and self._kfold_is_due() else None
        return {"selected": self.encoded.selected, "kfold": kfold}

    def _config(self, line: ModelSpec) -> ModelConfig:
        task = Task(self.problem.target, self.metric, len(self.examples))
        return ModelConfig.of(line, task, self.problem.spec.folder)

    def _kfold_is_due(self) -> bool:
        """At the first fit, and after 1, 2, 4, 8... years: it costs more fits, and changes no prediction."""
        schedule, after = self.problem.schedule, self.problem.calendar.after
        if self.cutoff <= schedule.score_from:
            return True
        previous = schedule.fit_cutoff(after(self.cutoff, -schedule.spec.cutoffs.every))
        return any(previous < after(schedule.score_from, Duration(years, "y")) <= self.cutoff for years in KFOLD_YEARS)

    def _kfold(self, line: ModelSpec, trial: Trial) -> dict[str, Any] | None:
        """The rows that the inner splits assessed, scored again by the same model trained on shuffled folds."""
        splits = KFold(KFOLD_FOLDS, shuffle=True, random_state=SEED).split(self.examples.labels)
        assessed = [(train, np.intersect1d(test, self.folds.positions)) for train, test in splits]
        shuffled = Folds(self.problem, self.examples, [split for split in assessed if len(split[1])])
        if len(shuffled.positions) < len(self.folds.positions):
            return None
        scores = shuffled.trials(self._config(line), trial.parameters)[0].held_out
        sign = -1 if METRICS[self.metric].higher_is_better else 1
        return {
            "model": line.title,
            "metric": self.metric,
            "folds": KFOLD_FOLDS,
            "rows": len(scores),
            "kfold": shuffled.measure(as_prediction(scores)),
            "temporal": sign * trial.loss,
        }
