"""A cutoff's fitted models, of any kind."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from hitherto.learn.problem import Explainer, Learner, Outputs, Problem
from hitherto.learn.repeatable import repeatable


@dataclass
class ModelSet:
    """It can be pickled, and holds no source data."""

    learners: dict[str, Learner]
    blend: dict[str, float]
    """The weights of `best`."""
    outputs: Outputs
    trained_on: pd.DataFrame
    """The id columns and `label_known_at` of the training rows, for the check that every label had closed."""
    explainer: Explainer = field(init=False)
    details: dict[str, Any] = field(init=False)
    """What was chosen and why, as JSON values, for the UI and the report."""

    def predict(self, problem: Problem, features: pd.DataFrame) -> pd.DataFrame:
        """The label's id columns, `model`, `prediction` and the kind's own outputs, for every model."""
        nothing = pd.DataFrame(columns=list(self.outputs.types)).astype(self.outputs.types)
        parts = {name: [nothing] for name in (*self.learners, "best")}
        ids = problem.ids(features, len(parts)).reset_index(drop=True)
        with repeatable():
            for batch in problem.batches(features, self.outputs):
                predictions = {name: learner.predict(batch) for name, learner in self.learners.items()}
                predictions["best"] = problem.mix(predictions, self.blend)
                for name, columns in self.outputs.columns(batch, predictions).items():
                    parts[name].append(pd.DataFrame(columns))
        frames = [ids.assign(model=name, **pd.concat(own, ignore_index=True)) for name, own in parts.items()]
        return pd.concat(frames, ignore_index=True)

    def reasons(self, problem: Problem, features: pd.DataFrame) -> pd.Series:
        """For each row of `features`, the top reasons for the prediction of `best`, in words."""
        if not len(features):
            return pd.Series([], index=features.index, dtype="str", name="reasons")
        with repeatable():
            return self.explainer.reasons(problem, self, features)
