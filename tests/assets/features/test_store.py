import polars as pl
import pytest
from polars.testing import assert_frame_equal

from assets.features.store import every_block
from assets.forecasts.whatif import run_scenario
from assets.ingest.load import load_quietly
from assets.warehouse import tables
from assets.week import Week
from model_lib.frames import blocks
from tests.shops import plan_text, shop, week


@pytest.fixture
def in_two_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "MOST_SERIES", 4)


def test_a_retailer_in_blocks_gets_every_row_and_nearly_the_same_forecast(
    published, copied, in_two_blocks
):
    split = copied.publish()
    assert "one of 2 blocks" in " ".join(split.commit["notes"])
    for view, numbers in {
        "weekly_forecast": "forecast",
        "daily_forecast": "forecast",
        "promotion_effect": "actual",
    }.items():
        columns = f"product_code, COLUMNS('^(origin|lag|sales_date|first_week)$'), sum({numbers})"
        sql = f"SELECT {columns} FROM {view} WHERE retailer = 'shop' GROUP BY ALL ORDER BY ALL"
        assert_frame_equal(copied.query(sql), published.query(sql), rel_tol=0.25)
    assert split.read(tables.PRODUCTS)["product_code"].to_list() == ["007", "A", "B", "C", "NEW"]

    idea = copied.deliver(plan_text((44, "A", 1.5)), "idea.csv", folder="")
    changes = run_scenario(copied.project, "shop", idea, "idea", is_replacement=False).changes
    assert changes.row(0)[:2] == ("A", week(44))


def test_a_day_on_which_only_another_block_sold_is_a_zero_and_not_a_gap(site, in_two_blocks):
    is_quiet = (pl.col("sales_date") == week(5)) & (pl.col("product_code") != "C")
    load_quietly(site.add(shop(8).filter(~is_quiet)).project, "shop")
    found = every_block(Week(site.project, "shop", week(8)))
    sold = [features.panel.volume[:, 5, 0].sign().tolist() for _, features in found]
    assert sold == [[0, 0, 0, 0], [0, 0, 1, 1]]
