"""The assets and their checks. The engine's runner does the work, and these record it."""

import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg

from dagster_hitherto.failures import showing_the_cause, worker_tag
from dagster_hitherto.group import AssetGroup
from dagster_hitherto.step import run_stages
from hitherto.catalog.checks import checks_of
from hitherto.catalog.stages import stage_entry, upstream_stages

_ONE_RUN = dg.BackfillPolicy.single_run()


def backtest_assets(group: AssetGroup) -> dg.AssetsDefinition:
    """Every stage in one step, so that a run reads each source once under any executor."""

    @dg.multi_asset(
        name=f"{group.name}_stages",
        specs=[_asset_spec(group, stage) for stage in group.stages],
        check_specs=[check for stage in group.stages for check in _check_specs(group, stage)],
        can_subset=True,
        backfill_policy=_ONE_RUN,
    )
    def stages(context: dg.AssetExecutionContext) -> Iterator[Any]:
        context.instance.add_run_tags(context.run.run_id, worker_tag())
        with showing_the_cause(), group.open_runner() as runner:
            yield from run_stages(context, group, runner)

    return stages


def daily_asset(group: AssetGroup) -> dg.AssetsDefinition:
    spec = dg.AssetSpec(
        group.key("daily_predictions"),
        deps=[group.key("models")],
        group_name=group.name,
        description="One row an entity: today's prediction from the latest model, kept as issued and delivered.",
    )

    @dg.multi_asset(name=f"{group.name}_daily_predictions", specs=[spec], backfill_policy=_ONE_RUN)
    def daily_predictions(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        context.instance.add_run_tags(context.run.run_id, worker_tag())
        with showing_the_cause(), group.open_runner() as runner:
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
        # The graph shows only the last part of a key, which a table's two assets share.
        kinds={step} if table else None,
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
