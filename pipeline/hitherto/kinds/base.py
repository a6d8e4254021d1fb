"""What every kind of problem supplies, and what they share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pandas as pd

from hitherto.catalog.kinds import KINDS
from hitherto.catalog.metrics import PROBABILITY_PREFIX
from hitherto.features.compute import compute
from hitherto.features.describe import describe_all
from hitherto.features.index import column_of, pick
from hitherto.features.query import QueryRows
from hitherto.frames import beside
from hitherto.history import History
from hitherto.kinds.feature_lists import feature_lists
from hitherto.kinds.rows import ProjectRows
from hitherto.lazy import Lazy
from hitherto.learn.examples import why_untrainable
from hitherto.learn.schedule import Schedule
from hitherto.spec.duration import Duration
from hitherto.spec.features import Feature
from hitherto.spec.links import Field, entity_link
from hitherto.time.calendar import NEVER

if TYPE_CHECKING:
    from hitherto.learn.fitted import ModelSet
    from hitherto.learn.problem import Problem

Target = Literal["binary", "multiclass", "number", "duration"]
choose_features = Lazy("hitherto.kinds.automatic:choose_features")
fit_models = Lazy("hitherto.learn.fit:fit_models")


class Rate(NamedTuple):
    mean: float
    deviation: float
    rows: int


@dataclass(frozen=True)
class Fitted:
    """A cutoff's `ModelSet`, for callers that have a kind. It can be pickled, and holds no source data."""

    models: "ModelSet"
    chosen_at: pd.Timestamp
    """When their list of features was made."""

    @property
    def trained_on(self) -> pd.DataFrame:
        return self.models.trained_on

    @property
    def details(self) -> dict[str, Any]:
        return self.models.details

    def predict(self, kind: "Kind", features: pd.DataFrame) -> pd.DataFrame:
        return self.models.predict(kind.at(self.chosen_at).problem, features)

    def reasons(self, kind: "Kind", features: pd.DataFrame) -> pd.Series:
        return self.models.reasons(kind.at(self.chosen_at).problem, features)


