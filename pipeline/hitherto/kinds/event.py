"""The `event` kind: a column of each row, predicted at the first instant of that row's time."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.features.index import column_of, pick
from hitherto.kinds.base import Target
from hitherto.kinds.supervised import Supervised
from hitherto.spec.duration import NO_TIME
from hitherto.spec.links import column_named
from hitherto.time.calendar import NEVER, Instants

ARRIVED = 0.99


class EventKind(Supervised):
    @property
    def target(self) -> Target:
        declared = column_named(self.spec, self.spec.predict.table, self.spec.predict.column or "").type
        return "binary" if declared == "flag" else "number" if declared == "number" else "multiclass"

    def labels(self, rows: pd.DataFrame, known_at: pd.Timestamp | None = None) -> pd.DataFrame:
        label, known, closed = self._arrived(rows, known_at)
        as_of = self.calendar.instants(rows["as_of"])
        if known_at is None:
            closed &= as_of < self._first_unsettled
        else:
            wait = self._time_to_arrive(as_of[closed], known[closed], label[closed])
            closed &= as_of <= self.calendar.instant(known_at) - wait
        return self.labelled(rows, label, known, closed)

    def _arrived(self, rows: pd.DataFrame, known_at: pd.Timestamp | None) -> tuple[pd.Series, Instants, NDArray]:
        """Each row's label, when it is known, and whether that is by `known_at`."""
        question, seen = self.spec.predict, NEVER if known_at is None else self.calendar.instant(known_at)
        table, column = self.history.tables[question.table], question.column or ""
        own = self.occurrences.table_rows(rows, seen, question.where)
        label = pick(column_of(self.history, question.table, column), own)
        revealed = np.append(table.revealed.get(column, table.known), NEVER)[own]
        settled = self.calendar.shift(revealed + 1, question.settle or NO_TIME)
        known = np.where(label.notna() & (revealed < NEVER), settled, NEVER)
        return label, known, known <= self.closed_by(known_at)

    @cached_property
    def _first_unsettled(self) -> int:
        """The first recent event whose label is still to come. From there on only quick outcomes could be scored."""
        table = self.history.tables[self.spec.predict.table]
        if self.spec.predict.column not in table.revealed and table.until is None:
            return NEVER
        events = self.occurrences.events
        label, known, closed = self._arrived(events, None)
        as_of = self.calendar.instants(events["as_of"])
        wait = self._time_to_arrive(as_of[closed], known[closed], label[closed])
        return int(as_of[~closed & (as_of > self.closed_by(None) - wait)].min(initial=NEVER))

    def _time_to_arrive(self, as_of: Instants, known: Instants, label: pd.Series) -> int:
        """How old a row must be before its label has nearly always arrived, whatever the outcome.

        Among newer rows only the quick outcomes are known (invoices that were paid early), so they would mislead.
        It is measured on the older half of the rows, where the slow outcomes have had their chance.
        """
        if not len(as_of):
            return 0
        older = as_of <= np.median(as_of)
        outcomes = np.zeros(len(label)) if self.target == "number" else label.to_numpy()
        waits = pd.Series(known - as_of)[older].groupby(outcomes[older]).quantile(ARRIVED, interpolation="higher")
        return int(waits.max())
