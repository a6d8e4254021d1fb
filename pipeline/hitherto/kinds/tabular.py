"""The training examples of the `window` and `event` kinds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from hitherto.catalog.models import model_specs
from hitherto.errors import CannotTrain, InputError
from hitherto.features.compute import compute
from hitherto.features.describe import describe_all
from hitherto.features.inputs import columns_behind
from hitherto.frames import beside
from hitherto.kinds.problem import KindProblem
from hitherto.kinds.supervised import Supervised
from hitherto.learn.encoding import FeatureRows
from hitherto.learn.examples import Examples, sample_strata, why_untrainable
from hitherto.learn.tabular import TabularTraining
from hitherto.spec.shown import is_withheld

MAX_CLASSES = 100


class TabularProblem(KindProblem):
    def __init__(self, kind: Supervised) -> None:
        super().__init__(kind)
        if self.target == "number" and any(line.model == "rule" and not line.of for line in model_specs(self.spec)):
            own = kind.own_past()
            read = {field for name in own for field in columns_behind(self.spec, own, name)}
            if not any(is_withheld(self.spec, *field) for field in read):
                self.rule_features = own
                self.descriptions = {**self.descriptions, **describe_all(self.spec, own)}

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

        def draw(size: int | None) -> Examples:
            drawn, kept = sample_strata(strata, size)
            known_at = labels["label_known_at"].iloc[drawn]
            rows = self._with_rule_features(features.iloc[positions[drawn]])
            rows = rows[[*kind.input_columns(rows), "as_of"]].copy()
            rows = rows.assign(label_known_at=known_at.array).reset_index(drop=True)
            as_of, known = self.calendar.instants(rows["as_of"]), self.calendar.instants(known_at)
            return Examples(values[drawn], weights[drawn], classes, kept, features=rows, as_of=as_of, known_at=known)

        trained_on = labels[[*kind.id_columns, "label_known_at"]].reset_index(drop=True)
        size = self.spec.training.max_rows
        return TabularTraining(self, draw(size), trained_on, cutoff, None if size else draw)

    def batches(self, features: pd.DataFrame, outputs: Any) -> Iterator[FeatureRows]:
        return super().batches(self._with_rule_features(features), outputs)

    def _with_rule_features(self, rows: pd.DataFrame) -> pd.DataFrame:
        needed = {name: feature for name, feature in self.rule_features.items() if name not in rows}
        return beside(rows, compute(self.kind.history, needed, rows).values) if needed and len(rows) else rows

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
