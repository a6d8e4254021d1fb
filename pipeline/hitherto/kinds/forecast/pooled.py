"""Global models: one regression of the treated target, over all series."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.catalog.models import Task
from hitherto.kinds.forecast.batch import Batch, Setup
from hitherto.kinds.forecast.kernels import Integers, Values
from hitherto.learn.attributions import attribute, sharing
from hitherto.learn.examples import Examples
from hitherto.learn.learner import Encoding, Learner, Matrices, Recipe, encode
from hitherto.learn.training_rows import MIN_ROWS
from hitherto.spec.training import ModelSpec

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

ROWS_FOR_OWN_MODEL = 500


def recipe_of(kind: "Forecast", line: ModelSpec, rows: int) -> Recipe:
    """A model of the general registry, set for many rows that each say little. All but RMSE ask for a median."""
    suited: dict[str, dict[str, Any]] = {
        "linear": {"penalty": max(0.03, 10 / rows)},
        "boosted": {
            "max_iter": 150,
            "learning_rate": 0.1,
            "max_leaf_nodes": 31 if rows > 20_000 else 12,
            "min_samples_leaf": int(np.clip(rows // 1000, 20, 100)),
            "max_columns": 200,
        },
    }
    params = {name: value for name, value in suited.get(line.model, {}).items() if name not in line.tune}
    line = line.model_copy(update={"params": params | line.params})
    return replace(Recipe.of(line, Task("number", treated_metric(kind), rows), kind), search={})


def treated_metric(kind: "Forecast") -> str:
    return "rmse" if kind.question.metric == "rmse" else "mae"


@dataclass(frozen=True)
class Pooled:
    setup: Setup
    encoding: Encoding
    preprocessor: Any
    distances: Integers
    """The distance of each learner. A target goes to the nearest, so a lone learner serves them all."""
    learners: list[Learner]

    @classmethod
    def fit(
        cls,
        kind: "Forecast",
        setup: Setup,
        recipe: Recipe,
        parameters: dict[str, Any],
        matrices: Matrices,
        distance: Integers,
    ) -> "Pooled":
        matrix, examples = matrices[recipe.encoding], matrices.examples
        distances, counts = np.unique(distance, return_counts=True)
        apart = kind.question.per_distance
        if apart is None:
            apart = recipe.line.model == "linear" and float(np.median(counts)) >= ROWS_FOR_OWN_MODEL
        if apart and len(distances := distances[counts >= MIN_ROWS]):
            bare = replace(examples, features=examples.features[[]])
            groups = [np.flatnonzero(distance == each) for each in distances]
            learners = [recipe.fit(matrix[group], bare.take(group), parameters) for group in groups]
        else:
            distances, learners = distance[:1], [recipe.fit(matrix, examples, parameters)]
        return cls(setup, recipe.encoding, matrices.preprocessors[recipe.encoding], distances, learners)

    def predict(self, kind: "Forecast", batch: Batch) -> Values:
        matrix, treated = self._matrix(batch), np.empty(len(batch))
        for learner, group in self._groups(batch):
            treated[group] = learner.scores(matrix[group])
        return batch.treated.reverse(self.setup.bounded(treated))

    def attributions(self, batch: Batch) -> pd.DataFrame | None:
        """How far each input moved each treated forecast, or None for an estimator that cannot be read."""
        matrix, names = self._matrix(batch), batch.inputs.columns
        split = sharing(self.preprocessor.sources_, list(names)).toarray()
        shares = np.zeros((len(batch), len(names)))
        for learner, group in self._groups(batch):
            if (found := attribute(learner.estimator, matrix[group])) is None:
                return None
            shares[group] = found @ split
        return pd.DataFrame(shares, columns=names)

    def _matrix(self, batch: Batch) -> Any:
        return encode({self.encoding: self.preprocessor}, self.encoding, batch.inputs)

    def _groups(self, batch: Batch) -> list[tuple[Learner, Any]]:
        if len(self.learners) == 1:
            return [(self.learners[0], slice(None))]
        nearest = np.searchsorted((self.distances[1:] + self.distances[:-1]) / 2, batch.distance)
        return [(self.learners[at], np.flatnonzero(nearest == at)) for at in np.unique(nearest)]


def examples_of(kind: "Forecast", setup: Setup, batch: Batch, labels: Values, known_at: Integers) -> Examples:
    inputs = batch.inputs.assign(label_known_at=kind.calendar.stamps(known_at)).reset_index(drop=True)
    treated = setup.bounded(batch.treated.apply(labels))
    return Examples(inputs, treated, np.ones(len(batch)), kind.calendar.instants(inputs["as_of"]), known_at)
