"""Batches for the network, drawn from real retailers, and the loss of any batch."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from model_lib.features import History
from model_lib.features.batches import Batch, popular_series, training_batch
from model_lib.lag_llama import head
from model_lib.lag_llama.network import Network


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
        lags = torch.randint(horizon, (share, len(offsets), 4), generator=rng)
        first_origin = until - 1 - offsets[-1] - age
        return training_batch(features, rows, first_origin, offsets, lags, until, rng)

    while True:
        yield Batch.join([draw(history) for history in histories])
