"""Materializes a runner's plan through Dagster, in this process."""

from collections.abc import Sequence
from contextlib import nullcontext

import dagster as dg

from dagster_hitherto.batches import batches
from dagster_hitherto.definitions import backtest_definitions
from dagster_hitherto.group import AssetGroup
from dagster_hitherto.home import open_instance, prepare_home
from dagster_hitherto.partitions import cutoff_partitions
from hitherto import CheckFailed
from hitherto.runner import Pending, Runner

_NO_CONSOLE_LOG = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialize(runner: Runner, plan: Sequence[Pending], out: str | None) -> None:
    """A failed check stops only what depends on it, and is left in `runner.failures()`. Any other error is raised."""
    spec = runner.project.spec
    partitions = cutoff_partitions(spec, runner.first_cutoff())
    group = AssetGroup(spec, runner.project.tenant, partitions, lambda: nullcontext(runner))
    job = backtest_definitions(group).resolve_job_def(group.job_name)
    with open_instance(prepare_home(spec, out)) as instance:
        for batch in batches(group, [(pending.stage, pending.key) for pending in plan]):
            try:
                job.execute_in_process(
                    _NO_CONSOLE_LOG, instance, batch.partition_key, asset_selection=batch.assets, tags=batch.tags
                )
            except CheckFailed:
                if not runner.failures():
                    raise
            except dg.DagsterExecutionInterruptedError:
                raise KeyboardInterrupt from None
