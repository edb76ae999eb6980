"""A run from the command line: the same job as the schedule's, in this process."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import dagster as dg
from sqlalchemy.exc import OperationalError

from assets.due import newest_week
from assets.ingest.load import load_quietly
from assets.project import Project, weeks_of
from assets.tags import ACCEPT_TAG, RETAILER_TAG, WEEK_TAG
from assets.warehouse.publications import Publication
from assets.warehouse.tables import WEEKLY_FORECAST
from assets.week import Week, partition_week
from model_lib.errors import UserError
from pipelines.alerts import send_alert
from pipelines.build import build_definitions
from pipelines.instance import failure_message, open_instance, release_dead_runs
from pipelines.jobs import FORECAST_JOB, partition_key

LEAST_FREE_BYTES = 20_000_000
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass(frozen=True)
class Outcome:
    week: Week
    publication: Publication | None = None
    problem: str | None = None
    warnings: Sequence[str] = ()

    def lines(self) -> list[str]:
        if self.publication is None:
            return [f"error: {self.week.name}: {self.problem}"]
        commit, weekly = self.publication.commit, self.publication.read(WEEKLY_FORECAST)
        return [
            f"{self.week}: published {weekly['forecast'].sum():,.0f} units of "
            f"{weekly['product_code'].n_unique():,} products over {commit['horizon_weeks']} weeks "
            f"({commit['run_kind']}, {commit['model']})",
            *(f"  {note}" for note in [*commit["notes"], *self.warnings]),
            f"  Report: {self.publication.report_path}",
        ]


def run_weeks(
    project: Project, names: Sequence[str], days: Sequence[date] = (), is_accepted: bool = False
) -> Iterator[Outcome]:
    """One run for each retailer and week, from the first of `days` to the last; else its newest.

    One that fails does not stop the others.
    """
    if (free := shutil.disk_usage(project.root).free) < LEAST_FREE_BYTES:
        # Dagster cannot record why a run failed on a disk that is already full.
        message = f"the disk of {project.root} is full, with {free / 1e6:.0f} MB left"
        send_alert(project, {RETAILER_TAG: ", ".join(names)}, message)
        raise UserError(message)
    weeks = {name: _weeks(project, name, days, is_accepted) for name in names}
    # Sales delivered since `init` may reach further back than the partitions do.
    first_week = min(project.settings.first_week, *(each[0].monday for each in weeks.values()))
    settings = project.settings.model_copy(update={"first_week": first_week})
    job = build_definitions(project.root, settings).resolve_job_def(FORECAST_JOB)
    assert job.partitions_def
    with open_instance(project) as instance:
        release_dead_runs(instance, project)
        for name, each in weeks.items():
            if not job.partitions_def.has_partition_key(partition_key(name, each[-1].monday)):
                yield Outcome(each[-1], problem="that week is too far in the future; correct it")
                continue
            for week in each:
                outcome = _run(job, instance, week, is_accepted)
                yield outcome
            if outcome.publication:
                outcome.publication.wait_until_visible()


def _weeks(project: Project, name: str, days: Sequence[date], is_accepted: bool) -> list[Week]:
    calendar = weeks_of(project.retailer(name))
    load_quietly(project, name, is_accepted)
    mondays = [partition_week(calendar, day) for day in days] or [newest_week(project, name)]
    count = (mondays[-1] - mondays[0]).days // 7 + 1
    return [Week(project, name, mondays[0] + timedelta(weeks=n)) for n in range(count)]


def _run(
    job: dg.JobDefinition, instance: dg.DagsterInstance, week: Week, is_accepted: bool
) -> Outcome:
    key = partition_key(week.name, week.monday)
    tags = {ACCEPT_TAG: "true"} if is_accepted else {}
    try:
        result = job.execute_in_process(QUIET, instance, key, raise_on_error=False, tags=tags)
    except OperationalError as error:
        return _failed(week, f"Dagster could not record the run: {error.orig}")
    if result.success:
        checks = result.get_asset_check_evaluations()
        warnings = [f"Warning: {check.description}." for check in checks if not check.passed]
        publication = Publication.newest(week.project, week.name, week.origin)
        return Outcome(week, publication, warnings=warnings)
    return _failed(week, failure_message(instance, result.run_id))


def _failed(week: Week, message: str) -> Outcome:
    unsent = send_alert(
        week.project, {RETAILER_TAG: week.name, WEEK_TAG: str(week.monday)}, message
    )
    return Outcome(week, problem=f"{message} ({unsent})" if unsent else message)
