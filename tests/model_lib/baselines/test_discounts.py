from dataclasses import replace

import numpy as np
import polars as pl

from model_lib.catalog import make_model
from model_lib.features.batches import forecast_batches
from model_lib.features.tokens import DISCOUNT_FEATURES
from tests.shops import QUICK, WEEKLY, features_of, shop, week

ORIGIN = 60


def with_cut(cut):
    """A product whose middling cuts happened to flop, with one at `cut` in the horizon."""
    sold = shop(ORIGIN + 1, products=["A"], regions="ABCDEFGHIJKLMNOP", step=7)
    depth = pl.Series(np.linspace(0.05, 0.4, 13)[np.arange(ORIGIN + 1) % 13].repeat(16))
    depth = pl.when(pl.col("sales_date") == week(ORIGIN)).then(cut).otherwise(depth)
    ratio = 1 - depth * pl.col("is_promo")
    luck = pl.when(ratio.is_between(0.7, 0.82)).then(0.3).otherwise(1)
    sold = sold.with_columns(price=2 * ratio, volume=pl.col("volume") * luck / ratio**3)
    return features_of(sold, ORIGIN, 1, WEEKLY)[1]


def test_every_feature_that_a_deeper_discount_moves_is_listed_and_rises():
    shallow, deep = (
        next(forecast_batches(each, [each.plan], [ORIGIN], 1, 4)).queries[0, 0, 0]
        for each in map(with_cut, (0.1, 0.2))
    )
    moved = (deep - shallow).abs() > 1e-4
    # A product alone in its category is always at the category's price.
    assert moved.nonzero().flatten().tolist() == sorted({*DISCOUNT_FEATURES} - {63, 142})
    assert (deep > shallow)[moved].all()


def test_the_networks_trees_do_not_forecast_less_at_a_deeper_discount():
    model = make_model("lag-llama-retail-boosted", replace(QUICK, lightgbm_rounds=200))
    model.fit(with_cut(0.1), ORIGIN, 4)
    found = [model.predict(with_cut(n / 50), [ORIGIN], 1).mean.sum() for n in range(3, 20)]
    assert found == sorted(found)
