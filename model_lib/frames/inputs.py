"""Everything that is known about one retailer, and the features that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import polars as pl

from model_lib.features import Features, build_features
from model_lib.frames.calendar import Calendar
from model_lib.frames.grid import Grid
from model_lib.frames.plan import Plan
from model_lib.frames.to_panel import make_grid, to_panel
from model_lib.frames.weeks import Weeks


@dataclass(frozen=True)
class Inputs:
    sales: pl.DataFrame
    """One row per date, product and region. Rows from an origin on are its recorded covariates."""
    weeks: Weeks
    named: Sequence[str] = ()
    plan: Plan | None = None
    calendar: Calendar = field(default_factory=Calendar)
    reported: pl.DataFrame | None = None
    """Each `sales_date` and `region_code` with any sales, if `sales` is of only some products."""

    def features(
        self, origin: date, horizon: int, first_origin: date | None = None
    ) -> tuple[Grid, Features]:
        """A backtest gives its `first_origin` too, and nothing is scaled by the weeks after it."""
        grid = make_grid(self.sales, self.weeks, origin, horizon)
        first_origin = first_origin or origin
        panel = to_panel(self.sales, grid, first_origin, self.named, self.plan, self.reported)
        calendar = self.calendar.covariates(grid)
        if "is_closed" in calendar and "is_closed" in panel.covariates:
            calendar["is_closed"] = calendar["is_closed"].fmax(panel.covariates["is_closed"])
        panel = replace(panel, covariates=panel.covariates | calendar)
        return grid, build_features(panel, grid.week(first_origin))
