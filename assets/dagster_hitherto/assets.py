"""The assets and their checks. The engine's runner does the work, and these record it."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from dagster_hitherto import metadata
from dagster_hitherto.group import AssetGroup
from dagster_hitherto.verdicts import check_events, partition_verdicts
from hitherto.catalog.checks import checks_of
from hitherto.catalog.stages import stage_entry, upstream_stages
from hitherto.errors import CheckFailed
from hitherto.store import Manifest

_ONE_RUN = dg.BackfillPolicy.single_run()


def backtest_assets(group: AssetGroup) -> dg.AssetsDefinition:
    """Every stage in one step, so that a run reads each source once under any executor."""
    checks = {stage: _check_specs(group, stage) for stage in group.stages}

    @dg.multi_asset(
        name=f"{group.name}_stages",
        specs=[_asset_spec(group, stage) for stage in group.stages],
        check_specs=[check for specs in checks.values() for check in specs],
        can_subset=True,
        backfill_policy=_ONE_RUN,
    )
    def stages(context: dg.AssetExecutionContext) -> Iterator[Any]:
        keys = context.partition_keys if context.has_partition_key or context.has_partition_key_range else None
        shown: dict[tuple[str, str | None], Manifest] = {}
        with group.open_runner() as runner:
            built_before = len(runner.built)
            for stage in group.stages:
                asset = group.key(stage)
                selected_checks = [check for check in checks[stage] if check.key in context.selected_asset_check_keys]
                if asset not in context.selected_asset_keys and not selected_checks:
                    continue
                manifests = runner.run(stage, keys)
                shown |= {(stage, manifest.key): manifest for manifest in manifests}
                if asset in context.selected_asset_keys:
                    yield from _materializations(context, asset, manifests)
                if any(map(_exists, manifests)):
                    yield from check_events(context, selected_checks, manifests)
            # The runner also builds any stale input that was not selected, and the history must show that too.
            inputs = [each for each in runner.built[built_before:] if (each.stage, each.key) not in shown]
        for stage in group.stages:
            manifests = [manifest for manifest in inputs if manifest.stage == stage]
            yield from (_materialization(group.key(stage), manifest) for manifest in manifests)
            yield from partition_verdicts(context, checks[stage], manifests)
        for manifest in shown.values():
            if manifest.status in ("failed", "blocked"):
                raise CheckFailed(f"{manifest.name}: {manifest.reason}")

    return stages


def daily_asset(group: AssetGroup) -> dg.AssetsDefinition:
    spec = dg.AssetSpec(
        group.key("daily_predictions"),
        deps=[group.key("models")],
        group_name=group.name,
        description="One row an entity: today's prediction from the latest model, kept as issued and delivered.",
    )

    @dg.multi_asset(name=f"{group.name}_daily_predictions", specs=[spec], backfill_policy=_ONE_RUN)
    def daily_predictions() -> dg.MaterializeResult:
        with group.open_runner() as runner:
            return dg.MaterializeResult(metadata={"rows": len(runner.issue())})

    return daily_predictions


def _asset_spec(group: AssetGroup, stage: str) -> dg.AssetSpec:
    step, _, table = stage.partition("/")
    upstream = [group.key(name) for name in upstream_stages(group.spec, stage)]
    if step == "raw" and (writer := group.spec.tables[table].asset):
        upstream.append(dg.AssetKey.from_user_string(writer))
    return dg.AssetSpec(
        group.key(stage),
        deps=upstream,
        description=stage_entry(stage).description,
        group_name=group.name,
        partitions_def=group.partitions_of(stage),
    )


def _check_specs(group: AssetGroup, stage: str) -> list[dg.AssetCheckSpec]:
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(
                name,
                asset=group.key(stage),
                description=f"{check.claim}.",
                blocking=check.blocking,
                partitions_def=group.partitions_of(stage),
            )
            for name, check in checks_of(group.spec, stage).items()
        ]


def _exists(manifest: Manifest) -> bool:
    return manifest.status not in ("waiting", "blocked")


def _materializations(
    context: dg.AssetExecutionContext, asset: dg.AssetKey, manifests: Sequence[Manifest]
) -> Iterator[dg.MaterializeResult | dg.AssetMaterialization]:
    """A result stands for the run's whole range, so it is given only if no month is waiting or blocked."""
    if absent := [manifest for manifest in manifests if not _exists(manifest)]:
        context.log.warning(f"{asset.to_user_string()}: {len(absent)} not built. {absent[0].key}: {absent[0].reason}")
        yield from (_materialization(asset, manifest) for manifest in manifests if _exists(manifest))
        return
    for manifest in manifests:
        context.add_asset_metadata(metadata.of_partition(manifest), asset_key=asset, partition_key=manifest.key)
    yield dg.MaterializeResult(asset_key=asset)


def _materialization(asset: dg.AssetKey, manifest: Manifest) -> dg.AssetMaterialization:
    return dg.AssetMaterialization(asset, partition=manifest.key, metadata=metadata.of_partition(manifest))
