"""The part of a kind that comes before its labels: its cutoffs, their rows, and the outcomes that follow a row."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.errors import InputError
from hitherto.features.coverage import outcome_monitor
from hitherto.features.population import is_member, population_at
from hitherto.features.query import QueryRows
from hitherto.features.slices import WindowSlice
from hitherto.features.streams import Places
from hitherto.features.window import Window
from hitherto.frames import stack
from hitherto.history import History
from hitherto.kinds.cutoffs import allowed_cutoffs, points_in
from hitherto.kinds.occurrences import Occurrences, naming_columns
from hitherto.spec.links import date_clock, listing_tables
from hitherto.spec.rows import event_time
from hitherto.time.calendar import NEVER, Instants
from hitherto.time.coverage import Coverage


class ProjectRows:
    needs_earlier_rows = True
    """Whether its models must learn from rows before their cutoff, and so cannot serve the first."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.spec = history.spec
        self.calendar = history.calendar
        self._rows: dict[pd.Timestamp, pd.DataFrame] = {}

    @property
    def id_columns(self) -> list[str]:
        """The columns that name a row: the entity, `as_of`, and for an event its table's key or its `occurrence`."""
        return [*self.spec.entity, *naming_columns(self.spec), "as_of"]

    @cached_property
    def cutoffs(self) -> list[pd.Timestamp]:
        """Every cutoff that the spec and the data allow."""
        return allowed_cutoffs(self.history, self.needs_earlier_rows)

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
