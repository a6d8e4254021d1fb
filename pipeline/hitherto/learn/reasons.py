"""Attributions put into words: "3 single days off in the last 90 days; typical is 0"."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

SEPARATOR = " | "
MAX_REASONS = 3
# A feature that moved the prediction by less than this share of the leading one is no reason.
SMALLEST_SHARE = 0.05
ROUNDING = 1e-12
LONGEST_TEXT = 40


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
    descriptions: Mapping[str, str],
    with_sizes: bool = False,
) -> pd.Series:
    """For each row, the features that did most to move its prediction the way it went, strongest first.

    `attributions` has a column a feature and lines up with `features` by position. A row that the model puts above
    the usual gets what raised it, and one below gets what lowered it.
    `with_sizes` suits attributions that are in the label's units.
    """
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
            described = descriptions.get(name, name)
            phrases = _phrases(features[name].iloc[at], typical.get(name), described) if name in features else described
            words[at] += (SEPARATOR if rank else "") + phrases
            if with_sizes:
                words[at] += [f" ({'+' * (size > 0)}{_spelled(size)})" for size in attributions[name].iloc[at]]
    return pd.Series(words, index=features.index, dtype="str", name="reasons").replace("", "nothing stands out")


def _phrases(values: pd.Series, typical: Any, description: str) -> np.ndarray:
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    description = description.rstrip(".")
    counted = re.match(r"(?:the )?number of (.+)", description, flags=re.IGNORECASE)
    comparison = "" if typical is None else f"; typical is {_spelled(typical)}"
    phrases = [
        f"{_spelled(value)} {counted[1]}" if counted and pd.notna(value) else f"{description} is {_spelled(value)}"
        for value in distinct
    ]
    usual = np.array([_spelled(value) == _spelled(typical) for value in distinct])
    return (np.array(phrases, dtype=object) + np.where(usual, "", comparison))[codes]


def _spelled(value: Any) -> str:
    if pd.isna(value):
        return "missing"
    if isinstance(value, str):
        return f'"{value[:LONGEST_TEXT]}..."' if len(value) > LONGEST_TEXT else f'"{value}"'
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    # Four digits with no comma keep a year readable.
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
