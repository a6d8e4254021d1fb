"""Which earlier rows a cutoff's models learn from, and how much each counts."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.learn.schedule import tuning_cutoff
from hitherto.spec.duration import Duration
from hitherto.time.calendar import DAY, Instants

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind, Target

MIN_ROWS = 10
MIN_OF_A_CLASS = 2
# An old row never reaches a weight of 0, which could take a whole class with it.
LIGHTEST = 1e-9


def why_untrainable(labels: pd.Series, target: "Target") -> str | None:
    """The reason that no model can be fitted to these labels, if there is one. Missing labels had not closed."""
    closed = labels.dropna()
    if len(closed) < MIN_ROWS:
        return f"only {len(closed)} labels had closed, and a model needs {MIN_ROWS}"
    if target in ("binary", "multiclass"):
        counts = closed.value_counts()
        if (counts >= MIN_OF_A_CLASS).sum() < 2:
            commonest = f"{counts.index[0]:g}" if target == "binary" else f'"{counts.index[0]}"'
            return (
                f"{counts.iloc[0]:,} of the {len(closed):,} closed labels are {commonest}, "
                f"and a model needs {MIN_OF_A_CLASS} of another class"
            )
    return None


def earliest_as_of(kind: "Kind", cutoff: pd.Timestamp) -> pd.Timestamp | None:
    """No row before this is read to fit or tune the cutoff's models. None where all history is."""
    history = kind.spec.training.history
    if history is None:
        return None
    tuned_at = tuning_cutoff(kind, cutoff)
    return min([kind.calendar.after(tuned_at, -history), *(start for start, _ in _seasons(kind, tuned_at))])


def in_reach(kind: "Kind", as_of: pd.Series, cutoff: pd.Timestamp) -> NDArray[np.bool_]:
    """The rows before the cutoff that `history` or `seasonal` takes in."""
    history = kind.spec.training.history
    recent = as_of >= kind.calendar.after(cutoff, -history) if history else True
    return ((as_of < cutoff) & recent).to_numpy() | _in_season(kind, as_of, cutoff)


def training_weights(kind: "Kind", as_of: pd.Series, cutoff: pd.Timestamp) -> NDArray[np.float64]:
    """How much each row counts under `training`, given the rows whose labels had closed. 0 leaves a row out."""
    training = kind.spec.training
    instants = kind.calendar.instants(as_of)
    in_season = _in_season(kind, as_of, cutoff)
    chosen = in_reach(kind, as_of, cutoff)
    if not chosen.any():
        return np.zeros(len(as_of))
    if training.every:
        chosen &= np.isin(instants, _spaced(kind, np.unique(instants[chosen]), training.every)) | in_season
    weights = np.where(in_season, training.seasonal.weight if training.seasonal else 1.0, 1.0)
    if training.half_life:
        ages = (instants[chosen].max() - instants[chosen]) / DAY
        weights[chosen] *= np.maximum(0.5 ** (ages / training.half_life.days), LIGHTEST)
    return np.where(chosen, weights, 0.0)


def _spaced(kind: "Kind", snapshots: Instants, every: Duration) -> list[int]:
    """The newest snapshot, and each earlier one that is a full step before the last one kept."""
    earlier = np.searchsorted(snapshots, kind.calendar.shift(snapshots, -every), side="right") - 1
    kept, position = [], len(snapshots) - 1
    while position >= 0:
        kept.append(snapshots[position])
        position = earlier[position]
    return kept


def _seasons(kind: "Kind", cutoff: pd.Timestamp) -> list[tuple[pd.Timestamp, pd.Timestamp]]:
    seasonal, after = kind.spec.training.seasonal, kind.calendar.after
    if seasonal is None:
        return []
    starts = [after(cutoff, Duration(-years, "y")) for years in range(1, seasonal.years + 1)]
    return [
        (after(start, -seasonal.margin), min(after(after(start, kind.spec.cutoffs.every), seasonal.margin), cutoff))
        for start in starts
    ]


def _in_season(kind: "Kind", as_of: pd.Series, cutoff: pd.Timestamp) -> NDArray[np.bool_]:
    inside = np.zeros(len(as_of), dtype=bool)
    for start, end in _seasons(kind, cutoff):
        inside |= as_of.between(start, end, inclusive="left").to_numpy()
    return inside
