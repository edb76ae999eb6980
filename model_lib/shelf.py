"""What no model is left to decide: closed days and delisted products sell nothing."""

from collections.abc import Mapping

import torch
from torch import Tensor

from model_lib.features import Features
from model_lib.features.gaps import group_sum, group_totals, shift, trailing_sum, weeks_ahead
from model_lib.forecaster import Forecast, Forecaster

QUIET_WEEKS = 8
LONG_QUIET_WEEKS = 26


def run_models(
    models: Mapping[str, Forecaster], features: Features, origins: list[int], horizon: int
) -> dict[str, Forecast]:
    is_on_sale = features.has_history(origins)[..., None] & ~is_delisted(features, origins, horizon)
    is_closed = features.panel.covariates.get("is_closed", torch.zeros(()))
    is_closed = weeks_ahead(is_closed.expand_as(features.panel.volume), origins, horizon) > 0.5
    is_open = is_on_sale[..., None] & ~is_closed
    return {
        name: _only_when_open(model.predict(features, origins, horizon), is_open)
        for name, model in models.items()
    }


def is_delisted(features: Features, origins: list[int], horizon: int) -> Tensor:
    """[series, origin, lag]: products that have stopped selling, and regions that have shut.

    A steady seller is delisted after eight silent weeks and any other after 26, unless it is
    planned for promotion, or was just as silent a year ago and then came back at this season.
    """
    product, sales = features.panel.product, features.own_sales
    has_sold = (group_totals(sales, product) > 0).float()
    is_silent = (group_totals((~sales.isnan()).float(), product) > 0) * (1 - has_sold)

    def has_been_silent(weeks: int) -> Tensor:
        return (trailing_sum(has_sold, weeks) == 0) & (trailing_sum(is_silent, weeks) >= weeks - 2)

    was_steady = shift(trailing_sum(has_sold, 26), QUIET_WEEKS) >= 13
    has_stopped = (has_been_silent(QUIET_WEEKS) & was_steady) | has_been_silent(LONG_QUIET_WEEKS)
    last_weeks = [origin - 1 for origin in origins]
    was_resting = shift(trailing_sum(has_sold, QUIET_WEEKS - 2), 53)[:, last_weeks, None] == 0
    was_in_season = weeks_ahead(shift(trailing_sum(has_sold, 4), 50), origins, horizon) > 0
    is_promoted = weeks_ahead(group_totals(features.is_promo, product), origins, horizon) > 0
    is_returning = (was_resting & was_in_season) | is_promoted
    is_gone = (has_stopped[:, last_weeks, None] & ~is_returning)[product]
    return is_gone | _has_shut(features)[:, last_weeks, None]


def _has_shut(features: Features) -> Tensor:
    """[series, week]: its region has sent nothing for eight weeks, while others mostly did."""
    is_observed = (~features.own_sales.isnan()).float()
    region, retailer = (
        trailing_sum((group_sum(is_observed, group) > 0).float(), QUIET_WEEKS)
        for group in (features.panel.region, features.panel.retailer)
    )
    return (region == 0) & (retailer > QUIET_WEEKS / 2)


def _only_when_open(forecast: Forecast, is_open: Tensor) -> Forecast:
    """`is_open` is [series, origin, lag, day]."""
    shares = is_open * (
        1 / is_open.shape[-1] if forecast.day_shares is None else forecast.day_shares
    )
    kept = torch.where(is_open.all(-1), 1.0, shares.sum(-1))
    return Forecast(
        mean=forecast.mean * kept,
        quantiles=None if forecast.quantiles is None else forecast.quantiles * kept[..., None],
        day_shares=None
        if forecast.day_shares is None
        else shares / kept[..., None].clamp(min=1e-9),
        fallbacks=forecast.fallbacks,
    )
