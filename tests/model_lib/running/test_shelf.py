import polars as pl
import pytest

from model_lib.catalog import ZERO_SHOT, make_model
from model_lib.frames.calendar import Calendar
from model_lib.running.shelf import is_delisted, run_models
from tests.shops import QUICK, WEEKLY, features_of, series, shop, week


@pytest.mark.parametrize(
    ("sales", "expected"),
    [
        ([5] * 60 + [0] * 8, True),
        ([5] * 61 + [0] * 7, False),
        (([1] + [0] * 9) * 6 + [0] * 8, False),
        (([1] + [0] * 9) * 4 + [0] * 28, True),
        ([0] * 16 + [50] * 4 + [0] * 48, False),
    ],
    ids=["stopped", "too-soon-to-tell", "slow-seller", "slow-seller-stopped", "back-in-season"],
)
def test_which_products_count_as_delisted(sales, expected):
    _, features = features_of(series(A=sales), 68, 1, WEEKLY)
    assert is_delisted(features, [68], 1).item() is expected


@pytest.mark.parametrize("name", [ZERO_SHOT, "naive"])
def test_closed_days_are_forecast_as_zero(name):
    is_closed = pl.col("sales_date").is_between(week(11, 5), week(12, 6)).cast(pl.Float64)
    sales = shop(14).select(
        "sales_date", "product_code", "region_code", volume=10.0, is_closed=is_closed
    )
    forecast = run_models([make_model(name, QUICK)], features_of(sales, 10)[1], [10], 3)[name]
    assert forecast.mean[0, 0].tolist() == pytest.approx([70, 50, 0], rel=0.1)
    if forecast.day_shares is not None:
        assert forecast.day_shares[0, 0, 1, 5:].tolist() == [0, 0]


def test_the_retailers_closed_dates_are_forecast_as_zero():
    _, features = features_of(shop(10), 10, calendar=Calendar(closed_dates=[week(11, 2)]))
    forecast = run_models([make_model(ZERO_SHOT, QUICK)], features, [10], 2)[ZERO_SHOT]
    assert (forecast.day_shares[0, 0].flatten() == 0).nonzero().tolist() == [[9]]


@pytest.mark.parametrize(("last_week", "expected"), [(11, [False, True]), (14, [False, False])])
def test_a_region_silent_for_eight_weeks_has_shut(last_week, expected):
    is_reported = (pl.col("region_code") == "N") | (pl.col("sales_date") <= week(last_week))
    _, features = features_of(shop(20, products="A", step=7).filter(is_reported), 20, 1, WEEKLY)
    assert is_delisted(features, [20], 1).flatten().tolist() == expected
