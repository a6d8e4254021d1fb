"""Selection rates and errors across the groups of `sensitive` columns."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from hitherto.metrics.measures import Outcomes

SMALLEST_GROUP = 20
POOLED = "(small groups together)"
MISSING = "(not stated)"
# A number with more distinct values than this, such as an age, is compared by quartile.
MAX_LEVELS = 10


def fairness_table(
    scored: pd.DataFrame,
    groups: pd.DataFrame,
    entity: list[str],
    target: str,
    top_k: float = 0.1,
    by: str = "cutoff",
    plain: Callable[[pd.DataFrame], pd.DataFrame] = lambda members: members.assign(weight=1.0),
    extras: Mapping[str, Callable[[pd.DataFrame], float]] | None = None,
) -> pd.DataFrame:
    """One row for each `attribute` (a column of `groups`) and `group`. `groups` lines up with `scored` by position.

    Size is counted in entities, since one person has a row at every cutoff. Groups under `SMALLEST_GROUP` are pooled,
    with the next smallest if need be, so that no hidden group can be worked out from the totals.
    `plain` gives rows their `label`, `prediction` and `weight`. It sees one group at a time, since each is censored in
    its own way. `extras` are further columns.
    """
    rows = scored.reset_index(drop=True)
    rows["who"] = rows.groupby(entity, observed=True, dropna=False).ngroup()
    if target == "binary":
        outcomes, predicted = Outcomes.of_frame(plain(rows), target, top_k, by)
        rows["selected"] = outcomes.selected(predicted)
    lines = [
        {"attribute": attribute, "group": group, "entities": members["who"].nunique(), "rows": len(members)}
        | {name: figure(members) for name, figure in (extras or {}).items()}
        | _figures(plain(members), target, by)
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


def _figures(members: pd.DataFrame, target: str, by: str) -> dict[str, float]:
    outcomes, predicted = Outcomes.of_frame(members, target, 1, by)
    outcomes = replace(outcomes, weights=members["weight"].to_numpy())
    if target == "multiclass":
        return outcomes.scores(predicted, ["accuracy", "log_loss"])
    labels, mean = outcomes.labels, outcomes.mean
    with np.errstate(invalid="ignore"):
        means = {"observed": mean(labels), "predicted": predicted.mean()}
        if target != "binary":
            return means | outcomes.scores(predicted, ["mae", "rmse"])
        selected = members["selected"].to_numpy()
        return means | {
            "selection_rate": selected.mean(),
            "false_positive_rate": mean(selected * (1 - labels)) / mean(1 - labels),
            "false_negative_rate": 1 - mean(selected * labels) / mean(labels),
            "auc": outcomes.measure("auc", predicted),
        }
