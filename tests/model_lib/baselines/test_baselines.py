from dataclasses import replace

import polars as pl
import pytest
import torch

from model_lib.catalog import make_model
from model_lib.errors import DamagedModelError
from tests.shops import QUICK, WEEKLY, features_of, series, shop, week


def forecast(name, **volumes):
    origin = max(map(len, volumes.values()))
    return make_model(name, QUICK).predict(
        features_of(series(**volumes), origin, 2, WEEKLY)[1], [origin], 2
    )


def test_naive_repeats_the_last_week():
    assert forecast("naive", A=[5, 9, 7]).mean.tolist() == [[[7, 7]]]


def test_seasonal_naive_repeats_last_year_and_counts_the_series_too_short_for_it():
    found = forecast("seasonal-naive", A=list(range(100, 160)), B=[4, 6])
    assert found.mean.tolist() == [[[108, 109]], [[5, 5]]]
    assert found.fallbacks == 1


def test_ets_follows_a_trend_and_never_goes_below_zero():
    found = forecast(
        "ets", A=list(range(100, 300, 10)), B=list(range(190, -1, -10)), C=[3] * 20
    ).mean[:, 0]
    assert found.flatten().tolist() == pytest.approx([300, 310, 0, 0, 3, 3], abs=1)


def test_lightgbm_learns_promotions_from_earlier_weeks_alone_and_survives_a_save(tmp_path):
    sold = shop(44, step=7)
    changed = sold.with_columns(pl.col("volume") + 999 * (pl.col("sales_date") >= week(40)))
    model, other = (make_model("lightgbm", replace(QUICK, lightgbm_rounds=100)) for _ in range(2))
    _, features = features_of(sold, 40, weeks=WEEKLY)
    model.fit(features_of(changed, 40, weeks=WEEKLY)[1], 40, 4)
    model.save(tmp_path)
    other.load(tmp_path)
    torch.testing.assert_close(
        other.predict(features, [40], 4).mean[:, 0], features.recorded[:, 40:], rtol=0.3, atol=0
    )

    (tmp_path / "lightgbm.txt").write_text((tmp_path / "lightgbm.txt").read_text()[:5000])
    with pytest.raises(DamagedModelError):
        other.load(tmp_path)
