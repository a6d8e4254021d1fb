"""The grid of periods that a table's rows lie on, inferred from all their times."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.spec.duration import Duration
from hitherto.spec.question import Periodic
from hitherto.time.calendar import ALWAYS, DAY, NEVER, Calendar, Instants
from hitherto.time.grid import (
    HOUR,
    WEEK,
    ClockGrid,
    Dated,
    ElapsedGrid,
    Grid,
    MonthGrid,
    RetailGrid,
    length_of,
    months_of,
)

A_MONDAY_THAT_STARTS_A_YEAR = int(np.datetime64("2001-01-01", "us").astype(np.int64))
# A pattern that this share of the rows follow is the table's, and the other rows are mistakes.
USUAL_SHARE = 0.8
TIMES_TO_SHOW_A_STEP = 3
TIMES_TO_SHOW_RETAIL_MONTHS = 6
# A date such as "the last business day" or "the second Friday" wanders within a week.
WANDER = 6 * DAY
# A period that starts any later would start on February's last day, or after it.
LATEST_START = 27 * DAY
RETAIL_WEEKS = ((4, 4, 5), (4, 5, 4), (5, 4, 4))


def infer_grid(written: Instants, wanted: Periodic, calendar: Calendar) -> Grid:
    """The first grid whose periods the rows stand for, or else the calendar's own, in which rows are events."""
    rows = pd.Series(written[(written > ALWAYS) & (written < NEVER)]).value_counts().sort_index()
    times, counts = rows.index.to_numpy(), rows.to_numpy()
    shares = {}
    for grid in _candidates(times, counts, wanted, calendar) if len(times) else ():
        shares[grid] = counts[grid.fits(times)].sum() / counts.sum()
        if shares[grid] == 1:
            return grid
    if shares and (wanted.rows_are_periods or (max(shares.values()) >= USUAL_SHARE and not wanted.combines)):
        return max(shares, key=lambda grid: shares[grid])
    return calendar_grid(wanted.step or Duration(1, "d"), calendar)


def calendar_grid(step: Duration, calendar: Calendar) -> Grid:
    """Days from midnight, weeks from Monday, and quarters and years from January."""
    if step.months:
        return MonthGrid(calendar, step, int(months_of(np.array([A_MONDAY_THAT_STARTS_A_YEAR]))[0]))
    if length_of(step) > HOUR:
        return ClockGrid(calendar, step, A_MONDAY_THAT_STARTS_A_YEAR)
    return ElapsedGrid(calendar, step, int(calendar.from_wall_clock(np.array([A_MONDAY_THAT_STARTS_A_YEAR]))[0]))


def _candidates(times: Instants, counts: Instants, wanted: Periodic, calendar: Calendar) -> Iterator[Grid]:
    step, wall = wanted.step, calendar.to_wall_clock(times)
    if step and step.days <= 1:
        if wanted.rows_are_periods or step.days < 1:
            yield from _short_periods(times, wall, counts, step, calendar)
        return
    if len(times) < TIMES_TO_SHOW_A_STEP and not wanted.rows_are_periods:
        return
    dated: Dated = wanted.dated
    starts = wall + DAY * (dated == "end")
    if step is None or step.months == 1:
        yield from _retail_months(starts, dated, calendar)
    if step is None or step.months:
        yield from _months(wall, counts, wanted, calendar)
    if step is None and (gap := int(np.median(np.diff(wall)))) % WEEK == 0:
        step = Duration(gap // WEEK, "w")
    if step and not step.months:
        yield ClockGrid(calendar, step, _commonest(starts % length_of(step), counts), dated=dated)


def _short_periods(
    times: Instants, wall: Instants, counts: Instants, step: Duration, calendar: Calendar
) -> Iterator[Grid]:
    if length_of(step) > HOUR:
        yield ClockGrid(calendar, step, _commonest(wall % length_of(step), counts), dated="start")
    if step.unit in ("min", "h"):
        yield ElapsedGrid(calendar, step, _commonest(times % length_of(step), counts), dated="start")


def _months(wall: Instants, counts: Instants, wanted: Periodic, calendar: Calendar) -> Iterator[Grid]:
    months, single = months_of(wall), MonthGrid(Calendar(), Duration(1, "mo"))
    gaps = np.diff(np.unique(months))
    has_a_time_a_month = len(gaps) > 0 and len(gaps) + 1 >= USUAL_SHARE * len(wall)
    if not (has_a_time_a_month or wanted.rows_are_periods or (wanted.step and not wanted.combines)):
        return
    step = wanted.step or Duration(_commonest(gaps, np.ones_like(gaps)), "mo")
    since_start, until_end = wall - single.start(months), single.start(months + 1) - DAY - wall
    month, usual = _commonest(months % step.months, counts), _commonest(since_start, counts)

    def most(rows: NDArray[np.bool_]) -> bool:
        share = counts[rows & (months % step.months == month)].sum() / counts.sum()
        return bool(share >= (1 if wanted.combines else USUAL_SHARE))

    if wanted.rows_are_periods and usual < LATEST_START:
        yield MonthGrid(calendar, step, month, usual, dated="start")
    if most(until_end <= WANDER):
        yield MonthGrid(calendar, step, (month + 1) % step.months, dated="within")
    elif most(since_start <= WANDER):
        yield MonthGrid(calendar, step, month, dated="within")
    elif most(np.abs(since_start - usual) <= WANDER):
        yield MonthGrid(calendar, step, dated="within")


def _retail_months(starts: Instants, dated: Dated, calendar: Calendar) -> Iterator[Grid]:
    """Years of 52 weeks are tried first, and then years that are tied to a date, as the table has had a 53rd week."""
    gaps = np.diff(starts)
    if len(starts) < TIMES_TO_SHOW_RETAIL_MONTHS or (gaps % WEEK).any() or not {4, 5} <= set(gaps // WEEK):
        return
    for earliest, origin, weeks in product([None, *range(0, WEEK, DAY)], starts[:12], RETAIL_WEEKS):
        grid = RetailGrid(Calendar(), Duration(1, "mo"), int(origin), weeks, earliest, dated="start")
        if grid.fits(starts).all():
            yield RetailGrid(calendar, grid.step, grid.origin, weeks, earliest, dated=dated)
            return


def _commonest(values: NDArray, counts: Instants) -> int:
    return int(pd.Series(counts).groupby(values).sum().idxmax())


def in_words(grid: Grid) -> str:
    """How the rows are dated, to follow "the rows are"."""
    first = grid.calendar.stamp(grid.start(grid.containing(np.array([A_MONDAY_THAT_STARTS_A_YEAR])))[0])
    if isinstance(grid, RetailGrid):
        return f"fiscal months of {'-'.join(map(str, grid.weeks))} weeks that start on a {first:%A}"
    if grid.step.months:
        return f"periods of {grid.step} that start on day {first.day} of a month"
    if length_of(grid.step) % WEEK == 0:
        return f"periods of {grid.step} that start on a {first:%A}"
    return f"periods of {grid.step}, one of which starts at {first:%H:%M}"
