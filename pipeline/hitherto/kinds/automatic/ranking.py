"""Picks among more features than the budget allows."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.spec.features import Feature, inputs_of

# One feature at a time says nothing of how features combine, so the first candidates are kept whatever it says.
KEPT_ON_TRUST = 0.2
CLASSES = 5


def most_useful(
    features: dict[str, Feature], values: pd.DataFrame, label: pd.Series, budget: int
) -> dict[str, Feature]:
    """Adds, one at a time, the feature that follows the closed labels most and repeats those already chosen least."""
    names, closed = list(features), label.notna().to_numpy()
    columns = _scaled_ranks(values.loc[closed, names])
    outcomes = label[closed]
    if not pd.api.types.is_numeric_dtype(outcomes):
        outcomes = pd.get_dummies(outcomes, dtype=float)[outcomes.value_counts().index[:CLASSES]]
    relevance = np.abs(columns.T @ _scaled_ranks(pd.DataFrame(outcomes))).max(axis=1, initial=0).round(9)
    likeness = np.abs(columns.T @ columns).round(9)

    chosen, repetition, waiting = set[str](), np.zeros(len(names)), np.ones(len(names), dtype=bool)
    while waiting.any() and len(chosen) < budget:
        merit = relevance * np.sqrt(np.maximum(1 - repetition**2, 0))
        best = int(np.argmax(waiting if len(chosen) < KEPT_ON_TRUST * budget else np.where(waiting, merit, -1)))
        waiting[best] = False
        wanted = chosen | _with_inputs(features, names[best])
        if len(wanted) <= budget:
            chosen, repetition = wanted, np.maximum(repetition, likeness[best])
    return {name: feature for name, feature in features.items() if name in chosen}


def _with_inputs(features: dict[str, Feature], name: str) -> set[str]:
    return {name}.union(*(_with_inputs(features, other) for other in inputs_of(features[name]) if other in features))


def _scaled_ranks(frame: pd.DataFrame) -> NDArray[np.float64]:
    """Columns whose dot products are rank correlations. A missing value, or a name, sits in the middle."""
    ranks = frame.select_dtypes("number").rank()
    centred = (ranks - ranks.mean()).reindex(columns=frame.columns).fillna(0).to_numpy(np.float64)
    return centred / np.maximum(np.sqrt((centred**2).sum(axis=0)), 1e-12)
