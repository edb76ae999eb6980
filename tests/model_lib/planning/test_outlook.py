"""Series that real shops have and models dislike, all forecast together."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from model_lib.notebook import DemandModel
from tests.shops import QUICK, shop, week

DAYS = 7 * 60
RNG = np.random.default_rng(0)
STEADY = RNG.poisson(10, DAYS).astype(float)
AWKWARD = {  # daily sales, then the least and most that a planner would accept for a week
    "constant": (np.full(DAYS, 10.0), 68, 72),
    "mostly-zero": (RNG.poisson(0.03, DAYS), 0.03, 0.8),
    "never-sold": (np.zeros(DAYS), 0, 0),
    "three-days-old": ([10, 12, 8], 35, 140),
    "delisted": (np.r_[STEADY[:-70], np.zeros(70)], 0, 0),
    "falling-to-zero": (np.r_[STEADY[:-84], np.linspace(10, 0, 84).round()], 0, 25),
    "millions": (1e6 * STEADY, 6e7, 8e7),
    "fractions": (STEADY / 1000, 0.05, 0.09),
    "with-a-gap": (np.r_[STEADY[:-120], np.zeros(60), STEADY[-60:]], 50, 85),
    "mistyped-last-week": (np.r_[STEADY[:-2], 100_000, 10], 55, 100),
    "mistyped-earlier": (np.r_[STEADY[:-40], 400, STEADY[:39]], 55, 90),
    "all-returns": (np.full(DAYS, -1.0), 0, 0),
}


@pytest.fixture(scope="module")
def forecast():
    rows = [
        (week(60, day - len(sales)), name, "N", float(volume))
        for name, (sales, _, _) in AWKWARD.items()
        for day, volume in enumerate(sales)
    ]
    awkward = pl.DataFrame(
        rows, ["sales_date", "product_code", "region_code", "volume"], orient="row"
    )
    sales = pl.concat([awkward.with_columns(is_promo=0.0), shop(60).drop("price")])
    plan = pl.DataFrame({"sales_date": [week(63, day) for day in range(6)], "product_code": "A"})
    return DemandModel(options=replace(QUICK, lightgbm_rounds=150)).fit(sales).predict(sales, plan)


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_series_gets_a_forecast_that_a_planner_would_accept(forecast, name):
    _, least, most = AWKWARD[name]
    rows = forecast.filter(product_code=name)
    assert rows["forecast"].is_between(least, most).to_list() == [True] * 4, rows["forecast"]
    quantiles = rows.select("q05", "q10", "q50", "q90", "q95").to_numpy()
    assert np.isfinite(quantiles).all()
    assert (np.diff(quantiles, prepend=0) >= 0).all()


def test_a_plan_that_stops_a_day_short_still_lifts_its_week(forecast):
    rows = forecast.filter(product_code="A")
    assert rows["promo_status"].to_list() == ["off", "off", "off", "on"]
    assert rows["forecast"][3] > 2 * rows["baseline"][3]


def test_with_no_promotion_nearby_uplift_is_exactly_zero(forecast):
    assert forecast.filter(pl.col("lag") < 3)["uplift"].unique().to_list() == [0]
