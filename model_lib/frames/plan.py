"""A promotion plan, laid on a panel's grid."""

from dataclasses import dataclass

import polars as pl
import torch
from torch import Tensor

from model_lib.columns import OFF_PROMOTION, SERIES
from model_lib.features.gaps import fill
from model_lib.frames.grid import Grid


@dataclass(frozen=True)
class Plan:
    rows: pl.DataFrame
    """One row per `sales_date`, product and region. A null `region_code` means every region."""
    complete_dates: pl.Series
    """The dates on which a product that is not listed is off promotion."""

    def covariates(self, grid: Grid, names: list[str], recent_sales: Tensor) -> dict[str, Tensor]:
        """[series, week, day] for those of `names` that the plan speaks of; NaN where it is silent.

        `recent_sales` [series] divides a volume that was planned for all regions together.
        """
        located = grid.locate(self._by_region(grid, recent_sales))
        is_listed = ~grid.scatter(located, pl.lit(1)).isnan()
        is_off = self.is_complete(grid) & ~is_listed
        planned = {name: grid.scatter(located, pl.col(name)) for name in names if name in located}
        if "is_promo" in planned:
            is_off |= planned["is_promo"] == 0
        for name in OFF_PROMOTION.keys() & set(names):
            off = torch.where(is_off, OFF_PROMOTION[name], torch.nan)
            planned[name] = fill(planned[name], off) if name in planned else off
        return planned

    def is_complete(self, grid: Grid) -> Tensor:
        """[week, day]."""
        return grid.dates.is_in(self.complete_dates.implode()).to_torch().view(grid.shape[1:])

    def _by_region(self, grid: Grid, recent_sales: Tensor) -> pl.DataFrame:
        """A row for all regions becomes one for each, unless that region has a row of its own."""
        weight = pl.lit(pl.Series(recent_sales.numpy())) + 1e-6
        regions = grid.series.select(*SERIES, share=weight).with_columns(
            pl.col("share") / pl.col("share").sum().over("product_code")
        )
        is_national = pl.col("region_code").is_null()
        spread = self.rows.filter(is_national).drop("region_code").join(regions, on="product_code")
        if "planned_promo_vol" in spread:
            spread = spread.with_columns(pl.col("planned_promo_vol") * pl.col("share"))
        both = pl.concat(
            [self.rows.filter(~is_national), spread.drop("share")], how="diagonal_relaxed"
        )
        return both.unique(["sales_date", *SERIES], keep="first")
