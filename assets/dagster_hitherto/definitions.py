"""From a spec to Dagster's definitions."""

import logging
from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg

from dagster_hitherto.assets import backtest_assets, daily_asset
from dagster_hitherto.automation import changes_sensor, daily_schedule, monthly_schedule
from dagster_hitherto.group import AssetGroup
from dagster_hitherto.partitions import cutoff_partitions
from hitherto import HithertoError, load
from hitherto.runner import Runner

Source = str | Path | Mapping[str, Any]


def build_definitions(spec: Source, out: str | Path | None = None, dask: str | None = None) -> dg.Definitions:
    """The assets, checks, job, sensor and schedules of a project, or of each of its tenants.

    They name no resource and no executor, so `Definitions.merge` joins them to a team's own.
    """
    source = spec if isinstance(spec, Mapping) else Path(spec).resolve()
    project = load(source)
    parts = []
    tenants: Sequence[str | None] = project.tenants(out)
    for tenant in tenants or [None]:
        with Runner(project.for_tenant(tenant) if tenant else project, out) as runner:
            partitions = cutoff_partitions(project.spec, _first_cutoff(runner))
        group = AssetGroup(project.spec, tenant, partitions, partial(_open_runner, source, tenant, out, dask))
        automation = dg.Definitions(sensors=[changes_sensor(group)], schedules=[monthly_schedule(group)])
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


def _first_cutoff(runner: Runner) -> str:
    """One unreadable source must not take the other projects and tenants of a workspace with it."""
    try:
        return runner.first_cutoff()
    except HithertoError as error:
        logging.getLogger("dagster").warning(f"{error}\nFix this, then reload the definitions to see every cutoff.")
        return f"{date.today():%Y-%m}-01"
