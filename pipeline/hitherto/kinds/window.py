"""The `window` kind: an aggregate of the events in the horizon after each row's instant."""

import pandas as pd

from hitherto.features.query import QueryRows
from hitherto.kinds.base import Target
from hitherto.kinds.supervised import Supervised
from hitherto.spec.links import column_named
from hitherto.spec.predict import WindowQuestion


class WindowKind(Supervised):
    @property
    def question(self) -> WindowQuestion:
        assert isinstance(self.spec.predict, WindowQuestion)
        return self.spec.predict

    @property
    def target(self) -> Target:
        question = self.question
        if question.agg in ("any", "none"):
            return "binary"
        if not question.picks_a_value or not question.column:
            return "number"
        declared = column_named(self.spec, question.table, question.column).type
        return "binary" if declared == "flag" else "number" if declared == "number" else "multiclass"

    def labels(self, rows: pd.DataFrame, known_at: pd.Timestamp | None = None) -> pd.DataFrame:
        question, query = self.question, QueryRows(self.history, rows)
        start, end = query.edge(question.gap), query.edge(question.gap, question.horizon)
        known = self.calendar.shift(self.calendar.shift(end, self.spec.tables[question.table].delay), question.settle)
        label = self.outcomes(rows, start, end, known_at).apply(question.agg)
        closed = (known <= self.closed_by(known_at)) & self.events_stand(rows, known_at)
        return self.labelled(rows, label, known, closed)