class Kind(ProjectRows, ABC):
    """Rows `(entity, as_of)` and their labels. Times in frames and arguments are zoned timestamps."""

    score_column = "prediction"
    """The output that says how likely or how large a row's outcome is."""
    is_censored = False
    """Whether a label may only say that the outcome had not come yet."""

    def __init__(self, history: History) -> None:
        super().__init__(history)
        self.entry = KINDS[history.spec.predict.kind]
        self._earlier: dict[pd.Timestamp, Kind] = {}

    @property
    def label_id_columns(self) -> list[str]:
        """The columns that name a label or a prediction. Events without a key may share them."""
        return self.id_columns

    @property
    def list_column(self) -> str:
        """What the rows that are ranked together share. Events are ranked by cutoff, and a population at each point."""
        return "cutoff" if self.spec.row_table else "as_of"

    @property
    def labels_a_row(self) -> int:
        """Each row's labels are together, in the rows' order, and so are each model's predictions."""
        return 1

    @property
    @abstractmethod
    def target(self) -> Target: ...

    @property
    def plain_target(self) -> Target:
        """What `plain` makes of the labels."""
        return self.target

    @property
    def horizon(self) -> Duration | None:
        """How far a label looks ahead, where that is fixed."""
        return self.spec.label_window.length if self.spec.label_window else None

    def label_window(self, as_of: pd.Timestamp) -> tuple[pd.Timestamp, pd.Timestamp] | None:
        if not (window := self.spec.label_window):
            return None
        start = self.calendar.after(as_of, window.gap)
        return start, self.calendar.after(start, window.length)

    @cached_property
    def score_from(self) -> pd.Timestamp:
        """The first cutoff with a model. Where none has enough closed labels yet, the one after the last."""
        if self.spec.cutoffs.score_from:
            wanted = self.calendar.cutoff(self.spec.cutoffs.score_from)
            return next((cutoff for cutoff in self.cutoffs if cutoff >= wanted), wanted)
        for cutoff in self.cutoffs[1:]:
            if self.can_train(self.labels(self.rows_before(cutoff), cutoff)):
                return cutoff
        return self.calendar.after(self.cutoffs[-1], self.spec.cutoffs.every)

    def can_train(self, labels: pd.DataFrame) -> bool:
        """Whether these labels are enough for a first model."""
        return why_untrainable(labels["label"].dropna(), self.target) is None

    @abstractmethod
    def labels(self, rows: pd.DataFrame, known_at: pd.Timestamp | None = None) -> pd.DataFrame:
        """The id columns, `label` and `label_known_at` as they were known at `known_at` (default: now).

        A label that had not closed is missing. Rows keep their order and index; a forecast repeats each by distance.
        """

    def plain(self, labelled: pd.DataFrame) -> pd.DataFrame:
        """Known labels, and any predictions beside them, as a `plain_target`, each with its `weight`."""
        return labelled.assign(weight=1.0)

    def label_rates(self, known: pd.DataFrame) -> dict[str, Rate]:
        """What should be steady from one cutoff's known labels to the next's, by its name in words."""
        labels = known["label"]
        if self.target != "multiclass":
            return {"The mean label": Rate(labels.mean(), labels.std(ddof=0), len(labels))}
        shares = labels.value_counts(normalize=True)
        return {f'The share of "{name}"': Rate(p, sqrt(p * (1 - p)), len(labels)) for name, p in shares.items()}

    def ranking_keys(self, best: pd.DataFrame) -> list[pd.Series]:
        """A value for each row, from one model's predictions. The smallest is first, and the last key counts most."""
        if self.target == "multiclass":
            return [-best.filter(regex=f"^{PROBABILITY_PREFIX}").max(axis="columns")]
        return [-best["prediction"]]

    def for_people(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """Without the columns that only programs read."""
        return predictions

    def notes(self, fitted: Fitted, features: pd.DataFrame) -> list[str]:
        """What people should hear about the predictions for these rows."""
        return []

    @property
    def has_totals(self) -> bool:
        return False

    def totals(self, best: pd.DataFrame, details: dict[str, Any]) -> pd.DataFrame:
        """The sums over groups of one cutoff's predictions and labels, given the `details` of its models."""
        raise NotImplementedError

    @cached_property
    def feature_lists(self) -> dict[pd.Timestamp, dict[str, Feature]]:
        """Each list of features, by the cutoff from which it serves."""
        return feature_lists(self)

    @property
    def chosen_at(self) -> pd.Timestamp:
        """The instant whose visible data decided `features`."""
        return max(self.feature_lists)

    @property
    def features(self) -> dict[str, Feature]:
        """Every feature of the latest list, by name: the spec's, and the automatic ones."""
        return self.feature_lists[self.chosen_at]

    def at(self, cutoff: pd.Timestamp) -> "Kind":
        """The kind as a run at this cutoff had it: with the features that serve the cutoff."""
        chosen_at = max((each for each in self.feature_lists if each <= cutoff), default=min(self.feature_lists))
        if chosen_at == self.chosen_at:
            return self
        if chosen_at not in self._earlier:
            earlier = self._earlier[chosen_at] = type(self)(self.history)
            earlier.cutoffs, earlier.score_from, earlier._rows = self.cutoffs, self.score_from, self._rows
            earlier.feature_lists = {each: listed for each, listed in self.feature_lists.items() if each <= chosen_at}
        return self._earlier[chosen_at]

    def automatic_features(self, cutoff: pd.Timestamp) -> dict[str, Feature]:
        """The features derived from the declared tables, from what was visible at the cutoff."""
        return choose_features(self, cutoff)

    @cached_property
    def descriptions(self) -> dict[str, str]:
        """Each feature in words: "number of days_off rows in the last 90 days"."""
        return describe_all(self.spec, self.features)

    def with_features(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows, in their order, with a column for each stored feature."""
        return beside(rows, compute(self.history, self.features, rows).values)

    def unstored_inputs(self, history: History, rows: pd.DataFrame) -> pd.DataFrame:
        """What the models read for these rows besides their features, taken from `history`, for the replay check."""
        return pd.DataFrame(index=rows.index)

    def sensitive_groups(self, rows: pd.DataFrame) -> pd.DataFrame:
        """For each row, the value of each `sensitive` column at its `as_of`."""
        query, groups = QueryRows(self.history, rows), {}
        for name, table in self.spec.tables.items():
            for column in (column for column, declared in table.columns.items() if declared.sensitive):
                if name == self.spec.row_table:
                    own = self.occurrences.table_rows(rows, NEVER)
                    groups[column] = pick(column_of(self.history, name, column), own)
                elif entity_link(self.spec, name):
                    groups[column] = query.latest(Field(name, column)).apply("last")
        return pd.DataFrame({name: each.set_axis(rows.index) for name, each in groups.items()}, index=rows.index)

    def input_columns(self, features: pd.DataFrame) -> list[str]:
        """The columns that models read. An id is one of them only where it is also `given`."""
        return [name for name in features if name not in self.id_columns or name in self.features]

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(self.spec, self.calendar, self.cutoffs, self.score_from)

    @cached_property
    def problem(self) -> "Problem":
        return self.entry.problem(self)

    def fit(self, features: pd.DataFrame, cutoff: pd.Timestamp) -> Fitted:
        """The cutoff's models, from the stored feature rows before it. Raises `CannotTrain` with the reason."""
        return Fitted(fit_models(self.problem, features, cutoff), self.chosen_at)

    @abstractmethod
    def metrics(self, scored: pd.DataFrame) -> dict[str, float]:
        """Each metric of one model at one cutoff, from its predictions beside their known labels."""
