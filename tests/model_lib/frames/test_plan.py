import polars as pl
import pytest

from model_lib.frames.plan import Plan, by_date
from tests.shops import DAILY, WEEKLY, features_of, shop, week


def lines(*rows, values=("planned_promo_vol",)):
    schema = {
        "start_date": pl.Date,
        "end_date": pl.Date,
        "product_code": pl.String,
        "region_code": pl.String,
    }
    return pl.DataFrame(list(rows), schema | dict.fromkeys(values, pl.Float64), orient="row")


def test_a_planned_volume_is_spread_over_its_days_and_regions():
    sales = shop(5, products=["A"]).with_columns(
        volume=pl.when(region_code="N").then(30.0).otherwise(10)
    )
    plan = Plan.from_lines(lines((week(5, 3), week(6, 2), "A", None, 280)), DAILY, week(5))
    _, features = features_of(sales, 5, plan=plan)
    planned = features.panel.covariates["planned_promo_vol"][:, 5:7].nansum(-1)
    assert planned.flatten().tolist() == pytest.approx([120, 90, 40, 30], rel=1e-4)


def test_an_unlisted_product_is_off_promotion_only_while_the_plan_is_complete():
    plan = Plan.from_lines(lines((week(6), week(7, 6), "A", None), values=()), DAILY, week(5))
    _, features = features_of(shop(5, products="AB", regions="N"), 5, plan=plan)
    assert features.is_promo[:, 5:].nan_to_num(-1).tolist() == [[0, 1, 1, -1], [0, 0, -1, -1]]


def test_past_plans_supply_the_history_that_the_sales_lack():
    plan = Plan.from_lines(
        lines((week(2), week(2, 6), "A", None), (week(5), week(5, 6), "A", None), values=()),
        DAILY,
        week(5),
    )
    _, features = features_of(
        shop(5, products="A", regions="N").drop("price", "is_promo"), 5, plan=plan
    )
    assert features.is_promo[0, :6].nan_to_num(-1).tolist() == [-1, -1, 1, 0, 0, 1]


def test_a_regions_own_line_overrules_one_for_all_regions():
    both = lines(
        (week(5), week(5, 6), "A", None, 1, 1.5),
        (week(5), week(5, 6), "A", "S", 1, 1.0),
        values=("is_promo", "price"),
    )
    _, features = features_of(shop(5, products="A"), 5, plan=Plan.from_lines(both, DAILY, week(5)))
    assert features.panel.covariates["price"][:, 5, 0].tolist() == [1.5, 1.0]


def test_a_named_covariate_is_as_off_promotion_where_the_plan_omits_the_product():
    sales = shop(5, products="AB", regions="N").with_columns(mailer=pl.col("is_promo") * 0.8)
    plan = Plan.from_lines(
        lines((week(5), week(5, 6), "A", None, 1, 0.5), values=("is_promo", "mailer")),
        DAILY,
        week(5),
    )
    _, features = features_of(sales, 5, plan=plan, named=["mailer"])
    assert features.panel.covariates["mailer"][:, 5, 0].tolist() == [0.5, 0]


def test_for_a_weekly_retailer_a_range_is_a_share_of_each_week_and_a_date_is_the_whole():
    rows = by_date(
        lines((week(1, 5), week(2, 6), "A", None, 90), (week(1, 3), week(1, 3), "B", None, 50)),
        WEEKLY,
    )
    assert rows.sort("product_code", "sales_date").select(
        "sales_date", "is_promo", "planned_promo_vol"
    ).rows() == [
        (week(1), pytest.approx(2 / 7), pytest.approx(20)),
        (week(2), 1, pytest.approx(70)),
        (week(1), 1, pytest.approx(50)),
    ]
