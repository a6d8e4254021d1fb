"""Finds the groups that a table's rows come in, such as the receipts of receipt lines."""

from collections.abc import Iterable

import pandas as pd

MIN_ROWS_A_GROUP = 1.3
MIN_GAPS = 10
MAX_DURATION_A_GAP = 0.5
"""A group is an occasion: most are over long before the entity's next begins. A department or a product is not."""


def find_group(frame: pd.DataFrame, entity: list[str], time: str, candidates: Iterable[str]) -> str | None:
    """The column that, with the entity, names the occasions on which several rows came together, if there is one.

    `time` holds timestamps, and `candidates` are id columns. Where none of them names the occasions, rows of one
    entity at the same time are a group, and the answer is `time`.
    """
    frame = frame.dropna(subset=[*entity, time])
    found = {name: count for name in candidates if (count := _count_occasions(frame, entity, time, name))}
    if found:
        return max(found, key=found.__getitem__)
    return time if _count_occasions(frame, entity, time, time) else None


def _count_occasions(frame: pd.DataFrame, entity: list[str], time: str, name: str) -> int:
    """The number of groups by this column, or 0 where they are no occasions."""
    groups = frame.groupby([*entity, name], observed=True)[time].agg(["min", "max", "size"]).sort_values("min")
    if groups.empty or groups["size"].mean() < MIN_ROWS_A_GROUP or groups["size"].sum() < len(frame) / 2:
        return 0
    gaps = groups.groupby(level=entity, observed=True)["min"].diff().dropna()
    durations = (groups["max"] - groups["min"])[groups["size"] > 1]
    is_brief = len(gaps) >= MIN_GAPS and durations.quantile(0.9) < MAX_DURATION_A_GAP * gaps.median()
    return len(groups) if is_brief else 0
