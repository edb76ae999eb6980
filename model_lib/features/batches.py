"""Tokens for some series at some origins: in order for forecasting, at random for training."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from model_lib.features.build import Features, Planned
from model_lib.features.drivers import ALWAYS_KNOWN, FIRST_NAMED
from model_lib.features.tokens import TREND_WEEKS, Queries, history_tokens
from model_lib.features.window import LOOKBACK_WEEKS, Window

CONTEXT_WEEKS = 57
"""How many history tokens come before a batch's first origin: the network's span, and one more."""
LARGEST_TARGET = 40.0
"""In multiples of the level. Beyond it one week would outweigh a whole batch."""


class Batch(NamedTuple):
    """Every field has the series as its first axis, so batches can be joined and shuffled."""

    history: Tensor  # [series, week, feature]
    queries: Tensor  # [series, origin, lag, feature]
    origins: Tensor  # [series, origin], as weeks of `history`
    lags: Tensor  # [series, origin, lag]
    level: Tensor  # [series, origin, 1, 1]
    spread: Tensor  # [series, origin, 1, 1]
    expected: Tensor  # [series, origin, lag]: a regression's log of sales over the level
    week: Tensor  # [series, origin, lag]: what sold, over the level. NaN is no target
    days: Tensor  # [series, origin, lag, 7]: the same, for each day as if it were a week

    @staticmethod
    def join(batches: "Sequence[Batch]") -> "Batch":
        return Batch(*map(torch.cat, zip(*batches, strict=True)))


def forecast_batches(
    features: Features, plans: Sequence[Planned], origins: list[int], horizon: int, size: int
) -> Iterator[Batch]:
    """Every lag of every origin under one plan after another, for `size` series at a time."""
    device = features.sales.device
    offsets = torch.tensor(origins, device=device) - min(origins)
    every_lag = torch.arange(horizon, device=device).repeat(len(plans))
    for rows in torch.arange(features.panel.series_count, device=device).split(size):
        lags = every_lag.expand(len(rows), len(origins), -1)
        first_origin = torch.full_like(rows, min(origins))
        yield _as_batch(_queries(features, rows, first_origin, offsets, lags, plans), until=0)


def training_batch(
    features: Features,
    rows: Tensor,
    first_origin: Tensor,
    offsets: Tensor,
    lags: Tensor,
    until: int,
    rng: torch.Generator | None = None,
) -> Batch:
    """Queries at `offsets` weeks after each row's own first origin, with targets before `until`.

    Given `rng`, some of the plans are hidden.
    """
    is_hidden = _hide_some_plans(features, lags.shape[:2], rng) if rng else None
    queries = _queries(features, rows, first_origin, offsets, lags, [features.plan], is_hidden)
    return _as_batch(queries, until)


def popular_series(features: Features, until: int, count: int, rng: torch.Generator) -> Tensor:
    """Rows drawn more often the more they sell, since errors are weighed by volume."""
    volume = features.own_sales[:, max(0, until - 52) : until].nanmean(1).nan_to_num()
    return torch.multinomial(volume**0.6 + 1e-9, count, replacement=True, generator=rng)


def _queries(
    features: Features,
    rows: Tensor,
    first_origin: Tensor,
    offsets: Tensor,
    lags: Tensor,
    plans: Sequence[Planned],
    is_hidden: Tensor | None = None,
) -> Queries:
    # A short history gets a short window, which spares the work on weeks that hold nothing.
    lookback = min(LOOKBACK_WEEKS, max(int(first_origin.max()), CONTEXT_WEEKS) + TREND_WEEKS)
    length = lookback + int(offsets.max() + lags.max()) + 1
    window = Window(features, rows, first_origin - lookback, length)
    return Queries(window, lookback + offsets, lags, plans, is_hidden)


def _as_batch(queries: Queries, until: int) -> Batch:
    """Weeks from `until` on have no target, nor has a series with no history at its origin."""
    window, first = queries.window, int(queries.origins.min()) - CONTEXT_WEEKS
    is_usable = (queries.has_history & (queries.weeks < until))[..., None]
    level = torch.where(is_usable, queries.level, torch.nan)
    return Batch(
        history=history_tokens(window, slice(first, int(queries.origins.max()))),
        queries=queries.tokens(),
        origins=(queries.origins - first).expand(len(queries.lags), -1),
        lags=queries.lags,
        level=queries.level,
        spread=queries.spread,
        expected=queries.expected(),
        week=(queries.at(window.sales[..., :1]) / level)[..., 0],
        days=queries.at(window.days) / level,
    )


def _hide_some_plans(features: Features, shape: torch.Size, rng: torch.Generator) -> Tensor:
    """[series, origin, driver]: now and then the promotions, the named covariates, or both."""
    device = features.drivers.device
    draw = torch.rand(*shape, 1, generator=rng, device=device)
    is_named = torch.arange(features.drivers.shape[-1], device=device) >= FIRST_NAMED - 1
    is_hidden = torch.where(is_named, draw < 0.09, (draw > 0.02) & (draw < 0.11))
    is_hidden[..., ALWAYS_KNOWN] = False
    return is_hidden
