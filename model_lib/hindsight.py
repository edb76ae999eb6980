"""Looking back from an origin: what promotions added, and where shelves were probably empty."""

from collections.abc import Mapping
from datetime import timedelta

import polars as pl
import torch
from torch import Tensor

from model_lib.blend import Blend
from model_lib.columns import SERIES
from model_lib.features import Features
from model_lib.features.gaps import group_sum, group_totals
from model_lib.forecaster import Forecaster
from model_lib.frames.grid import Grid, as_column
from model_lib.shelf import is_delisted, run_models

HISTORY_WEEKS = 52
EFFECT_WEEKS = 13
STOCKOUT_WEEKS = 26
STOCKOUT_CHANCE = 1e-4


def product_history(
    models: Mapping[str, Forecaster], blend: Blend, grid: Grid, features: Features, origin: int
) -> pl.DataFrame:
    """One row per product and week of the last year, where the product was observed.

    The last 13 weeks also have a `baseline`, forecast from that week's start with promotions
    off, and `taken_from_category`: what unpromoted products lost, shared among the promoted.
    """
    weeks = list(range(max(0, origin - HISTORY_WEEKS), origin))
    product, sales = features.panel.product, features.recorded[:, weeks]
    is_observed = ~sales.isnan()
    is_promo = group_totals(features.is_promo[:, weeks] * is_observed, product) > 0
    baseline, taken = torch.full((2, *is_promo.shape), torch.nan)
    recent = [week for week in weeks[-EFFECT_WEEKS:] if week > 0]
    if recent and is_promo[:, -len(recent) :].any():
        last = slice(-len(recent), None)
        members = {name: models[name] for name in blend.weights}
        expected, without = (
            blend.mean(run_models(members, version, recent, 1))[..., 0]
            for version in (features, features.without_promotions(0))
        )
        # A series in its first week has no baseline to speak of, so it counts as adding nothing.
        without = torch.where(features.has_history(recent), without, sales[:, last])
        baseline[:, last] = group_totals(without * is_observed[:, last], product)
        uplift = (expected - without) * is_observed[:, last] * features.has_history(recent)
        taken[:, last] = _taken(group_totals(uplift, product), is_promo[:, last], grid)

    actual = group_totals(sales, product).masked_fill(
        group_totals(is_observed.float(), product) == 0, torch.nan
    )
    columns = {
        "actual": actual,
        "is_promo": is_promo,
        "baseline": baseline,
        "taken_from_category": taken,
    }
    rows = grid.by_product().to_frame(
        weeks, **{name: values[..., None] for name, values in columns.items()}
    )
    rows = rows.with_columns(week_start=pl.col("origin") - grid.weeks.dating)
    return rows.drop("origin", "lag", "region_code").drop_nulls("actual")


def _taken(uplift: Tensor, is_promo: Tensor, grid: Grid) -> Tensor:
    category = grid.by_product().numbers("category")
    lost = group_sum(-uplift * ~is_promo, category).clamp(min=0)
    gained = uplift.clamp(min=0) * is_promo
    return lost * gained / group_sum(gained, category).clamp(min=1e-9)


def suspected_stockouts(grid: Grid, features: Features, origin: int) -> pl.DataFrame:
    """One row per run of zeros that the series' other days make less likely than one in 10,000."""
    first = max(0, origin - STOCKOUT_WEEKS)
    volume = features.panel.volume[:, first:origin].flatten(1)
    is_zero, has_sold = volume == 0, volume > 0
    steps = torch.arange(volume.shape[1])
    last_sale = torch.where(has_sold, steps, -1).cummax(1).values
    zeros = is_zero.cumsum(1)
    length = zeros - zeros.gather(1, last_sale.clamp(min=0))
    is_end = ~has_sold & (last_sale >= 0) & torch.cat([has_sold[:, 1:], has_sold[:, :1] | True], 1)

    others = (is_zero | has_sold).sum(1, keepdim=True) - length
    zero_chance = (zeros[:, -1:] - length + 1) / (others + 2)
    is_suspect = is_end & (length >= 2) & (zero_chance**length < STOCKOUT_CHANCE)
    series, end = (is_suspect & ~is_delisted(features, [origin], 1)[:, 0]).nonzero().T
    usual = volume.nansum(1, keepdim=True) / others

    def dated(step: Tensor) -> pl.Series:
        return grid.dates[(step + first * grid.shape[2]).numpy()]

    last_day = timedelta(grid.weeks.step_days - 1) - grid.weeks.dating
    return grid.series.select(SERIES)[series.numpy()].with_columns(
        first_date=dated(last_sale[series, end] + 1) - grid.weeks.dating,
        last_date=dated(end) + last_day,
        is_ongoing=as_column(end == steps[-1]),
        lost_units=as_column((usual * length)[series, end]),
    )
