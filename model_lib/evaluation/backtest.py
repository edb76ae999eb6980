"""Rolling-origin backtests: forecast weeks that are already known, with every model alike."""

import time
from collections.abc import Sequence

import polars as pl
import torch

from model_lib.blend import Blend
from model_lib.calibration import Calibration, add_up
from model_lib.catalog import DEFAULT
from model_lib.columns import SERIES
from model_lib.evaluation.outcomes import Outcomes
from model_lib.features import Features
from model_lib.forecaster import Forecast, Forecaster
from model_lib.frames.grid import Grid
from model_lib.running.shelf import run_models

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

    def add(self, model: Forecaster, training_seconds: float) -> None:
        """The model was fitted on nothing from the first origin on."""
        started, outcomes, name = time.perf_counter(), self.outcomes, model.name
        forecast = run_models([model], self.features, self.origins, self.horizon)[name]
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
            level: Forecast.join([each[level] for each in published], 1) for level in published[0]
        }
        training, forecasting = zip(*(self.seconds[name] for name in used), strict=True)
        self.seconds[DEFAULT] = (sum(training), sum(forecasting))

    def frame(self, name: str) -> pl.DataFrame:
        """A model's forecast for every series that had a history at each origin."""
        mean = self.forecasts[name]["region"].mean
        mean = mean.masked_fill(~self.features.has_history(self.origins)[..., None], torch.nan)
        rows = self.grid.to_frame(self.origins, forecast=mean).drop_nulls("forecast")
        return rows.select(pl.lit(name).alias("model"), "origin", "lag", *SERIES, "forecast")
