"""Gives an error in the user's input the name of the setting that it concerns."""

from collections.abc import Iterator
from contextlib import contextmanager

from hitherto.errors import InputError
from hitherto.features.evaluate import matches
from hitherto.features.index import column_of
from hitherto.history import History


@contextmanager
def blaming(name: str, section: str = "features") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{section}.{name}: {error}") from None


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
