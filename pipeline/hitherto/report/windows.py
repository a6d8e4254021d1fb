"""The window that a row's label covers, for drawing."""

import pandas as pd

from hitherto.kinds.base import Kind
from hitherto.spec.duration import NO_TIME
from hitherto.spec.forecast import ForecastQuestion, period_of


def label_window(kind: Kind, as_of: pd.Timestamp) -> tuple[pd.Timestamp, pd.Timestamp] | None:
    """None where the label is a column of the row itself."""
    question, after = kind.spec.predict, kind.calendar.after
    if isinstance(question, ForecastQuestion):
        period, (nearest, furthest) = period_of(kind.spec), question.distances
        return after(as_of, period * (nearest - 1)), after(as_of, period * furthest)
    if kind.horizon is None:
        return None
    start = after(as_of, getattr(question, "gap", NO_TIME))
    return start, after(start, kind.horizon)
