import polars as pl
import pytest

from model_lib.blend import Blend
from model_lib.catalog import ZERO_SHOT, make_model
from model_lib.frames.plan import Plan
from model_lib.planning.launches import add_launches, planned_launches
from model_lib.planning.outlook import make_outlook
from tests.shops import DAILY, QUICK, features_of, shop, week

PRODUCTS = pl.DataFrame(
    [
        ("CHEAP", "Tea", None, 1.0),
        ("DEAR", "Tea", None, 10.0),
        ("LIKE", "Tea", "DEAR", None),
        ("NEW-CHEAP", "Tea", None, None),
        ("UNKNOWN", None, None, None),
    ],
    ["product_code", "category", "like_product", "price"],
    orient="row",
)


@pytest.fixture(scope="module")
def outlook():
    sales = shop(20, products=["CHEAP", "DEAR"]).drop("price")
    sales = sales.with_columns(
        is_promo=0.0, volume=pl.when(product_code="CHEAP").then(100.0).otherwise(10)
    )
    lines = pl.DataFrame(
        {"product_code": ["LIKE", "NEW-CHEAP", "UNKNOWN"], "region_code": ["N", None, None]}
    )
    lines = lines.with_columns(start_date=week(22), end_date=week(22, 6), is_promo=0.0, price=1.0)
    plan = Plan.from_lines(lines, DAILY, week(20))
    grid, features = features_of(sales, 20, plan=plan)
    known = make_outlook(
        [make_model(ZERO_SHOT, QUICK)], Blend.starting(ZERO_SHOT), grid, features, 20
    )
    regions = known.region.group_by("region_code").agg(pl.sum("forecast"))
    return add_launches(known, planned_launches(plan, grid, 20, regions), PRODUCTS)


def test_a_new_product_follows_its_like_product_from_its_first_listed_week_and_region(outlook):
    new, like = (
        outlook.region.filter(product_code=code, region_code="N").sort("lag")
        for code in ("LIKE", "DEAR")
    )
    assert outlook.region.filter(product_code="LIKE").height == 2
    assert new["forecast"].to_list() == pytest.approx(like["forecast"][2:].to_list())
    assert new.select("basis", "promo_status").rows() == [
        ("like-product", "off"),
        ("like-product", "unknown"),
    ]
    assert (new["q90"] - new["q10"] > 3 * (like["q90"] - like["q10"])[2:]).all()


def test_without_one_it_follows_the_products_of_its_category_that_cost_about_the_same(outlook):
    [row] = outlook.weekly.filter(product_code="NEW-CHEAP", lag=2).to_dicts()
    assert (row["basis"], row["forecast"]) == ("category", pytest.approx(1400, rel=0.1))
    assert outlook.daily.filter(product_code="NEW-CHEAP", lag=2)["forecast"].sum() == pytest.approx(
        row["forecast"]
    )


def test_with_neither_it_is_left_out(outlook):
    assert "UNKNOWN" not in outlook.weekly["product_code"]
