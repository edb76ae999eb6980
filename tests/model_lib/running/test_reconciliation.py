import polars as pl
import pytest
import torch

from model_lib.catalog import ZERO_SHOT, make_model
from model_lib.features.totals import Totals
from model_lib.running.shelf import run_models
from tests.shops import QUICK, WEEKLY, features_of, shop, week

REGIONS = [f"R{number:02}" for number in range(20)]
SOLD = shop(44, regions=REGIONS, step=7)
DAY, REGION = pl.col("sales_date"), pl.col("region_code")


def forecast(sales, origins=(40,), reads_totals=True):
    model = make_model(ZERO_SHOT, QUICK)
    model.reads_totals = reads_totals
    _, features = features_of(sales, 40, weeks=WEEKLY)
    return run_models([model], features, list(origins), 4)[ZERO_SHOT].mean


@pytest.mark.parametrize("is_absent", [week(30) > DAY, week(20) < DAY, week(25) == DAY])
def test_a_total_is_unmoved_by_regions_that_open_shut_or_miss_a_week(is_absent):
    steady = SOLD.with_columns(volume=100.0).filter(~(is_absent & (REGION < "R10")))
    sales = Totals.of(features_of(steady, 40, weeks=WEEKLY)[1]).features.own_sales
    torch.testing.assert_close(sales, sales[:, :1].expand_as(sales))


def test_a_products_regions_are_scaled_alike_and_by_little_when_half_have_just_opened():
    sales = SOLD.filter((REGION < "R10") | (week(30) <= DAY))
    factor = (forecast(sales) / forecast(sales, reads_totals=False)).view(4, 20, 4)
    torch.testing.assert_close(factor, factor[:, :1].expand_as(factor))
    assert 0 < (factor - 1).abs().mean() < 0.1


def test_the_total_has_no_say_where_only_half_the_regions_are_promoted():
    sales = SOLD.with_columns(
        is_promo=pl.when(week(40) <= DAY).then(REGION < "R10").otherwise("is_promo")
    )
    torch.testing.assert_close(
        forecast(sales), forecast(sales, reads_totals=False), rtol=0.01, atol=0
    )


def test_later_sales_do_not_reach_an_origin_through_the_total():
    changed = SOLD.filter((REGION < "R10") | (week(36) > DAY)).with_columns(
        pl.col("volume") * pl.when(week(36) <= DAY).then(4).otherwise(1)
    )
    future = SOLD.join(changed, on=["sales_date", "product_code", "region_code"], how="anti")
    changed = pl.concat([changed, future.with_columns(volume=pl.lit(None, pl.Float64))])
    torch.testing.assert_close(forecast(changed, [36, 40])[:, 0], forecast(SOLD, [36, 40])[:, 0])
