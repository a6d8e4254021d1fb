"""Calibration and lift of one model, from its predictions beside their known `label`."""

import numpy as np
import pandas as pd

from hitherto.metrics.measures import selected_share

LIFT_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def calibration_table(scored: pd.DataFrame, bins: int = 10) -> pd.DataFrame:
    """The mean `predicted` and `observed` value and the `rows`, in bins of about equal size from low to high."""
    rank = scored["prediction"].rank(method="min") - 1
    groups = scored.groupby((rank * bins // max(len(scored), 1)).to_numpy())
    table = groups.agg(predicted=("prediction", "mean"), observed=("label", "mean"), rows=("label", "size"))
    return table.reset_index(drop=True)


def lift_table(scored: pd.DataFrame) -> pd.DataFrame:
    """What acting on the top `share` of each cutoff's rows would have caught, summed over the cutoffs.

    Rows are ranked within their `cutoff`, as they would have been at the time, or all together without that column.
    """
    periods = [rows for _, rows in scored.groupby("cutoff", observed=True)] if "cutoff" in scored else [scored]
    acted, caught = np.zeros((2, len(LIFT_SHARES) + 1))
    for rows in filter(len, periods):
        predicted, labels = rows["prediction"].to_numpy(float), rows["label"].to_numpy(float)
        for place, top_k in enumerate([*LIFT_SHARES, len(rows)]):
            selected = selected_share(predicted, np.ones(len(rows)), top_k)
            acted[place] += selected.sum()
            caught[place] += selected @ labels
    table = pd.DataFrame({"share": [*LIFT_SHARES, 1.0], "rows": acted.round().astype(int), "caught": caught})
    precision = table["caught"] / table["rows"]
    return table.assign(precision=precision, recall=table["caught"] / caught[-1], lift=precision / precision.iloc[-1])
