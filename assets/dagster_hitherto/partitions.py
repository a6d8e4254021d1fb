"""A project's cutoffs as Dagster partitions. The instance keeps the list, so a new month needs no reload."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import dagster as dg
from sqlalchemy.exc import IntegrityError


class Cutoffs(dg.DynamicPartitionsDefinition):
    """A run may ask for months that are not listed yet, as on a new instance: it lists the data's when it starts."""

    def __hash__(self) -> int:
        """Equal to the plain definition of this name, so that a team's asset with that one can share a job."""
        return hash(dg.DynamicPartitionsDefinition(name=self.name))

    def has_partition_key(self, partition_key: str, *_: Any, **__: Any) -> bool:
        return re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])-01", partition_key) is not None

    def get_partition_keys_in_range(self, partition_key_range: dg.PartitionKeyRange) -> Sequence[str]:
        """Dagster cannot run an empty range, so one that holds no cutoff stands for its first month."""
        first, last = partition_key_range
        return [key for key in self.get_partition_keys() if first <= key <= last] or [first]

    def listed(self, instance: dg.DagsterInstance) -> list[str]:
        return list(instance.get_dynamic_partitions(self._validated_name()))

    def update(self, instance: dg.DagsterInstance, cutoffs: Sequence[str]) -> None:
        """Dagster orders keys as they were added, so an earlier cutoff means listing all anew. No event is lost."""
        listed = self.listed(instance)
        kept = [key for key in listed if key in cutoffs]
        if kept != list(cutoffs[: len(kept)]):
            kept = []
        for key in set(listed) - set(kept):
            instance.delete_dynamic_partition(self._validated_name(), key)
        if new := list(cutoffs[len(kept) :]):
            with suppress(IntegrityError):  # Another run has just added them.
                instance.add_dynamic_partitions(self._validated_name(), new)
