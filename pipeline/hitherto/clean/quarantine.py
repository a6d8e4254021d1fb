"""What becomes of bad rows: they are set aside, unless that could falsify a label or there are too many."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hitherto.clean.schema import Fault
from hitherto.clean.spellings import Mask
from hitherto.errors import InputError
from hitherto.ingest.raw import RawTable
from hitherto.spec import Spec
from hitherto.time.calendar import ALWAYS, NEVER, Instants
from hitherto.time.table import Table

LONGEST_SHOWN = 60


@dataclass(frozen=True)
class BadRows:
    """The bad rows of a table that still has the source's order."""

    faults: pd.DataFrame
    """`row`, `column`, `why`, and `since`: when the bad value is seen. By row, and then by that time."""

    @classmethod
    def among(cls, table: Table, faults: list[Fault]) -> "BadRows":
        found = pd.concat(
            pd.DataFrame({"row": each.rows, "column": each.column, "why": each.why, "since": _since(table, each)})
            for each in faults
        )
        # A value that is never revealed is absent. An unreadable date is never revealed either, but must be told.
        is_date = found["why"].str.startswith("which is not a date")
        return cls(found[(found["since"] < NEVER) | is_date].sort_values(["row", "since"], ignore_index=True))

    @property
    def first(self) -> pd.DataFrame:
        """Each row's first fault."""
        return self.faults.drop_duplicates("row")

    def ends(self, count: int) -> Instants:
        """For every row of the table, when a bad value ends it."""
        ends = np.full(count, NEVER)
        ends[self.first["row"]] = self.first["since"]
        return ends


def _since(table: Table, fault: Fault) -> Instants:
    revealed = table.revealed.get(fault.column)
    return np.full(len(fault.rows), ALWAYS) if revealed is None else revealed[fault.rows]


def set_aside(spec: Spec, raw: RawTable, table: Table, faults: list[Fault]) -> tuple[Table, pd.DataFrame, list[str]]:
    """The table in which each bad row ends when its bad value is seen, the quarantine, and a note on it."""
    bad = BadRows.among(table, faults)
    first = bad.first
    for risky, danger in _dangers(spec, table, bad):
        if risky.any():
            raise InputError(
                f"{_describe(spec, raw, bad.faults[risky])} Setting the row aside could {danger}, so the run stops. "
                f"Correct or remove it. Such rows: {bad.faults['row'][risky].nunique():,} of {len(table):,}."
            )
    if len(first) > table.spec.max_bad_share * len(table):
        commonest = first.groupby(["column", "why"])["row"].transform("size")
        raise InputError(
            f"{_describe(spec, raw, first[commonest == commonest.max()])} {len(first):,} of {len(table):,} rows are bad, "
            f"past the limit of {table.spec.max_bad_share * 100:g}%. Correct them, or raise tables.{raw.name}.max_bad_share."
        )
    ends, frame = bad.ends(len(table)), table.frame.copy(deep=False)
    for fault in faults:
        if fault.column in table.revealed:
            frame[fault.column] = frame[fault.column].mask(np.isin(np.arange(len(frame)), fault.rows))
    ending = (ends > table.known) & (ends < NEVER)
    table = replace(table, frame=frame, until=ends if ending.any() else None)
    stands = ending | (ends == NEVER)
    summary = f"{len(first):,} of {len(table):,} rows set aside in quarantine/{raw.name}.csv."
    notes = [f"{_describe(spec, raw, first)} {summary}"] if len(first) else []
    return table if stands.all() else table.take(np.flatnonzero(stands)), quarantine_of(raw, first), notes


def _dangers(spec: Spec, table: Table, bad: BadRows) -> list[tuple[Mask, str]]:
    """The faults that may not be set aside, and what they could do."""
    rows, columns = bad.faults["row"].to_numpy(), bad.faults["column"].to_numpy()
    population = spec.population if spec.population and spec.population.of == table.name else None
    revised = bool(table.spec.key and (table.spec.recorded or table.spec.duplicates))
    dangers = []
    if spec.predict.table == table.name and spec.predict.kind != "event":
        outcome = spec.predict.column
        date = table.spec.hidden_with(outcome) if outcome in table.spec.columns else None
        risky = np.ones(len(rows), dtype=bool)
        if date and not revised:
            has_outcome = table.frame[date].notna().to_numpy()[rows] | np.isin(rows, rows[columns == date])
            risky = has_outcome & ~(_leaves_whole(spec, table, bad) if population else False)
        lost = (
            "lower a sum or empty a period" if spec.predict.kind == "forecast" else "turn an outcome into a non-event"
        )
        dangers.append((risky, lost))
    if population:
        risky = (columns == population.until) | (population.where is not None or revised)
        dangers.append((risky, "keep someone in the population who has left it"))
    return dangers


def _leaves_whole(spec: Spec, table: Table, bad: BadRows) -> Mask:
    """The faults of rows that are never seen and are their entity's only one: it gets no label, and so no wrong one."""
    rows = bad.faults["row"].to_numpy()
    entity = table.frame[[name for name in spec.entity if name in table.frame]]
    alone = (~entity.duplicated(keep=False) & entity.notna().all(axis=1)).to_numpy()
    return alone[rows] & (bad.ends(len(table))[rows] == ALWAYS)


def quarantine_of(raw: RawTable, faults: pd.DataFrame | None = None) -> pd.DataFrame:
    """`file`, `line` and `reason`, and then each row's values as its source has them."""
    if faults is None:
        return pd.DataFrame(columns=["file", "line", "reason"])
    rows = faults["row"].to_numpy()
    values = raw.frame.iloc[rows].astype("str").reset_index(drop=True)
    about = pd.DataFrame({"file": raw.files(rows), "line": raw.frame.index[rows], "reason": _reasons(raw, faults)})
    return about.join(values, rsuffix="_value")


def _reasons(raw: RawTable, faults: pd.DataFrame) -> list[str]:
    values = np.empty(len(faults), dtype=object)
    for name, positions in faults.groupby("column").indices.items():
        values[positions] = raw.frame[name].iloc[faults["row"].to_numpy()[positions]].astype(object)
    return [
        f'"{name}" is {quoted(value)}, {why}'
        for name, value, why in zip(faults["column"], values, faults["why"], strict=True)
    ]


def _describe(spec: Spec, raw: RawTable, faults: pd.DataFrame) -> str:
    return f"{locate(spec, raw, faults['row'].iloc[0])}: {_reasons(raw, faults.iloc[:1])[0]}."


def locate(spec: Spec, raw: RawTable, row: int) -> str:
    """A row's file and line. A database has no lines, so there its ids are given too."""
    names = [] if raw.ordered else spec.tables[raw.name].key or [name for name in spec.entity if name in raw.frame]
    return raw.place(row) + "".join(f" ({name} {quoted(raw.frame[name].iloc[row])})" for name in names)


def quoted(value: object) -> str:
    """A source's value, short and on one line."""
    text = "" if pd.isna(value) else str(value).strip()
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:LONGEST_SHOWN])
    return f'"{shown}{"..." if len(text) > LONGEST_SHOWN else ""}"' if text else "empty"
