"""Batches for pretraining, simulated on the device that trains on them."""

import random
from collections.abc import Iterator

import torch

from model_lib.catalog import LONGEST_HORIZON
from model_lib.features import Features, build_features
from model_lib.features.batches import Batch, training_batch
from model_lib.features.totals import FEW_REGIONS, Totals
from model_lib.simulator import random_market, simulate

BATCHES_PER_MARKET = 4
BATCHES_PER_POOL = 96
SAMPLED_SHARE = 0.5
"""Of a market's series. Those of one shop are alike, so more shops teach more."""
READINGS = {"cpu": 1, "cuda": 3}
"""How often a series is trained on. On a CPU a new one costs little beside the step."""


def simulated_batches(size: int, seed: int, device: torch.device) -> Iterator[Batch]:
    """Endless batches, each a mixture of many markets."""
    rng, capacity = torch.Generator(device).manual_seed(seed), BATCHES_PER_POOL * size
    markets = simulated_markets(BATCHES_PER_MARKET * size, random.Random(seed), rng)
    pool = Batch(*(field.new_empty(capacity, *field.shape[1:]) for field in next(markets)))
    while True:
        _refill(pool, markets)
        for _ in range(READINGS[device.type]):
            for rows in torch.randperm(capacity, generator=rng, device=device).split(size):
                yield Batch(*(field[rows] for field in pool))


def _refill(pool: Batch, markets: Iterator[Batch]) -> None:
    filled = 0
    while room := len(pool.lags) - filled:
        market = next(markets)
        count = min(room, len(market.lags))
        for held, new in zip(pool, market, strict=True):
            held[filled : filled + count] = new[:count]
        filled += count


def simulated_markets(series: int, choices: random.Random, rng: torch.Generator) -> Iterator[Batch]:
    """Up to that many series of each market, then its products' totals if those are forecast."""
    while True:
        market = random_market(round(series / SAMPLED_SHARE), choices)
        features = build_features(simulate(market, rng).panel, market.weeks)
        yield _last_year(features, series, rng)
        if market.regions > FEW_REGIONS:
            yield _last_year(Totals.of(features).features, series, rng)


def _last_year(features: Features, series: int, rng: torch.Generator) -> Batch:
    """Three lags, mostly of the first four, from every third week."""
    panel, device = features.panel, rng.device
    rows = torch.randperm(panel.series_count, generator=rng, device=device)[:series]
    offsets = 3 * torch.arange(16, device=device)
    odds = torch.tensor([4.0, 4, 4, 6] + [0.7] * (LONGEST_HORIZON - 4), device=device)
    lags = torch.multinomial(odds.expand(len(rows) * len(offsets), -1), 3, generator=rng)
    lags = lags.view(len(rows), len(offsets), 3)
    first_origin = panel.week_count - 4 - offsets[-1] - rows % 11
    return training_batch(features, rows, first_origin, offsets, lags, panel.week_count, rng)
