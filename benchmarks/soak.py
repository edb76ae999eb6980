"""Kill runs at random while an analyst reads: `python -m benchmarks.soak [KILLS]`.

Two runs of the same week race each time, with a restated export to load and now and then with
their models gone. Every read must be of whole loads and whole publications, and a last run must
succeed unaided.
"""

import multiprocessing
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from datetime import date
from pathlib import Path

import duckdb
import polars as pl
import torch

from assets.project import Project
from assets.setup.init import init_project
from assets.warehouse.tables import COMMIT, read_commits
from model_lib.frames.from_panel import panel_rows
from model_lib.simulator import Market, simulate
from pipelines.run import run_weeks

SETTINGS = 'baselines = ["lightgbm"]\n[training]\nfine_tune_steps = 0\nlightgbm_rounds = 5\n'
PRELOADED = [
    "assets.setup.init",
    "pipelines.run",
    "assets.forecasts.draft",
    "model_lib.lag_llama.adaptation",
    "model_lib.baselines.gradient_boosting",
    "model_lib.baselines.statistical",
]

# Export number n has n + 100 in every row, so rows of two loads together would show.
READ = """
SELECT
    (SELECT count(DISTINCT volume) = 1 AND count(*) = $rows FROM sales),
    count(*) = $products * 4
        AND bool_and(w.revision = r.revision AND abs(w.forecast - r.forecast) < 1e-6)
FROM latest_forecast AS w
JOIN (
    SELECT product_code, lag, revision, sum(forecast) AS forecast FROM region_forecast GROUP BY ALL
) AS r USING (product_code, lag)
"""


def run(root: Path) -> None:
    [outcome] = run_weeks(Project.open(root), ["shop"])
    sys.exit(outcome.problem)


def soak(root: Path, kills: int, seed: int = 0) -> Counter[str]:
    market = Market(1, 2, 2, 2, 36, date(2024, 1, 1), is_daily=False, columns=())
    rows = panel_rows(simulate(market, torch.Generator().manual_seed(seed)).panel)
    export = root / "sales.csv"

    def deliver(number: int) -> None:
        rows.with_columns(volume=pl.lit(100 + number)).write_csv(export)

    (root / "shelfcast.toml").write_text(SETTINGS)
    deliver(0)
    list(init_project(root, "shop", {"sales": [export]}))
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(PRELOADED)

    def start() -> multiprocessing.process.BaseProcess:
        process = processes.Process(target=run, args=(root,))
        process.start()
        return process

    def finish(count: int) -> float:
        """Run to the end, which must succeed. Returns the seconds that it took."""
        started, racing = time.monotonic(), [start() for _ in range(count)]
        for process in racing:
            process.join()
            counts["failed runs"] += process.exitcode != 0
        return time.monotonic() - started

    counts: Counter[str] = Counter()
    finish(1)
    is_done, rng = threading.Event(), random.Random(seed)
    sizes = {"rows": rows.height, "products": rows["product_code"].n_unique()}

    def read() -> None:
        with duckdb.connect(root / "warehouse.duckdb") as analyst:
            while not is_done.wait(0.3):
                try:
                    [checks] = analyst.execute(READ, sizes).fetchall()
                except duckdb.Error:
                    checks = (False,)
                counts.update({"reads": 1, "wrong reads": not all(checks)})

    reader = threading.Thread(target=read)
    reader.start()
    try:
        deliver(1)
        usual_seconds, number = finish(2), 1
        while counts["kills"] < kills:
            deliver(number := number + 1)
            if rng.random() < 0.2:
                shutil.rmtree(root / "data" / "models", ignore_errors=True)
            for process in [start(), start()]:
                process.join(rng.uniform(0, 0.9 * usual_seconds))
                process.kill()
                process.join()
                counts[{0: "finished runs", -9: "kills"}.get(process.exitcode, "failed runs")] += 1
        finish(1)
    finally:
        is_done.set()
        reader.join()
    counts["publications"] = read_commits(root / "data", COMMIT).height
    return counts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        found = soak(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 200)
    print(", ".join(f"{count} {what}" for what, count in found.items()))
    sys.exit(found["wrong reads"] + found["failed runs"] > 0)
