"""The time-to-event kind: its censored labels, and the way to its models and metrics."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from hitherto.catalog.metrics import metrics_for
from hitherto.features.population import spell_ends
from hitherto.kinds.base import Kind, Rate, Target
from hitherto.kinds.time_to_event.curves import SurvivalCurves
from hitherto.kinds.time_to_event.durations import Durations, Floats
from hitherto.kinds.time_to_event.ways_out import has_other_ways_out, ways_out
from hitherto.learn.examples import why_untrainable
from hitherto.metrics.measures import lists_of
from hitherto.spec.duration import NO_TIME, Duration
from hitherto.spec.links import date_clock, time_column
from hitherto.spec.time_to_event import TimeToEventQuestion
from hitherto.time.calendar import NEVER, Instants
from hitherto.time.table import ONE_DAY

# From here on a chance reads ">99.9%", and its further digits mean nothing.
ALL_BUT_CERTAIN = 0.9995


class TimeToEvent(Kind):
    score_column = "probability"
    is_censored = True

    @property
    def target(self) -> Target:
        return "duration"

    @property
    def plain_target(self) -> Target:
        return "binary"

    @property
    def question(self) -> TimeToEventQuestion:
        assert isinstance(self.spec.predict, TimeToEventQuestion)
        return self.spec.predict

    @property
    def horizon(self) -> Duration:
        return self.question.horizon

    @property
    def resolution(self) -> float:
        """The days that an event's time covers: 1 for a date, more for a period, and 0 for a timestamp."""
        return self._covered.days

    def horizon_days(self, rows: pd.DataFrame) -> Floats:
        """Each row's horizon, which differs from month to month."""
        as_of = self.calendar.instants(rows["as_of"])
        return self.calendar.days_between(as_of, self.calendar.shift(as_of, self.horizon))

    def labels(self, rows: pd.DataFrame, known_at: pd.Timestamp | None = None) -> pd.DataFrame:
        """The days until the event if `observed`, or else the days for which the row was watched without one.

        Watching ends when the entity leaves the population, or at a hole or the end of the data known at `known_at`.
        The label of a row that had not been watched at all, or whose own event does not stand, is missing. Where it
        left in another way, `exit` says how, and `ruled_out_for` how many days of the horizon have since been watched.
        """
        calendar, seen = self.calendar, self.closed_by(known_at)
        as_of, coverage = calendar.instants(rows["as_of"]), self.coverage(known_at)
        next_hole = coverage.watched_until(as_of, self.horizon)
        watched_until = np.minimum(self._watched_until(seen, coverage.settle), next_hole)
        event = self.outcomes(rows, as_of, np.maximum(as_of, watched_until), seen).first_time()
        left = spell_ends(self.history, rows, seen)
        observed = (event < NEVER) & (self._as_exits_are_written(event) <= left)
        end = np.where(observed, event, np.minimum(left, watched_until))
        settled = self.closing_times(calendar.shift(end, self._covered), known_at)
        closed = np.where(observed | (left < watched_until), np.minimum(settled, seen), seen)
        watched = (as_of < watched_until) & self.events_stand(rows, calendar.stamp(seen))
        labels = rows[self.id_columns].assign(
            label=np.where(watched, np.maximum(calendar.days_between(as_of, end), 0), np.nan),
            label_known_at=calendar.stamps(np.where(watched, np.maximum(closed, as_of), NEVER)),
            observed=np.where(watched, observed, np.nan),
        )
        if not self.has_competing_exits:
            return labels
        has_left = watched & ~observed & (left < watched_until)
        followed = calendar.days_between(as_of, np.minimum(calendar.shift(as_of, self.horizon), watched_until))
        return labels.assign(
            exit=pd.Series(ways_out(self.history, rows, end, seen), rows.index, "str").where(has_left).array,
            ruled_out_for=np.where(has_left, followed, np.nan),
        )

    @cached_property
    def has_competing_exits(self) -> bool:
        return self.question.competing_exits and has_other_ways_out(self.spec)

    def waits(self, labels: pd.DataFrame) -> Durations:
        """What predictions are judged by. One who left in another way is known to go on without the event."""
        durations = Durations.of(labels, self.resolution)
        if not self.has_competing_exits:
            return durations
        return replace(durations, days=np.fmax(durations.days, labels["ruled_out_for"].to_numpy()))

    def waits_while_there(self, labels: pd.DataFrame) -> Durations:
        """What the event's hazard is learned from. One who left was there for half of that day."""
        durations = Durations.of(labels, self.resolution)
        if not self.has_competing_exits:
            return durations
        return replace(durations, days=durations.days + labels["exit"].notna().to_numpy() * min(self.resolution, 1) / 2)

    def can_train(self, labels: pd.DataFrame) -> bool:
        return why_untrainable(labels.loc[labels["observed"] == 1, "label"], "number") is None

    def plain(self, labelled: pd.DataFrame) -> pd.DataFrame:
        """Whether the event came within the horizon, with weights that make up for censoring."""
        from hitherto.kinds.time_to_event.metrics import outcomes_by

        happened, weights = outcomes_by(1.0, self.waits(labelled), self.horizon_days(labelled))
        return labelled.assign(label=happened, prediction=labelled.get("probability"), weight=weights)

    def label_rates(self, known: pd.DataFrame) -> dict[str, Rate]:
        """By time watched, or the latest cutoffs would always seem to have too few events."""
        events = int(known["observed"].sum())
        rate = 1000 * events / max(known["label"].sum(), 1)
        return {"The number of events per 1,000 days watched": Rate(rate, rate, events + 1)}

    def ranking_keys(self, best: pd.DataFrame) -> list[pd.Series]:
        """The likeliest first. Of those that are all but certain, the soonest."""
        return [best["prediction"], -best["probability"].clip(upper=ALL_BUT_CERTAIN)]

    def for_people(self, predictions: pd.DataFrame) -> pd.DataFrame:
        return predictions[[name for name in predictions if not str(name).startswith("cumulative_hazard_")]]

    def horizon_closes(self, as_of: Instants, known_at: pd.Timestamp) -> Instants:
        """When it is known whether the event came within the horizon."""
        return self.closing_times(self.calendar.shift(as_of, self.horizon), known_at)

    def metrics(self, scored: pd.DataFrame) -> dict[str, float]:
        from hitherto.kinds.time_to_event.metrics import Scorer

        if scored.empty:
            return {}
        scorer = Scorer(self.waits(scored), self.horizon_days(scored), lists_of(scored, self.list_column))
        curves = SurvivalCurves.from_predictions(scored)
        scores = {name: scorer.score(name, curves) for name in metrics_for("time_to_event")}
        return {name: value for name, value in scores.items() if np.isfinite(value)}

    @cached_property
    def _covered(self) -> Duration:
        name, column = self.spec.predict.table, self.spec.predict.column
        if date_clock(self.spec, name, column) is None and (period := self.spec.tables[name].period):
            return period
        return ONE_DAY if time_column(self.spec, name, column).type == "date" else NO_TIME

    def _watched_until(self, seen: int, settle: Duration) -> int:
        """Every event before this had arrived and settled by `seen`. A day or period counts only once it is whole."""
        shift, table = self.calendar.shift, self.history.tables[self.spec.predict.table]
        until = shift(shift(np.array([seen]), -settle), -table.spec.delay)
        if self._covered and self._covered == table.spec.period:
            ended = table.at[(table.known < seen) & (table.at < until[0])]
            if len(ended):
                edges = self.calendar.steps(
                    self.calendar.stamp(ended.max() + 1), self._covered, self.calendar.stamp(until[0])
                )
                return self.calendar.instant(edges[-1])
        return int((self.calendar.start_of_day(until) if self._covered else until)[0])

    def _as_exits_are_written(self, events: Instants) -> Instants:
        """Where leaving has only a date, an event at any time of that day came before it."""
        exits = self.spec.exits
        is_dated = exits and time_column(self.spec, exits.table, exits.column).type == "date"
        return self.calendar.start_of_day(events) if is_dated else events
