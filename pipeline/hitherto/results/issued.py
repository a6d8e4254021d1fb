"""Predictions as they were issued. These files are only ever added to: a rebuild changes none of them."""

from datetime import UTC, datetime

import pandas as pd

from hitherto.frames import stack
from hitherto.kinds.base import Kind
from hitherto.results.ranking import of_model
from hitherto.store import Store
from hitherto.store.formats import frame_digest, from_parquet, to_parquet


def keep(store: Store, cutoff: str, predictions: pd.DataFrame, complete_until: pd.Timestamp) -> None:
    """Adds a copy of the predictions, with the time and how far the data went, unless the same were issued before."""
    content = frame_digest(predictions)
    if any(path.endswith(f"-{content[:16]}.parquet") for path in store.sizes(f"issued/{cutoff}")):
        return
    now = datetime.now(UTC)
    copy = predictions.assign(issued_at=pd.Timestamp(now), complete_until=complete_until)
    store.write(f"issued/{cutoff}/{now:%Y%m%dT%H%M%S.%fZ}-{content[:16]}.parquet", to_parquet(copy))


def cutoffs(store: Store) -> set[str]:
    return {path.split("/")[1] for path in store.sizes("issued")}


def first_issued(store: Store, cutoff: str, id_columns: list[str], outputs: list[str]) -> pd.DataFrame | None:
    """Each of the cutoff's rows as it was first issued."""
    paths = [path for path in store.sizes(f"issued/{cutoff}") if path.endswith(".parquet")]
    issues = [from_parquet(store.read(path) or b"") for path in paths]
    # Issues from before a change of the spec's entity or kind name other rows.
    issues = [issue for issue in issues if {*id_columns, *outputs} <= set(issue)]
    return stack(issues).drop_duplicates(id_columns) if issues else None


def live_metrics(
    store: Store, kind: Kind, predictions: dict[str, pd.DataFrame], scored: dict[str, pd.DataFrame]
) -> pd.DataFrame:
    """Both figures are measured on the same rows: those first issued while their outcome was still open."""
    ids, rows = kind.label_id_columns, []
    for key in sorted(cutoffs(store) & set(scored)):
        backtest = of_model(scored[key], "best")
        outputs = [name for name in predictions[key] if name not in (*ids, "model")]
        first = first_issued(store, key, ids, outputs)
        if first is None:
            continue
        both = backtest.merge(first[[*ids, *outputs, "complete_until"]], on=ids, suffixes=("", " issued"))
        both = both[both["label_known_at"] > both["complete_until"]].reset_index(drop=True)
        if len(both):
            live = kind.metrics(both.assign(**{name: both[f"{name} issued"] for name in outputs})[list(backtest)])
            rebuilt = kind.metrics(both[list(backtest)])
            rows += [(key, metric, value, rebuilt.get(metric), len(both)) for metric, value in live.items()]
    return pd.DataFrame(rows, columns=["cutoff", "metric", "live", "backtest", "rows"])
