"""One project, or one tenant of it, under the names that Dagster shows."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

import dagster as dg

from dagster_hitherto.partitions import Cutoffs
from hitherto.catalog.checks import checks_of
from hitherto.catalog.stages import stage_entry, stage_names
from hitherto.dataset.tenants import tenant_folder
from hitherto.runner import Runner
from hitherto.spec import Spec


@dataclass(frozen=True)
class AssetGroup:
    spec: Spec
    tenant: str | None
    open_runner: Callable[[], AbstractContextManager[Runner]]
    """A runner for one run or one tick, which sees the spec and the sources as they are then."""

    @property
    def prefix(self) -> list[str]:
        return [self.spec.name.replace("-", "_"), *([tenant_folder(self.tenant)] if self.tenant else [])]

    @property
    def name(self) -> str:
        return "__".join(self.prefix)

    @property
    def job_name(self) -> str:
        return f"{self.name}_backtest"

    @property
    def stages(self) -> list[str]:
        return stage_names(self.spec)

    @cached_property
    def partitions(self) -> Cutoffs:
        return Cutoffs(name=f"{self.name}_cutoffs")

    def partitions_of(self, stage: str) -> dg.PartitionsDefinition | None:
        return self.partitions if stage_entry(stage).partitioned else None

    def key(self, stage: str) -> dg.AssetKey:
        step, _, table = stage.partition("/")
        return dg.AssetKey([*self.prefix, step, *([_key_part(table)] if table else [])])

    def checks(self, stage: str) -> list[dg.AssetCheckKey]:
        return [dg.AssetCheckKey(self.key(stage), name) for name in checks_of(self.spec, stage)]


def _key_part(table: str) -> str:
    return table if re.fullmatch(r"\w+", table, re.ASCII) else tenant_folder(table)
