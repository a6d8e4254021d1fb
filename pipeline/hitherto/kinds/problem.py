"""A kind as `learn` sees it, where a row of features gets one answer."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from hitherto.kinds.base import Kind
from hitherto.learn.encoding import FeatureRows, in_batches
from hitherto.learn.problem import Problem


class KindProblem(Problem):
    def __init__(self, kind: Kind) -> None:
        super().__init__(kind.schedule, kind.target, kind.features, kind.descriptions)
        self.kind = kind

    def ids(self, features: pd.DataFrame, models: int) -> pd.DataFrame:
        return features[self.kind.label_id_columns]

    def batches(self, features: pd.DataFrame, outputs: Any) -> Iterator[Any]:
        return (FeatureRows(rows, self.kind.input_columns(rows)) for rows in in_batches(features))
