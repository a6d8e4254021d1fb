"""A clean table, with each row and value placed in time (time rules 2, 3, 5 and 6)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.spec.duration import Duration
from hitherto.spec.tables import TableSpec
from hitherto.time.calendar import ALWAYS, NEVER, Calendar, Instants

ONE_DAY = Duration(1, "d")


@dataclass(frozen=True)
class Table:
    """A row is visible at t where `known < t <= until`. Rows are in the order that breaks ties."""

    name: str
    spec: TableSpec
    frame: pd.DataFrame
    """The declared columns. Ids and categories are categoricals of text with sorted categories, numbers and flags
    are float64, text is `str`, and dates are zoned timestamps as written. The index is the row's line in its source."""
    written: Instants
    """The row's time as written: its first instant. `ALWAYS` in a static table."""
    at: Instants
    """The last instant that the row's time covers."""
    known: Instants
    until: Instants | None
    """When a revision, a deletion or a bad hidden value ends the row. None where nothing ever does."""
    last_instants: dict[str, Instants]
    """For each other date column, the last instant that it covers."""
    revealed: dict[str, Instants]
    """For each hidden column, when its values are known."""
    exports: Instants | None = None
    """When each of its snapshots was known. What happened after one is not in the table until the next."""

    def __len__(self) -> int:
        return len(self.frame)

    def timing(self, clock: str | None) -> tuple[Instants, Instants]:
        """When each row's event happens, and when it is known: at the date column `clock`, or at the row's time."""
        if clock is None:
            return self.at, self.known
        return self.last_instants.get(clock, self.at), self.revealed.get(clock, self.known)

    def take(self, rows: NDArray) -> "Table":
        return replace(
            self,
            frame=self.frame.iloc[rows],
            written=self.written[rows],
            at=self.at[rows],
            known=self.known[rows],
            until=None if self.until is None else self.until[rows],
            last_instants={name: times[rows] for name, times in self.last_instants.items()},
            revealed={name: times[rows] for name, times in self.revealed.items()},
        )

    def before(self, instant: int) -> "Table":
        """The table with every row and value that was not yet known at `instant` physically removed."""
        past = self.take(np.flatnonzero(self.known < instant))
        hidden = {name: times >= instant for name, times in past.revealed.items()}
        frame = past.frame.assign(**{name: past.frame[name].mask(mask) for name, mask in hidden.items()})

        def blanked(columns: dict[str, Instants]) -> dict[str, Instants]:
            return {name: np.where(hidden.get(name, False), NEVER, times) for name, times in columns.items()}

        return replace(
            past,
            frame=frame,
            until=None if past.until is None else np.where(past.until < instant, past.until, NEVER),
            exports=None if past.exports is None else past.exports[past.exports < instant],
            last_instants=blanked(past.last_instants),
            revealed=blanked(past.revealed),
        )

    def exported_until(self, instant: int) -> int:
        """How far the table went at `instant`: to the end of its latest snapshot, where it is made of such."""
        return instant if self.exports is None else int(self.exports[self.exports < instant].max(initial=ALWAYS)) + 1

    def standing(self) -> "Table":
        """The rows that nothing has replaced."""
        return self if self.until is None else self.take(np.flatnonzero(self.until == NEVER))

    def visible(self, instant: int) -> pd.DataFrame:
        """The rows and values that stood at `instant`."""
        past = self.before(instant)
        return past.frame if past.until is None else past.frame[past.until == NEVER]


