"""Which bad rows cannot be set aside, because a label or the population would be wrong without them.

`bad` has a line for each bad value, with its `row`, `column` and `why`. Each mask here is over those lines.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hitherto.clean.schema import EMPTY
from hitherto.clean.spellings import Mask
from hitherto.expr.evaluate import matches
from hitherto.spec import Spec
from hitherto.spec.dependencies import behind
from hitherto.spec.expression import Expression
from hitherto.spec.links import Field, clock_of, entity_link
from hitherto.time.calendar import ALWAYS, Calendar, Instants
from hitherto.time.table import Table

LOST_OUTCOME = "turn an outcome into a non-event"
KEPT_LEAVER = "keep someone in the population who has left it"


def unsafe_rows(spec: Spec, table: Table, bad: pd.DataFrame, ends: Instants) -> Iterator[tuple[Mask, str]]:
    """The bad values whose rows must not go, and what their going could do. `ends` is when each row would."""
    predict, everything = spec.predict, np.ones(len(bad), dtype=bool)
    rows, columns = bad["row"].to_numpy(), bad["column"].to_numpy()
    population = spec.population if spec.population and spec.population.of == table.name else None
    # An event that is set aside has no label at all, unless an earlier revision of it takes its place.
    if predict.table == table.name and (spec.label_window or _is_revised(table)):
        risky = ~ruled_out(spec, table, bad, predict.where)
        if (date := clock_of(spec, table.name, predict.column)) in table.frame and not _is_revised(table):
            is_of_date = np.isin(columns, [str(date), *table.spec.inputs_of(date)])
            risky &= table.frame[date].notna().to_numpy()[rows] | np.isin(rows, rows[is_of_date])
            if population:
                risky &= ~(_is_only_row(spec, table)[rows] & (ends[rows] == ALWAYS))
        yield risky, "lower a sum or empty a period" if predict.step(spec.tables) else LOST_OUTCOME
    if table.name in _read_by_outcomes(spec):
        yield everything, LOST_OUTCOME
    exits = spec.exits if spec.exits and spec.exits.table == table.name else None
    if (population and (population.where or _is_revised(table))) or (exits and not population):
        yield everything, KEPT_LEAVER
    elif exits:
        yield np.isin(columns, [str(exits.column), *table.spec.inputs_of(exits.column)]), KEPT_LEAVER
    if table.name in _rolled_into_population(spec):
        yield everything, KEPT_LEAVER


def ruled_out(spec: Spec, table: Table, bad: pd.DataFrame, where: Expression | None) -> Mask:
    """The bad values of rows whose good values show that `where` leaves them out anyway."""
    if where is None or _is_revised(table) or not set(where.names) <= set(table.frame):
        return np.zeros(len(bad), dtype=bool)
    rows = table.frame.iloc[bad["row"]]
    names = [each for name in where.names for each in (name, *table.spec.inputs_of(name))]
    dates = {table.spec.hidden_with(name) for name in names}
    undecided = bad["row"][bad["column"].isin([*names, *dates]) & ~is_anonymous(spec, bad)]
    matching = matches(where, rows.__getitem__, len(rows), Calendar(spec.timezone), table.spec.columns)
    return ~matching & ~np.isin(bad["row"], undecided)


def is_anonymous(spec: Spec, bad: pd.DataFrame) -> Mask:
    """The bad values that are an empty entity."""
    return (bad["column"].isin(spec.entity) & (bad["why"] == EMPTY)).to_numpy()


def _is_revised(table: Table) -> bool:
    return bool(table.spec.key and (table.spec.recorded or table.spec.duplicates or table.spec.vanished))


def _is_only_row(spec: Spec, table: Table) -> Mask:
    """Without its only row an entity is not in the population, so it gets no label, and no wrong one."""
    entity = table.frame[[name for name in spec.entity if name in table.frame]]
    if entity.empty:
        return np.zeros(len(table), dtype=bool)
    return (~entity.duplicated(keep=False) & entity.notna().all(axis=1)).to_numpy()


def _read_by_outcomes(spec: Spec) -> set[str]:
    """The other tables that say whose an outcome is, what it amounts to, or whether it counts."""
    predict, table = spec.predict, spec.tables[spec.predict.table]
    if not spec.label_window and not table.rollup:
        return set()
    names = [*entity_link(spec, predict.table).values(), *([predict.column] if predict.column else [])]
    names += [name for where in (predict.where, table.where) if where for name in where.names]
    steps = behind(spec, predict.table, *(Field(predict.table, name) for name in names))
    return {step for step in steps if isinstance(step, str)} - {predict.table}


def _rolled_into_population(spec: Spec) -> set[str]:
    """The sources of the roll-ups that say who has left."""
    tables = [spec.exits.table] if spec.exits else []
    tables += [spec.population.of] if spec.population and spec.population.where else []
    return {spec.origin(name) for name in tables if spec.tables[name].rollup}
