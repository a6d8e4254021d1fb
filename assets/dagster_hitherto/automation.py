"""The sensor and the schedules that keep a project up to date."""

import json
from datetime import UTC, date, datetime, timedelta

import dagster as dg

from dagster_hitherto.batches import batches
from dagster_hitherto.group import AssetGroup
from hitherto.errors import HithertoError
from hitherto.runner import Runner
from hitherto.store import digest

MAX_ATTEMPTS = 3
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]


def changes_sensor(group: AssetGroup) -> dg.SensorDefinition:
    name = f"{group.name}_changes"

    @dg.sensor(
        name=name,
        job_name=group.job_name,
        minimum_interval_seconds=60,
        description="When a source or the spec changes, requests the cutoffs whose inputs changed.",
    )
    def changes(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        with group.open_runner() as runner:
            last, token = json.loads(context.cursor or "{}"), _token(runner)
            if last.get("token") != token:
                last = {"token": token, "attempts": 0}
            if "rest" in last:
                return dg.SkipReason(last["rest"])
            if _is_running(context.instance, name):
                return dg.SkipReason("The last request is still running.")
            requests = _requests(group, runner, context.instance)
            if requests and last["attempts"] < MAX_ATTEMPTS:
                context.update_cursor(json.dumps(last | {"attempts": last["attempts"] + 1}))
                return requests
            if requests:
                rest = f"{MAX_ATTEMPTS} attempts failed. The next is tomorrow, or when a source or the spec changes."
            elif runner.failures():
                rest = "A check failed, and nothing has changed since."
            else:
                rest = f"Up to date. {runner.graph.waiting}".strip()
            context.update_cursor(json.dumps(last | {"rest": rest}))
            return dg.SkipReason(rest)

    return changes


def monthly_schedule(group: AssetGroup) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=f"{group.name}_new_cutoff",
        job_name=group.job_name,
        cron_schedule=f"0 {group.spec.schedule.hour} * * *",
        execution_timezone=group.spec.timezone,
        description="Runs each new cutoff once. It looks every day, because a month's data may be complete late.",
    )
    def new_cutoff(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        predicted = context.instance.get_materialized_partitions(group.key("predictions"))
        today = f"{context.scheduled_execution_time:%Y-%m-%d}"
        due = max((key for key in group.partitions.get_partition_keys() if key <= today), default=None)
        if due is None or due in predicted:
            return dg.SkipReason("No cutoff is due.")
        with group.open_runner() as runner:
            requests = _requests(group, runner, context.instance)
            try:
                graph = runner.graph
            except HithertoError:
                return requests
        if requests and not predicted.issuperset(graph.cutoffs):
            return requests
        return dg.SkipReason(graph.waiting or f"{due} has nothing to predict.")

    return new_cutoff


def daily_schedule(group: AssetGroup) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name=f"{group.name}_daily",
        job=dg.define_asset_job(f"{group.name}_daily_scoring", [group.key("daily_predictions")]),
        cron_schedule=f"0 {group.spec.schedule.hour} * * *",
        execution_timezone=group.spec.timezone,
        description="Scores every day with the latest model.",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )


def _token(runner: Runner) -> str:
    """Changes with the spec, a source and the day. All that an idle tick does is to take it, which reads no rows."""
    try:
        return runner.token
    except HithertoError as error:
        return digest([str(error), date.today()])


def _requests(group: AssetGroup, runner: Runner, instance: dg.DagsterInstance) -> list[dg.RunRequest]:
    """Runs for what is stale, and for what was built without this instance, so that its history catches up."""
    try:
        wanted = [(pending.stage, pending.key) for pending in runner.plan()]
    except HithertoError:
        # A run that fails on the same input is seen where failures are watched: the runs page, alerts, the webhook.
        return [batch.request() for batch in batches(group, [("report", None)])]
    if not runner.failures():
        for stage in group.stages[:-1]:
            recorded = instance.get_materialized_partitions(group.key(stage))
            wanted += [(stage, key) for key in runner.graph.cutoffs if key not in recorded]
    return [batch.request() for batch in batches(group, wanted)]


def _is_running(instance: dg.DagsterInstance, sensor: str) -> bool:
    """A run whose machine died stays "started" for ever, so only the last day counts."""
    since = datetime.now(UTC) - timedelta(days=1)
    recent = dg.RunsFilter(statuses=_UNFINISHED, tags={"dagster/sensor_name": sensor}, created_after=since)
    return instance.get_runs_count(recent) > 0
