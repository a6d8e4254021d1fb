"""The sensors and the schedules that keep a project up to date."""

import json
import math
import time
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime, timedelta

import dagster as dg

from dagster_hitherto.batches import Batch
from dagster_hitherto.failures import close_killed_runs
from dagster_hitherto.group import AssetGroup
from dagster_hitherto.outstanding import outstanding
from hitherto.errors import HithertoError
from hitherto.runner import Runner
from hitherto.store import digest

QUICK_ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 600
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]
_UNSUCCESSFUL = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED])


@dataclass
class _Cursor:
    token: str
    attempts: int = 0
    attempted_at: float = 0
    rest: str = ""
    """Why there was nothing to request."""
    results: str = ""
    """The results as the last tick that requested nothing saw them."""

    def pause(self) -> str:
        """Why it is too early to try again, if it is. Each pause is twice the one before."""
        due = self.attempted_at + FIRST_PAUSE_SECONDS * 2 ** (self.attempts - QUICK_ATTEMPTS)
        if self.attempts < QUICK_ATTEMPTS or due <= time.time():
            return ""
        minutes = math.ceil((due - time.time()) / 60)
        return f"{self.attempts} attempts failed. The next is in {minutes} min, or when a source or the spec changes."

    def dump(self) -> str:
        return json.dumps(asdict(self))


def changes_sensor(group: AssetGroup) -> dg.SensorDefinition:
    name = f"{group.name}_changes"

    @dg.sensor(
        name=name,
        job_name=group.job_name,
        minimum_interval_seconds=60,
        description="Requests the cutoffs that are new, stale, lost, or left red by a run that failed.",
    )
    def changes(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        close_killed_runs(context.instance)
        if _is_running(context.instance, name):
            return dg.SkipReason("The last request is still running.")
        with group.open_runner() as runner:
            token, results = _token(runner), _results(runner, context.instance)
            stored = json.loads(context.cursor or "{}")
            last = _Cursor(**stored) if stored.get("token") == token else _Cursor(token)
            if last.results == results and (reason := last.rest or last.pause()):
                return dg.SkipReason(reason)
            requests = _requests(group, runner, context.instance)
            if requests and (reason := last.pause()):
                return dg.SensorResult(skip_reason=reason, cursor=replace(last, results=results).dump())
            if requests:
                return dg.SensorResult(requests, cursor=_Cursor(token, last.attempts + 1, time.time()).dump())
            if runner.failures():
                rest = "A check failed, and nothing has changed since."
            else:
                rest = f"Up to date. {runner.graph.waiting}".strip()
        return dg.SensorResult(skip_reason=rest, cursor=_Cursor(token, rest=rest, results=results).dump())

    return changes


def upkeep_sensor(group: AssetGroup) -> dg.SensorDefinition:
    """It is on by default, so it launches nothing, and leaves the sources alone once the cutoffs are listed."""

    @dg.sensor(
        name=f"{group.name}_upkeep",
        minimum_interval_seconds=60,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Lists the cutoffs in a new instance, and marks killed runs as failed. It launches no run.",
    )
    def upkeep(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        close_killed_runs(context.instance)
        if not group.partitions.listed(context.instance):
            with group.open_runner() as runner:
                try:
                    group.partitions.update(context.instance, runner.graph.cutoffs)
                except HithertoError as error:
                    return dg.SkipReason(f"The cutoffs cannot be listed: {error}")
        return dg.SkipReason("The cutoffs are listed.")

    return upkeep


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
        if predicted and not _is_due(group, date.fromisoformat(max(predicted)), context.scheduled_execution_time):
            return dg.SkipReason("No cutoff is due.")
        with group.open_runner() as runner:
            requests = _requests(group, runner, context.instance)
            try:
                graph = runner.graph
            except HithertoError:
                return requests
        if requests and not predicted.issuperset(graph.cutoffs):
            return requests
        return dg.SkipReason(graph.waiting or "No cutoff is due.")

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


def _is_due(group: AssetGroup, last: date, today: date) -> bool:
    """Whether the month of the cutoff after `last` has begun, and is within `cutoffs.end`."""
    cutoffs = group.spec.cutoffs
    year, month = divmod(last.year * 12 + last.month - 1 + cutoffs.every.months, 12)
    return f"{year:04}-{month + 1:02}" <= min(f"{today:%Y-%m}", cutoffs.end or "9999-12")


def _token(runner: Runner) -> str:
    """Changes with the spec, a source and the day. Taking it reads no rows."""
    try:
        return runner.token
    except HithertoError as error:
        return digest([str(error), date.today()])


def _results(runner: Runner, instance: dg.DagsterInstance) -> str:
    """Changes when a stored file does, and when a run fails. Taking it reads no file."""
    try:
        return digest([runner.store.files(), runner.store.files("manifests"), instance.get_runs_count(_UNSUCCESSFUL)])
    except (HithertoError, OSError) as error:
        return str(error)


def _requests(group: AssetGroup, runner: Runner, instance: dg.DagsterInstance) -> list[dg.RunRequest]:
    try:
        return [batch.request() for batch in outstanding(group, runner, instance)]
    except HithertoError:
        # A run that fails on the same input is seen where failures are watched: the runs page, alerts, the webhook.
        return [Batch([group.key("report")], []).request()]


def _is_running(instance: dg.DagsterInstance, sensor: str) -> bool:
    """A run on another machine that died stays "started" for ever, so only the last day counts."""
    since = datetime.now(UTC) - timedelta(days=1)
    recent = dg.RunsFilter(statuses=_UNFINISHED, tags={"dagster/sensor_name": sensor}, created_after=since)
    return instance.get_runs_count(recent) > 0
