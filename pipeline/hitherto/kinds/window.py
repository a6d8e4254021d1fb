"""The `window` kind: an aggregate of the events in the horizon after each row's instant."""

import pandas as pd

from hitherto.errors import blaming
from hitherto.expr.evaluate import column_from
from hitherto.features.compute import compute
from hitherto.features.query import QueryRows
from hitherto.frames import beside
from hitherto.kinds.base import Target
from hitherto.kinds.supervised import Supervised
from hitherto.spec.expression import Expression
from hitherto.spec.features import with_inputs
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
        if question.condition or question.agg in ("any", "none"):
            return "binary"
        if not question.picks_a_value or not question.column:
            return "number"
        declared = column_named(self.spec, question.table, question.column).type
        return "binary" if declared == "flag" else "number" if declared == "number" else "multiclass"

    def labels(self, rows: pd.DataFrame, known_at: pd.Timestamp | None = None) -> pd.DataFrame:
        question, query = self.question, QueryRows(self.history, rows)
        start, end = query.edge(question.gap), query.edge(question.gap, question.horizon)
        known = self.closing_times(end, known_at)
        label = self.outcomes(rows, start, end, known_at).apply(question.agg)
        if question.condition:
            label = self._meets(question.condition, label, rows)
        closed = (known <= self.closed_by(known_at)) & self.events_stand(rows, known_at)
        return self.labelled(rows, label, known, closed & self.coverage(known_at).covers(start, end))

    def _meets(self, condition: Expression, value: pd.Series, rows: pd.DataFrame) -> pd.Series:
        """1 or 0, by the aggregate and the row's features at its `as_of`. Unknown if a missing one leaves it open."""
        features = with_inputs(self.spec.features, set(condition.names) - {"value"})
        inputs = beside(rows, compute(self.history, features, rows).values).assign(value=value.array)
        with blaming("is", "predict"):
            met = column_from(condition, inputs.__getitem__, len(rows), self.calendar, {})
        return met.ne(0).astype(float).where(met.notna())
