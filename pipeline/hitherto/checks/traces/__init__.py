"""Finds values that were written after their row's time, by how well they agree with what happened later."""

from hitherto.checks.traces.finding import Finding
from hitherto.checks.traces.other_tables import by_other_tables, links_made_later
from hitherto.checks.traces.own_rows import by_later_dates, by_next_rows
from hitherto.history import History


def findings(history: History) -> list[Finding]:
    """Each column and list that shows what happened after its rows claim to have been known. No model is fitted.

    It reads all the data there is, whatever the cutoff. That judges the source, and changes no prediction.
    """
    found: dict[str, Finding] = {}
    for table in history.tables.values():
        # A snapshot shows what its day knew, and a roll-up is judged by the table that it is made of.
        if not len(table) or table.spec.snapshots or table.spec.rollup:
            continue
        for search in (by_later_dates, by_next_rows, by_other_tables, links_made_later):
            for finding in search(history, table):
                found.setdefault(finding.name, finding)
    return list(found.values())
