"""Shelfcast's forecast on a data frame, with no project and no Dagster."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any, Self

import polars as pl

from model_lib.blend import Blend
from model_lib.catalog import (
    DEFAULT,
    FINE_TUNED,
    LONGEST_HORIZON,
    MINIMUM_TRAINING_WEEKS,
    ZERO_SHOT,
    make_model,
)
from model_lib.columns import KNOWN_COVARIATES, SERIES, SINGLE_REGION
from model_lib.errors import UserError
from model_lib.features import Features
from model_lib.frames.calendar import Calendar
from model_lib.frames.grid import Grid
from model_lib.frames.inputs import Inputs
from model_lib.frames.lines import sum_lines
from model_lib.frames.plan import Plan
from model_lib.frames.weeks import Weeks
from model_lib.options import Options
from model_lib.planning.outlook import make_outlook


class DemandModel:
    """Fit, predict, save and load. Frames are Polars or pandas, with the input columns."""

    def __init__(
        self,
        model: str = DEFAULT,
        horizon_weeks: int = 4,
        covariates: Sequence[str] = (),
        country: str | None = None,
        options: Options | None = None,
    ) -> None:
        if not 1 <= horizon_weeks <= LONGEST_HORIZON:
            raise UserError(f"horizon_weeks must be from 1 to {LONGEST_HORIZON}")
        self.name, self.horizon, self.covariates = model, horizon_weeks, list(covariates)
        self.country, self.options = country, options or Options()
        self.blend = Blend.starting(model)
        self.models = [make_model(name, self.options) for name in self.blend.weights]
        self.learners = [model for model in self.models if model.learns]
        self.is_fitted = False

    def fit(self, sales: Any) -> Self:
        grid, features, origin = self._prepare(sales, None)
        if origin < MINIMUM_TRAINING_WEEKS:
            raise UserError(
                f"{origin} weeks of sales are too few to train on; "
                f"{MINIMUM_TRAINING_WEEKS} are needed, or use model={ZERO_SHOT!r} without fitting"
            )
        for model in self.learners:
            model.fit(features, origin, grid.week_count - origin)
        self.is_fitted = True
        return self

    def predict(self, sales: Any, plan: Any = None, by_region: bool = False) -> pl.DataFrame:
        """The weeks after the last date in `sales`. `plan` has a row per date and product."""
        if self.learners and not self.is_fitted:
            raise UserError(f"call fit before predict, or use model={ZERO_SHOT!r}")
        grid, features, origin = self._prepare(sales, plan)
        models = list(self.models)
        if not self.blend.weights.keys() & {FINE_TUNED, ZERO_SHOT}:
            # The network lends its quantiles to a model that has none.
            models.append(make_model(ZERO_SHOT, self.options))
        outlook = make_outlook(models, self.blend, grid, features, origin)
        rows = outlook.region.drop("naive") if by_region else outlook.weekly
        dated = grid.weeks.dated(rows, grid.origin(origin))
        return dated.select(
            "origin", "lag", "week_start", pl.exclude("origin", "lag", "week_start")
        )

    def save(self, folder: str | Path) -> None:
        if not self.is_fitted:
            raise UserError("there is nothing to save before fit")
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for model in self.learners:
            model.save(folder)
        settings = [self.name, self.horizon, self.covariates, self.country, asdict(self.options)]
        (folder / "model.json").write_text(json.dumps({"format_version": 1, "settings": settings}))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        name, horizon, covariates, country, options = json.loads(
            (Path(folder) / "model.json").read_text()
        )["settings"]
        loaded = cls(name, horizon, covariates, country, Options(**options))
        for model in loaded.learners:
            model.load(Path(folder))
        loaded.is_fitted = True
        return loaded

    def _prepare(self, sales: Any, plan: Any) -> tuple[Grid, Features, int]:
        rows = self._typed(sales, ["volume", *self.covariates])
        rows = sum_lines(rows.with_columns(pl.col("region_code").fill_null(SINGLE_REGION)))
        weeks = Weeks.infer(rows["sales_date"])
        origin: date = weeks.origin_after(rows.select(pl.max("sales_date")).item())
        planned = None
        if plan is not None:
            lines = self._typed(plan, []).with_columns(
                start_date="sales_date", end_date="sales_date"
            )
            planned = Plan.from_lines(lines.drop("sales_date"), weeks, origin)
        inputs = Inputs(rows, weeks, self.covariates, planned, Calendar(self.country))
        grid, features = inputs.features(origin, self.horizon)
        return grid, features, grid.week(origin)

    def _typed(self, frame: Any, required: list[str]) -> pl.DataFrame:
        rows = pl.DataFrame(frame)
        if missing := [
            name for name in ("sales_date", "product_code", *required) if name not in rows
        ]:
            raise UserError(f"the frame has no column {', '.join(missing)}")
        if "region_code" not in rows:
            rows = rows.with_columns(region_code=None)
        day = pl.col("sales_date")
        numbers = [name for name in ("volume", *KNOWN_COVARIATES, *self.covariates) if name in rows]
        return rows.select(
            day.str.to_date("%Y-%m-%d")
            if rows["sales_date"].dtype == pl.String
            else day.cast(pl.Date),
            pl.col(name for name in (*SERIES, "category") if name in rows).cast(pl.String),
            pl.col(numbers).cast(pl.Float64).fill_nan(None),
        )
