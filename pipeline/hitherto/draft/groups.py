"""Drafting a roll-up of each table whose rows come in groups, as receipt lines do."""

from typing import Any

import pandas as pd

from hitherto.draft.found import FoundTable, identifier
from hitherto.features.groups import find_group

MAX_SUMS = 3


def find_rollup(table: FoundTable, entity: list[str], taken: list[str]) -> dict[str, Any]:
    """The roll-up's settings under its name, or nothing. It counts the rows, and sums the first few numbers."""
    if not table.time or table.step or not set(entity) <= set(table.columns):
        return {}
    ids = [name for name in table.of_type("id") if name not in entity and _has_one_owner(table, name, entity)]
    if not ids:
        return {}
    frame = pd.DataFrame({name: table.values(name) for name in (*entity, table.time, *ids)})
    group = find_group(frame, entity, table.time, ids)
    if group not in ids:
        return {}
    numbers = [name for name in table.of_type("number") if "known" not in table.columns[name].settings]
    columns: dict[str, Any] = {identifier("lines", table.columns): {"agg": "count"}}
    columns |= {name: {"of": name, "agg": "sum"} for name in numbers[:MAX_SUMS]}
    name = identifier(group.removesuffix("_id").removesuffix("_no") + "s", taken)
    return {name: {"rollup": {"of": table.name, "by": [*entity, group]}, "columns": columns}}


def _has_one_owner(table: FoundTable, name: str, entity: list[str]) -> bool:
    """A receipt is one customer's. A campaign is many customers', though each may answer it on a single day."""
    return table.values(name).nunique() > table.count_distinct(name, *entity) / 2
