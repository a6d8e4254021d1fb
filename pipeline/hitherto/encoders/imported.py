"""A user's own scikit-learn transformer, named by its import path."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from hitherto.encoders.base import Transformer
from hitherto.encoders.columns import Columns, finite
from hitherto.errors import InputError
from hitherto.plugins import import_named


class Imported(Transformer):
    def __init__(self, path: str, folder: Path, params: dict[str, Any]) -> None:
        self.path = path
        self.folder = folder
        self.params = params

    def fit_transform(self, X: Columns, y: Any = None) -> Any:
        try:
            self.transformer_ = import_named(self.path, self.folder)(**self.params)
        except TypeError as error:
            raise InputError(f"cannot make {self.path}: {error}. Correct its options.") from error
        if not all(hasattr(self.transformer_, method) for method in ("fit_transform", "transform", "__sklearn_tags__")):
            raise InputError(f"{self.path} is not a transformer. Derive it from TransformerMixin and BaseEstimator.")
        settings = self.transformer_.get_params()
        unseeded = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
        self.transformer_.set_params(**dict.fromkeys(unseeded, 0))

        made = self._call(self.transformer_.fit_transform, X, y)
        if isinstance(made, pd.DataFrame):
            names = made.columns
        else:
            try:
                names = self.transformer_.get_feature_names_out()
            except AttributeError:
                names = np.arange(made.shape[1]) + 1
        self.names_ = [str(name) for name in names]
        if len(set(self.names_)) != made.shape[1]:
            raise InputError(f"{self.path} repeats or leaves out names of its outputs. Give each a name of its own.")
        return made

    def fit(self, X: Columns, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def transform(self, X: Columns) -> Any:
        return self._call(self.transformer_.transform, X)

    def _call(self, method: Any, X: Columns, *labels: Any) -> Any:
        takes = get_tags(self.transformer_).input_tags
        if X.blocks:
            given = X.stacked(finite(X.frame))
        elif takes.string and not takes.two_d_array:
            if len(X.types) > 1:
                raise InputError(f"{self.path} reads one text column. Name one in of.")
            given = X.frame.iloc[:, 0].astype("str").fillna("")
        else:
            given = X.frame
        try:
            made = method(given, *labels)
        except ValueError as error:
            reason = str(error).splitlines()[0].rstrip(".")
            raise InputError(f"{self.path} failed: {reason}. Correct its options, or impute its inputs.") from error
        if len(np.shape(made)) != 2 or np.shape(made)[0] != len(X):
            raise InputError(f"{self.path} made the shape {np.shape(made)} of {len(X)} rows. Return a row for each.")
        return made
