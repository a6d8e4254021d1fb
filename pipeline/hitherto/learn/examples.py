"""A cutoff's labelled training rows, sampled down to a size that is quick to fit."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.catalog.models import SEED
from hitherto.errors import CannotTrain, InputError
from hitherto.learn.training_rows import in_reach, training_weights, why_untrainable
from hitherto.time.calendar import Instants

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind

Values = NDArray[np.float64]
MAX_ROWS = 50_000
MAX_CLASSES = 100
# Past this many rows of a common class for each row of the others, more of them teach a model next to nothing.
COMMON_TO_RARE = 4
NEVER_SAMPLED_BELOW = 10_000


@dataclass(frozen=True)
class Examples:
    features: pd.DataFrame
    """With `as_of` and `label_known_at`, as the encoders want them."""
    labels: NDArray
    """Numbers, or positions in `classes`."""
    weights: Values
    as_of: Instants
    known_at: Instants
    classes: list[Any] = field(default_factory=list)
    kept: Values = field(default_factory=lambda: np.ones(0))
    """The share of each class that was sampled."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, positions: NDArray[np.intp]) -> "Examples":
        arrays = {name: getattr(self, name)[positions] for name in ("labels", "weights", "as_of", "known_at")}
        return replace(self, features=self.features.iloc[positions], **arrays)

    @property
    def stands_for(self) -> Values:
        """How many rows each one stands for, beside the others, after the classes were sampled unequally."""
        return 1 / self.kept[self.labels] if self.classes else np.ones(len(self))


def feature_columns(kind: "Kind", features: pd.DataFrame) -> list[str]:
    """The columns that models read. An id is one of them only where it is also `given`."""
    return [name for name in features if name not in kind.id_columns or name in kind.features]


def training_examples(kind: "Kind", features: pd.DataFrame, cutoff: pd.Timestamp) -> tuple[Examples, pd.DataFrame]:
    """The sampled examples, and the id columns and `label_known_at` of all the rows that they were drawn from."""
    reached = np.flatnonzero(in_reach(kind, features["as_of"], cutoff))
    if not len(reached):
        raise CannotTrain("there are no earlier rows to train on")
    labels = kind.labels(features[kind.id_columns].iloc[reached], known_at=cutoff)
    closed = labels["label"].notna().to_numpy()
    weights = np.zeros(len(labels))
    weights[closed] = training_weights(kind, labels["as_of"][closed], cutoff)
    labels, positions, weights = labels[weights > 0], reached[weights > 0], weights[weights > 0]
    if reason := why_untrainable(labels["label"], kind.target):
        raise CannotTrain(reason)

    if kind.target == "number":
        values, classes = labels["label"].to_numpy(float), []
    else:
        values, distinct = pd.factorize(labels["label"], sort=True)
        classes = distinct.tolist()
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f'predict.of: "{kind.spec.predict.of}" has {len(classes):,} classes, and the limit is {MAX_CLASSES}. '
            "Group them, or declare the column a number."
        )
    strata = values if classes else np.zeros(len(values), dtype=np.intp)
    drawn, kept = sample_strata(strata, kind.spec.training.max_rows)
    known_at = labels["label_known_at"].iloc[drawn]
    rows = features.iloc[positions[drawn]][[*feature_columns(kind, features), "as_of"]].copy()
    rows = rows.assign(label_known_at=known_at.array).reset_index(drop=True)
    instants = kind.calendar.instants
    examples = Examples(rows, values[drawn], weights[drawn], instants(rows["as_of"]), instants(known_at), classes, kept)
    return examples, labels[[*kind.id_columns, "label_known_at"]].reset_index(drop=True)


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
