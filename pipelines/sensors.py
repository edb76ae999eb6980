"""Sensors: start runs when data arrives, clear away killed runs, and raise the alarm on failure."""

import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import dagster as dg

from assets.due import due_weeks, folder_state
from assets.project import Project
from assets.tags import BACKFILL_TAG, CATCH_UP_TAG, KILLED_TAG, RETAILER_TAG
from assets.week import monday_of
from pipelines.alerts import send_alert
from pipelines.instance import failure_message, release_dead_runs
from pipelines.jobs import forecast_job, load_job, partition_key

RUNNING = dg.DefaultSensorStatus.RUNNING
UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED")]


def sensors(root: Path) -> list[dg.SensorDefinition]:
    @dg.sensor(jobs=[load_job, forecast_job], minimum_interval_seconds=60, default_status=RUNNING)
    def new_deliveries(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Loads files once they stop changing, then runs the weeks they complete or restate."""
        project = Project.open(root)
        release_dead_runs(context.instance, project)
        before = json.loads(context.cursor or "{}")
        now = {name: folder_state(project, name) for name in project.settings.retailers}
        settled = [
            name
            for name in now
            if now[name] == before.get(name) and not _is_busy(context.instance, name)
        ]
        requests = [
            request
            for name in settled
            for request in _requests(context.instance, project, name, now[name])
        ]
        return dg.SensorResult(requests, cursor=json.dumps(now))

    @dg.run_failure_sensor(default_status=RUNNING)
    def alert_on_failure(context: dg.RunFailureSensorContext) -> None:
        """Calls the alert command or webhook when a run fails, is blocked or is overdue."""
        run = context.dagster_run
        message = failure_message(context.instance, run.run_id)
        if problem := send_alert(Project.open(root), run.tags, message):
            context.log.error(problem)

    return [new_deliveries, alert_on_failure]


def _is_busy(instance: dg.DagsterInstance, name: str) -> bool:
    """Whether a run is about to do the same work. A backfill's runs are not."""
    runs = instance.get_runs(dg.RunsFilter(statuses=UNFINISHED, tags={RETAILER_TAG: name}))
    return any(BACKFILL_TAG not in run.tags for run in runs)


def _requests(
    instance: dg.DagsterInstance, project: Project, name: str, state: str
) -> Iterator[dg.RunRequest]:
    """A run key is used once, so work that fails is tried again only when its inputs change."""
    load_key = _attempt(instance, f"load {name} {state}")
    if load_key:
        key = partition_key(name, monday_of(date.today()))
        yield dg.RunRequest(load_key, job_name=load_job.name, partition_key=key)
        return
    for index, (monday, last_load) in enumerate(due_weeks(project, name)):
        if run_key := _attempt(instance, f"forecast {name} {monday} {last_load}"):
            tags = {CATCH_UP_TAG: "true", "dagster/priority": "-1"} if index else {}
            key = partition_key(name, monday)
            yield dg.RunRequest(run_key, job_name=forecast_job.name, partition_key=key, tags=tags)


def _attempt(instance: dg.DagsterInstance, work: str) -> str | None:
    """A run key for the work, unless it has had its turn. A run that was killed has not."""
    for attempt in range(3):
        run_key = f"{work} {attempt}"
        runs = instance.get_run_records(dg.RunsFilter(tags={"dagster/run_key": run_key}), limit=1)
        if not runs:
            return run_key
        run = runs[0].dagster_run
        never_started = run.is_failure and runs[0].start_time is None
        if KILLED_TAG not in run.tags and not never_started:
            return None
    return None
