"""Proof, for each partition, that nothing was read before it was known."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.checks.overwritten import overwritten_columns
from hitherto.features.compute import Computed, compute
from hitherto.features.index import entity_columns
from hitherto.features.inputs import tables_read_across_entities
from hitherto.frames import beside
from hitherto.history import History
from hitherto.spec.links import entity_link
from hitherto.time.calendar import ALWAYS
from hitherto.verdict import Verdict

if TYPE_CHECKING:
    from hitherto.kinds.base import Fitted, Kind

__all__ = ["feature_verdicts", "labels_closed", "overwritten_columns"]

REPLAYED_ROWS = 50


def feature_verdicts(kind: "Kind", rows: pd.DataFrame) -> tuple[pd.DataFrame, list[Verdict]]:
    """The rows with their features, and the two checks on them."""
    computed = compute(kind.history, kind.features, rows)
    return beside(rows, computed.values), [known_before_as_of(kind, rows, computed), replay(kind, rows, computed)]


def known_before_as_of(kind: "Kind", rows: pd.DataFrame, computed: Computed) -> Verdict:
    """Every value that a kernel read was known strictly before its row's instant."""
    if not len(rows):
        return Verdict.unmeasured("known_before_as_of", "The cutoff has no rows.")
    as_of, latest, checked = kind.calendar.instants(rows["as_of"]), ALWAYS, set()
    for name in computed.values:
        for known in (each for each in computed.reads[name] if id(each) not in checked):
            checked.add(id(known))
            latest = known.max(initial=latest)
            if len(late := np.flatnonzero(known >= as_of)):
                row = late[0]
                message = (
                    f'"{name}" of {_who(kind, rows, row)} read a value known at {kind.calendar.stamp(known[row])}, '
                    f"which is not before its as_of, {rows['as_of'].iloc[row]}. {len(late):,} rows did."
                )
                return Verdict("known_before_as_of", False, message, evidence={"feature": name, "rows": len(late)})
    message = (
        f"{len(computed.values.columns):,} features of {len(rows):,} rows read only what was known before each as_of."
    )
    evidence = {"rows": len(rows), "features": len(computed.values.columns)}
    if pd.isna(stamp := kind.calendar.stamp(latest)):
        return Verdict("known_before_as_of", True, message, evidence=evidence)
    message += f" The latest value read was known at {stamp:%Y-%m-%d %H:%M:%S}."
    return Verdict("known_before_as_of", True, message, evidence=evidence | {"latest_known": stamp.isoformat()})


def replay(kind: "Kind", rows: pd.DataFrame, computed: Computed) -> Verdict:
    """A sample of rows gets the same features from tables whose future is physically removed."""
    if not len(rows):
        return Verdict.unmeasured("replay", "The cutoff has no rows to replay.")
    as_of = kind.calendar.instants(rows["as_of"])
    chance = np.random.default_rng(abs(int(as_of.min())))
    instant = chance.choice(as_of)
    sample = np.sort(chance.permutation(np.flatnonzero(as_of == instant))[:REPLAYED_ROWS])
    time, some = kind.calendar.stamp(instant), rows.iloc[sample]

    past = _about(kind, some).before(time)
    seen = beside(computed.values.iloc[sample], kind.unstored_inputs(kind.history, some))
    replayed = beside(compute(past, kind.features, some).values, kind.unstored_inputs(past, some))
    for name in replayed:
        stored, again = seen[name].array, replayed[name].array
        if stored.dtype != np.float64:
            stored, again = stored.astype(object), again.astype(object)
        if len(differing := np.flatnonzero(~((stored == again) | (pd.isna(stored) & pd.isna(again))))):
            first, row = differing[0], sample[differing[0]]
            message = f'"{name}" of {_who(kind, rows, row)} is {stored[first]} at as_of {time}'
            if name in computed.values:
                message += f", having read values known up to {kind.calendar.stamp(computed.latest_known(name)[row])}"
            message += f". With the future removed it is {again[first]}."
            return Verdict("replay", False, message, evidence={"feature": name, "rows": len(differing)})
    message = f"{len(sample)} rows at {time:%Y-%m-%d %H:%M} got the same features with the future removed."
    return Verdict("replay", True, message, evidence={"rows": len(sample), "as_of": time.isoformat()})


def labels_closed(fitted: "Fitted", cutoff: pd.Timestamp) -> Verdict:
    """Every label that a model learned from had closed by its cutoff."""
    rows = fitted.trained_on
    if rows.empty:
        return Verdict.unmeasured("labels_closed", "The models learned from no labels.")
    still_open = rows[~((rows["label_known_at"] <= cutoff) & (rows["as_of"] < cutoff))]
    if len(still_open):
        row = still_open.iloc[0]
        who = ", ".join(f"{name} {row[name]}" for name in rows if name not in ("as_of", "label_known_at"))
        message = (
            f"The label of {who} at {row['as_of']} closes at {row['label_known_at']}, after the cutoff {cutoff}, "
            f"yet the model trained on it. It did on {len(still_open):,} such rows."
        )
        return Verdict("labels_closed", False, message, evidence={"rows": len(still_open)})
    latest = rows["label_known_at"].max()
    message = f"All {len(rows):,} training labels had closed by the cutoff, the last at {latest:%Y-%m-%d %H:%M}."
    return Verdict("labels_closed", True, message, evidence={"rows": len(rows), "latest_closed": latest.isoformat()})


def _who(kind: "Kind", rows: pd.DataFrame, position: int) -> str:
    return ", ".join(f"{part} {rows[part].iloc[position]}" for part in kind.spec.entity)


def _about(kind: "Kind", rows: pd.DataFrame) -> History:
    """The history without the rows of other entities, in the tables where no feature looks at those."""
    history, whole = kind.history, tables_read_across_entities(kind.spec, kind.features)
    tables = dict(history.tables)
    for name, table in history.tables.items():
        link = entity_link(kind.spec, name)
        if link and name not in whole:
            column = entity_columns(history, name)[0]
            wanted = np.append(column.categories.isin(rows[next(iter(link))]), False)
            tables[name] = table.take(np.flatnonzero(wanted[column.codes]))
    return History(kind.spec, tables, history.now, sample_of=history)
