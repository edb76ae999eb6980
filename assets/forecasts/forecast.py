"""A week's forecast with its published blend, for products with sales and for new ones."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import polars as pl

from assets.evaluation.backtest import Evidence, evidence_for
from assets.features.inputs import plans_for
from assets.training.models import Lineup, train_models
from assets.warehouse.tables import PLAN_LINES
from assets.week import Week
from model_lib.features import Features
from model_lib.forecaster import Forecaster
from model_lib.frames.grid import Grid
from model_lib.frames.plan import Plan
from model_lib.planning.launches import add_launches, planned_launches, regular_prices
from model_lib.planning.outlook import Outlook, make_outlook


@dataclass(frozen=True)
class WeekModels:
    lineup: Lineup
    models: list[Forecaster]
    evidence: Evidence

    @classmethod
    def of(cls, week: Week) -> WeekModels:
        lineup = Lineup(week)
        trained = train_models(lineup.retraining, lineup.names)
        return cls(lineup, [each.model for each in trained.values()], evidence_for(lineup))

    def published(self) -> WeekModels:
        """Without the baselines that have no part in the blend. The network lends it quantiles."""
        network, *others = self.models
        weights = self.evidence.blend.weights
        return replace(self, models=[network, *(each for each in others if each.name in weights)])

    def outlook(
        self, blocks: Iterable[tuple[Grid, Features]], plan: Plan | None, *more_lines: pl.DataFrame
    ) -> tuple[Outlook, pl.DataFrame]:
        """The forecast, and one row that describes each product. `more_lines` are a what-if's."""
        week, outlooks, series, prices = self.lineup.week, [], [], []
        for grid, features in blocks:
            origin = grid.week(week.origin)
            outlooks.append(make_outlook(self.models, self.evidence.blend, grid, features, origin))
            series.append(grid.series)
            prices.append(regular_prices(grid, features, origin))
        outlook, grid = Outlook.join(outlooks), replace(grid, series=pl.concat(series))
        products = _describe_products(week, grid, more_lines)
        if plan is None:
            return outlook, products
        regions = outlook.region.group_by("region_code").agg(pl.sum("forecast"))
        planned = planned_launches(plan, grid, origin, regions)
        priced = products.join(pl.concat(prices), on="product_code", how="left")
        return add_launches(outlook, planned, priced) if planned.height else outlook, products


def _describe_products(week: Week, grid: Grid, more_lines: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """One row per product. Its category is the product list's, else the sales', else a plan's."""
    lines = [
        *(week.held.read(PLAN_LINES, plan) for plan in plans_for(week).iter_slices(1)),
        *more_lines,
    ]
    sources = [
        week.held.product_list(),
        grid.series.select("product_code", pl.col("category").replace("", None)),
        *(
            each.select("product_code", "category")
            for each in reversed(lines)
            if "category" in each
        ),
    ]
    return (
        pl.concat(sources, how="diagonal")
        .group_by("product_code")
        .agg(pl.all().drop_nulls().first())
    )
