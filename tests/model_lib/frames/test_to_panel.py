import polars as pl
import pytest
import torch

from tests.shops import WEEKLY, features_of, series, shop, week

NAN = pytest.approx(float("nan"), nan_ok=True)
DAY = pl.col("sales_date")


def test_no_row_is_no_sale_only_after_launch_and_while_the_region_reports():
    sales = series(A=[5, 5, None, 5, 5], B=[None, 3, None, None, 3])
    _, features = features_of(sales, 5, 1, WEEKLY)
    assert features.own_sales.tolist() == [[5, 5, NAN, 5, 5, NAN], [NAN, 3, NAN, 0, 3, NAN]]


def test_a_missing_day_is_not_a_low_week():
    sales = shop(5).with_columns(volume=10.0).filter(week(4, 2) != DAY)
    _, features = features_of(sales, 5)
    assert features.own_sales[0, :5].tolist() == [70] * 5
    assert features.recorded[0, :5].tolist() == [70, 70, 70, 70, NAN]


@pytest.mark.parametrize("flag", ["is_stockout", "is_closed"])
def test_flagged_days_are_censored_and_not_learned_as_low_demand(flag):
    is_flagged = DAY.is_between(week(3, 2), week(4, 6))
    sales = shop(5).with_columns(
        is_flagged.cast(pl.Float64).alias(flag), volume=pl.when(is_flagged).then(0.0).otherwise(10)
    )
    _, features = features_of(sales, 5)
    assert features.own_sales[0, :5].tolist() == [70, 70, 70, 70, NAN]


def test_a_weekday_without_trade_is_closed_in_the_horizon_too():
    _, features = features_of(shop(5).filter(DAY.dt.weekday() < 7), 5)
    assert features.panel.covariates["is_closed"][0, 6].nan_to_num().tolist() == [0] * 6 + [1]


def test_covariates_do_not_reveal_which_days_had_a_sale():
    full = shop(6).with_columns(payday=(DAY.dt.day() < 4).cast(pl.Float64))
    sparse = full.filter((pl.col("product_code") != "A") | (DAY.dt.weekday() % 2 == 1))
    (_, expected), (_, found) = (features_of(rows, 6, named=["payday"]) for rows in (full, sparse))
    torch.testing.assert_close(found.drivers, expected.drivers, equal_nan=True)


def test_a_column_that_older_files_lacked_is_unknown_for_their_weeks():
    sales = shop(6).drop("price").with_columns(pl.when(week(3) <= DAY).then("is_promo"))
    _, features = features_of(
        sales.filter((pl.col("product_code") != "A") | (DAY.dt.weekday() != 2)), 6
    )
    assert features.is_promo[:, :3].isnan().all()


def test_a_column_that_is_not_named_is_never_a_covariate():
    _, features = features_of(shop(5).with_columns(revenue=pl.col("volume") * 2), 5)
    assert "revenue" not in features.panel.covariates


def test_a_series_that_starts_at_the_origin_is_not_on_the_grid():
    grid, _ = features_of(series(A=[5] * 6, B=[7]), 5, 1, WEEKLY)
    assert grid.series["product_code"].to_list() == ["A"]
