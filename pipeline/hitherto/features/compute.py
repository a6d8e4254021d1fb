"""Computes a set of features for a set of rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd

from hitherto.errors import InputError, blaming, suggest
from hitherto.expr.evaluate import evaluate
from hitherto.features.coverage import where_covered
from hitherto.features.functions import call_function
from hitherto.features.keys import as_ids
from hitherto.features.query import QueryRows
from hitherto.features.rollups import windows_of
from hitherto.features.window import fold_ahead
from hitherto.history import History
from hitherto.spec.features import Aggregate, Derived, Encoded, Feature, Formula, Function, inputs_of
from hitherto.spec.links import field_named
from hitherto.spec.rows import event_time
from hitherto.time.calendar import ALWAYS, Instants


@dataclass
class Computed:
    values: pd.DataFrame
    reads: dict[str, list[Instants]]
    """For each feature, the latest known-time that each of its kernel calls read for each row."""

    def latest_known(self, name: str) -> Instants:
        """The latest known-time that was read for each row's value. `ALWAYS` where nothing timed was."""
        return np.maximum.reduce([np.full(len(self.values), ALWAYS), *self.reads[name]])


def compute(history: History, features: Mapping[str, Feature], rows: pd.DataFrame) -> Computed:
    """A column for each feature that is not fitted, with the index of `rows`."""
    query = QueryRows(history, rows)
    stored = {name: feature for name, feature in features.items() if not isinstance(feature, Encoded)}
    windows = windows_of(query, {name: each for name, each in stored.items() if isinstance(each, Aggregate)})
    fold_ahead(windows)

    values: dict[str, pd.Series] = {}
    reads: dict[str, list[Instants]] = {}
    for name in TopologicalSorter({name: inputs_of(feature) for name, feature in stored.items()}).static_order():
        feature = stored.get(name)
        with blaming(name):
            if feature is None or (isinstance(feature, Aggregate) and name == feature.of and feature.column):
                values[name], reads[name] = _input(query, name, stored)
            elif isinstance(feature, Aggregate):
                values[name] = where_covered(windows[name], windows[name].apply(feature.agg))
                reads[name] = windows[name].reads()
            elif isinstance(feature, Function):
                values[name], reads[name] = call_function(query, feature)
            else:
                values[name] = _from_others(history, feature, values, len(rows))
                reads[name] = [times for other in inputs_of(feature) for times in reads[other]]
    columns = {name: _without_unused_categories(values[name]).set_axis(rows.index) for name in stored}
    return Computed(pd.DataFrame(columns, index=rows.index, copy=False), reads)


def _input(query: QueryRows, name: str, features: Mapping[str, Feature]) -> tuple[pd.Series, list[Instants]]:
    """An input that is no feature: `as_of`, a given column, or the latest value of a `table.column`."""
    if name == "as_of":
        return pd.Series(query.calendar.stamps(query.as_of)), []
    if name == event_time(query.spec):
        usual = query.edge(query.spec.predict.row_lead)
        return pd.Series(
            query.calendar.stamps(query.calendar.instants(query.rows[name]) if name in query.rows else usual)
        ), []
    if "." not in name and name not in query.spec.given:
        raise InputError(f"there is no such feature. {suggest(name, features)}")
    field = field_named(query.spec, name)
    if field.table != query.spec.row_table or field.column not in query.spec.given:
        return query.latest(field).apply("last"), query.latest(field).reads()
    if field.column not in query.rows:
        raise InputError(f'the rows have no column "{field.column}", which `predict.given` names. Add it.')
    column, declared = query.rows[field.column].reset_index(drop=True), query.spec.tables[field.table].columns
    if declared[field.column].is_date:
        return pd.Series(query.calendar.stamps(query.calendar.instants(column))), []
    if declared[field.column].type in ("id", "category"):
        return as_ids(column), []
    return column.astype("str" if declared[field.column].type == "text" else np.float64), []


def _from_others(history: History, feature: Feature, values: dict[str, pd.Series], size: int) -> pd.Series:
    if isinstance(feature, Formula):
        return pd.Series(evaluate(feature.expr, lambda name: values[name].rename(name), size, history.calendar, {}))
    from hitherto.features.derived import derive

    assert isinstance(feature, Derived)
    return derive(feature, [values[name] for name in inputs_of(feature)], history)


def _without_unused_categories(column: pd.Series) -> pd.Series:
    """A table's list of categories has those that appear only later."""
    return column.cat.remove_unused_categories() if isinstance(column.dtype, pd.CategoricalDtype) else column
