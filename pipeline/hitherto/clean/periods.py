"""Rows that stand for periods: when each ends, and the hour that comes twice when the clocks go back."""

import numpy as np
import pandas as pd

from hitherto.spec import Spec
from hitherto.spec.duration import Duration
from hitherto.time.calendar import NEVER, Calendar, Instants
from hitherto.time.patterns import infer_grid


def period_times(spec: Spec, name: str, frame: pd.DataFrame) -> tuple[Instants, Instants, Instants] | None:
    """Each row's `written`, `at` and `known`, where the rows are the periods of the series that are predicted.

    A row covers its whole period, so March's is known when March ends, whether it is dated the 1st or the 15th.
    """
    wanted, time = spec.predict.periodic(spec.tables), spec.tables[name].time
    if wanted is None or name != spec.predict.table or time not in frame:
        return None
    calendar = Calendar(spec.timezone)
    written = calendar.instants(frame[time])
    if not (grid := infer_grid(written, wanted, calendar)).dated:
        return None
    ends, dated = np.full(len(written), NEVER), calendar.stamps(written).notna()
    ends[dated] = grid.start(grid.containing(written[dated]) + 1) - 1
    return written, ends, ends


def with_repeated_hours(spec: Spec, name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Where a series of short periods has a repeated time twice, one of the two rows is the earlier hour.

    Times without an offset were read as the later. The rows' order says which is which.
    """
    table, calendar = spec.tables[name], Calendar(spec.timezone)
    step = table.period or (spec.predict.step(spec.tables) if name == spec.predict.table else None)
    if not step or step.days >= 1 or calendar.zone == "UTC" or table.recorded or (time := table.time) not in frame:
        return frame
    series = [column for column in frame if column != time and column in (*spec.entity, *table.key)]
    later = calendar.instants(frame[time])
    earlier = calendar.shift(later, Duration(-1, "h"))
    repeated = (calendar.to_wall_clock(earlier) == calendar.to_wall_clock(later)) & (later < NEVER)
    rows = np.flatnonzero(repeated & ~np.isin(earlier, later))
    if not len(rows):
        return frame
    if np.sign(np.diff(later)).sum() < 0:
        rows = rows[::-1]
    copies = frame.iloc[rows].groupby([*series, time], observed=True, sort=False)[time]
    moved = rows[(copies.transform("size") == 2) & (copies.cumcount() == 0)]
    instants = later.copy()
    instants[moved] = earlier[moved]
    return frame.assign(**{str(time): calendar.stamps(instants)})
