"""Checks that the types in a spec's conditions fit, which only the clean tables can show."""

from hitherto.errors import blaming
from hitherto.expr.evaluate import matches
from hitherto.features.index import column_of
from hitherto.history import History


def check_conditions(history: History) -> None:
    """Tries each `where` outside the features on no rows, so that one whose types do not fit is named."""
    spec = history.spec
    conditions = [(f"tables.{name}", name, table.where) for name, table in spec.tables.items()]
    conditions.append(("predict", spec.predict.table, spec.predict.where))
    if spec.population:
        conditions.append(("population", spec.population.of, spec.population.where))
    for section, table, where in conditions:
        if where:
            columns = {name: column_of(history, table, name).iloc[:0].rename(name) for name in where.names}
            with blaming("where", section):
                matches(where, columns.__getitem__, 0, history.calendar)