def place_in_time(
    name: str,
    spec: TableSpec,
    frame: pd.DataFrame,
    calendar: Calendar,
    bare: Mapping[str, NDArray[np.bool_]],
    parent_times: tuple[Instants, Instants, Instants] | None = None,
) -> Table:
    """Applies the time rules to a typed frame, whose rows are in the source's order.

    `bare` marks the dates without a time of day in timestamp columns. `parent_times` are each row's `written`, `at`
    and `known` in a table that takes its time from a parent. Revisions are left to `stand_revisions`.
    """

    def last_instant(column: str, period: Duration | None = None) -> Instants:
        first = calendar.instants(frame[column])
        covers = True if period or spec.columns[column].type == "date" else bare.get(column, False)
        if not np.any(covers):
            return first
        return np.where(covers & (first < NEVER), calendar.shift(first, period or ONE_DAY) - 1, first)

    def delayed(instants: Instants, by: Duration = spec.delay) -> Instants:
        # A day's last instant is stepped as the next day's first, so that a month after February 29 ends in March.
        return np.minimum(calendar.shift(instants + 1, by) - 1, NEVER) if by else instants

    if parent_times:
        written, at, known = parent_times
    elif spec.time:
        written, at = calendar.instants(frame[spec.time]), last_instant(spec.time, spec.period)
        known = at
    else:
        written = at = known = np.full(len(frame), ALWAYS)
    if spec.ahead:
        known = np.full(len(frame), ALWAYS) if spec.ahead is True else calendar.shift(written, -spec.ahead) - 1
    if spec.recorded:
        known = np.maximum(known, last_instant(spec.recorded))
    # A computed time is known once the dates that it is made of are: a time of day when it comes, a day once begun.
    for column in (*spec.inputs_of(None if spec.ahead else spec.time), *spec.inputs_of(spec.recorded)):
        if spec.columns[column].is_date and spec.columns[column].known != "ahead":
            is_day = spec.columns[column].type == "date"
            known = np.maximum(known, calendar.instants(frame[column]) if is_day else last_instant(column))
    known = delayed(known)

    dates = [column for column in frame if spec.columns[column].is_date and column != spec.time]
    last_instants = {column: last_instant(column) for column in dates}
    revealed = {}
    for column in frame:
        if date := spec.hidden_with(column):
            lag = spec.lag(column)
            revealed[column] = np.maximum(known, delayed(delayed(at, lag) if lag else last_instants.get(date, at)))
    return reveal_computed(Table(name, spec, frame, written, at, known, None, last_instants, revealed))


def reveal_computed(table: Table) -> Table:
    """Holds each computed column back until the last of its inputs is known."""
    spec, revealed, last_instants = table.spec, dict(table.revealed), dict(table.last_instants)
    for name in (name for name in spec.computed if name in revealed):
        clocks = spec.clocks_of(name)
        waits = [revealed[each] for each in (name, *clocks, *spec.inputs_of(name)) if each in revealed]
        revealed[name] = np.maximum.reduce(waits)
        if len(clocks) > 1 and name not in last_instants and clocks & last_instants.keys():
            last_instants[name] = np.maximum.reduce([last_instants.get(clock, table.at) for clock in clocks])
    for name in revealed:
        if (clock := spec.hidden_with(name)) in spec.computed and clock in revealed:
            revealed[name] = np.maximum(revealed[name], revealed[clock])
    return replace(table, revealed=revealed, last_instants=last_instants)


def stand_revisions(table: Table) -> Table:
    """Orders the rows for ties, and ends each where a row with the same key replaces it (time rules 6 and 9)."""
    spec = table.spec
    if not spec.key and not spec.recorded:
        return table
    key = table.frame.groupby(spec.key, observed=True, dropna=False).ngroup().to_numpy() if spec.key else None
    recorded = table.last_instants.get(spec.recorded or "")
    order = np.lexsort([column for column in (key, recorded) if column is not None])
    table = table.take(order)
    if key is None or (not spec.deleted and key.max(initial=-1) + 1 == len(key)):
        return table

    # A copy stands until any copy that outranks it is known, whichever of them arrived first.
    best_first = slice(None, None, -1 if spec.recorded or spec.duplicates == "last" else 1)
    groups = key[order][best_first]
    soonest = pd.Series(table.known[best_first]).groupby(groups).cummin()
    until = soonest.groupby(groups).shift(fill_value=NEVER).to_numpy()[best_first]
    if table.until is not None:
        until = np.minimum(until, table.until)
    stands = table.known < until
    if spec.deleted:
        stands &= table.frame[spec.deleted].to_numpy() != 1
    return replace(table, until=until).take(np.flatnonzero(stands))
