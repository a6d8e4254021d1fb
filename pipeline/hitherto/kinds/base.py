"""What every kind of problem supplies, and what they share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.catalog.kinds import KINDS
from hitherto.catalog.metrics import PROBABILITY_PREFIX
from hitherto.errors import InputError
from hitherto.features.compute import compute
from hitherto.features.coverage import outcome_monitor
from hitherto.features.describe import describe_all
from hitherto.features.index import column_of, pick
from hitherto.features.population import is_member, population_at
from hitherto.features.query import QueryRows
from hitherto.features.slices import WindowSlice
from hitherto.features.streams import Places
from hitherto.features.window import Window
from hitherto.frames import beside, stack
from hitherto.history import History
from hitherto.kinds.cutoffs import allowed_cutoffs, points_in
from hitherto.kinds.feature_lists import feature_lists
from hitherto.kinds.occurrences import Occurrences, naming_columns
from hitherto.lazy import Lazy
from hitherto.learn.examples import why_untrainable
from hitherto.learn.schedule import Schedule
from hitherto.spec.duration import Duration
from hitherto.spec.features import Feature
from hitherto.spec.links import Field, date_clock, entity_link, listing_tables
from hitherto.spec.rows import event_time
from hitherto.time.calendar import NEVER, Instants
from hitherto.time.coverage import Coverage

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


class Kind(ABC):
    """Rows `(entity, as_of)` and their labels. Times in frames and arguments are zoned timestamps."""

    score_column = "prediction"
    """The output that says how likely or how large a row's outcome is."""
    is_censored = False
    """Whether a label may only say that the outcome had not come yet."""

    needs_earlier_rows = True
    """Whether its models must learn from rows before their cutoff, and so cannot serve the first."""

    def __init__(self, history: History) -> None:
        self.entry = KINDS[history.spec.predict.kind]
        self.history = history
        self.spec = history.spec
        self.calendar = history.calendar
        self._rows: dict[pd.Timestamp, pd.DataFrame] = {}
        self._earlier: dict[pd.Timestamp, Kind] = {}

    @property
    def id_columns(self) -> list[str]:
        """The columns that name a row: the entity, `as_of`, and for an event its table's key or its `occurrence`."""
        return [*self.spec.entity, *naming_columns(self.spec), "as_of"]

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
    def cutoffs(self) -> list[pd.Timestamp]:
        """Every cutoff that the spec and the data allow."""
        return allowed_cutoffs(self.history, self.needs_earlier_rows)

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

    def points(self, cutoff: pd.Timestamp) -> list[pd.Timestamp]:
        """The instants in the cutoff's span that get rows, up to `complete_until`."""
        return points_in(self.history, cutoff, self.spec.cutoffs.points)

    def rows(self, cutoff: pd.Timestamp) -> pd.DataFrame:
        """The id columns and `given` columns of the cutoff's rows, sorted by `as_of` and then by entity."""
        if cutoff not in self._rows:
            if self.spec.row_table:
                rows = self.occurrences.between(cutoff, self.calendar.after(cutoff, self.spec.cutoffs.every))
                # A schedule runs on past the data, and so do events while another table has stopped. Those rows wait.
                if event_time(self.spec) or self.history.ready_until < self.history.complete_until:
                    rows = rows[rows["as_of"] <= self.history.ready_until]
                rows = self._members(rows)
            else:
                rows = self.rows_at(self.points(cutoff))
            self._rows[cutoff] = rows
            if len(self._rows) == len(self.cutoffs) and not any(map(len, self._rows.values())):
                raise InputError(self._why_empty())
        return self._rows[cutoff]

    def _members(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[is_member(QueryRows(self.history, rows))].reset_index(drop=True) if self.spec.population else rows

    def events_to_predict(self, at: pd.Timestamp) -> pd.DataFrame:
        """The rows of the cutoff's span up to `at`. With a lead, also every other event to come, as of `at`."""
        cutoff = max(cutoff for cutoff in self.cutoffs if cutoff <= at)
        rows = self.rows(cutoff)
        rows = rows[rows["as_of"] <= at].reset_index(drop=True)
        if not (time := event_time(self.spec)):
            return rows
        events = Occurrences(self.history, self.calendar.instant(at)).events
        usual = self.calendar.stamps(
            self.calendar.shift(self.calendar.instants(events[time]), -self.spec.predict.row_lead)
        )
        # An export says what was planned beyond the lead only for today, unless it is a table of plans.
        knows_plans = at >= self.history.complete_until or bool(self.spec.tables[self.spec.predict.table].ahead)
        others = events[(events[time] > at) & ((usual < cutoff) | ((usual > at) & knows_plans))]
        return stack([rows, self._members(others.assign(as_of=at))])

    def rows_before(self, cutoff: pd.Timestamp) -> pd.DataFrame:
        """The rows of the earlier cutoffs that lie within `training.history`."""
        history = self.spec.training.history
        since = self.calendar.after(cutoff, -history) if history else self.cutoffs[0]
        reach = self.calendar.after(since, -self.spec.cutoffs.every)
        earlier = [self.rows(each) for each in self.cutoffs if reach < each < cutoff] or [self.rows(self.cutoffs[0])]
        rows = stack(earlier)
        return rows[(rows["as_of"] >= since) & (rows["as_of"] < cutoff)]

    def _why_empty(self) -> str:
        population, first, last = self.spec.population, self.cutoffs[0], self.cutoffs[-1]
        tables = " or ".join([self.spec.row_table] if self.spec.row_table else listing_tables(self.spec))
        settings = population.model_dump(mode="json", exclude_none=True, exclude={"of"}) if population else {}
        cause = "".join(f" and passes `{name}: {value}`" for name, value in settings.items())
        return (
            f"population: no cutoff from {first:%Y-%m} to {last:%Y-%m} has a row, as nothing in {tables} is visible "
            f"then{cause}. Check the cutoffs, the table's `time` and `recorded`, and the spelling of values."
        )

    @cached_property
    def occurrences(self) -> Occurrences:
        return Occurrences(self.history)

    def rows_at(self, points: list[pd.Timestamp]) -> pd.DataFrame:
        """The population at each of these instants."""
        return population_at(self.history, points)

    def outcomes(
        self, rows: pd.DataFrame, start: Instants, end: Instants | int, seen: pd.Timestamp | int | None
    ) -> Window:
        """The outcomes in `[start, end)`, as known at `seen` (default: now). A row's own event is not among them."""
        question, query = self.spec.predict, QueryRows(self.history, rows, NEVER if seen is None else seen)
        window = query.between(question.of, question.where, start, end)
        clock = date_clock(self.spec, question.table, question.column)
        if self.spec.row_table == question.table and clock in (None, self.occurrences.clock) and len(rows):

            def own_places(events: WindowSlice) -> Places:
                place_of = np.full(len(self.history.tables[question.table]) + 1, -1)
                visible = events.stream.visible(query.seen[0])
                place_of[events.stream.rows[visible]] = visible
                return place_of[self.occurrences.table_rows(rows, query.seen[0])]

            window.own_rows = own_places
        return window

    def events_stand(self, rows: pd.DataFrame, known_at: pd.Timestamp | None) -> NDArray[np.bool_]:
        """Whether each row's own event had been entered by `known_at` (default: now), and not moved or deleted."""
        if not self.spec.row_table:
            return np.ones(len(rows), bool)
        return self.occurrences.table_rows(rows, NEVER if known_at is None else self.calendar.instant(known_at)) >= 0

    def coverage(self, known_at: pd.Timestamp | None) -> Coverage:
        """What the outcomes covered, as far as could be told at `known_at` (default: now)."""
        found, settle = outcome_monitor(self.history).at(self.closed_by(known_at)), self.spec.predict.settle
        return found if settle is None else replace(found, settle=settle)

    def closing_times(self, ends: Instants, known_at: pd.Timestamp | None) -> Instants:
        """When the outcomes of windows that end at these instants have all arrived."""
        arrived = self.calendar.shift(ends, self.spec.tables[self.spec.predict.table].delay)
        return self.calendar.shift(arrived, self.coverage(known_at).settle)

    def closed_by(self, known_at: pd.Timestamp | None) -> int:
        """The instant up to which labels have closed."""
        instant = self.calendar.instant(min(known_at or self.history.complete_until, self.history.complete_until))
        return self.history.tables[self.spec.predict.table].exported_until(instant)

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

    def scorable(self, labelled: pd.DataFrame) -> pd.DataFrame:
        """The rows whose known labels are a fair sample of their time's."""
        return labelled

    @abstractmethod
    def metrics(self, scored: pd.DataFrame) -> dict[str, float]:
        """Each metric of one model at one cutoff, from its predictions beside their known labels."""
