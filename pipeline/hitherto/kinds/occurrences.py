"""Rows that are made from a table's events, and the way back from such a row to the table."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.errors import InputError
from hitherto.features.index import StreamKey, column_of, pick, stream_of, written_at
from hitherto.features.streams import Places
from hitherto.history import History
from hitherto.spec import Spec
from hitherto.spec.duration import Duration
from hitherto.spec.expression import Expression
from hitherto.spec.links import clock_of, entity_link
from hitherto.spec.rows import event_time, row_times
from hitherto.time.calendar import NEVER

OCCURRENCE = "occurrence"


def naming_columns(spec: Spec) -> list[str]:
    """What tells apart two events of an entity at one instant: the table's key, or else their order.

    A row that is predicted ahead of its event is also named by the event's time.
    """
    key = spec.tables[spec.row_table].key if spec.row_table else []
    names = [name for name in key if name not in spec.entity] if key or not spec.row_table else [OCCURRENCE]
    return list(dict.fromkeys([*names, *row_times(spec)[1:]]))


def matching_in_time(history: History, name: str, clock: str | None, lead: Duration) -> Places:
    """The rows of the events that matched the table's `where` when they were predicted, or when first entered.

    An event that a correction brings in afterwards is left out. A `where` that mostly waits for such values is refused.
    """
    table, rows = history.tables[name], np.unique(stream_of(history, StreamKey(name, (), clock)).rows)
    if rollup := table.spec.rollup:  # A group has the line of its first row.
        lines = history.tables[rollup.of].frame.index[matching_in_time(history, rollup.of, None, lead)]
        rows = rows[table.frame.index[rows].isin(lines)]
    if not table.spec.where:
        return rows
    is_late = _first_matches_late(history, name, clock, lead)[rows]
    if 2 * is_late.sum() > len(rows):
        raise InputError(
            f'tables.{name}.where: "{table.spec.where}" becomes true only after an event has been predicted, so it '
            "cannot choose the events. Move it to `predict.where`, which chooses the labels that count. If it reads a "
            "column that is known with its event, add that to `predict.given`, or say `vouched: true`."
        )
    return rows[~is_late]


def _first_matches_late(history: History, name: str, clock: str | None, lead: Duration) -> NDArray[np.bool_]:
    table, stream = history.tables[name], stream_of(history, StreamKey(name, (), clock))
    at, known = table.timing(clock)
    matched = np.full(len(table), NEVER)
    np.minimum.at(matched, stream.rows, stream.known)
    times = pd.DataFrame({"known": known, "matched": matched})
    if table.spec.key and table.until is not None:
        key = table.frame.groupby(table.spec.key, observed=True, dropna=False).ngroup().to_numpy()
        times = times.groupby([key, at]).transform("min")
    as_of = history.calendar.shift(written_at(history, name, clock), -lead)
    return ((times["matched"] > times["known"]) & (times["matched"] >= as_of)).to_numpy()


class Occurrences:
    """Every event that the table ever held. One that was later moved or deleted was still a row in its day."""

    def __init__(self, history: History, latest: int = NEVER) -> None:
        """No row's `as_of` is after `latest`, however far off its event is."""
        spec = history.spec
        assert spec.row_table and spec.predict.row_events
        self.history, self.name = history, spec.row_table
        table = history.tables[self.name]
        self.clock = clock_of(spec, self.name, spec.predict.row_events.partition(".")[2] or None)
        rows = matching_in_time(history, self.name, self.clock, spec.predict.row_lead)
        if self.clock in table.spec.computed and self.clock in table.revealed:
            # A date that is counted back from a later one had not been worked out when it came.
            rows = rows[table.revealed[self.clock][rows] <= table.last_instants[self.clock][rows]]
        times = written_at(history, self.name, self.clock)[rows]
        as_of = np.minimum(history.calendar.shift(times, -spec.predict.row_lead), latest)

        columns = entity_link(spec, self.name) | {name: name for name in table.spec.key if name not in spec.entity}
        ids = pd.DataFrame({name: pick(column_of(history, self.name, own), rows) for name, own in columns.items()})
        ids["as_of"] = history.calendar.stamps(as_of)
        if event_time(spec):
            ids[event_time(spec)] = history.calendar.stamps(times)
        if not table.spec.key:
            ids[OCCURRENCE] = ids.groupby(list(ids), observed=True, dropna=False).cumcount()
        self.id_columns = [*spec.entity, *naming_columns(spec), "as_of"]
        order = ["as_of", *self.id_columns[:-1]]
        numbers = ids.groupby(order, observed=True).ngroup().fillna(-1).to_numpy(np.int64)
        stood = (table.known[rows] < as_of) & (as_of <= (NEVER if table.until is None else table.until[rows]))
        if event_time(spec) and table.spec.ahead:
            # A table of plans says which events were expected at `as_of`. No run could have predicted the others.
            expected = np.unique(numbers[stood & (numbers >= 0)])
            numbers = pd.Index(expected).get_indexer(numbers)
        self.event_of = np.full(len(table), -1)
        self.event_of[rows] = numbers

        # The given columns are those of the revision that stood at the row's instant, or else of the first.
        best_first = np.lexsort([table.known[rows], ~stood, numbers])
        chosen = best_first[np.diff(numbers[best_first], prepend=-1) > 0]
        self._revisions = rows[chosen]
        given = {name: pick(column_of(history, self.name, name), self._revisions) for name in spec.given}
        ids = ids.iloc[chosen].reset_index(drop=True)[self.id_columns]
        as_text = {name: "str" for name, dtype in ids.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)}
        self.events = ids.astype(as_text).assign(**{name: each for name, each in given.items() if name not in ids})
        self._index = pd.MultiIndex.from_frame(self.events[self.id_columns])

    def between(self, start: pd.Timestamp, end: pd.Timestamp) -> pd.DataFrame:
        first, stop = self.events["as_of"].searchsorted([start, end])
        events = self.events.iloc[first:stop].reset_index(drop=True)
        categorical = events.select_dtypes("category")
        return events.assign(**{name: categorical[name].cat.remove_unused_categories() for name in categorical})

    def own_values(self, rows: pd.DataFrame, column: str) -> pd.Series:
        """A column of each row's own event, from the revision that its given columns come from."""
        names = [name for name in self.id_columns if name != "as_of" or not event_time(self.history.spec)]
        places = pd.MultiIndex.from_frame(self.events[names]).get_indexer(pd.MultiIndex.from_frame(rows[names]))
        return pick(column_of(self.history, self.name, column), np.append(self._revisions, -1)[places])

    def table_rows(self, rows: pd.DataFrame, seen: int, where: Expression | None = None) -> Places:
        """For each row, the table's row that stood for it at `seen` and matched `where`, or -1."""
        stream = stream_of(self.history, StreamKey(self.name, (), self.clock, where))
        standing = stream.rows[stream.visible(seen)]
        row_of = np.full(len(self.events) + 1, -1)
        row_of[self.event_of[standing]] = standing
        row_of[-1] = -1
        named = rows if OCCURRENCE in rows or OCCURRENCE not in self.id_columns else rows.assign(**{OCCURRENCE: 0})
        return row_of[self._index.get_indexer(pd.MultiIndex.from_frame(named[self.id_columns]))]
