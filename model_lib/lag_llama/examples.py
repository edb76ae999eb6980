"""Batches for the network, drawn from real retailers or from the simulator."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from model_lib.catalog import LONGEST_HORIZON
from model_lib.features import Features, build_features
from model_lib.features.batches import (
    hide_some_plans,
    make_queries,
    popular_series,
    targets,
)
from model_lib.features.tokens import Queries, history_tokens
from model_lib.simulator import random_market, simulate


class Batch(NamedTuple):
    """Every field has the series as its first axis, so batches can be joined and shuffled."""

    history: Tensor
    queries: Tensor
    origins: Tensor
    lags: Tensor
    level: Tensor
    spread: Tensor
    week: Tensor
    days: Tensor


@dataclass(frozen=True)
class History:
    """A retailer's features, to be learned from in the weeks before `until`."""

    features: Features
    until: int


def make_batch(queries: Queries, context_weeks: int, until: int = 0) -> Batch:
    """The network's inputs, with targets for the weeks before `until`."""
    first = int(queries.origins.min()) - context_weeks
    return Batch(
        history_tokens(queries.window, slice(first, int(queries.origins.max()))),
        queries.tokens(),
        (queries.origins - first).expand(len(queries.lags), -1),
        queries.lags,
        queries.level,
        queries.spread,
        *targets(queries, until),
    )


def join(batches: Sequence[Batch]) -> Batch:
    return Batch(*map(torch.cat, zip(*batches, strict=True)))


def real_batches(
    histories: Sequence[History], size: int, horizon: int, context_weeks: int, seed: int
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
        is_hidden = hide_some_plans(features, (share, len(offsets)), rng)
        first_origin = until - 1 - offsets[-1] - age
        queries = make_queries(features, rows, first_origin, offsets, lags, is_hidden)
        return make_batch(queries, context_weeks, until)

    while True:
        yield join([draw(history) for history in histories])


def simulated_batches(
    size: int, context_weeks: int, seed: int, device: torch.device, markets: int = 32
) -> Iterator[Batch]:
    """Endless batches of series never seen before, with an equal share of each of `markets`."""
    choices, rng = random.Random(seed), torch.Generator(device).manual_seed(seed)
    offsets = 3 * torch.arange(16, device=device)
    lag_odds = torch.tensor([4.0, 4, 4, 6] + [0.7] * (LONGEST_HORIZON - 4), device=device)

    def draw() -> Batch:
        market = random_market(3 * size, choices)
        features = build_features(simulate(market, rng).panel, market.weeks)
        rows = torch.randperm(features.panel.series_count, generator=rng, device=device)[: 2 * size]
        shape = (len(rows), len(offsets))
        lags = torch.multinomial(lag_odds.expand(shape[0] * shape[1], -1), 3, generator=rng)
        first_origin = market.weeks - 4 - offsets[-1] - rows % 11
        is_hidden = hide_some_plans(features, shape, rng)
        queries = make_queries(
            features, rows, first_origin, offsets, lags.view(*shape, 3), is_hidden
        )
        return make_batch(queries, context_weeks, market.weeks)

    while True:
        pool = [draw() for _ in range(markets)]
        share = size // markets
        for start in range(0, 2 * size, share):
            yield join([Batch(*(field[start : start + share] for field in part)) for part in pool])
