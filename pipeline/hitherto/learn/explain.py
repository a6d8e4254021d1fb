"""Reasons and importance, where a model gives one answer for a row of features."""

from typing import Any, Protocol, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.features.wording import wordings
from hitherto.learn.attributions import by_substitution
from hitherto.learn.encoding import FeatureRows
from hitherto.learn.estimators import by_class
from hitherto.learn.fitted import ModelSet
from hitherto.learn.problem import Problem
from hitherto.learn.reasons import reasons_in_words, typical_values

Values = NDArray[np.float64]
BACKGROUND_ROWS = 1000
# A model that cannot be read is explained by substitution, which costs a prediction for each feature tried.
MAX_SUBSTITUTED = 15


class Explainable(Protocol):
    """A learner. `output` picks one of several classes, and is -1 where there is one answer."""

    def margin(self, rows: Any, output: int) -> Values:
        """The answer on the scale on which effects add up: log-odds, log-hazard or the label's unit."""

    def attributions(self, rows: Any, output: int) -> Values | None:
        """How far each feature moved the margin. None if the model cannot be read."""


class FeatureExplainer:
    """Measures a row's attributions from their mean in `background`, a fair sample of the training rows."""

    def __init__(self, problem: Problem, models: ModelSet, background: pd.DataFrame) -> None:
        (rows,) = problem.batches(background, models.outputs)
        self.typical = typical_values(background[rows.columns])
        self.substituted = rows.columns
        self.base_values: dict[int, Values] = {}
        effects = np.zeros(len(rows.columns))
        for output in np.unique(_explained(problem, models, rows)).tolist():
            attributions = self._attributions(problem, models, rows, output)
            self.base_values[output] = attributions.mean(axis=0)
            effects += np.abs(attributions - self.base_values[output]).mean(axis=0)
        order = np.argsort(-effects, kind="stable")
        self.importance = {rows.columns[at]: float(effects[at] / effects.sum()) for at in order if effects[at] > 1e-12}
        self.substituted = list(self.importance)[:MAX_SUBSTITUTED]

    def reasons(self, problem: Problem, models: ModelSet, features: pd.DataFrame) -> pd.Series:
        words, phrased = [], wordings(problem.spec, problem.features, problem.descriptions)
        outcome = "prediction" if problem.target == "number" else "chance"
        for rows in problem.batches(features, models.outputs):
            outputs = _explained(problem, models, rows)
            effects = np.zeros((len(outputs), len(rows.columns)))
            for output in np.unique(outputs).tolist():
                own = outputs == output
                (part,) = [rows] if own.all() else problem.batches(rows.features[own], models.outputs)
                effects[own] = self._attributions(problem, models, part, output) - self.base_values.get(output, 0.0)
            table = pd.DataFrame(effects, columns=rows.columns)
            words.append(reasons_in_words(table, rows.features, self.typical, phrased, outcome))
        return pd.concat(words)

    def _attributions(self, problem: Problem, models: ModelSet, rows: FeatureRows, output: int) -> Values:
        total = np.zeros((len(rows.features), len(rows.columns)))
        for name, weight in models.blend.items():
            learner = cast(Explainable, models.learners[name])

            def margins(changed: pd.DataFrame, learner: Explainable = learner) -> Values:
                return np.concatenate(
                    [learner.margin(part, output) for part in problem.batches(changed, models.outputs)]
                )

            if (found := learner.attributions(rows, output)) is None:
                moves = by_substitution(
                    margins, rows.features, {key: self.typical.get(key) for key in self.substituted}
                )
                found = moves.reindex(columns=rows.columns, fill_value=0.0).to_numpy(float)
            total += weight * found
        return total


def _explained(problem: Problem, models: ModelSet, rows: FeatureRows) -> NDArray[np.intp]:
    """The class that each row's reasons are about: the likeliest of several, or else the only answer."""
    if problem.target != "multiclass":
        return np.full(len(rows.features), -1)
    predictions = {name: models.learners[name].predict(rows) for name in models.blend}
    return by_class(problem.mix(predictions, models.blend)).argmax(axis=1)
