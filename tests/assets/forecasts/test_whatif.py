import polars as pl
import pytest

from assets.forecasts import draft
from assets.forecasts.whatif import run_scenario
from assets.ingest.load import load_quietly
from model_lib.errors import UserError
from tests.shops import between, plan_text, shop, week


def what_if(site, text, name="trial", is_replacement=False):
    file = site.deliver(text, "scenario.csv", folder="")
    return run_scenario(site.project, "shop", file, name, is_replacement)


@pytest.mark.parametrize("is_replacement", [False, True])
def test_an_unchanged_plan_gives_no_difference_even_after_more_sales_arrive(copied, is_replacement):
    copied.deliver(between(shop(42), 40, 42).with_columns(pl.col("volume") * 2), "later.csv")
    load_quietly(copied.project, "shop")
    what_if(
        copied, (copied.root / "shop/plans/plan.csv").read_text(), is_replacement=is_replacement
    )
    assert copied.value("SELECT max(abs(difference)) FROM scenario_forecast") == pytest.approx(
        0, abs=1e-9
    )


def test_an_added_promotion_lifts_its_week_and_leaves_the_rest_of_the_plan(copied):
    scenario = what_if(copied, plan_text((44, "A", 1.5)), name="O'Brien's <idea>")
    assert scenario.changes.row(0)[:2] == ("A", week(44))
    rows = copied.query("FROM scenario_forecast")
    assert rows["scenario"].unique().to_list() == ["O'Brien's <idea>"]
    assert rows.filter(product_code="A", lag=3)["difference"].item() > 100
    assert rows.filter(product_code="C").sort("lag")["promo_status"].to_list() == [
        "off",
        "on",
        "off",
        "unknown",
    ]
    assert copied.value("SELECT max(revision) FROM latest_forecast") == 1


def test_replacing_the_plan_drops_its_promotions_and_a_name_keeps_its_last_run(copied):
    what_if(copied, plan_text((41, "A", 1.5)))
    what_if(copied, plan_text((41, "A", 1.5)), is_replacement=True)
    rows = copied.query(
        "FROM scenario_forecast WHERE promo_status = 'on' "
        "OR (product_code = 'C' AND lag = 1) ORDER BY lag"
    )
    assert rows.select("product_code", "promo_status").rows() == [("A", "on"), ("C", "off")]
    assert rows["difference"][1] < -300


def test_what_an_upgrade_changed_is_not_passed_off_as_a_scenarios_effect(copied, monkeypatch):
    monkeypatch.setattr(draft, "release", lambda: "with other weights")
    with pytest.raises(UserError, match="or an upgrade; use `shelfcast run` first"):
        what_if(copied, plan_text((44, "A", 1.5)))
