"""Running models, within what none may decide: closed days and delisted products sell nothing."""

from collections.abc import Iterable

import torch
from torch import Tensor

from model_lib.errors import ModelError
from model_lib.features import Features
from model_lib.features.gaps import group_sum, group_totals, shift, trailing_sum, weeks_ahead
from model_lib.features.totals import QUIET_WEEKS
from model_lib.forecaster import Forecast, Forecaster
from model_lib.running.reconciliation import reconciled
from model_lib.running.shards import Job

LONG_QUIET_WEEKS = 26


def run_models(
    models: Iterable[Forecaster], features: Features, origins: list[int], horizon: int
) -> dict[str, Forecast]:
    return _run(Job(list(models), [features], origins, horizon))[0]


def run_with_baseline(
    models: Iterable[Forecaster], features: Features, origins: list[int], horizon: int, since: int
) -> tuple[dict[str, Forecast], dict[str, Forecast]]:
    """The forecasts as planned, and their means with promotions off from week `since` on.

    Where neither a week nor the one before it has a promotion, of the series or of its rivals,
    the two are the same to the last digit.
    """
    if not (features.is_promo[:, max(since, min(origins) - 1) : max(origins) + horizon] > 0).any():
        forecasts = run_models(models, features, origins, horizon)
        return forecasts, dict(forecasts)
    off = features.without_promotions(since)
    forecasts, baselines = _run(Job(list(models), [features, off], origins, horizon))
    change = (off.plan.drivers - features.plan.drivers).nan_to_num().abs().amax(-1)
    is_same = weeks_ahead(trailing_sum((change > 1e-5).float(), 2) == 0, origins, horizon)
    return forecasts, {
        name: Forecast(torch.where(is_same, forecasts[name].mean, baseline.mean))
        for name, baseline in baselines.items()
    }


def _run(job: Job) -> list[dict[str, Forecast]]:
    """For each plan, each model's forecast."""
    features, origins, horizon = job.versions[0], job.origins, job.horizon
    is_on_sale = features.has_history(origins)[..., None] & ~is_delisted(features, origins, horizon)
    is_closed = features.panel.covariates.get("is_closed", features.sales.new_zeros(()))
    is_closed = weeks_ahead(is_closed.expand_as(features.panel.volume), origins, horizon) > 0.5
    is_open = is_on_sale[..., None] & ~is_closed
    found = reconciled(job, job.run_in_shards())
    for name, forecasts in found.items():
        if not all(each.mean.isfinite().all() for each in forecasts):
            raise ModelError(name, "some of its forecasts are not finite numbers")
    return [
        {model.name: _only_when_open(found[model.name][plan], is_open) for model in job.models}
        for plan in range(len(job.versions))
    ]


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
