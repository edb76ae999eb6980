"""Looking back from an origin: what promotions added, and where shelves were probably empty."""

from collections.abc import Sequence
from datetime import date, timedelta

import polars as pl
import torch
from torch import Tensor

from model_lib.blend import Blend
from model_lib.columns import SERIES
from model_lib.features import Features
from model_lib.features.gaps import group_sum, group_totals
from model_lib.forecaster import Forecaster
from model_lib.frames.grid import Grid, as_column
from model_lib.running.shelf import is_delisted, run_with_baseline

HISTORY_WEEKS = 52
EFFECT_WEEKS = 13
STOCKOUT_WEEKS = 26
STOCKOUT_CHANCE = 1e-4
NO_BASELINES = pl.DataFrame(
    schema={
        "product_code": str,
        "baseline": float,
        "taken_from_category": float,
        "week_start": date,
    }
)


def past_baselines(
    models: Sequence[Forecaster], blend: Blend, grid: Grid, features: Features, end: int, weeks: int
) -> pl.DataFrame:
    """One row per product for those `weeks` before `end`, each forecast with promotions off.

    `taken_from_category` is what unpromoted products lost, shared among the promoted.
    """
    origins, product = list(range(max(1, end - weeks), end)), features.panel.product
    if not origins:
        return NO_BASELINES
    sales, has_history = features.recorded[:, origins], features.has_history(origins)
    is_observed = ~sales.isnan()
    members = [model for model in models if model.name in blend.weights]
    expected, without = (
        blend.mean(each)[..., 0]
        for each in run_with_baseline(members, features, origins, 1, since=0)
    )
    uplift = group_totals((expected - without) * is_observed * has_history, product)
    # A series in its first week has no baseline to speak of, so it counts as adding nothing.
    baseline = group_totals(torch.where(has_history, without, sales) * is_observed, product)
    taken = _taken(uplift, _is_promo(features, origins), grid)
    return _by_product(grid, origins, baseline=baseline, taken_from_category=taken)


def product_history(
    grid: Grid, features: Features, origin: int, baselines: pl.DataFrame
) -> pl.DataFrame:
    """One row per product and week of the last year, where the product was observed."""
    weeks = list(range(max(0, origin - HISTORY_WEEKS), origin))
    product, sales = features.panel.product, features.recorded[:, weeks]
    is_unseen = group_totals((~sales.isnan()).float(), product) == 0
    actual = group_totals(sales, product).masked_fill(is_unseen, torch.nan)
    rows = _by_product(grid, weeks, actual=actual, is_promo=_is_promo(features, weeks))
    key = ["product_code", "week_start"]
    return rows.drop_nulls("actual").join(baselines, on=key, how="left", maintain_order="left")


def has_promotions(features: Features, origin: int) -> bool:
    """In the weeks that get a baseline."""
    return bool((features.is_promo[:, max(0, origin - EFFECT_WEEKS) : origin] > 0).any())


def _is_promo(features: Features, weeks: list[int]) -> Tensor:
    """[product, week]."""
    is_observed = ~features.recorded[:, weeks].isnan()
    return group_totals(features.is_promo[:, weeks] * is_observed, features.panel.product) > 0


def _by_product(grid: Grid, weeks: list[int], **columns: Tensor) -> pl.DataFrame:
    rows = grid.by_product().to_frame(
        weeks, **{name: each[..., None] for name, each in columns.items()}
    )
    return rows.select("product_code", *columns, week_start=pl.col("origin") - grid.weeks.dating)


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
