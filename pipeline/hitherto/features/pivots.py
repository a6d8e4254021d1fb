"""Turns `pivot: kind` into one feature for each common value of that column."""

import re

import pandas as pd

from hitherto.features.index import StreamKey, column_of, stream_of
from hitherto.history import History
from hitherto.spec.expression import Expression
from hitherto.spec.features import Aggregate
from hitherto.spec.links import clock_of

MAX_VALUES = 20


def value_counts(history: History, table: str, column: str, at: pd.Timestamp) -> pd.Series:
    """How often each value of a column stood in the table at an instant: commonest first, then by value."""
    stream = stream_of(history, StreamKey(table, (), clock_of(history.spec, table, column), once_shown=True))
    values = column_of(history, table, column).iloc[stream.rows[stream.visible(history.calendar.instant(at))]]
    counts = values.value_counts(sort=False)
    counts = counts[counts > 0].rename(index=str) if len(values) else counts.iloc[:0]
    return counts.sort_index().sort_values(ascending=False, kind="stable")


def spread(name: str, feature: Aggregate, values: list[str]) -> dict[str, Aggregate]:
    features: dict[str, Aggregate] = {}
    for value in values:
        suffix = re.sub(r"\W+", "_", value).strip("_").lower() or "other"
        while f"{name}_{suffix}" in features:
            suffix += "_"
        where = Expression.parse(f"{feature.pivot} == {value!r}") & feature.where
        description = feature.description and f"{feature.description} ({value})"
        changes = {"pivot": None, "where": where, "description": description}
        features[f"{name}_{suffix}"] = feature.model_copy(update=changes)
    return features


def pivoted(history: History, name: str, feature: Aggregate, at: pd.Timestamp) -> dict[str, Aggregate]:
    assert feature.pivot
    return spread(name, feature, list(value_counts(history, feature.table, feature.pivot, at).index[:MAX_VALUES]))
