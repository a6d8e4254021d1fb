"""Feature rows as the matrices that models read. Each encoding is made once, and shared by the models that read it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from hitherto.encoders.preprocessor import Family, Preprocessor
from hitherto.learn.problem import Problem

Encoding = tuple[Family, bool] | None
"""A family of default encoders and whether its matrix must be dense. None reads no features."""
BATCH_ROWS = 20_000


class EncodedCache:
    """Training rows under each encoding, fitted on first use. `features` has `as_of` and `label_known_at`."""

    def __init__(self, problem: Problem, features: pd.DataFrame, labels: NDArray) -> None:
        self.problem, self.features = problem, features.drop(columns=list(problem.rule_features))
        self.labels = labels.astype(float) if problem.target == "binary" else labels
        self.preprocessors: dict[Encoding, Preprocessor] = {}
        self._matrices: dict[Encoding, Any] = {None: np.zeros((len(features), 1))}

    def __getitem__(self, encoding: Encoding) -> Any:
        if encoding is not None and encoding not in self._matrices:
            step = Preprocessor(self.problem.encoded, *encoding, self.problem.spec.folder)
            self._matrices[encoding] = step.fit_transform(self.features, self.labels)
            self.preprocessors[encoding] = step
        return self._matrices[encoding]

    @property
    def selected(self) -> dict[str, list[str]]:
        return {name: kept for step in self.preprocessors.values() for name, kept in step.selected_.items()}


@dataclass
class FeatureRows:
    """A batch of rows to predict."""

    features: pd.DataFrame
    columns: list[str]
    """Those that models read."""
    _matrices: dict[Preprocessor, Any] = field(default_factory=dict, init=False)

    def matrix(self, preprocessor: Preprocessor | None) -> Any:
        """In double precision, so that a row's prediction does not depend on its batch."""
        if preprocessor is None:
            return np.zeros((len(self.features), 1))
        if preprocessor not in self._matrices:
            matrix = preprocessor.transform(self.features[[*self.columns, "as_of"]])
            self._matrices[preprocessor] = matrix.astype(float)
        return self._matrices[preprocessor]

    def by_feature(self, preprocessor: Preprocessor, attributions: Any) -> NDArray[np.float64]:
        """From a column an encoded input to a column a feature. One made from several is credited to them equally."""
        place, sources = {name: at for at, name in enumerate(self.columns)}, preprocessor.sources_
        cells = [
            (1 / len(names), at, place[name]) for at, names in enumerate(sources) for name in names if name in place
        ]
        shares, encoded, features = np.reshape(cells, (-1, 3)).T
        sharing = sparse.csr_matrix((shares, (encoded.astype(int), features.astype(int))), (len(sources), len(place)))
        shared = attributions @ sharing
        return shared.toarray() if sparse.issparse(shared) else shared


def in_batches(features: pd.DataFrame, size: int = BATCH_ROWS) -> Iterator[pd.DataFrame]:
    return (features.iloc[start : start + size] for start in range(0, len(features), size))
