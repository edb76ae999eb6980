"""The project's Dagster instance: its run history, and what became of its runs."""

import time
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import dagster as dg
from filelock import Timeout

from assets.project import Project
from assets.storage import fingerprint, replacing
from assets.tags import KILLED_TAG

GRACE_SECONDS = 30
"""A run is marked as started a moment before it takes its lock."""


def dagster_home(project: Project) -> Path:
    settings = project.dagster_home / "dagster.yaml"
    if not settings.exists():
        with replacing(settings) as draft:
            draft.write_text(files("pipelines").joinpath("dagster.yaml").read_text())
    if set("[?%#").isdisjoint(str(project.dagster_home)):
        return project.dagster_home
    # Dagster reads its path as a pattern and as a URL. Finding no settings, it turns telemetry on.
    alias = Path(_scratch().name, fingerprint(project.root))
    if not alias.is_symlink():
        alias.symlink_to(project.dagster_home)
    return alias


@cache
def _scratch() -> TemporaryDirectory[str]:
    """It lasts as long as the process."""
    return TemporaryDirectory()


def open_instance(project: Project) -> dg.DagsterInstance:
    # Two processes that both create Dagster's tables trip over each other.
    with project.lock("dagster"):
        return dg.DagsterInstance.from_config(str(dagster_home(project)))


def release_dead_runs(instance: dg.DagsterInstance, project: Project) -> None:
    """A killed run stays STARTED and holds its place in the queue until it is reported failed."""
    for record in instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        if time.time() - (record.start_time or 0) < GRACE_SECONDS:
            continue
        run_id = record.dagster_run.run_id
        try:
            with project.lock(f"runs/{run_id}").acquire(blocking=False):
                run = instance.get_run_by_id(run_id)
        except Timeout:
            continue
        if run and run.status == dg.DagsterRunStatus.STARTED:
            instance.add_run_tags(run_id, {KILLED_TAG: "true"})
            instance.report_run_failed(run, "The run's process was killed.")


def failure_message(instance: dg.DagsterInstance, run_id: str) -> str:
    """Why a run failed, in a line: a blocking check's own words, else the first error's."""
    events = [entry.dagster_event for entry in instance.all_logs(run_id) if entry.dagster_event]
    for event in events:
        if event.event_type == dg.DagsterEventType.ASSET_CHECK_EVALUATION:
            check = event.asset_check_evaluation_data
            if check.blocking and not check.passed:
                return str(check.description)
        if event.is_step_failure and (error := event.step_failure_data.error):
            if failure := event.step_failure_data.user_failure_data:
                return str(failure.description)
            while error.cause:
                error = error.cause
            return f"{event.step_key} failed: {error.message.strip().splitlines()[0]}"
    return next((str(event.message) for event in events if event.is_job_failure), "the run failed")
