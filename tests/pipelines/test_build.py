import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import pytest

from assets.settings import Settings
from pipelines.build import build_definitions
from pipelines.instance import open_instance
from tests.shops import Site

SETTINGS = Settings(
    retailers={
        "plain": {"sales": ["a"]},
        "za-shop": {
            "sales": ["b"],
            "week_start": "sunday",
            "time_zone": "Africa/Johannesburg",
            "run_at": "04:30",
        },
    }
)


@pytest.fixture(scope="module")
def repository():
    return build_definitions(Path("unused"), SETTINGS).get_repository_def()


def test_the_assets_jobs_schedules_and_sensors(repository):
    graph = repository.asset_graph
    parents = {
        key.path[0]: sorted(parent.path[0] for parent in graph.get(key).parent_keys)
        for key in graph.get_all_asset_keys()
    }
    assert parents == {
        "sales": [],
        "plan": ["sales"],
        "features": ["plan", "sales"],
        "pretrained_model": ["features"],
        "fine_tuned_model": ["pretrained_model"],
        "baselines": ["features"],
        "backtest": ["baselines", "fine_tuned_model"],
        "region_forecast": ["backtest"],
        "weekly_forecast": ["region_forecast"],
        "metrics": ["weekly_forecast"],
        "report": ["metrics"],
    }
    assert {"weekly_forecast_job", "load_deliveries_job"} <= set(repository.job_names)
    started = [*repository.schedule_defs, *repository.sensor_defs]
    assert {each.name: each.default_status.value for each in started} == dict.fromkeys(
        ["weekly_plain", "weekly_za_shop", "new_deliveries", "alert_on_failure"], "RUNNING"
    )


@pytest.mark.parametrize(
    ("name", "tick", "partition"),
    [
        ("weekly_plain", datetime(2025, 3, 10, 6, tzinfo=UTC), "plain|2025-03-10"),
        ("weekly_za_shop", datetime(2025, 3, 9, 2, 30, tzinfo=UTC), "za-shop|2025-03-03"),
    ],
)
def test_a_schedule_ticks_on_the_first_day_of_its_retailers_week_at_its_local_time(
    repository, name, tick, partition
):
    schedule = repository.get_schedule_def(name)
    ticks = dg.TimeWindowPartitionsDefinition(
        start="2025-03-05",
        fmt="%Y-%m-%d",
        cron_schedule=schedule.cron_schedule,
        timezone=schedule.execution_timezone,
    ).get_first_partition_window()
    assert ticks.start == tick
    context = dg.build_schedule_context(
        scheduled_execution_time=ticks.start, repository_def=repository
    )
    assert [request.partition_key for request in schedule.evaluate_tick(context).run_requests] == [
        partition
    ]


@pytest.mark.parametrize("folder", ["plain", "shops [2026]", "any * ?", "#1 at 100%25"])
def test_telemetry_is_off_and_a_backfill_cannot_fill_the_queue(tmp_path, folder):
    with open_instance(Site(tmp_path / folder).project) as instance:
        queue = instance.get_concurrency_config().run_queue_config
        assert not instance.telemetry_enabled
    limits = {limit["key"]: limit["limit"] for limit in queue.tag_concurrency_limits}
    assert limits["dagster/backfill"] + limits["shelfcast/catch_up"] < queue.max_concurrent_runs


@pytest.mark.parametrize("has_project", [True, False])
def test_the_workspace_loads(published, tmp_path, has_project):
    workspace = Path(__file__).parents[2] / "workspace.yaml"
    (tmp_path / "dagster.yaml").write_text("telemetry: {enabled: false}")
    places = {
        "DAGSTER_HOME": str(tmp_path),
        "SHELFCAST_DIR": str(published.root) if has_project else "",
    }
    command = [sys.executable, "-m", "dagster", "definitions", "validate", "-w", workspace]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | places, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_loading_the_definitions_does_not_import_torch():
    check = "import sys, pipelines.build; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
