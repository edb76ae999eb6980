"""Regions are scaled towards a forecast of their product's total, which has less noise to read."""

from dataclasses import replace

from torch import Tensor

from model_lib.features import Features
from model_lib.features.gaps import group_mean, group_totals, weeks_ahead
from model_lib.features.totals import FEW_REGIONS, Totals
from model_lib.forecaster import Forecast
from model_lib.running.shards import ByPlan, Job

LARGEST_RATIO = 1.5


def reconciled(job: Job, found: ByPlan) -> ByPlan:
    """`found` is the job's forecasts, as each series was forecast on its own."""
    features, models = job.versions[0], [model for model in job.models if model.reads_totals]
    product, last_weeks = features.panel.product, [origin - 1 for origin in job.origins]
    if not models or product.bincount().max() <= FEW_REGIONS:
        return found
    totals = Totals.of(features)
    is_member, index = totals.is_member[:, last_weeks, None], totals.index[:, last_weeks, None]
    say = _say_of_total(features, is_member, job.origins, job.horizon)

    def scaled(regions: Forecast, total: Forecast) -> Forecast:
        ratio = total.mean / index / group_totals(regions.mean * is_member, product)
        ratio = ratio.nan_to_num(1).clamp(1 / LARGEST_RATIO, LARGEST_RATIO)
        factor = (1 + say * (ratio - 1))[product]
        quantiles = None if regions.quantiles is None else regions.quantiles * factor[..., None]
        return replace(regions, mean=regions.mean * factor, quantiles=quantiles)

    versions = [totals.under_plan_of(version) for version in job.versions]
    of_totals = replace(job, models=models, versions=versions).run_in_shards()
    return found | {name: [*map(scaled, found[name], each)] for name, each in of_totals.items()}


def _say_of_total(
    features: Features, is_member: Tensor, origins: list[int], horizon: int
) -> Tensor:
    """[product, origin, lag], from 0 to 1: more with many regions, if they are promoted alike."""
    product = features.panel.product
    level = features.scale[:, [origin - 1 for origin in origins], :1] * is_member
    weight = level / group_totals(level, product)[product]
    # One large region beside many small ones counts as little more than one.
    regions = 1 / group_totals(weight**2, product)
    is_promo = weeks_ahead(features.is_promo, origins, horizon)
    discord = group_totals(weight * (is_promo - group_mean(is_promo, product)).abs(), product)
    return (1 - FEW_REGIONS / regions).nan_to_num(0).clamp(0, 1) * (1 - 2 * discord).clamp(min=0)
