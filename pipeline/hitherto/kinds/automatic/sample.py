"""The rows on which candidates are tried: a sample of those that a model would learn from and predict."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.frames import stack
from hitherto.spec.duration import NO_TIME

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind

MAX_CUTOFFS = 48
LOOKED_AT = 300_000
LABELLED_ROWS = 6_000
LATEST_ROWS = 500


def sample_of(past: "Kind") -> tuple[pd.DataFrame, pd.DataFrame]:
    """Some rows in time order, and their outcomes as `ForwardTest` takes them. An open outcome weighs nothing."""
    now, history = past.history.complete_until, past.spec.training.history
    cutoffs = [each for each in past.cutoffs if not history or each >= past.calendar.after(now, -history)]
    cutoffs = cutoffs[-MAX_CUTOFFS:] or past.cutoffs[-1:]
    rows = stack([_at_most(past.rows(cutoff), LOOKED_AT // len(cutoffs)) for cutoff in cutoffs])
    known = _known(past, rows)
    if past.plain_target == "number" or known.empty:
        known = _at_most(known, LABELLED_ROWS)
    else:
        # A rare class is where the evidence is, so each gets an equal share, and weights restore the proportions.
        classes = [members for _, members in known.groupby("label")]
        kept = [_at_most(members, max(LABELLED_ROWS // len(classes), 1)) for members in classes]
        known = pd.concat(
            some.assign(weight=some["weight"] * len(members) / len(some))
            for some, members in zip(kept, classes, strict=True)
        )
    # The latest rows show the features that have only just begun to vary.
    latest = _at_most(rows.tail(len(rows) // len(cutoffs) + 1), LATEST_ROWS)
    picked = (
        rows.loc[known.index.union(latest.index)].sample(frac=1, random_state=0).sort_values("as_of", kind="stable")
    )
    outcomes = picked[["as_of"]].join(known[["label", "weight"]])
    as_of, starts = past.calendar.instants(picked["as_of"]), past.calendar.instants(cutoffs)
    cutoff = starts[np.searchsorted(starts, as_of, "right") - 1]
    ends = past.calendar.shift(as_of, past.horizon or NO_TIME)
    return picked, outcomes.fillna({"weight": 0}).assign(cutoff=cutoff, ends=ends)


def _known(past: "Kind", rows: pd.DataFrame) -> pd.DataFrame:
    """Rows whose whole horizon has passed. Among later ones only the quick outcomes are known, which tells the date."""
    now = past.history.complete_until
    if past.horizon:
        rows = rows[rows["as_of"] <= past.calendar.after(now, -past.horizon)]
    known = past.labels(rows, now).dropna(subset="label")
    return past.plain(known).query("weight > 0") if len(known) else known.assign(weight=1.0)


def _at_most(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    if len(rows) <= count:
        return rows
    return rows.iloc[np.sort(np.random.default_rng(0).choice(len(rows), count, replace=False))]
