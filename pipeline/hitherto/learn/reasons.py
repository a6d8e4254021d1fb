"""Attributions put into words: "3 single days off in the last 90 days; typical is 0 (raises the chance)"."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hitherto.features.wording import Wording, number

SEPARATOR = " | "
MAX_REASONS = 3
# A feature that moved the prediction by less than this share of the leading one is no reason.
SMALLEST_SHARE = 0.05
ROUNDING = 1e-12


def typical_values(features: pd.DataFrame) -> dict[str, Any]:
    """Each feature's median, or commonest category, over training rows. Free text has no typical value."""
    typical: dict[str, Any] = {}
    for name, values in features.items():
        present = values.dropna()
        if len(present) and pd.api.types.is_numeric_dtype(present):
            typical[str(name)] = float(np.quantile(present.to_numpy(float), 0.5, method="lower"))
        elif len(present) and isinstance(present.dtype, pd.CategoricalDtype):
            typical[str(name)] = present.astype("str").mode().iloc[0]
    return typical


def reasons_in_words(
    attributions: pd.DataFrame,
    features: pd.DataFrame,
    typical: Mapping[str, Any],
    wordings: Mapping[str, Wording],
    outcome: str,
    with_sizes: bool = False,
) -> pd.Series:
    """For each row, the features that did most to move its prediction the way it went, strongest first.

    `attributions` has a column a feature and lines up with `features` by position. A row that the model puts above
    the usual gets what raised it, and one below gets what lowered it. `outcome` names what was moved, and
    `with_sizes` suits attributions that are in the label's units.
    """
    attributions = _without_twins(attributions, wordings)
    effects = attributions.to_numpy(float)
    effects = effects * np.where(effects.sum(axis=1, keepdims=True) < 0, -1, 1)
    rows = np.arange(len(effects))
    floor = np.maximum(SMALLEST_SHARE * effects.max(axis=1, initial=0), ROUNDING)
    words = np.full(len(effects), "", dtype=object)
    for rank in range(min(MAX_REASONS, effects.shape[1])):
        leading = effects.argmax(axis=1)
        counts = effects[rows, leading] > floor
        effects[rows, leading] = -np.inf
        for column in np.unique(leading[counts]):
            name, at = attributions.columns[column], np.flatnonzero(counts & (leading == column))
            wording = wordings.get(name) or Wording(name)
            said: Any = _one_line(wording.description)
            if name in features:
                said = _statements(features[name].iloc[at], typical.get(name), wording)
            words[at] += (SEPARATOR if rank else "") + said + _pushes(attributions[name].iloc[at], outcome, with_sizes)
    return pd.Series(words, index=features.index, dtype="str", name="reasons").replace("", "nothing stands out")


def _without_twins(attributions: pd.DataFrame, wordings: Mapping[str, Wording]) -> pd.DataFrame:
    """A feature that is there under two names is one reason, with both effects."""
    first: dict[str, str] = {}
    names = [
        first.setdefault(wordings[name].description, name) if name in wordings and wordings[name].is_generated else name
        for name in attributions
    ]
    return attributions if len(set(names)) == len(names) else attributions.T.groupby(names, sort=False).sum().T


def _statements(values: pd.Series, typical: Any, wording: Wording) -> np.ndarray:
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.array([_one_line(wording.statement(value, typical)) for value in distinct], dtype=object)[codes]


def _one_line(text: str) -> str:
    """A bar in a user's text is broken, so that it cannot be taken for the `SEPARATOR`."""
    return " ".join(text.replace("|", "\N{BROKEN BAR}").split())


def _pushes(effects: pd.Series, outcome: str, with_sizes: bool) -> np.ndarray:
    ways = np.where(effects > 0, f" (raises the {outcome}", f" (lowers the {outcome}").astype(object)
    return ways + ([f" by {number(size)})" for size in effects.abs()] if with_sizes else ")")
