"""Materializes what is stale, or not shown as built, through Dagster, in this process."""

from contextlib import nullcontext

import dagster as dg

from dagster_hitherto.definitions import backtest_definitions
from dagster_hitherto.failures import RunStopped, close_killed_runs, worker_tag
from dagster_hitherto.group import AssetGroup
from dagster_hitherto.home import note_caught_up, open_instance, prepare_home
from dagster_hitherto.outstanding import outstanding
from hitherto import CheckFailed
from hitherto.runner import Runner

_NO_CONSOLE_LOG = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialize(runner: Runner, out: str | None) -> None:
    """A failed check stops only what depends on it, and is left in `runner.failures()`. Any other error is raised."""
    group = AssetGroup(runner.spec, runner.project.tenant, lambda: nullcontext(runner))
    job = backtest_definitions(group).resolve_job_def(group.job_name)
    with open_instance(prepare_home(runner.spec, out)) as instance:
        close_killed_runs(instance)
        for batch in outstanding(group, runner, instance):
            tags = batch.tags | worker_tag()
            try:
                job.execute_in_process(
                    _NO_CONSOLE_LOG, instance, batch.partition_key, asset_selection=batch.assets, tags=tags
                )
            except RunStopped as stopped:
                if not (isinstance(stopped.error, CheckFailed) and runner.failures()):
                    raise stopped.error from None
            except dg.DagsterExecutionInterruptedError:
                raise KeyboardInterrupt from None
    note_caught_up(runner, out)
