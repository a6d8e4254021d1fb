"""Each series' value in each period, as it stood at any instant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.errors import InputError
from hitherto.features.coverage import outcome_monitor
from hitherto.features.index import entity_columns
from hitherto.features.query import QueryRows
from hitherto.history import History
from hitherto.kinds.forecast.kernels import Integers, Values, read_windows
from hitherto.spec.duration import Duration
from hitherto.spec.forecast import ForecastQuestion
from hitherto.time.calendar import NEVER, Instants
from hitherto.time.coverage import Coverage, FeedMonitor
from hitherto.time.grid import Grid, Periods
from hitherto.time.patterns import in_words, infer_grid

# This many rows, evenly spaced and never adjacent, are another frequency and not a run of gaps.
ROWS_TO_SHOW_A_FREQUENCY = 12


def names_of(rows: pd.DataFrame, entity: list[str]) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(rows[entity].astype("str"))


def spelled(name: tuple[str, ...]) -> str:
    return '"' + ", ".join(name) + '"'


def grid_of(history: History) -> Grid:
    wanted = history.spec.predict.periodic(history.spec.tables)
    assert wanted
    return infer_grid(history.tables[history.spec.predict.table].written, wanted, history.calendar)


@dataclass(frozen=True)
class Series:
    """One version of a series' period for each instant at which it changed, so that a window is one short scan.

    The as-of engine gives each version's value, so revisions, delays and `where` mean what they mean everywhere.
    """

    entity: list[str]
    names: pd.MultiIndex
    bounds: Integers
    periods: Periods
    known: Instants
    """The first instant that sees each version."""
    values: Values
    stands: NDArray[np.bool_]
    gap: float
    grid: Grid
    monitor: FeedMonitor | None
    """What the table covers, where missing rows would otherwise pass for a low value."""

    @classmethod
    def of(cls, history: History, question: ForecastQuestion, grid: Grid) -> "Series":
        entity, table = history.spec.entity, history.tables[question.table]
        ids = pd.DataFrame(dict(zip(entity, entity_columns(history, question.table), strict=True)))
        codes = ids.groupby(entity, observed=True).ngroup().fillna(-1).to_numpy(np.int64)
        found, examples = np.unique(codes, return_index=True)
        distinct = ids.iloc[examples[found >= 0]]
        names = names_of(distinct, entity)
        if table.spec.period and table.spec.period.days == grid.step.days:
            _check_on_grid(history, grid, names, codes)

        series, periods, known = _changes(history, grid, codes)
        query = QueryRows(history, distinct.iloc[series].assign(as_of=history.calendar.stamps(known)))
        edges = grid.start(periods), grid.start(periods + 1)
        window = query.between(question.of, question.where, *edges)
        values = window.apply(question.agg or "last").to_numpy(float)
        # Where rows are periods, one that `where` leaves out is unknown, though a period with no row may be zero.
        counts = query.between(question.table, question.where if question.agg else None, *edges).count()
        if not question.agg and (counts > 1).any():
            raise _crowded(history, grid, names[series[np.argmax(counts > 1)]], counts, edges[0])
        bounds = np.searchsorted(series, np.arange(len(names) + 1))
        gap = 0.0 if question.zero_gaps else np.nan
        monitor = outcome_monitor(history) if question.combines_rows else None
        return cls(entity, names, bounds, periods, known, values, counts > 0, gap, grid, monitor)

    def windows(
        self, rows: pd.DataFrame, last: Periods, width: int, seen: Instants, from_first_row: bool = True
    ) -> Values:
        """For each row's series, the `width` periods up to and including `last`, as they stood at `seen`."""
        series = self.names.get_indexer(names_of(rows, self.entity))
        versions = self.bounds, self.periods, self.known, self.values, self.stands
        # Fresh, writable arrays all have one type, so the kernel is compiled once.
        arrays = (np.require(array, requirements=["C", "W"]) for array in (*versions, series, last, seen))
        values = read_windows(*arrays, width, self.gap, from_first_row)  # type: ignore[call-arg]
        if self.monitor and from_first_row:
            for some, coverage in self.monitor.lacking(seen, with_start=True):
                self._blank_uncovered(values, some, last[some], coverage)
        return values

    def _blank_uncovered(self, values: Values, rows: Integers, last: Periods, coverage: Coverage) -> None:
        width = values.shape[1]
        periods = np.arange(max(last.min() + 1 - width, self.periods.min(initial=NEVER)), last.max() + 1)
        uncovered = periods[~coverage.covers(self.grid.start(periods), self.grid.start(periods + 1))]
        for end in np.unique(last) if len(uncovered) else ():
            columns = uncovered[(uncovered > end - width) & (uncovered <= end)] - (end + 1 - width)
            values[np.ix_(rows[last == end], columns)] = np.nan


