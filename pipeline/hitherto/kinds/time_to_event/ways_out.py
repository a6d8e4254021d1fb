"""The ways in which an entity can leave the population without having the event, and their names."""

import numpy as np
import pandas as pd

from hitherto.features.query import QueryRows
from hitherto.history import History
from hitherto.spec import Spec
from hitherto.spec.links import clock_of
from hitherto.time.calendar import NEVER, Instants

LEFT = "left"
EXCLUDED = "excluded"


def has_other_ways_out(spec: Spec) -> bool:
    question, exits = spec.predict, spec.exits
    if spec.population and spec.population.where:
        return True
    return bool(exits and (question.where or _events(spec, exits.of) != _events(spec, question.of)))


def ways_out(history: History, rows: pd.DataFrame, ends: Instants, seen: int) -> np.ndarray:
    """How each row's spell ended at `ends`: the exit's category where it has one, or else `left` or `excluded`."""
    exits, query = history.spec.exits, QueryRows(history, rows, seen)
    if not exits:
        return np.full(len(rows), EXCLUDED, dtype=object)
    names = pd.Series(np.nan, range(len(rows)), dtype="str")
    if column := _naming_column(history.spec):
        named = query.between(f"{exits.table}.{column}", None, query.as_of, NEVER)
        names = named.apply("first").astype("str").where(named.first_time() == ends)
    population = history.spec.population
    is_excluded = np.zeros(len(rows), dtype=bool)
    if population and population.where:
        is_excluded = query.between(exits.of, None, query.as_of, NEVER).first_time() > ends
    return np.where(is_excluded, EXCLUDED, names.fillna(LEFT).to_numpy(object))


def _events(spec: Spec, of: str) -> tuple[str, str | None]:
    table, _, column = of.partition(".")
    return table, clock_of(spec, table, column or None)


def _naming_column(spec: Spec) -> str | None:
    """The category that comes with an exit: the one that `predict.where` reads, or else the only one."""
    assert spec.exits
    table, question = spec.exits.table, spec.predict
    categories = [
        name
        for name, column in spec.tables[table].columns.items()
        if column.type == "category" and not column.sensitive and name not in spec.entity
        if _events(spec, f"{table}.{name}") == _events(spec, spec.exits.of)
    ]
    asked = [name for name in categories if question.table == table and question.where and name in question.where.names]
    return asked[0] if asked else categories[0] if len(categories) == 1 else None
