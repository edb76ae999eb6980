import io
import sys
from pathlib import Path

import polars as pl
import pytest

from pipelines.cli import main
from tests.shops import plan_text, shop, week


@pytest.fixture
def shelfcast(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["shelfcast", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return (stopped.value.code or 0, *capsys.readouterr())

    return command


def test_a_planners_week_from_init_to_the_order_sheet(shelfcast, tmp_path):
    shop(8).write_csv("sales.csv")
    (tmp_path / "plan.csv").write_text(plan_text((9, "A", 1.5)))
    (tmp_path / "idea.csv").write_text(plan_text((8, "007", 1.5)))
    assert (
        shelfcast("init", "p", "sales.csv", "--plan", "plan.csv", "--set", 'country = "ZA"')[0] == 0
    )

    code, said, _ = shelfcast("run", "p")
    assert code == 0
    assert f"The plan is complete through {week(9, 6)}" in said
    assert f"reports/sales/{week(8)}.html" in said

    _, piped, _ = shelfcast(
        "query", "p", "SELECT DISTINCT product_code FROM latest_forecast ORDER BY 1"
    )
    assert piped == "product_code\n007\nA\nB\nC\n"
    assert str(week(8)) in shelfcast("whatif", "p", "--plan", "idea.csv", "--name", "idea")[1]
    assert shelfcast("export", "p", "--out", "order.csv")[1] == "Wrote 16 rows to order.csv\n"


def test_a_range_of_weeks_is_backfilled_and_one_too_early_does_not_stop_the_rest(shelfcast):
    shop(8).write_csv("sales.csv")
    shelfcast("init", "p", "sales.csv")
    code, _, complaint = shelfcast("run", "p", "--week", week(3), "--through", week(5, 2))
    assert (code, "too little history" in complaint) == (1, True)
    assert (
        shelfcast("query", "p", "SELECT origin, run_kind FROM publications ORDER BY 1")[1]
        == f"origin,run_kind\n{week(4)},backfill\n{week(5)},backfill\n"
    )


def test_backtest_writes_forecasts_whose_error_is_the_leaderboards(shelfcast):
    sold = shop(30)
    sold.write_parquet("sales.parquet")
    model = "lag-llama-retail-zero-shot"
    files = ["sales.parquet", "--out", "out.parquet", "--report", "out.html"]
    _, said, _ = shelfcast("backtest", *files, "--model", model, "--model", "naive")
    rows = pl.read_parquet("out.parquet")
    assert rows.columns == ["model", "origin", "lag", "product_code", "region_code", "forecast"]
    assert rows["origin"].unique().sort().to_list() == [week(number) for number in range(19, 27)]

    key = ["origin", "product_code"]
    origin = pl.col("sales_date").dt.truncate("1w").dt.offset_by("-3w").alias("origin")
    totals = rows.filter(model=model, lag=3).group_by(key).agg(pl.sum("forecast"))
    totals = totals.join(sold.group_by(origin, "product_code").agg(pl.sum("volume")), on=key)
    wmape = (totals["forecast"] - totals["volume"]).abs().sum() / totals["volume"].sum()
    assert next(line for line in io.StringIO(said) if model in line).split()[1] == f"{wmape:.2%}"
    assert f'class="number tied">{100 * wmape:.1f} /' in Path("out.html").read_text()


def test_the_demo_publishes_four_simulated_retailers(shelfcast, monkeypatch):
    from assets.setup import demo

    monkeypatch.setattr(demo, "HISTORY_WEEKS", 12)
    code, said, _ = shelfcast("demo")
    assert (code, said.count("Report: "), "None of these sales are real" in said) == (0, 4, True)
    assert (
        shelfcast("query", "demo", "SELECT count(DISTINCT retailer) AS n FROM latest_forecast")[1]
        == "n\n4\n"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nowhere"], "shelfcast.toml does not exist"),
        (["run", "p", "--retailer", "nobody"], "has no retailer 'nobody'; it has: day"),
        (["run", "p"], "too little history"),
        (["run", "p", "--week", "2206-01-01"], "too far in the future"),
        (["run", "p", "--week", "2024-01-01", "--through", "2206-01-01"], "too far in the future"),
        (["run", "p", "--through", "2024-01-01"], "--through needs a --week"),
        (["init", "p", "absent.csv"], "absent.csv does not exist"),
        (["demo", "p"], "holds a real project"),
        (["query", "p", "SELEC 1"], "syntax error"),
        (["export", "p", "--out", "order.xlsx"], "nothing is published yet"),
        (["export", "p", "--out", "order.pdf"], "must end in .xlsx"),
        (["whatif", "p", "--plan", "day.csv", "--name", "x"], "no such forecast yet"),
        (["backtest", "day.csv"], "too little history"),
        (["backtest", "day.csv", "--model", "prophet"], "no model is named 'prophet'"),
        (["backtest", "day.csv", "--covariates", "snap"], "has no column 'snap'"),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_exit(shelfcast, arguments, message):
    shop(1).head(8).write_csv("day.csv")
    shelfcast("init", "p", "day.csv")
    code, _, complaint = shelfcast(*arguments)
    assert (code, complaint.count("\n"), message in complaint) == (1, 1, True), complaint
