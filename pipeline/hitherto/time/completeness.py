"""Until when the data is complete (time rule 8)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hitherto.errors import InputError
from hitherto.spec import Spec
from hitherto.time.calendar import ALWAYS, DAY, Calendar, Instants
from hitherto.time.table import ONE_DAY, Table

# A stray is one of the last few days with data, after a silence several times longer than nearly all before it.
MAX_STRAY_DAYS = 10
USUAL_DAYS = 100
STRAY_SILENCE = 3
SHORTEST_STRAY_SILENCE = 7 * DAY


class Completeness(NamedTuple):
    until: pd.Timestamp
    strays: list[str]


def completeness(spec: Spec, table: Table, calendar: Calendar) -> Completeness:
    """The user's `complete_until`, or the end of the latest day or period that the label's table knows of."""
    now = calendar.instant(pd.Timestamp.now("UTC"))
    if spec.complete_until is not None:
        until = now if spec.complete_until == "now" else calendar.instant(spec.complete_until)
        return Completeness(calendar.stamp(until), [])

    if table.exports is not None and table.exported_until(now) > ALWAYS + 1:
        return Completeness(calendar.stamp(table.exported_until(now)), [])
    ends = {column: _ends(table, column, instants, now, calendar) for column, instants in _dates(table).items()}
    ends = {column: days for column, days in ends.items() if len(days)}
    if not ends:
        raise InputError(f'table "{table.name}" has no date before today. Check its source, or set `complete_until`.')
    until = _last_before_strays(np.unique(np.concatenate(list(ends.values()))))
    strays = [
        f"{table.name}.{column} has a date on {calendar.stamp(end - 1):%Y-%m-%d}, far beyond the rest. It does not "
        "count towards `complete_until`."
        for column, days in ends.items()
        for end in days[days > until]
    ]
    return Completeness(calendar.stamp(min(until, now)), strays)


def _dates(table: Table) -> dict[str, Instants]:
    dates = {name: times for name, times in table.last_instants.items() if table.spec.columns[name].known != "ahead"}
    return dates if table.spec.ahead or not table.spec.time else dates | {table.spec.time: table.at}


def _ends(table: Table, column: str, last_instants: Instants, now: int, calendar: Calendar) -> Instants:
    """The ends of the days, or periods, that have begun and have a value in this column."""
    if column == table.spec.time and table.spec.period:
        return np.sort(pd.unique(last_instants[last_instants < now])) + 1
    quarter_hour = DAY // 96  # Every zone's day starts on one, and there are few enough to convert cheaply.
    begun = pd.unique(last_instants // quarter_hour) * quarter_hour
    days = np.unique(calendar.start_of_day(begun[(begun > ALWAYS + DAY) & (begun < now + DAY)]))
    return calendar.shift(days[days <= now], ONE_DAY)


def _last_before_strays(ends: Instants) -> int:
    silences = np.diff(ends)
    for index in range(len(silences) - min(MAX_STRAY_DAYS, len(ends) // 5), len(silences)):
        usual = np.quantile(silences[max(0, index - USUAL_DAYS) : index], 0.95, method="higher")
        if silences[index] > max(STRAY_SILENCE * usual, SHORTEST_STRAY_SILENCE):
            return int(ends[index])
    return int(ends[-1])
