import polars as pl
import pytest

from assets.due import newest_week
from assets.ingest.load import load_quietly
from assets.week import Week
from tests.shops import before, shop, week

SOLD = shop(10, products=list("ABCDEF"), regions=list("VWXYZ"))
DAY, REGION = pl.col("sales_date"), pl.col("region_code")
IS_LAST_WEEK = week(9) <= DAY


def verdict(site, sales, origin=10, **options):
    load_quietly(site.add(sales).project, "shop")
    return Week(site.project, "shop", week(origin), **options).verdict


def times(factor, where):
    return SOLD.with_columns(pl.col("volume") * pl.when(where).then(factor).otherwise(1))


@pytest.mark.parametrize(
    ("sales", "cause"),
    [
        (before(SOLD, 9), "no sales have arrived for the week of 2024-03-04"),
        (SOLD.filter(week(9, 5) > DAY), "has no sales for 2024-03-09, 2024-03-10"),
        (SOLD[:-25], "2024-03-10 has only 5 rows, where 30 are usual"),
        (SOLD.filter(~IS_LAST_WEEK | (pl.col("product_code") < "C")), "has only 70 rows"),
        (SOLD.filter(~IS_LAST_WEEK | (REGION < "Y")), "from region Y, Z"),
        (times(12, IS_LAST_WEEK), "as if the unit had changed"),
        (times(0.01, IS_LAST_WEEK), "as if the unit had changed"),
        (times(100, IS_LAST_WEEK & (REGION == "Z")), "in region Z"),
    ],
    ids=[
        "late",
        "part-week",
        "cut-in-last-day",
        "cut-by-product",
        "regions",
        "cases",
        "cents",
        "one-region",
    ],
)
def test_a_week_that_has_not_truly_arrived_makes_the_run_wait(site, sales, cause):
    assert cause in verdict(site, sales).problem
    accepted = Week(site.project, "shop", week(10), is_accepted=True).verdict
    assert accepted.problem is None
    assert any(cause in warning for warning in accepted.warnings)


@pytest.mark.parametrize(
    ("sales", "warning"),
    [
        (SOLD.filter(~IS_LAST_WEEK | (REGION != "Z")), "from region Z"),
        (SOLD.filter(week(9, 2) != DAY), "has no sales for 2024-03-06"),
    ],
    ids=["one-region", "a-holiday"],
)
def test_a_small_gap_is_only_a_warning(site, sales, warning):
    found = verdict(site, sales)
    assert found.problem is None
    assert warning in found.warnings[0]


def test_a_shop_that_shuts_on_sundays_is_complete_on_saturday(site):
    found = verdict(site, SOLD.filter(DAY.dt.weekday() < 7))
    assert (found.problem, found.warnings) == (None, [])
    assert newest_week(site.project, "shop") == week(10)


def test_by_default_a_run_follows_the_last_complete_week(site):
    verdict(site, SOLD.filter(week(9, 3) > DAY))
    assert newest_week(site.project, "shop") == week(9)


def test_too_little_history_is_named_and_cannot_be_overridden(site):
    assert "too little history" in verdict(site, before(SOLD, 3), 3, is_accepted=True).problem


def test_a_closed_date_is_not_waited_for(site):
    site.add(SOLD.filter(week(9, 6) > DAY), closed_dates=[week(9, 6)])
    load_quietly(site.project, "shop")
    assert newest_week(site.project, "shop") == week(10)
    assert Week(site.project, "shop", week(10)).verdict.problem is None
