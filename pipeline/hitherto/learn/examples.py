"""Labelled rows, whether they are enough to learn from, and how many are cut to a size that is quick to fit."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.catalog.models import SEED
from hitherto.time.calendar import Instants

Values = NDArray[np.float64]
MIN_ROWS = 10
MIN_OF_A_CLASS = 2
MAX_ROWS = 50_000
# Past this many rows of a common class for each row of the others, more of them teach a model next to nothing.
COMMON_TO_RARE = 4
NEVER_SAMPLED_BELOW = 10_000


@dataclass(frozen=True)
class WeightedLabels:
    """What an estimator is given beside its matrix."""

    labels: NDArray
    """Numbers, or positions in `classes`."""
    weights: Values
    classes: list[Any] = field(default_factory=list)
    kept: Values = field(default_factory=lambda: np.ones(0))
    """The share of each class that was sampled."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def floor(self) -> float:
        """No prediction is below zero unless a label was."""
        return 0.0 if self.labels.min() >= 0 else -np.inf

    @property
    def stands_for(self) -> Values:
        """How many rows each one stands for, beside the others, after the classes were sampled unequally."""
        return 1 / self.kept[self.labels] if self.classes else np.ones(len(self))


@dataclass(frozen=True, kw_only=True)
class Examples(WeightedLabels):
    features: pd.DataFrame
    """With `as_of` and `label_known_at`, as the encoders want them."""
    as_of: Instants
    known_at: Instants

    def take(self, positions: NDArray[np.intp]) -> Self:
        arrays = {name: getattr(self, name)[positions] for name in ("labels", "weights", "as_of", "known_at")}
        return replace(self, features=self.features.iloc[positions], **arrays)


def why_untrainable(labels: pd.Series, target: str) -> str | None:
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


def sample_strata(strata: NDArray[np.intp], max_rows: int | None) -> tuple[NDArray[np.intp], Values]:
    """Positions to keep, and the share kept of each stratum. The largest strata are cut first, to a common size."""
    counts = np.bincount(strata)
    rare = counts.sum() - counts.max()
    size = max_rows or (int(np.clip(rare * (COMMON_TO_RARE + 1), NEVER_SAMPLED_BELOW, MAX_ROWS)) if rare else MAX_ROWS)
    ordered = np.sort(counts)
    ceiling = ((size - (np.cumsum(ordered) - ordered)) // np.arange(len(ordered), 0, -1)).max()
    quotas = np.minimum(counts, max(ceiling, 2))
    random = np.random.default_rng(SEED)
    drawn = [random.choice(np.flatnonzero(strata == at), quota, replace=False) for at, quota in enumerate(quotas)]
    return np.sort(np.concatenate(drawn)), quotas / counts