def _changes(history: History, grid: Grid, codes: Integers) -> tuple[Integers, Periods, Instants]:
    """Each series, period and instant at which the period closed or one of its rows changed, in that order."""
    table = history.tables[history.spec.predict.table]
    periods = grid.containing(table.at)
    closed = history.calendar.shift(grid.start(periods + 1), table.spec.delay)
    parts = []
    for times in (table.known, *table.revealed.values(), *([] if table.until is None else [table.until])):
        seen = np.maximum(times + 1, closed)
        real = (codes >= 0) & (seen < NEVER) & history.calendar.stamps(seen).notna()
        parts.append(pd.DataFrame({"series": codes[real], "period": periods[real], "seen": seen[real]}))
    changes = pd.concat(parts).drop_duplicates().sort_values(["series", "period", "seen"])
    return changes["series"].to_numpy(), changes["period"].to_numpy(), changes["seen"].to_numpy()


def _check_on_grid(history: History, grid: Grid, names: pd.MultiIndex, codes: Integers) -> None:
    table = history.tables[history.spec.predict.table]
    if (between := ~grid.fits(table.written) & (codes >= 0)).any():
        at = int(np.argmax(between))
        raise InputError(
            f"tables.{table.name}: {len(table) - between.sum():,} of its {len(table):,} rows are {in_words(grid)}, "
            f"but series {spelled(names[codes[at]])} has a row at "
            f"{history.calendar.stamp(table.written[at]):%Y-%m-%d %H:%M}. Date each row by the start of its period, "
            "or, for rows of mixed frequency, move `period` to `predict` and add an agg."
        )


def _crowded(history: History, grid: Grid, name: tuple[str, ...], counts: Values, starts: Instants) -> InputError:
    at = int(np.argmax(counts > 1))
    return InputError(
        f"tables.{history.spec.predict.table}: it is read as {in_words(grid)}, and {(counts > 1).sum():,} of its "
        f"{(counts > 0).sum():,} periods have several rows: series {spelled(name)} has {counts[at]:.0f} rows in the "
        f"period from {history.calendar.stamp(starts[at]):%Y-%m-%d %H:%M}. Add predict.agg: sum to combine them, or "
        "give the table a key, with `recorded` or `duplicates`, to keep one."
    )


def check_frequency(every: Series, question: ForecastQuestion, grid: Grid) -> None:
    """Refuses a series whose rows are periods of another length."""
    if question.zero_gaps or question.agg:
        return
    names = every.names
    series = np.repeat(np.arange(len(names)), np.diff(every.bounds))[every.stands]
    steps = np.diff(every.periods[every.stands])
    within = (np.diff(series) == 0) & (steps > 0)
    spacing = pd.Series(steps[within]).groupby(series[1:][within]).agg(["min", "max", "count"])
    # Months, counted in days, are as even as 28 is to 31.
    even = (spacing["min"] > 1) & (spacing["max"] <= 1.15 * spacing["min"])
    slower = spacing[even & (spacing["count"] >= ROWS_TO_SHOW_A_FREQUENCY - 1)]
    if len(slower):
        gap = grid.step * int(slower["min"].iloc[0])
        if len(slower) == len(spacing) and slower["min"].nunique() == 1:
            step = Duration(gap.count // 7, "w") if gap.unit == "d" and gap.count % 7 == 0 else gap
            raise InputError(
                f"tables.{question.table}: every series has a row only every {gap}, and the forecast's period is "
                f"{grid.step}. Write period: {step}."
            )
        raise InputError(
            f"tables.{question.table}: series {spelled(names[slower.index[0]])} has a row only every {gap}, and the "
            f"forecast's period is {grid.step}. Leave it out with the table's `where` and forecast it in a project of "
            "its own, or write predict.gaps: zero."
        )
