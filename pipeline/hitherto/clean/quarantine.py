"""What becomes of bad rows: they are set aside, unless that could falsify a label or there are too many."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hitherto.clean.schema import EMPTY, RAGGED, Fault
from hitherto.clean.unsafe_quarantine import is_anonymous, ruled_out, unsafe_rows
from hitherto.errors import InputError
from hitherto.sources.raw import RawTable
from hitherto.spec import Spec
from hitherto.time.calendar import ALWAYS, NEVER, Instants
from hitherto.time.table import Table

LONGEST_SHOWN = 60


def set_aside(spec: Spec, raw: RawTable, table: Table, faults: list[Fault]) -> tuple[Table, pd.DataFrame, list[str]]:
    """The table in which each bad row ends when its bad value is seen, the quarantine, and a note on it."""
    seen = _unknown_when_predicted(spec, table) | table.revealed
    bad = _when_seen(table, faults, seen)
    first = bad.drop_duplicates("row")
    ends = np.full(len(table), NEVER)
    ends[first["row"]] = first["since"]
    unwanted = ruled_out(spec, table, bad, table.spec.where)
    _refuse_if_unsafe(spec, raw, table, bad[~unwanted], ends)
    # Nobody's rows are no news where the table's own filter leaves them out.
    first = first[~first["row"].isin(bad["row"][unwanted & is_anonymous(spec, bad)])]

    frame = table.frame.copy(deep=False)
    for fault in faults:
        if fault.column in seen:
            frame[fault.column] = frame[fault.column].mask(np.isin(np.arange(len(frame)), fault.rows))
    # A row that is predicted before it is known stays, though it may end at once: no feature or label then sees it.
    ending = (ends > (ALWAYS if spec.row_table == table.name else table.known)) & (ends < NEVER)
    table = replace(table, frame=frame, until=ends if ending.any() else None)
    stands = ending | (ends == NEVER)
    summary = f"{len(first):,} of {len(table):,} rows set aside in quarantine/{raw.name}.csv."
    notes = [f"{_describe(spec, raw, first)} {summary}"] if len(first) else []
    return table if stands.all() else table.take(np.flatnonzero(stands)), quarantine_of(raw, first), notes


def _unknown_when_predicted(spec: Spec, table: Table) -> dict[str, Instants]:
    """Where rows are made from events, the values that cannot decide whether an event gets its prediction."""
    naming = (*spec.entity, *spec.given, *table.spec.key, table.spec.time, table.spec.recorded, table.spec.parent_link)
    return {name: table.known for name in table.frame if spec.row_table == table.name and name not in naming}


def _when_seen(table: Table, faults: list[Fault], seen: dict[str, Instants]) -> pd.DataFrame:
    """Each bad value's `row`, `column`, `why`, and `since`: when it is seen. By row, and then by that time."""
    found = []
    for fault in faults:
        since = seen[fault.column][fault.rows] if fault.column in seen and fault.why != RAGGED else ALWAYS
        values = pd.DataFrame({"row": fault.rows, "column": fault.column, "why": fault.why, "since": since})
        # A value that is never revealed is absent. An unreadable date is never revealed either, but must be told.
        unreadable_date = table.spec.columns[fault.column].is_date and fault.why != EMPTY
        found.append(values[(values["since"] < NEVER) | unreadable_date])
    return pd.concat(found).sort_values(["row", "since"], ignore_index=True)


def _refuse_if_unsafe(spec: Spec, raw: RawTable, table: Table, bad: pd.DataFrame, ends: Instants) -> None:
    for risky, harm in unsafe_rows(spec, table, bad, ends):
        if risky.any():
            example, fix = bad[risky].iloc[0], "Correct or remove it."
            if is_anonymous(spec, bad)[risky][0] and example["row"] not in raw.ragged():
                fix += f" If it is nobody's, give the table `where: {example['column']} is not missing`."
            raise InputError(
                f"{_describe(spec, raw, bad[risky])} Setting the row aside could {harm}, so the run stops. "
                f"{fix} Such rows: {bad['row'][risky].nunique():,} of {len(table):,}."
            )
    first, limit = bad.drop_duplicates("row"), table.spec.max_bad_share
    if len(first) > limit * len(table):
        alike = first.groupby(["column", "why"])["row"].transform("size")
        raise InputError(
            f"{_describe(spec, raw, first[alike == alike.max()])} {len(first):,} of {len(table):,} rows are bad, "
            f"past the limit of {limit * 100:g}%. Correct them, or raise tables.{raw.name}.max_bad_share."
        )


def quarantine_of(raw: RawTable, faults: pd.DataFrame | None = None) -> pd.DataFrame:
    """`file`, `line` and `reason`, and then each row's values as its source has them."""
    if faults is None:
        return pd.DataFrame(columns=["file", "line", "reason"])
    rows = faults["row"].to_numpy()
    values = raw.frame.iloc[rows].astype("str").reset_index(drop=True)
    about = pd.DataFrame({"file": raw.files(rows), "line": raw.frame.index[rows], "reason": _reasons(raw, faults)})
    return pd.concat([about, values.rename(columns={name: f"{name}_value" for name in about})], axis=1)


def _reasons(raw: RawTable, faults: pd.DataFrame) -> list[str]:
    values = np.empty(len(faults), dtype=object)
    for name, positions in faults.groupby("column").indices.items():
        values[positions] = raw.frame[name].iloc[faults["row"].to_numpy()[positions]].astype(object)
    ragged = raw.ragged()
    return [
        ragged.get(row) or f'"{name}" is {quoted(value)}, {why}'
        for row, name, value, why in zip(faults["row"], faults["column"], values, faults["why"], strict=True)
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
