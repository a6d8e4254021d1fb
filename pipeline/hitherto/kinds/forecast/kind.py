"""Rows are series x point. Labels and predictions repeat each by distance."""

import math
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from hitherto.catalog.metrics import metrics_for
from hitherto.errors import InputError
from hitherto.features.population import spell_ends
from hitherto.features.query import QueryRows
from hitherto.history import History
from hitherto.kinds.base import Fitted, Kind, Target
from hitherto.kinds.forecast.automatic import automatic_features
from hitherto.kinds.forecast.groups import totals_of
from hitherto.kinds.forecast.intervals import quantile_columns
from hitherto.kinds.forecast.kernels import Integers, Values
from hitherto.kinds.forecast.metrics import Scales, bias, coverages, error
from hitherto.kinds.forecast.plans import Plan, plans_of
from hitherto.kinds.forecast.series import Series, check_frequency, grid_of
from hitherto.lazy import Lazy
from hitherto.spec.duration import NO_TIME, Duration
from hitherto.spec.features import Feature
from hitherto.spec.forecast import ForecastQuestion
from hitherto.time.calendar import NEVER, Instants
from hitherto.time.coverage import Coverage
from hitherto.time.grid import Grid, MonthGrid, Periods, calendar_seasons, periods_in

LONGEST_SCALE = 10_000
MAX_ROWS_A_CUTOFF = 30_000_000
REPLAYED_PERIODS = 60
notes_on = Lazy("hitherto.kinds.forecast.notes:notes_on")


