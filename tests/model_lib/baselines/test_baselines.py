from dataclasses import replace

import polars as pl
import pytest
import torch

from model_lib.catalog import make_model
from model_lib.errors import DamagedModelError
from tests.shops import QUICK, WEEKLY, assert_learns_and_is_kept, features_of, series, shop, week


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


def test_seasonal_naive_has_a_range_after_just_one_year():
    found = forecast("seasonal-naive", A=[90, 110] * 26)
    width = found.quantile(0.9) - found.quantile(0.1)
    assert width.flatten().tolist() == pytest.approx([2 * 1.2816 * 10] * 2, abs=0.1)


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


def test_arima_follows_a_trend():
    sales = 100 + 5 * torch.arange(40) + torch.randn(40, generator=torch.Generator().manual_seed(0))
    assert forecast("arima", A=sales.tolist()).mean.flatten().tolist() == pytest.approx(
        [300, 305], abs=3
    )


def yearly(weeks):
    """A wave, with a peak in the week that follows 110 weeks of history."""
    number = torch.arange(weeks)
    noise = torch.randn(weeks, generator=torch.Generator().manual_seed(0))
    return 200 + 50 * (2 * torch.pi * number / 52).sin() + 100 * (number % 52 == 6) + noise


def test_stl_arima_foresees_a_yearly_peak_and_needs_two_years():
    found = forecast("stl-arima", A=yearly(110).tolist(), B=[4, 6])
    torch.testing.assert_close(found.mean[0, 0], yearly(112)[110:], rtol=0.05, atol=0)
    assert (found.mean[1].tolist(), found.fallbacks) == ([[5, 5]], 1)


def test_the_tree_knows_a_product_by_the_week_of_the_year():
    found = forecast("tree", **{f"P{n}": yearly(110).tolist() for n in range(9)}, LOW=[5] * 110)
    expected = torch.stack([torch.full((2,), 5.0), yearly(112)[110:]])
    torch.testing.assert_close(found.mean[:2, 0], expected, rtol=0.05, atol=0)


@pytest.mark.parametrize("trainer", ["scg", "lm", "rprop"])
def test_the_feed_forward_network_foresees_a_yearly_peak_with_any_trainer(trainer):
    _, features = features_of(series(A=yearly(162).tolist(), B=[4, 6]), 162, 2, WEEKLY)
    found = make_model("ffnn", replace(QUICK, ffnn_trainer=trainer)).predict(features, [162], 2)
    torch.testing.assert_close(found.mean[0, 0], yearly(164)[162:], rtol=0.1, atol=0)
    assert (found.mean[1].tolist(), found.fallbacks) == ([[5, 5]], 1)


@pytest.mark.parametrize("name", ["deepar", "tft"])
def test_a_neural_baseline_learns_promotions_and_survives_a_save(name, tmp_path):
    sold = shop(84, products="ABCDEFGH", step=7, is_irregular=True)
    _, features = features_of(sold, 80, weeks=WEEKLY)
    options = replace(QUICK, baseline_steps=100, sample_paths=20)
    # DeepAR feeds its samples back, and with them their rounding.
    atol = 0.05 if name == "deepar" else 1e-3
    found = assert_learns_and_is_kept(name, options, features, 80, tmp_path, atol).mean[:, 0]
    assert (found - features.recorded[:, 80:]).abs().sum() < 0.2 * found.sum()


@pytest.mark.parametrize("name", ["naive", "seasonal-naive", "ets"])
@pytest.mark.parametrize("sales", [yearly(70), yearly(70).cumsum(0), yearly(70) % 7 + 200])
def test_quantiles_are_statsforecasts_own(name, sales):
    own = make_model(name, QUICK).make().forecast(sales.double().numpy(), 2, level=[80])
    found = forecast(name, A=sales.tolist()).quantile(0.9)
    assert found.flatten().tolist() == pytest.approx(own["hi-80"], rel=1e-4)
