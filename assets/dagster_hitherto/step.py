"""The one step of a run: it asks the runner for the stages, and turns their manifests into Dagster's events."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from dagster_hitherto import metadata
from dagster_hitherto.group import AssetGroup
from dagster_hitherto.verdicts import lacks_partitions, partition_verdicts, run_verdict
from hitherto.errors import CheckFailed, InputError
from hitherto.runner import Runner
from hitherto.store import Manifest


def run_stages(context: dg.AssetExecutionContext, group: AssetGroup, runner: Runner) -> Iterator[Any]:
    keys = _cutoffs_to_run(context, group, runner)
    assets = _assets_to_run(context, group)
    built_before = len(runner.built)
    recorded: dict[str, Manifest] = {}
    for stage in group.stages:
        checks = [check for check in group.checks(stage) if check in context.selected_asset_check_keys]
        if group.key(stage) not in assets and not checks:
            continue
        manifests = runner.run(stage, keys)
        recorded |= {manifest.name: manifest for manifest in manifests}
        present = [manifest for manifest in manifests if manifest.status not in ("waiting", "blocked")]
        if absent := [manifest for manifest in manifests if manifest not in present]:
            context.log.warning(f"{stage}: {len(absent)} not built. {absent[0].key}: {absent[0].reason}")
        if group.key(stage) in assets:
            yield from _materializations(context, group.key(stage), present)
        else:
            rebuilt = {manifest.name for manifest in runner.built[built_before:]}
            yield from (_materialization(group.key(stage), each) for each in present if each.name in rebuilt)
        if present:
            yield from (run_verdict(context, check, present) for check in checks)
            yield from partition_verdicts(context.instance, group.checks(stage), present)
    # The runner also builds any stale input that was not selected, and the history must show that too.
    for stage in group.stages:
        inputs = [each for each in runner.built[built_before:] if each.stage == stage and each.name not in recorded]
        yield from (_materialization(group.key(stage), manifest) for manifest in inputs)
        yield from partition_verdicts(context.instance, group.checks(stage), inputs)
    for manifest in recorded.values():
        if manifest.status in ("failed", "blocked"):
            raise CheckFailed(f"{manifest.name}: {manifest.reason}")


def _cutoffs_to_run(context: dg.AssetExecutionContext, group: AssetGroup, runner: Runner) -> list[str]:
    """A run of every listed cutoff, as "Materialize all" is, takes in any that the data has gained since."""
    with runner.announcing():
        graph = runner.graph
    listed = group.partitions.listed(context.instance)
    group.partitions.update(context.instance, graph.cutoffs)
    if graph.waiting:
        context.log.info(graph.waiting)
    asked = _partition_keys(context)
    if not asked or (len(asked) > 1 and asked == listed):
        return graph.cutoffs
    if asked[0] not in graph.cutoffs and asked[0] < graph.cutoffs[-1]:
        raise InputError(f"{asked[0]} is not a cutoff. Choose from: {', '.join(graph.cutoffs)}.")
    return asked


def _partition_keys(context: dg.AssetExecutionContext) -> list[str]:
    return list(context.partition_keys) if context.assets_def.partitions_def and not lacks_partitions(context) else []


def _assets_to_run(context: dg.AssetExecutionContext, group: AssetGroup) -> set[dg.AssetKey]:
    """A re-execution from asset failure leaves out an asset that had any month built, so this goes by the first run."""
    if "dagster/is_asset_resume_retry" in context.run.tags:
        first = context.instance.get_run_by_id(context.run.root_run_id or context.run.run_id)
        if first is not None:
            return set(map(group.key, group.stages) if first.asset_selection is None else first.asset_selection)
    return set(context.selected_asset_keys)


def _materializations(
    context: dg.AssetExecutionContext, asset: dg.AssetKey, manifests: Sequence[Manifest]
) -> Iterator[dg.MaterializeResult | dg.AssetMaterialization]:
    """A result starts the assets downstream. It stands for the run's whole range, so it needs every month of that."""
    by_key = {manifest.key: manifest for manifest in manifests}
    whole: Sequence[str | None] = [None] if None in by_key else _partition_keys(context)
    if asset in context.selected_asset_keys and not lacks_partitions(context) and by_key.keys() >= set(whole):
        for key in whole:
            context.add_asset_metadata(metadata.of_partition(by_key.pop(key)), asset_key=asset, partition_key=key)
        yield dg.MaterializeResult(asset_key=asset)
    yield from (_materialization(asset, manifest) for manifest in by_key.values())


def _materialization(asset: dg.AssetKey, manifest: Manifest) -> dg.AssetMaterialization:
    return dg.AssetMaterialization(asset, partition=manifest.key, metadata=metadata.of_partition(manifest))
