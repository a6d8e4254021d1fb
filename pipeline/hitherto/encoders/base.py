"""The base of this package's transformers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin


class Transformer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer whose `fit` sets `names_`."""

    names_: list[str]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        return np.array(self.names_, dtype=object)
