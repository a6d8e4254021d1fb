"""Calibration and lift of one model, from its predictions beside their known `label`."""

from collections.abc import Sequence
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


def lift_table(scored: pd.DataFrame, by: str = "cutoff", tops: Sequence[float] = LIFT_SHARES) -> pd.DataFrame:
    """What acting on the top `share` of each list would have caught, summed over the lists, which `by` tells apart.

    One of `tops` that is 1 or more is a number of rows. The last line is for all rows. They count by their `weight`,
    if they have one, and `predicted` is their mean prediction.
    """
    outcomes, predicted = Outcomes.of_frame(scored, "binary", 1, by)
    if "weight" in scored:
        outcomes = replace(outcomes, weights=scored["weight"].to_numpy(float))
    chosen = [replace(outcomes, top_k=top_k).selected(predicted) for top_k in tops]
    selected = np.array([*chosen, np.ones(len(scored))]) * outcomes.weights
    acted, caught = selected.sum(axis=1), selected @ outcomes.labels
    table = pd.DataFrame({"share": [*tops, 1.0], "rows": acted.round().astype(int), "caught": caught})
    precision = table["caught"] / acted
    return table.assign(
        precision=precision,
        recall=table["caught"] / caught[-1],
        lift=precision / precision.iloc[-1],
        predicted=selected @ predicted / acted,
    )
