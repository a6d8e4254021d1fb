"""What people should hear about the newest forecasts."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.kinds.forecast.batch import VALUES_AT_ONCE, input_width
from hitherto.kinds.forecast.closures import OPEN
from hitherto.kinds.forecast.outputs import Bands
from hitherto.kinds.forecast.past import Past
from hitherto.kinds.forecast.plans import Planned
from hitherto.kinds.forecast.series import names_of, spelled
from hitherto.learn.encoding import in_batches

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

SERIES_NAMED = 5


def notes_on(kind: "Forecast", bands: Bands, features: pd.DataFrame) -> list[str]:
    """The series whose plans run out, and those with an outlier, at the newest point."""
    setup = bands.setup
    newest, width = features[features["as_of"] == features["as_of"].max()], input_width(kind, setup)
    found: dict[str, list[str]] = {}
    for rows in in_batches(newest, max(VALUES_AT_ONCE // (width * (1 + len(kind.plans))), 1)):
        past, names = Past.of(kind, setup, rows, width, setup.adjusts), names_of(rows, kind.spec.entity)
        last = kind.grid.on_clock(kind.last_usable(kind.calendar.instants(rows["as_of"])))[:, None]
        planned, steps = Planned.of(kind, rows, np.isfinite(past.values), kind.furthest), kind.lead + kind.distances
        is_open = setup.closures.at(names, last + steps) == OPEN
        for table in dict.fromkeys(plan.table for plan in planned.plans):
            own = [plan.table == table for plan in planned.plans]
            ran_out = planned.ran_out[:, own][:, :, steps - 1].any(axis=1) & is_open
            found.setdefault(_plan_ran_out(table), []).extend(
                f"{spelled(names[at])} from distance {kind.distances[ran_out[at].argmax()]}"
                for at in np.flatnonzero(ran_out.any(axis=1))
            )
        found.setdefault("A value far beyond the rest of its series was left out as a mistake", []).extend(
            f"{spelled(names[at])} on {_day(kind, last[at] + 1 - width + past.outliers[at].argmax())}"
            for at in np.flatnonzero(past.outliers.any(axis=1))
        )
    return [f"{words}: {_listed(series)}." for words, series in found.items() if series]


def _plan_ran_out(table: str) -> str:
    return f"The plans in {table} run out, so their recent mean stands in and the band is wider"


def _day(kind: "Forecast", period: np.ndarray) -> str:
    return f"{kind.calendar.stamp(kind.grid.start(kind.grid.off_clock(period))[0]):%Y-%m-%d}"


def _listed(series: list[str]) -> str:
    more = len(series) - SERIES_NAMED
    return "series " + "; ".join(series[:SERIES_NAMED]) + (f"; and {more:,} more" if more > 0 else "")
