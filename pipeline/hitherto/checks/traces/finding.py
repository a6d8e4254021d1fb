"""What a search finds, and what the searches share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.checks.traces.judge import MAX_LEVELS, Comparison
from hitherto.checks.traces.subjects import (
    later_dates,
)
from hitherto.features.index import entity_columns, first_shown
from hitherto.features.streams import Places
from hitherto.history import History
from hitherto.spec.links import entity_link
from hitherto.spec.shown import is_withheld
from hitherto.time.calendar import NEVER, Instants
from hitherto.time.table import Table


@dataclass(frozen=True)
class Finding:
    table: str
    column: str | None
    """None where it is being in the table that gives the future away."""
    evidence: str
    """It reads after "it": "equals the number of orders as of the export"."""
    example: str
    known_with: str | None = None
    """The date in its own row that the column should be hidden with, if there is one."""
    timed_by: str | None = None
    """For a static table of links, the `table.column` that it should take its time from."""

    @property
    def name(self) -> str:
        return f"{self.table}.{self.column}" if self.column else self.table

    @property
    def message(self) -> str:
        """The evidence and the fixes."""
        history = "export its history (`snapshots`), or keep it from now on (`keep_history: true` and no `time`)"
        if self.timed_by:
            fix = f"Replace `static: true` by `time: {self.timed_by}`, with `to:` on the id that points there."
        elif not self.column:
            fix = f"Remove it, add those who have gone, {history}. If it is complete, mark its id `vouched: true`."
        else:
            first = f"Declare it `known: {self.known_with}`" if self.known_with else "Remove it"
            fix = f"{first}, {history}. If it really is known with its row, say `vouched: true`."
        return f"{self.name} {self.evidence}: {self.example}. {fix}"


def suspects(history: History, table: Table) -> list[tuple[str | None, list[str]]]:
    """The columns that could reach a model, in groups, each with the column that it is hidden with.

    Dates are apart from the rest, which are judged with their help.
    """
    spec, groups = table.spec, dict[tuple[str | None, bool], list[str]]()
    exempt = {*history.spec.entity, *spec.key, spec.deleted, spec.time, spec.recorded, *later_dates(table)}
    exempt |= {spec.export_date, spec.vanished, *spec.computed}  # What is computed is judged by its inputs.
    for name in table.frame:
        if name not in exempt and not spec.columns[name].vouched and not is_withheld(history.spec, table.name, name):
            groups.setdefault((spec.hidden_with(name), spec.columns[name].is_date), []).append(name)
    return [(hidden_with, columns) for (hidden_with, _), columns in groups.items()]


def known_from(history: History, table: Table, hidden_with: str | None) -> Instants:
    """From when each row's values can be seen. A static row matters once a timed table has shown its entity."""
    if hidden_with:
        return table.revealed[hidden_with]
    if not table.spec.static:
        return np.maximum(table.known, table.at)
    parts = dict(zip(entity_link(history.spec, table.name), entity_columns(history, table.name), strict=True))
    shown = first_shown(history, parts, len(table)) if parts else np.full(len(table), NEVER)
    times = [each.at for each in history.tables.values() if not each.spec.static] or table.last_instants.values()
    start = min((each.min(initial=NEVER) for each in times), default=NEVER)
    return np.where(shown < NEVER, shown, start - 1)


def groupings(table: Table, rows: Places) -> list[NDArray]:
    shown = (table.frame[name].iloc[rows] for name in table.frame if name not in table.revealed)
    classes = (pd.factorize(column)[0] for column in shown)
    return [codes for codes in classes if 0 < codes.max() < MAX_LEVELS]


def example_of(history: History, table: Table, rows: Places, comparison: Comparison, column: str) -> str:
    """The oldest subject with a value and a later event."""
    events, last = comparison.events, comparison.last
    has_later = (last.count > 0) & (last.latest > events.born)
    at = np.argsort(2 * has_later + comparison.columns[column].notna().to_numpy(), kind="stable")[-1]
    value, stamp = comparison.columns[column].iloc[at], history.calendar.stamp
    shown = f"{value:.8g}" if isinstance(value, float) else str(value)
    shown = f"{value:%Y-%m-%d}" if isinstance(value, pd.Timestamp) else shown
    return (
        f'{who(history, table, rows[at])} shows "{shown}" from {stamp(events.born[at]):%Y-%m-%d}, and its latest '
        f"{events.name} is {stamp(last.latest[at]):%Y-%m-%d}"
    )


def who(history: History, table: Table, row: int) -> str:
    names = [name for name in entity_link(history.spec, table.name) or table.spec.key if name in table.frame]
    return ", ".join(f"{name} {table.frame[name].iloc[row]}" for name in names) or f"line {table.frame.index[row]}"
