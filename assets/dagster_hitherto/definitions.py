"""From a spec to Dagster's definitions."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg

from dagster_hitherto.assets import backtest_assets, daily_asset
from dagster_hitherto.automation import changes_sensor, daily_schedule, monthly_schedule, upkeep_sensor
from dagster_hitherto.group import AssetGroup
from hitherto import load
from hitherto.runner import Runner

Source = str | Path | Mapping[str, Any]


def build_definitions(spec: Source, out: str | Path | None = None, dask: str | None = None) -> dg.Definitions:
    """The assets, checks, job, sensors and schedules of a project, or of each of its tenants.

    They name no resource and no executor, so `Definitions.merge` joins them to a team's own.
    """
    source = spec if isinstance(spec, Mapping) else Path(spec).resolve()
    project = load(source)
    parts = []
    tenants: Sequence[str | None] = project.tenants(out)
    for tenant in tenants or [None]:
        group = AssetGroup(project.spec, tenant, partial(_open_runner, source, tenant, out, dask))
        sensors = [changes_sensor(group), upkeep_sensor(group)]
        automation = dg.Definitions(sensors=sensors, schedules=[monthly_schedule(group)])
        parts += [backtest_definitions(group), automation]
        if project.spec.schedule.daily:
            parts.append(dg.Definitions(assets=[daily_asset(group)], schedules=[daily_schedule(group)]))
    return dg.Definitions.merge(*parts)


def backtest_definitions(group: AssetGroup) -> dg.Definitions:
    assets = backtest_assets(group)
    job = dg.define_asset_job(
        group.job_name,
        [assets],
        description="Every stage, from the sources to the report.",
        executor_def=dg.in_process_executor,
    )
    return dg.Definitions(assets=[assets], jobs=[job])


def _open_runner(source: Source, tenant: str | None, out: str | Path | None, dask: str | None) -> Runner:
    project = load(source)
    return Runner(project.for_tenant(tenant) if tenant else project, out, dask=dask)
