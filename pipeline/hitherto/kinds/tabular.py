"""The training examples of the `window` and `event` kinds."""

import numpy as np
import pandas as pd

from hitherto.errors import CannotTrain, InputError
from hitherto.kinds.problem import KindProblem
from hitherto.learn.blend import BlendRule
from hitherto.learn.examples import Examples, sample_strata, why_untrainable
from hitherto.learn.tabular import TabularTraining

MAX_CLASSES = 100


class TabularProblem(KindProblem):
    blend_rule = BlendRule(close=0.97, by_skill=True)

    def training_set(self, features: pd.DataFrame, cutoff: pd.Timestamp) -> TabularTraining:
        kind, reached = self.kind, np.flatnonzero(self.schedule.in_reach(features["as_of"], cutoff))
        if not len(reached):
            raise CannotTrain("there are no earlier rows to train on")
        labels = kind.labels(features[kind.id_columns].iloc[reached], known_at=cutoff)
        closed = labels["label"].notna().to_numpy()
        weights = np.zeros(len(labels))
        weights[closed] = self.schedule.weights(labels["as_of"][closed], cutoff)
        labels, positions, weights = labels[weights > 0], reached[weights > 0], weights[weights > 0]
        if reason := why_untrainable(labels["label"], self.target):
            raise CannotTrain(reason)

        values, classes = self._coded(labels["label"])
        strata = values if classes else np.zeros(len(values), dtype=np.intp)
        drawn, kept = sample_strata(strata, self.spec.training.max_rows)
        known_at = labels["label_known_at"].iloc[drawn]
        rows = features.iloc[positions[drawn]][[*kind.input_columns(features), "as_of"]].copy()
        rows = rows.assign(label_known_at=known_at.array).reset_index(drop=True)
        as_of, known = self.calendar.instants(rows["as_of"]), self.calendar.instants(known_at)
        examples = Examples(values[drawn], weights[drawn], classes, kept, features=rows, as_of=as_of, known_at=known)
        trained_on = labels[[*kind.id_columns, "label_known_at"]].reset_index(drop=True)
        return TabularTraining(self, examples, trained_on, cutoff)

    def _coded(self, labels: pd.Series) -> tuple[np.ndarray, list]:
        """Numbers and no classes, or each label's position among the classes."""
        if self.target == "number":
            return labels.to_numpy(float), []
        codes, classes = pd.factorize(labels, sort=True)
        if len(classes) > MAX_CLASSES:
            raise InputError(
                f'predict.of: "{self.spec.predict.of}" has {len(classes):,} classes, and the limit is {MAX_CLASSES}. '
                "Group them, or declare the column a number."
            )
        return codes, classes.tolist()
