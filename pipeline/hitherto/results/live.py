"""How the predictions that were issued have fared, beside the backtest's."""

import pandas as pd

from hitherto.kinds.base import Kind
from hitherto.results import issued
from hitherto.results.ranking import of_model
from hitherto.store import Store


def live_metrics(
    store: Store, kind: Kind, predictions: dict[str, pd.DataFrame], scored: dict[str, pd.DataFrame]
) -> pd.DataFrame:
    """Both figures are measured on the same rows: those first issued while their outcome was still open."""
    ids, rows = kind.label_id_columns, []
    question = issued.question_of(kind.spec.as_given())
    for key in sorted({issue.cutoff for issue in issued.issues(store)} & set(scored)):
        backtest = of_model(scored[key], "best")
        outputs = [name for name in predictions[key] if name not in (*ids, "model")]
        first = issued.first_issued(store, question, key, ids, outputs)
        if first is None:
            continue
        both = backtest.merge(first, on=ids, suffixes=("", " issued"))
        both = both[both["label_known_at"] > both["complete_until"]].reset_index(drop=True)
        if len(both):
            live = kind.metrics(both.assign(**{name: both[f"{name} issued"] for name in outputs})[list(backtest)])
            rebuilt = kind.metrics(both[list(backtest)])
            rows += [(key, metric, value, rebuilt.get(metric), len(both)) for metric, value in live.items()]
    return pd.DataFrame(rows, columns=["cutoff", "metric", "live", "backtest", "rows"])
