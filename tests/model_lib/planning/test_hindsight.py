import polars as pl
import pytest

from model_lib.planning.hindsight import suspected_stockouts
from tests.shops import features_of, shop, week


def test_a_run_of_zeros_is_suspect_in_a_steady_seller_and_not_in_a_slow_one():
    day, product = pl.col("sales_date"), pl.col("product_code")
    is_out = (product == "A") & day.is_between(week(8, 1), week(8, 4))
    is_out |= (product == "B") & (day >= week(9, 4))
    is_slow = (product == "C") & (day.dt.day() != 3)
    sales = shop(10, regions="N").with_columns(
        volume=pl.when(is_out | is_slow).then(0.0).otherwise(10)
    )
    found = suspected_stockouts(*features_of(sales, 10), 10).drop("region_code").rows()
    assert found == [
        ("A", week(8, 1), week(8, 4), False, pytest.approx(40)),
        ("B", week(9, 4), week(9, 6), True, pytest.approx(30)),
    ]
