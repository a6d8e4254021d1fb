"""Selection rates and errors across the groups of `sensitive` columns."""

import numpy as np
import pandas as pd

from hitherto.metrics.measures import Outcomes, selected_share

SMALLEST_GROUP = 20
POOLED = "(small groups together)"
MISSING = "(not stated)"
# A number with more distinct values than this, such as an age, is compared by quartile.
MAX_LEVELS = 10


def fairness_table(
    scored: pd.DataFrame, groups: pd.DataFrame, entity: list[str], target: str, top_k: float = 0.1
) -> pd.DataFrame:
    """One row for each `attribute` (a column of `groups`) and `group`. `groups` lines up with `scored` by position.

    Size is counted in entities, since one person has a row at every cutoff. Groups under `SMALLEST_GROUP` are pooled,
    with the next smallest if need be, so that no hidden group can be worked out from the totals.
    """
    rows = scored.reset_index(drop=True)
    rows["who"] = rows.groupby(entity, observed=True, dropna=False).ngroup()
    if target == "binary":
        periods = rows.groupby("cutoff" if "cutoff" in rows else np.zeros(len(rows)), observed=True)["prediction"]
        rows["selected"] = periods.transform(lambda own: selected_share(own.to_numpy(float), np.ones(len(own)), top_k))
    lines = [
        {"attribute": attribute, "group": group, "entities": members["who"].nunique(), "rows": len(members)}
        | _figures(members, target)
        for attribute in groups
        for group, members in rows.groupby(_anonymous(_levels(groups[attribute]), rows["who"]))
    ]
    if not lines:
        return pd.DataFrame(columns=["attribute", "group", "entities", "rows"])
    table = pd.DataFrame(lines)
    if target == "binary":
        highest = table.groupby("attribute")["selection_rate"].transform("max")
        table["selection_ratio"] = table["selection_rate"] / highest
    return table


def _levels(values: pd.Series) -> pd.Series:
    values = values.reset_index(drop=True)
    if pd.api.types.is_datetime64_any_dtype(values):
        values = values.dt.year
    if not pd.api.types.is_numeric_dtype(values):
        return values.astype("str").fillna(MISSING)
    if values.nunique() <= MAX_LEVELS:
        return values.map("{:g}".format, na_action="ignore").astype("str").fillna(MISSING)
    # The outer ranges are open, because the lowest and highest value each belong to somebody.
    edges = np.unique(values.quantile([0.25, 0.5, 0.75], interpolation="lower"))
    names = [f"up to {edges[0]:g}", *map("over {:g}, up to {:g}".format, edges, edges[1:]), f"over {edges[-1]:g}"]
    return pd.cut(values, [-np.inf, *edges, np.inf], labels=names).astype("str").fillna(MISSING)


def _anonymous(levels: pd.Series, who: pd.Series) -> pd.Series:
    """The levels with the small ones pooled. All are missing if even the pool is too small."""
    sizes = who.groupby(levels).nunique().sort_values(kind="stable")
    small = int((sizes < SMALLEST_GROUP).sum())
    if not small:
        return levels
    for count in range(small, len(sizes) + 1):
        pooled = levels.isin(sizes.index[:count])
        if who[pooled].nunique() >= SMALLEST_GROUP:
            return levels.mask(pooled, POOLED)
    return levels.mask(levels.notna())


def _figures(members: pd.DataFrame, target: str) -> dict[str, float]:
    outcomes, predicted = Outcomes.of_frame(members, target, top_k=1)
    if target == "multiclass":
        return outcomes.scores(predicted, ["accuracy", "log_loss"])
    means = {"observed": outcomes.labels.mean(), "predicted": predicted.mean()}
    if target != "binary":
        return means | outcomes.scores(predicted, ["mae", "rmse"])
    positive, selected = members["label"] == 1, members["selected"]
    return means | {
        "selection_rate": selected.mean(),
        "false_positive_rate": selected[~positive].mean(),
        "false_negative_rate": 1 - selected[positive].mean(),
        "auc": outcomes.measure("auc", predicted),
    }
