"""From a retailer's rows to a panel: what a missing row means, and where covariates come from."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import torch
from torch import Tensor

from model_lib.columns import CENSORING_FLAGS, KNOWN_COVARIATES, OFF_PROMOTION, PRICES, SERIES
from model_lib.features.gaps import carry_forward, fill, group_mean, group_sum
from model_lib.frames.grid import Grid
from model_lib.frames.plan import Plan
from model_lib.frames.weeks import Weeks
from model_lib.panel import Panel

HISTORY_WEEKS = 260


def make_grid(sales: pl.DataFrame, weeks: Weeks, origin: date, horizon: int) -> Grid:
    """The series that have a row before the origin, from their first week through the horizon."""
    earliest = origin - timedelta(weeks=HISTORY_WEEKS)
    category = pl.col("category") if "category" in sales else pl.lit(None, pl.String)
    series = (
        sales.lazy()
        .filter(pl.col("sales_date").is_between(earliest, origin, closed="left"))
        .with_columns(category=category)
        .group_by(SERIES)
        .agg(pl.col("category").max(), first_date=pl.col("sales_date").min())
        .with_columns(pl.col("category").max().over("product_code").fill_null(""))
        .sort(SERIES)
        .collect()
    )
    first_origin = weeks.origin_of(series.select(pl.col("first_date").min()).item())
    week_count = (origin - first_origin).days // 7 + horizon
    return Grid(series.drop("first_date"), weeks, first_origin, week_count)


def to_panel(
    sales: pl.DataFrame,
    grid: Grid,
    origin: date,
    named: Sequence[str] = (),
    plan: Plan | None = None,
    reported: pl.DataFrame | None = None,
) -> Panel:
    """`sales` has one row per date, product and region.

    Rows from the origin on are a backtest's: they supply covariates, and volumes for later
    origins. Recorded covariates come first, the plan fills their gaps, and what is then still
    missing on a day when the region reported is inferred.
    """
    ahead, region = grid.week(origin), grid.numbers("region_code")
    located = grid.locate(sales.drop("category", strict=False))
    volume = grid.scatter(located, pl.col("volume"))
    has_row = ~grid.scatter(located, pl.lit(1)).isnan()
    has_reported = (
        group_sum(has_row.float(), region) > 0 if reported is None else _reports(reported, grid)
    )
    has_launched = has_row.flatten(1).cumsum(1, dtype=torch.int32).view(grid.shape) > 0
    is_zero = has_reported & has_launched & ~has_row
    volume = volume.masked_fill(is_zero, 0)

    planned_columns = plan.rows.columns if plan else []
    names = [name for name in KNOWN_COVARIATES if name in sales or name in planned_columns]
    names += named
    unknown = torch.full(grid.shape, torch.nan)
    known = {
        name: grid.scatter(located, pl.col(name)) if name in sales else unknown for name in names
    }
    if plan:
        recent_sales = volume[:, max(0, ahead - 13) : ahead].nan_to_num().clamp(min=0).sum((1, 2))
        for name, planned in plan.covariates(grid, names, recent_sales).items():
            if name in named:
                usual = _when_unlisted(planned, region, known, name, ahead)
                planned = torch.where(plan.is_complete(grid), fill(planned, usual), planned)
            known[name] = fill(known[name], planned)
    for name in (name for name in names if name in sales):
        is_gap = known[name].isnan() & (is_zero | (has_row & (name in PRICES)))
        if is_gap.any():
            # A column that the region's file did not have on that day stays unknown.
            is_gap &= group_sum((~known[name].isnan()).float(), region) > 0
            known[name] = torch.where(is_gap, _infer(name, known[name], region, ahead), known[name])

    if (is_closed := _regular_closures(has_reported, ahead)).any():
        known["is_closed"] = known.get("is_closed", unknown).masked_fill(is_closed, 1)
    return make_panel(grid, volume, known)


def make_panel(grid: Grid, volume: Tensor, covariates: dict[str, Tensor]) -> Panel:
    return Panel(
        first_day=grid.first_origin - grid.weeks.dating,
        volume=volume,
        covariates=covariates,
        product=grid.numbers("product_code"),
        region=grid.numbers("region_code"),
        category=grid.numbers("category"),
        retailer=torch.zeros(grid.series.height, dtype=torch.long),
    )


def _reports(reported: pl.DataFrame, grid: Grid) -> Tensor:
    """[series, week, day]: whether the series' region is listed on that date."""
    regions = replace(grid, series=grid.series.unique("region_code").sort("region_code"))
    located = regions.locate(reported.join(regions.series, on="region_code"))
    return ~regions.scatter(located, pl.lit(1)).isnan()[grid.numbers("region_code")]


def _infer(name: str, values: Tensor, region: Tensor, ahead: int) -> Tensor:
    """A covariate on the days without a sale, so that its absence says nothing about sales."""
    if name in PRICES:
        return carry_forward(values)
    if name == "is_stockout" or name == "planned_promo_vol":
        return values.nan_to_num()
    if name in OFF_PROMOTION:
        days = values.shape[-1]
        return fill(carry_forward(values, limit=days - 1), OFF_PROMOTION[name])
    shared = _shared(values, region, values[:, :ahead])
    if shared is not None:
        return fill(values, shared)
    return values.nan_to_num() if name in CENSORING_FLAGS else carry_forward(values)


def _when_unlisted(
    planned: Tensor, region: Tensor, known: dict[str, Tensor], name: str, ahead: int
) -> Tensor:
    """A named covariate where a plan omits the product: the region's, or as when off promotion."""
    history = known[name][:, :ahead]
    if history.isnan().all():
        return torch.zeros(())
    if (shared := _shared(planned, region, history)) is not None:
        return shared
    is_promo = known.get("is_promo", torch.zeros_like(planned))[:, :ahead] > 0
    return history.masked_fill(is_promo, torch.nan).nanmedian().nan_to_num()


def _shared(values: Tensor, region: Tensor, history: Tensor) -> Tensor | None:
    """The region's value each day, if history shows that all its products have the same one."""
    differs = (history - group_mean(history, region)).abs() > 1e-4 * (1 + history.abs())
    return None if differs.any() else group_mean(values, region)


def _regular_closures(has_reported: Tensor, ahead: int) -> Tensor:
    """[series, week, day]: weekdays on which a region has not traded in its last eight weeks."""
    recent = has_reported[:, max(0, ahead - 8) : ahead]
    is_shut = ~recent.any(1, keepdim=True) & (recent.any(2).sum(1) >= 3)[:, None, None]
    is_ahead = torch.arange(has_reported.shape[1])[:, None] >= ahead
    return is_shut & (is_ahead | ~has_reported)
