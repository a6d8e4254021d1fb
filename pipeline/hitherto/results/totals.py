"""The totals of groups of rows, for a kind that has them."""

from typing import Any

import pandas as pd

from hitherto.kinds.base import Kind
from hitherto.results.ranking import of_model
from hitherto.store.formats import from_parquet


def all_totals(
    kind: Kind, predictions: pd.DataFrame, labels: dict[str, bytes], details: dict[str, dict[str, Any]]
) -> pd.DataFrame | None:
    """Those of `best` at every point, the newest first, each with its `label` where that is known."""
    frames = []
    for cutoff, best in of_model(predictions, "best").groupby("cutoff") if kind.has_totals else ():
        known = from_parquet(labels[cutoff])["label"].to_numpy() if cutoff in labels else float("nan")
        frames.append(kind.totals(best.assign(label=known), details[max(key for key in details if key <= cutoff)]))
    return pd.concat(frames).sort_values("as_of", ascending=False, kind="stable", ignore_index=True) if frames else None
