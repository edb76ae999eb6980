"""Tokens for some series at some origins: in order for forecasting, at random for training."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from model_lib.catalog import LONGEST_HORIZON
from model_lib.features.build import Features
from model_lib.features.drivers import ALWAYS_KNOWN, FIRST_NAMED
from model_lib.features.tokens import Queries
from model_lib.features.window import LOOKBACK_WEEKS, Window


class Targets(NamedTuple):
    """What sold in the queried weeks, as a multiple of each query's level. NaN is no target."""

    week: Tensor  # [series, origin, lag]
    days: Tensor  # [series, origin, lag, 7]


def forecast_queries(
    features: Features, origins: list[int], horizon: int, batch_size: int
) -> Iterator[Queries]:
    """Every lag of every origin, for one batch of series after another."""
    offsets = torch.tensor(origins) - min(origins)
    for rows in torch.arange(features.panel.series_count).split(batch_size):
        lags = torch.arange(horizon).expand(len(rows), len(origins), -1)
        yield make_queries(features, rows, torch.full_like(rows, min(origins)), offsets, lags)


def make_queries(
    features: Features,
    rows: Tensor,
    first_origin: Tensor,
    offsets: Tensor,
    lags: Tensor,
    is_hidden: Tensor | None = None,
) -> Queries:
    """Queries at `offsets` weeks after each row's own first origin."""
    length = LOOKBACK_WEEKS + int(offsets.max()) + LONGEST_HORIZON
    window = Window(features, rows, first_origin - LOOKBACK_WEEKS, length)
    return Queries(window, LOOKBACK_WEEKS + offsets, lags, is_hidden)


def targets(queries: Queries, until: int) -> Targets:
    """Weeks from `until` on are withheld, and so are series with no history at their origin."""
    window = queries.window
    is_usable = queries.has_history[..., None] & (queries.at(window.weeks[..., None]) < until)
    level = torch.where(is_usable, queries.level, torch.nan)
    return Targets(
        (queries.at(window.sales[..., :1]) / level)[..., 0], queries.at(window.days) / level
    )


def hide_some_plans(features: Features, shape: tuple[int, int], rng: torch.Generator) -> Tensor:
    """[series, origin, driver]: now and then the promotions, the named covariates, or both."""
    device = features.drivers.device
    draw = torch.rand(*shape, 1, generator=rng, device=device)
    is_named = torch.arange(features.drivers.shape[-1], device=device) >= FIRST_NAMED - 1
    is_hidden = torch.where(is_named, draw < 0.09, (draw > 0.02) & (draw < 0.11))
    is_hidden[..., ALWAYS_KNOWN] = False
    return is_hidden


def popular_series(features: Features, until: int, count: int, rng: torch.Generator) -> Tensor:
    """Rows drawn more often the more they sell, since errors are weighed by volume."""
    volume = features.own_sales[:, max(0, until - 52) : until].nanmean(1).nan_to_num()
    return torch.multinomial(volume**0.6 + 1e-9, count, replacement=True, generator=rng)
