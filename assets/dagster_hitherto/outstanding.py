"""What is left to run: what is stale in the store, and what Dagster's history does not show as it is."""

from collections.abc import Iterator

import dagster as dg
from dagster._core.storage.asset_check_execution_record import AssetCheckExecutionResolvedStatus as CheckStatus
from dagster._core.storage.partition_status_cache import AssetPartitionStatus

from dagster_hitherto.batches import Batch, batches
from dagster_hitherto.group import AssetGroup
from hitherto.runner import Runner


def outstanding(group: AssetGroup, runner: Runner, instance: dg.DagsterInstance) -> list[Batch]:
    """Also lists the data's cutoffs as partitions, since Dagster launches no run for any other."""
    wanted = [(pending.stage, pending.key) for pending in runner.plan()]
    cutoffs = runner.graph.cutoffs
    group.partitions.update(instance, cutoffs)
    built = {(each.stage, each.key) for each in runner.states().manifests() if each.status != "blocked"}
    with dg.partition_loading_context(dynamic_partitions_store=instance):
        for stage in filter(group.partitions_of, group.stages):
            wanted += [(stage, key) for key in _not_shown(group, instance, stage, cutoffs) if (stage, key) in built]
    if not _shows_report(group, instance):
        wanted.append(("report", None))
    return batches(group, cutoffs, wanted)


def _not_shown(group: AssetGroup, instance: dg.DagsterInstance, stage: str, cutoffs: list[str]) -> Iterator[str]:
    """The cutoffs that were built without this instance, or whose last run ended before it had recorded them."""
    statuses = instance.get_status_by_partition(group.key(stage), cutoffs, group.partitions) or {}
    yield from (key for key in cutoffs if statuses.get(key) in (None, AssetPartitionStatus.FAILED))
    checks = [(check, group.partitions) for check in group.checks(stage)]
    for state in instance.event_log_storage.get_asset_check_state(checks).values():
        for status in (CheckStatus.EXECUTION_FAILED, CheckStatus.SKIPPED):
            yield from state.subsets[status].subset_value.get_partition_keys()


def _shows_report(group: AssetGroup, instance: dg.DagsterInstance) -> bool:
    """Whether it has been recorded since the last run that set out to make it, or that run is still going."""
    made = instance.fetch_materializations(group.key("report"), limit=1).records
    planned = instance.get_latest_planned_materialization_info(group.key("report"))
    if planned is None or (made and made[0].storage_id > planned.storage_id):
        return bool(made)
    run = instance.get_run_by_id(planned.run_id)
    return run is not None and not run.is_finished
