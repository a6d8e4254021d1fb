"""How the predictions that were issued have fared, beside the backtest's."""

import numpy as np
import pandas as pd

from hitherto.kinds.base import Kind
from hitherto.results import issued
from hitherto.results.actions import units
from hitherto.results.ranking import of_model
from hitherto.store import Store


def live_metrics(
    store: Store,
    kind: Kind,
    predictions: dict[str, pd.DataFrame],
    scored: dict[str, pd.DataFrame],
    control: pd.DataFrame,
) -> pd.DataFrame:
    """Both figures are measured on the same rows: those first issued while their outcome was still open.

    With `act`, the rows of the `control` groups are also scored apart, since acting has changed the others' outcomes.
    """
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
            as_issued = both.assign(**{name: both[f"{name} issued"] for name in outputs})[list(backtest)]
            left_alone = _among(kind, as_issued, control)
            live, rebuilt, apart = map(kind.metrics, (as_issued, both[list(backtest)], left_alone))
            rows += [
                (key, metric, value, rebuilt.get(metric), len(both), apart.get(metric, np.nan), len(left_alone))
                for metric, value in live.items()
            ]
    found = pd.DataFrame(rows, columns=["cutoff", "metric", "live", "backtest", "rows", "control", "control_rows"])
    return found if kind.spec.act else found.drop(columns=["control", "control_rows"])


def _among(kind: Kind, rows: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    if listed.empty:
        return rows.iloc[:0]
    own, theirs = (pd.MultiIndex.from_frame(units(kind, each)) for each in (rows, listed))
    return rows[own.isin(theirs)].reset_index(drop=True)
