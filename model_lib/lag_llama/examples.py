"""Batches for the network, drawn from real retailers or from the simulator, and their loss."""

import random
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from model_lib.catalog import LONGEST_HORIZON
from model_lib.features import History, build_features
from model_lib.features.batches import Batch, popular_series, training_batch
from model_lib.lag_llama import head
from model_lib.lag_llama.network import Network
from model_lib.simulator import random_market, simulate


def batch_loss(network: Network, batch: Batch, median_pull: float) -> Tensor:
    outputs = network(batch.history, batch.queries, batch.origins[0], batch.lags)
    return head.loss(head.decode(outputs, batch.spread), batch, median_pull)


def real_batches(
    histories: Sequence[History], size: int, horizon: int, seed: int
) -> Iterator[Batch]:
    """Endless batches in which each retailer has an equal share, leaning to recent weeks."""
    rng = torch.Generator().manual_seed(seed)
    offsets, share = 2 * torch.arange(8), max(1, size // len(histories))

    def draw(history: History) -> Batch:
        features, until = history.features, history.until
        rows = popular_series(features, until, share, rng)
        reach = min(max(until - int(offsets[-1]), 2), 130)
        age = (reach * torch.rand(share, generator=rng) ** 1.5).long()
        # More lags would ask about the same weeks again, at twice the cost and no gain.
        lags = torch.randint(horizon, (share, len(offsets), 2), generator=rng)
        first_origin = until - 1 - offsets[-1] - age
        return training_batch(features, rows, first_origin, offsets, lags, until, rng)

    while True:
        yield Batch.join([draw(history) for history in histories])


def simulated_batches(
    size: int, seed: int, device: torch.device, markets: int = 32
) -> Iterator[Batch]:
    """Endless batches of series never seen before, with an equal share of each of `markets`."""
    choices, rng = random.Random(seed), torch.Generator(device).manual_seed(seed)
    offsets = 3 * torch.arange(16, device=device)
    lag_odds = torch.tensor([4.0, 4, 4, 6] + [0.7] * (LONGEST_HORIZON - 4), device=device)

    def draw() -> Batch:
        market = random_market(3 * size, choices)
        features = build_features(simulate(market, rng).panel, market.weeks)
        rows = torch.randperm(features.panel.series_count, generator=rng, device=device)[: 2 * size]
        lags = torch.multinomial(lag_odds.expand(len(rows) * len(offsets), -1), 3, generator=rng)
        first_origin = market.weeks - 4 - offsets[-1] - rows % 11
        lags = lags.view(len(rows), len(offsets), 3)
        return training_batch(features, rows, first_origin, offsets, lags, market.weeks, rng)

    while True:
        pool = [draw() for _ in range(markets)]
        share = size // markets
        for start in range(0, 2 * size, share):
            parts = ([field[start : start + share] for field in part] for part in pool)
            yield Batch.join([Batch(*part) for part in parts])
