"""Rolling-origin backtests: forecast weeks that are already known, and score every model alike."""

import time
from collections.abc import Sequence

import polars as pl
import torch

from model_lib.blend import Blend
from model_lib.calibration import Calibration, add_up
from model_lib.catalog import DEFAULT
from model_lib.columns import SERIES
from model_lib.features import Features
from model_lib.features.gaps import group_totals, weeks_ahead
from model_lib.forecaster import Forecast, Forecaster
from model_lib.frames.grid import Grid
from model_lib.metrics import error_sums, leaderboard, naive_error, with_ratios
from model_lib.outcomes import Outcomes
from model_lib.shelf import run_models

ORIGIN_COUNT = 8


def rolling_origins(end: int, horizon: int) -> list[int]:
    """Eight weekly origins, the last of whose horizons closes as week `end` begins."""
    return list(range(end - horizon - ORIGIN_COUNT + 1, end - horizon + 1))


class Backtest:
    def __init__(self, grid: Grid, features: Features, origins: list[int], horizon: int) -> None:
        self.grid, self.features, self.origins, self.horizon = grid, features, origins, horizon
        self.outcomes = Outcomes.of(features, origins, horizon)
        self.forecasts: dict[str, dict[str, Forecast]] = {}  # by model, then by level
        self.seconds: dict[str, tuple[float, float]] = {}  # by model: training, forecasting

    def add(self, name: str, model: Forecaster, training_seconds: float) -> None:
        """The model was fitted on nothing from the first origin on."""
        started, outcomes = time.perf_counter(), self.outcomes
        forecast = run_models({name: model}, self.features, self.origins, self.horizon)[name]
        self.seconds[name] = (training_seconds, time.perf_counter() - started)
        totals = add_up(forecast, outcomes.product, Calibration.correlation, outcomes.is_scored)
        self.forecasts[name] = {"region": forecast, "product": totals}

    def blend(self, name: str, candidates: Sequence[str], origin: int) -> Blend:
        """Weights and calibration from the errors of weeks before the origin, and no others."""
        forecasts = {each: self.forecasts[each]["region"] for each in candidates}
        return Blend.fit(name, forecasts, self.outcomes.before(origin))

    def add_default(self, candidates: Sequence[str]) -> None:
        """Add `default` as it would have been published at each origin."""
        outcomes, published, used = self.outcomes, [], set[str]()
        for index, origin in enumerate(self.origins):
            here, blend = slice(index, index + 1), self.blend(DEFAULT, candidates, origin)
            mixed = blend.mix(
                {name: self.forecasts[name]["region"].at(here) for name in candidates}
            )
            is_promo, is_scored = outcomes.is_promo[:, here], outcomes.is_scored[:, here]
            published.append(blend.calibration.apply(mixed, outcomes.product, is_promo, is_scored))
            used.update(blend.weights)
        self.forecasts[DEFAULT] = {
            level: Forecast.join([each[level] for each in published]) for level in published[0]
        }
        training, forecasting = zip(*(self.seconds[name] for name in used), strict=True)
        self.seconds[DEFAULT] = (sum(training), sum(forecasting))

    def metrics(self) -> pl.DataFrame:
        """One row per origin, model, level, lag and segment."""
        sales, product = self.features.own_sales, self.outcomes.product
        is_unseen = group_totals((~sales.isnan()).float(), product) == 0
        product_sales = group_totals(sales, product).masked_fill(is_unseen, torch.nan)
        levels = {
            "region": (self.outcomes, naive_error(sales, self.origins)),
            "product": (self.outcomes.by_product(), naive_error(product_sales, self.origins)),
        }
        is_holiday = self._is_holiday()
        sums = pl.concat(
            (
                error_sums(forecast, *levels[level], is_holiday).with_columns(
                    model=pl.lit(name), level=pl.lit(level)
                )
                for name, by_level in self.forecasts.items()
                for level, forecast in by_level.items()
            ),
            how="diagonal",
        )
        dates = pl.Series([self.grid.origin(origin) for origin in self.origins])
        return with_ratios(sums.with_columns(origin=dates[sums["index"]]).drop("index"))

    def leaderboard(self, metrics: pl.DataFrame) -> pl.DataFrame:
        """With each model's time, and how many series were too short for it."""
        rows = [
            (name, *seconds, self.forecasts[name]["region"].fallbacks)
            for name, seconds in self.seconds.items()
        ]
        columns = ["model", "training_seconds", "forecast_seconds", "fallback_series"]
        costs = pl.DataFrame(rows, columns, orient="row")
        return leaderboard(metrics).join(costs, on="model", maintain_order="left")

    def frame(self, name: str) -> pl.DataFrame:
        """A model's forecast for every series that had a history at each origin."""
        mean = self.forecasts[name]["region"].mean
        mean = mean.masked_fill(~self.features.has_history(self.origins)[..., None], torch.nan)
        rows = self.grid.to_frame(self.origins, forecast=mean).drop_nulls("forecast")
        return rows.select(pl.lit(name).alias("model"), "origin", "lag", *SERIES, "forecast")

    def _is_holiday(self) -> torch.Tensor:
        """[origin, lag]: by the country's calendar, or by a covariate named `is_holiday`."""
        is_holiday = torch.zeros_like(self.outcomes.week, dtype=torch.bool)
        for name in self.features.panel.covariates.keys() & {"is_holiday", "is_public_holiday"}:
            flags = weeks_ahead(self.features.panel.covariates[name], self.origins, self.horizon)
            is_holiday |= (flags > 0).any(-1).any(0)
        return is_holiday
