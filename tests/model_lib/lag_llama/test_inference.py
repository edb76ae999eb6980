import polars as pl
import pytest
import torch

from model_lib.catalog import ZERO_SHOT, make_model
from model_lib.frames.inputs import Inputs
from model_lib.lag_llama import device
from model_lib.running import token_readers
from tests.shops import DAILY, QUICK, WEEKLY, features_of, shop, week

SOLD = shop(34)


@pytest.fixture
def predict(monkeypatch):
    """In full precision, where anything but rounding stands out."""
    monkeypatch.setattr(device, "has_fast_bf16", lambda device: False)
    return make_model(ZERO_SHOT, QUICK).predict


def assert_same(one, other):
    torch.testing.assert_close(one.mean, other.mean, rtol=1e-4, atol=1e-4)
    torch.testing.assert_close(one.quantiles, other.quantiles, rtol=1e-4, atol=1e-3)


def test_a_forecast_does_not_depend_on_batch_size_or_row_order(predict, monkeypatch):
    (_, ordered), (_, shuffled) = (
        features_of(rows, 30) for rows in (SOLD, SOLD.sample(fraction=1, shuffle=True, seed=1))
    )
    together = predict(ordered, [30], 4)
    monkeypatch.setitem(token_readers.SERIES_AT_ONCE, device.best_device().type, 3)
    assert_same(together, predict(shuffled, [30], 4))


def test_half_precision_moves_a_forecast_by_under_half_a_percent(predict, monkeypatch):
    _, features = features_of(SOLD, 30)
    full = predict(features, [30], 4).mean
    monkeypatch.setattr(device, "has_fast_bf16", lambda device: True)
    assert 0 < (predict(features, [30], 4).mean - full).abs().sum() < 0.005 * full.sum()


def test_a_forecast_does_not_depend_on_which_origins_or_lags_share_its_pass(predict):
    _, features = features_of(shop(230, step=7), 217, 13, WEEKLY)
    shared, alone = (
        predict(features, [200, 210, 217], 13),
        predict(features, [217], 4),
    )
    torch.testing.assert_close(shared.mean[:, 2:, :4], alone.mean, rtol=1e-4, atol=0)


def test_sales_from_an_origin_on_do_not_reach_it_in_a_shared_pass(predict):
    changed = SOLD.with_columns(
        pl.col("volume") * pl.when(pl.col("sales_date") >= week(27)).then(4).otherwise(1)
    )
    one, other = (
        predict(Inputs(rows, DAILY).features(week(30), 4, week(26))[1], [26, 27, 28], 4)
        for rows in (SOLD, changed)
    )
    assert_same(one.at(slice(2)), other.at(slice(2)))
    assert other.mean[:, 2].sum() > 1.05 * one.mean[:, 2].sum()


def test_the_shipped_weights_foresee_a_promotion_that_they_were_never_trained_on(predict):
    _, features = features_of(SOLD, 30)
    forecast = predict(features, [30], 4)
    expected = torch.tensor([70.0, 140, 210, 280]).repeat_interleave(2)[:, None] * (
        1 + 2 * features.is_promo[:, 30:]
    )
    torch.testing.assert_close(forecast.mean[:, 0], expected, rtol=0.3, atol=0)
    assert (forecast.mean[:, 0] - expected).abs().sum() < 0.1 * expected.sum()
    torch.testing.assert_close(forecast.day_shares.sum(-1), torch.ones(8, 1, 4))


def test_with_no_plan_the_forecast_averages_over_promotions(predict):
    _, features = features_of(SOLD.filter(pl.col("sales_date") < week(30)), 30)
    total = predict(features, [30], 4).mean.sum() / (4 * 1400)
    assert 1.15 < total < 1.6  # 1 with no promotions; 1.4 with the usual one week in five
