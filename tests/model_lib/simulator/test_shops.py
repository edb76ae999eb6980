import random
from dataclasses import replace

import pytest
import torch

from model_lib.simulator import random_market, simulate


def simulation(seed, series=200, **changes):
    market = replace(random_market(series, random.Random(seed)), **changes)
    return simulate(market, torch.Generator().manual_seed(seed))


def test_a_seed_fixes_the_shops():
    torch.testing.assert_close(
        simulation(1).panel.volume, simulation(1).panel.volume, equal_nan=True
    )


@pytest.mark.parametrize("seed", range(4))
def test_sales_are_counts_that_scatter_around_the_true_demand(seed):
    simulated = simulation(seed)
    sales = simulated.panel.volume.sum(-1)
    assert (sales.nan_to_num() >= 0).all()
    assert (sales / simulated.demand)[simulated.demand > 50].nanmedian() == pytest.approx(
        1, abs=0.05
    )


def test_planned_promotions_lift_demand_above_the_baseline():
    many_shops = {"shops": 300, "categories": 2, "products_per_category": 4, "regions": 1}
    simulated = simulation(0, columns=("is_promo",), **many_shops)
    lift = simulated.demand / simulated.baseline
    is_promo = simulated.panel.covariates["is_promo"].mean(-1)
    assert lift[is_promo == 1].nanmedian() > 1.2
    assert lift[is_promo == 0].nanmedian() <= 1
