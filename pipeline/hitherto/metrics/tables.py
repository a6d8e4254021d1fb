"""Calibration and lift of one model, from its predictions beside their known `label`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hitherto.metrics.measures import Outcomes

LIFT_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def calibration_table(scored: pd.DataFrame, bins: int = 10) -> pd.DataFrame:
    """The mean `predicted` and `observed` value and the `rows`, in bins of about equal size from low to high."""
    rank = scored["prediction"].rank(method="min") - 1
    groups = scored.groupby((rank * bins // max(len(scored), 1)).to_numpy())
    table = groups.agg(predicted=("prediction", "mean"), observed=("label", "mean"), rows=("label", "size"))
    return table.reset_index(drop=True)


def lift_table(scored: pd.DataFrame, by: str = "cutoff") -> pd.DataFrame:
    """What acting on the top `share` of each list would have caught, summed over the lists, which `by` tells apart."""
    outcomes, predicted = Outcomes.of_frame(scored, "binary", 1, by)
    selected = np.array([replace(outcomes, top_k=top_k).selected(predicted) for top_k in (*LIFT_SHARES, len(scored))])
    acted, caught = selected.sum(axis=1), selected @ outcomes.labels
    table = pd.DataFrame({"share": [*LIFT_SHARES, 1.0], "rows": acted.round().astype(int), "caught": caught})
    precision = table["caught"] / table["rows"]
    return table.assign(precision=precision, recall=table["caught"] / caught[-1], lift=precision / precision.iloc[-1])
