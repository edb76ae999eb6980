import pytest
import torch

from model_lib.blend import Blend
from model_lib.catalog import BLENDED
from model_lib.evaluation.outcomes import Outcomes
from model_lib.forecaster import QUANTILES, Forecast

NORMAL = torch.distributions.Normal(0, 1).icdf(torch.tensor(QUANTILES))
NETWORK, TREES = BLENDED


def backtest(errors, claimed_spread=10.0, shared=0.0):
    """200 products in 4 regions, whose sales scatter by 10 around 100."""
    rng = torch.Generator().manual_seed(0)
    product = torch.arange(200).repeat_interleave(4)
    own, common = torch.randn(2, 800, 8, 4, generator=rng)
    actual = 100 + 10 * ((1 - shared) ** 0.5 * own + shared**0.5 * common[product])
    means = {
        name: 100 + error * torch.randn(800, 8, 4, generator=rng) for name, error in errors.items()
    }
    forecasts = {
        name: Forecast(mean, mean[..., None] + claimed_spread * NORMAL)
        for name, mean in means.items()
    }
    weeks = torch.arange(8)[:, None] + torch.arange(4)
    return forecasts, Outcomes(
        actual, (product % 2 == 0)[:, None, None].expand(-1, 8, 4), weeks, product
    )


def test_weights_stay_equal_without_evidence():
    assert Blend.fit("default", *backtest({NETWORK: 5, TREES: 5, "ets": 30})).weights == {
        NETWORK: 0.5,
        TREES: 0.5,
    }


def test_weight_moves_to_a_model_that_is_clearly_better():
    assert Blend.fit("default", *backtest({NETWORK: 1, TREES: 20})).weights[NETWORK] > 0.8


def test_errors_of_weeks_from_the_origin_on_are_no_evidence():
    forecasts, outcomes = backtest({NETWORK: 1, TREES: 20}, claimed_spread=1)
    assert Blend.fit("default", forecasts, outcomes.before(0)) == Blend.starting()


@pytest.mark.parametrize("shared", [0.0, 0.7])
def test_calibration_makes_80_percent_intervals_cover_80_percent_at_both_levels(shared):
    forecasts, outcomes = backtest({NETWORK: 0, TREES: 0}, claimed_spread=6, shared=shared)
    blend = Blend.fit("default", forecasts, outcomes.before(6))
    levels = blend.calibration.apply(blend.mix(forecasts), outcomes.product, outcomes.is_promo)
    assert blend.calibration.correlation == pytest.approx(shared, abs=0.05)
    for level, seen in (("region", outcomes), ("product", outcomes.by_product())):
        low, high = levels[level].quantile(0.1), levels[level].quantile(0.9)
        is_covered = (low <= seen.actual) & (seen.actual <= high)
        assert is_covered[:, 6:].float().mean() == pytest.approx(0.8, abs=0.03)
