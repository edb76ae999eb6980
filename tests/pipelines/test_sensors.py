import dagster as dg
import polars as pl
import pytest

from assets.tags import CATCH_UP_TAG
from pipelines import instance as instances
from pipelines.build import build_definitions
from pipelines.instance import open_instance, release_dead_runs
from pipelines.run import QUIET
from tests.shops import before, between, plan_text, shop, week

SOLD = shop(10)


class Daemon:
    """Ticks the sensor and runs what it asks for, as Dagster's daemon does."""

    def __init__(self, site, instance):
        self.instance, self.cursor = instance, None
        self.repository = build_definitions(site.root, site.project.settings).get_repository_def()

    def tick(self):
        context = dg.build_sensor_context(
            self.instance, self.cursor, repository_def=self.repository
        )
        result = self.repository.get_sensor_def("new_deliveries").evaluate_tick(context)
        self.cursor = result.cursor
        for request in result.run_requests:
            tags = {**request.tags, "dagster/run_key": request.run_key}
            job = self.repository.get_job(request.job_name)
            job.execute_in_process(
                QUIET, self.instance, request.partition_key, raise_on_error=False, tags=tags
            )
        return result.run_requests

    def settle(self):
        """The weeks that were forecast, each with whether it was a catch-up."""
        requests = [request for _ in range(4) for request in self.tick()]
        assert not self.tick()
        return [
            (r.tags["dagster/partition/week"], CATCH_UP_TAG in r.tags)
            for r in requests
            if "forecast" in r.job_name
        ]


@pytest.fixture
def daemon(site):
    with open_instance(site.add(before(SOLD, 6)).project) as instance:
        yield Daemon(site, instance)


def test_the_sensor_runs_late_restated_and_missed_weeks_and_nothing_else(site, daemon):
    assert not daemon.tick()  # A file is left alone until it has stopped changing.
    assert daemon.settle() == [(str(week(6)), False)]

    site.deliver(SOLD.filter(pl.col("sales_date") <= week(6, 1)), "history.csv")
    assert daemon.settle() == []

    site.deliver(between(SOLD, 5, 6).with_columns(pl.col("volume") + 1), "restated.csv")
    assert daemon.settle() == [(str(week(6)), False)]

    site.plan(plan_text((7, "A", 1.5)))
    assert daemon.settle() == [(str(week(6)), False)]

    site.deliver(between(SOLD, 6, 9), "three-weeks.csv")
    assert daemon.settle() == [(str(week(9)), False), (str(week(8)), True), (str(week(7)), True)]
    kinds = site.query("SELECT run_kind FROM publications WHERE is_newest ORDER BY origin")[
        "run_kind"
    ]
    assert kinds.to_list() == ["live", "backfill", "backfill", "live"]


def test_a_killed_run_is_failed_and_its_work_is_asked_for_again_but_a_live_one_is_left(
    site, daemon, monkeypatch
):
    monkeypatch.setattr(instances, "GRACE_SECONDS", 0)
    daemon.tick()
    daemon.tick()
    job, tags = (
        daemon.repository.get_job("weekly_forecast_job"),
        {"dagster/partition/retailer": "shop"},
    )
    tags["dagster/run_key"] = f"forecast shop {week(6)} 1 0"
    run = daemon.instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED, tags=tags)

    with site.project.lock(f"runs/{run.run_id}"):
        release_dead_runs(daemon.instance, site.project)
        assert daemon.settle() == []
    assert daemon.settle() == [(str(week(6)), False)]
    assert daemon.instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.FAILURE
