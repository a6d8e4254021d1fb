"""The times that a row of a project carries."""

from hitherto.spec.root import Spec


def event_time(spec: Spec) -> str | None:
    """The column in which a row that is predicted ahead of its event carries that event's time."""
    if not spec.predict.row_lead:
        return None
    table = spec.tables[spec.predict.table]
    return str(table.time).partition(".")[2] if table.parent else table.time


def row_times(spec: Spec) -> list[str]:
    """The times that every row has, and that features may read."""
    return ["as_of", time] if (time := event_time(spec)) else ["as_of"]
