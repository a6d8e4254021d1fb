"""What is planned for each period, as it was known at any instant."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.features.index import written_at
from hitherto.features.query import QueryRows
from hitherto.kinds.forecast.automatic import input_columns
from hitherto.kinds.forecast.kernels import Mask, Values, mean_of, read_plan
from hitherto.spec.duration import Duration
from hitherto.spec.features import Aggregate
from hitherto.spec.links import clock_of, shared_id
from hitherto.time.calendar import NEVER
from hitherto.time.grid import Grid, Periods, length_of

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

# A plan that this share of a series' periods had is one that every period should have, unlike a list of offers.
USUALLY_PLANNED = 0.95


@dataclass(frozen=True)
class Plan:
    """A column of a table that is known `ahead`, or, with the type `count`, the number of its rows or dates."""

    of: str
    type: str
    covers: Duration | None
    """How long one of its rows lasts."""

    @property
    def table(self) -> str:
        return self.of.partition(".")[0]

    @property
    def is_numeric(self) -> bool:
        return self.type != "category"

    @property
    def words(self) -> str:
        return f"the {'number of ' * (self.type == 'count')}{self.of} planned"

    def windows(self, grid: Grid, query: QueryRows, last: Periods, width: int) -> Values:
        """Its mean, or count, in each row's `width` periods up to `last`. NaN where nothing was planned."""
        feature, history = Aggregate(of=self.of, agg="count", by=shared_id(query.spec, self.table)), query.history
        stream, grouped = query.events(feature)

        def events() -> tuple[np.ndarray, ...]:
            written = written_at(history, self.table, clock_of(history.spec, self.table, feature.column))[stream.rows]
            # A row counts in the periods whose middles it covers, or else in the one that holds its own middle.
            half = np.minimum(stream.at - written, length_of(grid.step) * 9 // 10) // 2
            first = grid.containing(written + half)
            frame = history.tables[self.table].frame
            values = np.ones(len(stream)) if self.type == "count" else frame[feature.column].to_numpy()[stream.rows]
            until = np.full(len(stream), NEVER) if stream.until is None else stream.until
            arrays = stream.starts, first, np.maximum(first, grid.containing(stream.at - half)), stream.known, until
            return tuple(np.array(array) for array in (*arrays, values))

        groups, seen = stream.groups_of(grouped.keys)[grouped.keys.codes], np.array(query.seen)
        arrays = (*history.once((self, grid), events), groups, np.array(last), seen)
        return read_plan(*arrays, width, self.type != "count")  # type: ignore[call-arg, arg-type]

    def category(self, grid: Grid, query: QueryRows, periods: Periods) -> pd.Series:
        start, end = grid.start(periods), grid.start(periods + 1)
        if self.covers:
            # A row counts at its last instant, which for a weekly plan lies beyond most of the days that it covers.
            end = np.maximum(end, query.calendar.shift(start, self.covers))
        return query.between(self.of, None, start, end).apply("last")


def plans_of(kind: "Forecast") -> list[Plan]:
    plans = []
    for name, table in kind.spec.tables.items():
        time = table.columns.get(table.time or "")
        covers = table.period or (Duration(1, "d") if time and time.type == "date" else None)
        if table.ahead:
            plans.append(Plan(name, "count", covers))
        for label, column in input_columns(kind, table).items():
            if column.is_date and column.known == "ahead":
                plans.append(Plan(f"{name}.{label}", "count", Duration(1, "d") if column.type == "date" else None))
            elif table.ahead and column.type in ("number", "flag", "category") and not table.hidden_with(label):
                plans.append(Plan(f"{name}.{label}", column.type, covers))
    return plans


@dataclass(frozen=True)
class Planned:
    """Rows by numeric plans by periods: those of some windows, and then those ahead."""

    plans: list[Plan]
    values: Values
    """Without gaps. A plan that is usually there has its mean in them, and any other has zero."""
    ran_out: Mask
    """The periods ahead that lie beyond the end of a plan that is usually there."""

    @classmethod
    def of(cls, kind: "Forecast", rows: pd.DataFrame, running: Mask, ahead: int, forget: bool = False) -> "Planned":
        """`running` marks the periods of each row's window that have a value. `forget` runs every plan out."""
        plans, width = [plan for plan in kind.plans if plan.is_numeric], running.shape[1]
        values = np.empty((len(rows), len(plans), width + ahead))
        if plans:
            query = QueryRows(kind.history, rows[kind.id_columns])
            for at, plan in enumerate(plans):
                read = partial(plan.windows, kind.grid, query)
                values[:, at] = kind.grid.read_on_clock(read, kind.last_usable(query.as_of), width, ahead)
        present, running = np.isfinite(values), running[:, None]
        had = (present[:, :, :width] & running).sum(axis=2, keepdims=True)
        usual = (had >= USUALLY_PLANNED * running.sum(axis=2, keepdims=True)) & (had > 1)
        goes_on = np.maximum.accumulate(present[:, :, : width - 1 : -1], axis=2)[:, :, ::-1]
        ran_out = usual & (forget | ~goes_on)
        present[:, :, width:] &= ~ran_out
        return cls(plans, np.where(present, values, np.where(usual, mean_of(values[:, :, :width]), 0)), ran_out)


def coefficients(plans: Values, values: Values) -> Values:
    """Each row's ridge regression of its values, which may have gaps, on its plans. A line a row, a figure a plan."""
    present, variances = np.isfinite(values), plans.var(axis=2)
    counts = np.maximum(present.sum(axis=1), 1)[:, None, None]
    plans = plans * present[:, None]
    plans = (plans - plans.sum(axis=2, keepdims=True) / counts) * present[:, None]
    products = plans @ plans.transpose(0, 2, 1)
    # A plan that has not varied, but for rounding, has no effect.
    penalties = np.where(variances > 1e-12, (2 + plans.shape[1]) * variances, 1.0)
    system = products + penalties[:, :, None] * np.eye(plans.shape[1])
    return np.linalg.solve(system, plans @ np.nan_to_num(values)[:, :, None])[:, :, 0]
