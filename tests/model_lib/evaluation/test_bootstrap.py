import pytest
import torch

from model_lib.evaluation.bootstrap import compare_models
from model_lib.evaluation.outcomes import Outcomes


def compared(**means):
    """Forty products that sell 100 in each of eight weeks, never on promotion."""
    actual = torch.full((40, 8, 1), 100.0)
    outcomes = Outcomes(actual, actual < 0, torch.arange(8)[:, None], torch.arange(40))
    rows = compare_models({name: actual + miss for name, miss in means.items()}, outcomes)
    assert set(rows["segment"]) == {"all", "non-promo"}
    return rows.filter(segment="all").rows_by_key("model", named=True, unique=True)


def noise(seed, *shape):
    return 20 * torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def test_a_small_steady_gap_is_clear_and_a_gap_by_chance_is_not():
    miss = noise(0, 40, 8, 1)
    found = compared(best=miss, always_worse=1.02 * miss, unlucky=1.02 * miss.flip(0))
    assert [row["is_tied_with_best"] for row in found.values()] == [True, False, True]
    assert found["always_worse"]["wmape_low"] < found["best"]["wmape"]
    assert found["best"]["wmape"] == pytest.approx(miss.abs().mean() / 100)


def test_errors_that_a_week_shares_widen_the_interval():
    found = compared(own=noise(0, 40, 8, 1), shared=noise(0, 1, 8, 1))
    own, shared = (row["bias_high"] - row["bias_low"] for row in found.values())
    assert shared > 3 * own
