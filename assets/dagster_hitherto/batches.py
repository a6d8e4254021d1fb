"""From what is missing or stale to the fewest runs that cover it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import dagster as dg

from dagster_hitherto.group import AssetGroup


@dataclass(frozen=True)
class Batch:
    """One run: these assets, at consecutive cutoffs."""

    assets: list[dg.AssetKey]
    keys: list[str]

    @property
    def partition_key(self) -> str | None:
        return self.keys[0] if len(self.keys) == 1 else None

    @property
    def tags(self) -> dict[str, str]:
        if len(self.keys) < 2:
            return {}
        return {"dagster/asset_partition_range_start": self.keys[0], "dagster/asset_partition_range_end": self.keys[-1]}

    def request(self) -> dg.RunRequest:
        return dg.RunRequest(asset_selection=self.assets, partition_key=self.partition_key, tags=self.tags)


def batches(group: AssetGroup, cutoffs: Sequence[str], wanted: Iterable[tuple[str, str | None]]) -> list[Batch]:
    """A batch for each unbroken stretch of the wanted (stage, cutoff) pairs. The last one also makes the report."""
    stages_at: dict[str | None, set[str]] = {}
    for stage, key in wanted:
        stages_at.setdefault(key, set()).add(stage)
    if not stages_at:
        return []
    grouped = groupby(cutoffs, stages_at.__contains__)
    stretches = [list(keys) for is_wanted, keys in grouped if is_wanted]
    result = [
        Batch([group.key(stage) for stage in group.stages if any(stage in stages_at[key] for key in keys)], keys)
        for keys in stretches or [[]]
    ]
    result[-1].assets.append(group.key("report"))
    return result
