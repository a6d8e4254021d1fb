"""What every kind of problem supplies, and what they share."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Literal, Protocol

import pandas as pd

from hitherto.history import History
from hitherto.spec.duration import Duration
from hitherto.spec.features import Feature

Target = Literal["binary", "multiclass", "number", "duration"]


class Fitted(Protocol):
    """The models of one cutoff, `best` among them. It can be pickled, and holds no source data."""

    trained_on: pd.DataFrame
    """The id columns and `label_known_at` of the training rows, for the check that every label had closed."""
    details: dict[str, Any]
    """What was chosen and why, as JSON values, for the UI and the report."""

    def predict(self, kind: "Kind", features: pd.DataFrame) -> pd.DataFrame:
        """The label's id columns, `model`, `prediction` and the kind's own outputs, for every model."""

    def reasons(self, kind: "Kind", features: pd.DataFrame) -> pd.Series:
        """For each row of `features`, the top reasons for the prediction of `best`, in words."""


class Kind(ABC):
    """Rows `(entity, as_of)` and their labels. Times in frames and arguments are zoned timestamps."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.spec = history.spec
        self.calendar = history.calendar

    @property
    def id_columns(self) -> list[str]:
        """The columns that name a row: the entity, the table's key where rows are events, and `as_of`."""
        raise NotImplementedError

    @property
    def label_id_columns(self) -> list[str]:
        """The columns that name a label or a prediction. Events without a key may share them."""
        return self.id_columns

    @property
    @abstractmethod
    def target(self) -> Target: ...

    @property
    def horizon(self) -> Duration | None:
        """How far a label looks ahead, where that is fixed."""
        return getattr(self.spec.predict, "horizon", None)

    @cached_property
    def cutoffs(self) -> list[pd.Timestamp]:
        """Every cutoff that the spec and the data allow."""
        raise NotImplementedError

    @cached_property
    def score_from(self) -> pd.Timestamp:
        """The first cutoff with a model."""
        raise NotImplementedError

    def points(self, cutoff: pd.Timestamp) -> list[pd.Timestamp]:
        """The instants in the cutoff's span that get rows, up to `complete_until`."""
        raise NotImplementedError

    def rows(self, cutoff: pd.Timestamp) -> pd.DataFrame:
        """The id columns and `given` columns of the cutoff's rows, sorted by `as_of` and then by entity."""
        raise NotImplementedError

    def rows_at(self, points: list[pd.Timestamp]) -> pd.DataFrame:
        """The population at each of these instants."""
        raise NotImplementedError

    @abstractmethod
    def labels(self, rows: pd.DataFrame, known_at: pd.Timestamp | None = None) -> pd.DataFrame:
        """The id columns, `label` and `label_known_at` as they were known at `known_at` (default: now).

        A label that had not closed is missing. Rows keep their order and index; a forecast repeats each by distance.
        """

    @cached_property
    def features(self) -> dict[str, Feature]:
        """Every feature by name: the spec's, and the automatic ones as chosen at `score_from`."""
        raise NotImplementedError

    def automatic_features(self) -> dict[str, Feature]:
        """The features derived from the declared tables, from what was visible at `score_from`."""
        raise NotImplementedError

    @cached_property
    def descriptions(self) -> dict[str, str]:
        """Each feature in words: "number of days_off rows in the last 90 days"."""
        raise NotImplementedError

    def with_features(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows, in their order, with a column for each stored feature."""
        raise NotImplementedError

    def sensitive_groups(self, rows: pd.DataFrame) -> pd.DataFrame:
        """For each row, the value of each `sensitive` column at its `as_of`."""
        raise NotImplementedError

    @abstractmethod
    def fit(self, features: pd.DataFrame, cutoff: pd.Timestamp) -> Fitted:
        """The cutoff's models, from the stored feature rows before it. Raises `CannotTrain` with the reason."""

    @abstractmethod
    def metrics(self, scored: pd.DataFrame) -> dict[str, float]:
        """Each metric of one model at one cutoff, from its predictions beside their known labels."""
