"""Whole commands on one public set: their time and peak memory, from `init` to the order sheet."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from assets.project import Project
from assets.settings import SETTINGS_FILE, Settings
from assets.training.store import retraining_week
from assets.week import monday_of
from benchmarks.common import COVARIATES
from benchmarks.ui import SHELFCAST, serving
from model_lib.catalog import ZERO_SHOT
from pipelines.jobs import partition_key

DAY = pl.col("sales_date")
NETWORK_ALONE = """publish_model = "lag-llama-retail"
baselines = []
training.fine_tune_steps = 0
"""


def timed(label: str, *arguments: object) -> None:
    started = time.perf_counter()
    process = subprocess.Popen([SHELFCAST, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{label} failed")
    taken, peak = time.perf_counter() - started, usage.ru_maxrss / 1e6
    print(f"{label}: {taken:.1f} s, {peak:.2f} GB", flush=True)


def last_retraining(sales: pl.LazyFrame) -> date:
    """The origin of the last retraining week that the sales have in full."""
    first, last = sales.select(DAY.min().alias("first"), DAY.max()).collect().row(0)
    monday = retraining_week(Project(Path(), Settings()), monday_of(last - timedelta(6)))
    return monday + timedelta(first.weekday())


def a_planners_week(folder: Path, named: str, given: argparse.Namespace) -> None:
    """Each copy of the sales has regions of its own."""
    project, exports, sales = folder / "project", folder / "exports", pl.scan_parquet(given.file)
    split = last_retraining(sales)
    parts = [sales.with_columns(pl.col("region_code") + f"/{copy}") for copy in range(given.copies)]
    for copy, part in enumerate(parts):
        part.filter(split > DAY).sink_parquet(exports / f"history-{copy}.parquet", mkdir=True)
    project.mkdir()
    (project / SETTINGS_FILE).write_text(NETWORK_ALONE * given.network_alone)
    timed("init", "init", project, exports, "--covariates", named)
    timed("first run", "run", project)

    week = pl.concat(parts).filter(split <= DAY, split + timedelta(7) > DAY)
    week.sink_csv(exports / "week.csv")
    timed("weekly run", "run", project)
    later = DAY + timedelta(weeks=2)
    week.head(1).select(later, "product_code", is_promo=1).sink_csv(folder / "idea.csv")
    timed("whatif", "whatif", project, "--plan", folder / "idea.csv", "--name", "idea")
    timed("export", "export", project, "--out", folder / "order.xlsx")
    for view in ("latest_forecast", "forecast_exceptions", "promotion_effect"):
        timed(f"query {view}", "query", project, f"FROM {view}")
    if given.backfill:
        backfills(project, [split - timedelta(weeks=back) for back in reversed(range(12))])


def backfills(project: Path, origins: list[date]) -> None:
    """The UI's are timed from when its queue gets the first run."""
    for label in ("12-week backfill with training", "12-week backfill"):
        timed(label, "run", project, "--week", origins[0], "--through", origins[-1])
    [retailer] = Project.open(project).settings.retailers
    with serving(project) as ui:
        for label, weeks in (("one week", origins[-1:]), ("12-week backfill", origins)):
            backfill = ui.backfill([partition_key(retailer, monday_of(week)) for week in weeks])
            runs = ui.runs(backfill, len(weeks), until="endTime")
            if any(run["status"] != "SUCCESS" for run in runs):
                sys.exit(f"{label} in the UI failed")
            taken = max(run["endTime"] for run in runs) - runs[0]["creationTime"]
            print(f"{label} in the UI: {taken:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="one of the public sets")
    parser.add_argument("--copies", type=int, default=1, help="of every region")
    parser.add_argument("--backtest", action="store_true", help="time that, beside Chronos-2's")
    parser.add_argument("--backfill", action="store_true", help="time that too")
    parser.add_argument("--network-alone", action="store_true", help="as it ships, and naive")
    parser.add_argument("--keep", type=Path, help="a folder to leave the project in")
    given = parser.parse_args()
    named = ",".join(COVARIATES[given.file.stem.replace("m5_stores", "m5_states")])
    timed("--help", "--help")
    if given.backtest:
        for model in (ZERO_SHOT, "chronos-2"):
            timed(model, "backtest", given.file, "--covariates", named, "--model", model)
        return
    with tempfile.TemporaryDirectory() as folder:
        a_planners_week(given.keep or Path(folder), named, given)


if __name__ == "__main__":
    main()