class Forecast(Kind):
    needs_earlier_rows = False

    @property
    def question(self) -> ForecastQuestion:
        assert isinstance(self.spec.predict, ForecastQuestion)
        return self.spec.predict

    @property
    def target(self) -> Target:
        return "number"

    @property
    def label_id_columns(self) -> list[str]:
        return [*self.id_columns, "distance", "time"]

    @property
    def labels_a_row(self) -> int:
        return len(self.distances)

    @property
    def horizon(self) -> Duration:
        return self.grid.step * self.question.distances[1]

    @cached_property
    def distances(self) -> Integers:
        return np.arange(self.question.distances[0], self.question.distances[1] + 1)

    @cached_property
    def grid(self) -> Grid:
        return grid_of(self.history)

    @cached_property
    def series(self) -> Series:
        series = Series.of(self.history, self.question, self.grid)
        check_frequency(series, self.question, self.grid)
        return series

    @cached_property
    def plans(self) -> list[Plan]:
        return plans_of(self)

    @cached_property
    def lead(self) -> int:
        """The periods before a point that cannot be used, for `blind`, or while the table's rows arrive."""
        table = self.spec.tables[self.question.table]
        arriving = table.delay
        if self.question.combines_rows and table.recorded and (settle := self.coverage(self.score_from).settle):
            arriving = Duration(math.ceil(table.delay.days + settle.days), "d")
        return max(periods_in(length, self.grid.step) for length in (self.question.blind, arriving))

    def coverage(self, known_at: pd.Timestamp | None) -> Coverage:
        """A period that is one row is whole when that row arrives, so no wait is inferred for it."""
        found = super().coverage(known_at)
        return found if self.question.combines_rows else replace(found, settle=self.question.settle or NO_TIME)

    @property
    def furthest(self) -> int:
        """The most periods on the project's clock by which a target can lie beyond the last usable one."""
        return self.lead + int(self.distances[-1]) + self.grid.clock_change

    @cached_property
    def reach(self) -> int | None:
        """The usable periods within `lookback`, where that is set."""
        lookback = self.question.lookback
        return max(periods_in(lookback, self.grid.step) - self.lead, 1) if lookback else None

    @cached_property
    def scale_season(self) -> int:
        """MASE's season. No test chooses it, so that the metric means the same at every cutoff."""
        return min(self.question.seasons or calendar_seasons(self.grid.step), default=1)

    def points(self, cutoff: pd.Timestamp) -> list[pd.Timestamp]:
        """The start of each period in the cutoff's span, or of the first one from each of `cutoffs.points`."""
        end = self.calendar.instant(self.calendar.after(cutoff, self.spec.cutoffs.every))
        latest = min(end - 1, self.calendar.instant(self.history.ready_until))
        asked = super().points(cutoff) if self.spec.cutoffs.points else [cutoff]
        periods = np.unique(self.grid.containing(self.calendar.instants(asked) - 1) + 1)
        if not self.spec.cutoffs.points:
            periods = np.arange(periods[0], self.grid.containing(np.array([latest]))[0] + 1)
        starts = self.grid.start(periods)
        return list(self.calendar.stamps(starts[starts <= latest]))

    @cached_property
    def score_from(self) -> pd.Timestamp:
        """Where no cutoff can train, the last that has rows, since smoothing needs no labels."""
        first = super().score_from
        if first <= self.cutoffs[-1] or self.spec.cutoffs.score_from:
            return first
        return next((cutoff for cutoff in reversed(self.cutoffs) if len(self.rows(cutoff))), first)

    def can_train(self, labels: pd.DataFrame) -> bool:
        from hitherto.kinds.forecast.problem import inner_split

        closed = labels[labels["label"].notna()]
        as_of, known_at = (self.calendar.instants(closed[name]) for name in ("as_of", "label_known_at"))
        return bool(inner_split(as_of, known_at))

    def automatic_features(self, cutoff: pd.Timestamp) -> dict[str, Feature]:
        budget = self.spec.automatic.budget if self.spec.automatic else None
        return dict(list(automatic_features(self).items())[:budget])

    def last_usable(self, as_of: Instants) -> Periods:
        return self.grid.containing(as_of) - 1 - self.lead

    def windows(self, rows: pd.DataFrame, width: int) -> Values:
        """Each row's latest `width` usable periods on the project's clock, as they stood at its `as_of`."""
        as_of = self.calendar.instants(rows["as_of"])
        read = partial(self.series.windows, rows, seen=as_of)
        return self.grid.read_on_clock(read, self.last_usable(as_of), width, 0)

    def unstored_inputs(self, history: History, rows: pd.DataFrame) -> pd.DataFrame:
        """The series' latest periods, and the plans for the nearest, the middle and the furthest distance."""
        series = self.series if history is self.history else Series.of(history, self.question, self.grid)
        query = QueryRows(history, rows)
        last = self.last_usable(query.as_of)
        names = [f"{self.question.of} at lag {self.lead + back}" for back in range(REPLAYED_PERIODS, 0, -1)]
        inputs = dict(zip(names, series.windows(rows, last, len(names), query.as_of).T, strict=True))
        for plan, distance in product(self.plans, self.distances[[0, len(self.distances) // 2, -1]]):
            target = last + self.lead + distance
            values = (
                plan.windows(self.grid, query, target, 1)[:, 0]
                if plan.is_numeric
                else plan.category(self.grid, query, target).array
            )
            inputs[f"{plan.words} at distance {distance}"] = values
        return pd.DataFrame(inputs, index=rows.index)

    def check_size(self, rows: int, outputs: str, each: int = 1) -> None:
        """Refuses, before they fill the memory, too many outputs for one cutoff's `rows`."""
        if (size := rows * len(self.distances) * each) > MAX_ROWS_A_CUTOFF:
            raise InputError(
                f"cutoffs.points: {rows:,} series and points at {len(self.distances):,} distances make {size:,} "
                f"{outputs} for one cutoff, and the limit is {MAX_ROWS_A_CUTOFF:,}. Set cutoffs.points to a longer "
                "step, shorten cutoffs.every, or ask for fewer distances."
            )

    def rows_at(self, points: list[pd.Timestamp]) -> pd.DataFrame:
        rows = super().rows_at(points)
        self.check_size(len(rows), "labels")
        return rows

    def targets(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The label's id columns: each row, repeated by distance."""
        starts, point = self._starts(rows)
        repeated = rows[self.id_columns].iloc[np.repeat(np.arange(len(rows)), len(self.distances))]
        times = self.calendar.stamps(starts[point, :-1].ravel())
        return repeated.assign(distance=np.tile(self.distances, len(rows)), time=times)

    def labels_by_distance(self, rows: pd.DataFrame, known_at: pd.Timestamp | None) -> tuple[Values, Instants]:
        """The labels as they were known at `known_at`, and when each closes: a line a row, a column a distance."""
        starts, point = self._starts(rows)
        closes = self.closing_times(starts[:, 1:].ravel(), known_at).reshape(len(starts), len(self.distances))
        covered = self.coverage(known_at).covers(starts[:, :-1], starts[:, 1:])
        seen = NEVER if known_at is None else self.calendar.instant(known_at)
        last = self.grid.containing(starts[:, -2])[point]
        labels = self.series.windows(rows, last, len(self.distances), np.full(len(rows), seen), from_first_row=False)
        labels[((closes > self.closed_by(known_at)) | ~covered)[point]] = np.nan
        if self.spec.population:
            labels[starts[point, :-1] >= spell_ends(self.history, rows, seen)[:, None]] = np.nan
        return labels, closes[point]

    def labels(self, rows: pd.DataFrame, known_at: pd.Timestamp | None = None) -> pd.DataFrame:
        labels, closes = self.labels_by_distance(rows, known_at)
        return self.targets(rows).assign(label=labels.ravel(), label_known_at=self.calendar.stamps(closes.ravel()))

    def ranking_keys(self, best: pd.DataFrame) -> list[pd.Series]:
        """Series are ranked by their total."""
        return [-best.groupby(np.arange(len(best)) // self.labels_a_row)["prediction"].sum()]

    def for_people(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """Without the periods that never exist."""
        return predictions.dropna(subset="prediction")

    def notes(self, fitted: Fitted, features: pd.DataFrame) -> list[str]:
        return [*fitted.details["notes"], *notes_on(self, fitted.models.outputs, features)]

    @property
    def has_totals(self) -> bool:
        return bool(self.question.totals)

    def totals(self, best: pd.DataFrame, details: dict[str, Any]) -> pd.DataFrame:
        return totals_of(self, best, details["totals"])

    def past(self, rows: pd.DataFrame, periods: int) -> pd.DataFrame:
        """The id columns, `time` and `value` of each row's latest periods, as they stood at its `as_of`."""
        numbers = self.last_usable(self.calendar.instants(rows["as_of"]))[:, None] + np.arange(1 - periods, 1)
        repeated = rows[self.id_columns].iloc[np.repeat(np.arange(len(rows)), periods)].reset_index(drop=True)
        times = self.calendar.stamps(self.grid.start(numbers).ravel())
        return repeated.assign(time=times, value=self.windows(rows, periods).ravel())

    def metrics(self, scored: pd.DataFrame) -> dict[str, float]:
        scored = scored.dropna(subset="prediction")
        return self._metrics(scored, self._scales(scored)) if len(scored) else {}

    def metrics_by_distance(self, scored: pd.DataFrame) -> pd.DataFrame:
        """`distance`, and a column for each metric of one model's scored rows."""
        scored = scored.dropna(subset="prediction")
        scales, groups = self._scales(scored), scored.groupby("distance").indices
        return pd.DataFrame(
            [{"distance": at} | self._metrics(scored.iloc[own], scales[own]) for at, own in groups.items()]
        )

    def _metrics(self, scored: pd.DataFrame, scales: Scales) -> dict[str, float]:
        labels, forecasts = scored["label"].to_numpy(), scored["prediction"].to_numpy()
        errors = {name: error(name, labels, forecasts, scales) for name in metrics_for(self.question.kind)}
        errors["bias"] = bias(labels, forecasts)
        defined = {name: value for name, value in errors.items() if np.isfinite(value)}
        return defined | coverages(scored, quantile_columns(self.question.quantiles))

    def _scales(self, scored: pd.DataFrame) -> Scales:
        """For each row, from all of its series' history at the start of its point's month."""
        months = MonthGrid(self.calendar, Duration(1, "mo"))
        keys = scored[self.spec.entity].assign(
            as_of=months.start(months.containing(self.calendar.instants(scored["as_of"])))
        )
        groups = keys.groupby(self.id_columns, sort=False, observed=True).ngroup().to_numpy()
        distinct = keys.drop_duplicates()
        last = self.last_usable(seen := distinct["as_of"].to_numpy())
        width = int(np.clip(last.max(initial=0) + 1 - self.series.periods.min(initial=NEVER), 2, LONGEST_SCALE))
        scales = Scales(np.empty(len(distinct)), np.empty(len(distinct)))
        for start in range(0, len(distinct), size := 2_000_000 // width):
            part = slice(start, start + size)
            found = Scales.of(self.series.windows(distinct[part], last[part], width, seen[part]), self.scale_season)
            scales.absolute[part], scales.squared[part] = found.absolute, found.squared
        return scales[groups]

    def _starts(self, rows: pd.DataFrame) -> tuple[Instants, Integers]:
        """For each distinct point, the start of each target period and the end of the last; and each row's point."""
        point, instants = pd.factorize(self.calendar.instants(rows["as_of"]))
        ahead = np.arange(self.distances[0] - 1, self.distances[-1] + 1)
        return self.grid.start(self.grid.containing(instants)[:, None] + ahead), point
