"""A backtest's results as tables."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
import torch

from model_lib.columns import SERIES
from model_lib.evaluation.backtest import Backtest
from model_lib.evaluation.bootstrap import compare_models
from model_lib.evaluation.metrics import error_sums, leaderboard, naive_error, with_ratios
from model_lib.features.gaps import group_totals
from model_lib.forecaster import QUANTILES

CHARTED_SERIES, CHARTED_WEEKS = 6, 26
QUANTILE_COLUMNS = [f"q{round(100 * level):02}" for level in QUANTILES]


class Scores(NamedTuple):
    metrics: pl.DataFrame
    """One row per origin, model, level, lag and segment."""
    leaderboard: pl.DataFrame
    """One row per model."""
    model_comparison: pl.DataFrame
    """One row per model and segment."""
    series_quantiles: pl.DataFrame
    """For a few series: one row per model and week, and one with no model for what sold."""

    @classmethod
    def of(cls, backtest: Backtest, names: Sequence[str]) -> "Scores":
        metrics = _metrics(backtest, names)
        costs = pl.DataFrame(
            [
                (name, *backtest.seconds[name], backtest.forecasts[name]["region"].fallbacks)
                for name in names
            ],
            ["model", "training_seconds", "forecast_seconds", "fallback_series"],
            orient="row",
        )
        means = {name: backtest.forecasts[name]["product"].mean for name in names}
        return cls(
            metrics,
            leaderboard(metrics).join(costs, on="model", maintain_order="left"),
            compare_models(means, backtest.outcomes.by_product()),
            _series_quantiles(backtest, names),
        )


def _metrics(backtest: Backtest, names: Sequence[str]) -> pl.DataFrame:
    features, outcomes, origins = backtest.features, backtest.outcomes, backtest.origins
    sales = features.own_sales
    is_unseen = group_totals((~sales.isnan()).float(), outcomes.product) == 0
    product_sales = group_totals(sales, outcomes.product).masked_fill(is_unseen, torch.nan)
    levels = {
        "region": (outcomes, naive_error(sales, origins)),
        "product": (outcomes.by_product(), naive_error(product_sales, origins)),
    }
    is_holiday = features.is_holiday[outcomes.week]
    sums = pl.concat(
        (
            error_sums(forecast, *levels[level], is_holiday).with_columns(
                model=pl.lit(name), level=pl.lit(level)
            )
            for name in names
            for level, forecast in backtest.forecasts[name].items()
        ),
        how="diagonal",
    )
    dates = pl.Series([backtest.grid.origin(origin) for origin in origins])
    return with_ratios(sums.with_columns(origin=dates[sums["index"]]).drop("index"))


def _series_quantiles(backtest: Backtest, names: Sequence[str]) -> pl.DataFrame:
    """From the last origin, for series that range from the best seller down to the median one."""
    origin, sales = backtest.origins[-1], backtest.features.recorded
    first = max(0, origin - CHARTED_WEEKS)
    ranked = sales[:, first:origin].nansum(1).argsort(descending=True, stable=True)
    places = torch.linspace(0, 1, CHARTED_SERIES) ** 3 * (len(ranked) // 2)
    rows = ranked[places.long().unique()]
    grid = backtest.grid.take(rows)

    parts = [grid.to_frame([first], actual=sales[rows, None, first : origin + backtest.horizon])]
    for name in names:
        forecast = backtest.forecasts[name]["region"].map(lambda values: values[rows, -1:])
        if forecast.quantiles is not None:
            quantiles = dict(zip(QUANTILE_COLUMNS, forecast.quantiles.unbind(-1), strict=True))
            frame = grid.to_frame([origin], forecast=forecast.mean, **quantiles)
            parts.append(frame.with_columns(model=pl.lit(name)))
    absent = pl.DataFrame(
        schema={"model": str, **dict.fromkeys(["forecast", *QUANTILE_COLUMNS], float)}
    )
    week_start = pl.col("origin") + pl.duration(weeks="lag") - grid.weeks.dating
    return pl.concat([*parts, absent], how="diagonal").select(
        "model", *SERIES, week_start.alias("week_start"), "actual", "forecast", *QUANTILE_COLUMNS
    )
