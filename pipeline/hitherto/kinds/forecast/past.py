"""Rows' latest periods, made ready for a model: without outliers or yearly effects, and with slow sellers marked."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.features.query import QueryRows
from hitherto.kinds.forecast.closures import OPEN
from hitherto.kinds.forecast.kernels import Mask, Values
from hitherto.kinds.forecast.outliers import outliers
from hitherto.kinds.forecast.series import names_of
from hitherto.kinds.forecast.setup import Setup
from hitherto.kinds.forecast.yearly import Adjustment, periods_a_year
from hitherto.time.calendar import ALWAYS

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

# With this share of zeros, a series' median lies well under its mean, and medians add up to far less than sells.
SLOW_SELLERS_ZEROS = 0.1


@dataclass(frozen=True)
class Past:
    """Arrays have a line a row. Windows have NaN in their gaps, but each has a value."""

    values: Values
    adjusted: Values
    ahead: Adjustment
    """For the periods after the windows."""
    zeros: Values
    """The share of zeros since the first other value, among the periods that are open."""
    outliers: Mask

    @classmethod
    def of(cls, kind: "Forecast", setup: Setup, rows: pd.DataFrame, width: int, adjust: bool) -> "Past":
        values, names = kind.windows(rows, width), names_of(rows, kind.spec.entity)
        values[:, : max(width - (kind.reach or width), 0)] = np.nan
        if (empty := np.isnan(values).all(axis=1)).any():
            values[empty, -1] = np.nan_to_num(_last_values(kind, rows[empty]), nan=setup.typical)
        last = kind.last_usable(kind.calendar.instants(rows["as_of"]))

        yearly = none = Adjustment.none(len(rows), width + kind.furthest)
        if setup.yearly:
            yearly = setup.yearly.adjustment(names, values, last, kind.furthest)
            ended = empty | np.isnan(values[:, -periods_a_year(kind.grid.step) :]).all(axis=1)
            yearly.factor[ended], yearly.shift[ended] = 1, 0
        strays = outliers(values) & outliers(yearly[:width].remove(values))
        values[strays], used = np.nan, yearly if adjust else none

        periods = kind.grid.on_clock(last)[:, None] + np.arange(1 - width, 1)
        counted = np.isfinite(values) & (setup.closures.at(names, periods) == OPEN)
        counted &= np.maximum.accumulate(counted & (values != 0), axis=1)
        sales = (counted & (values != 0)).sum(axis=1, keepdims=True)
        zeros = 1 - sales / np.maximum(counted.sum(axis=1, keepdims=True), 1)
        zeros[(values < 0).any(axis=1)] = 0
        return cls(values, used[:width].remove(values), used[width:], zeros, strays)


def _last_values(kind: "Forecast", rows: pd.DataFrame) -> Values:
    """The last value of each series that has been silent for a whole window."""
    if kind.question.agg in ("sum", "count"):
        return np.full(len(rows), np.nan)
    query = QueryRows(kind.history, rows)
    end = kind.grid.start(kind.last_usable(query.as_of) + 1)
    window = query.between(kind.question.of, kind.question.where, ALWAYS, end)
    return window.value_at(window.last(with_value=True)).to_numpy(float)
