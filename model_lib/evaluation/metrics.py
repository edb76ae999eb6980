"""Accuracy metrics. Each is a ratio of sums, so any set of rows can be pooled exactly."""

from collections.abc import Sequence

import polars as pl
import torch
from torch import Tensor

from model_lib.evaluation.outcomes import Outcomes
from model_lib.forecaster import Forecast, pinball_loss
from model_lib.frames.grid import as_column
from model_lib.frames.lines import sum_or_null

HOLIDAY_WEIGHT = 5
RATIOS = {
    "wmape": ("abs_error", "actual"),
    "bias": ("error", "actual"),
    "mase": ("scaled_error", "scaled_cells"),
    "crps": ("quantile_loss", "actual"),
    "wmae": ("weighted_error", "weight"),
    "coverage_80": ("covered", "cells"),
}
SUMS = ("forecast", *dict.fromkeys(name for pair in RATIOS.values() for name in pair))


def error_sums(
    forecast: Forecast, outcomes: Outcomes, naive_error: Tensor, is_holiday: Tensor
) -> pl.DataFrame:
    """One row per origin index, lag and segment.

    `naive_error` [series, origin] scales MASE. A series that never moved has none, and is the
    difference between `cells` and `scaled_cells`. `is_holiday` is [origin, lag].
    """
    actual = outcomes.actual.double()
    error = forecast.mean - actual
    scale = naive_error.masked_fill(naive_error == 0, torch.nan)[..., None].expand_as(error)
    weight = torch.where(is_holiday, HOLIDAY_WEIGHT, 1).expand_as(error)
    terms = {
        "forecast": forecast.mean,
        "actual": actual,
        "error": error,
        "abs_error": error.abs(),
        "scaled_error": error.abs() / scale,
        "scaled_cells": ~scale.isnan(),
        "weighted_error": weight * error.abs(),
        "weight": weight,
        "planned_promo_vol": outcomes.planned_promo_vol,
        "cells": torch.ones_like(error),
    }
    if forecast.quantiles is not None:
        terms["quantile_loss"] = 2 * pinball_loss(outcomes.actual, forecast.quantiles)
        terms["covered"] = (forecast.quantile(0.1) <= actual) & (actual <= forecast.quantile(0.9))

    index, lag = torch.ones_like(is_holiday).nonzero().T
    frames = []
    for segment, is_counted in outcomes.segments.items():
        sums = {
            name: as_column((term.double() * is_counted).nansum(0)) for name, term in terms.items()
        }
        frame = pl.DataFrame({"index": as_column(index), "lag": as_column(lag.int()), **sums})
        frames.append(frame.with_columns(segment=pl.lit(segment)))
    absent = [pl.lit(None, pl.Float64).alias(name) for name in SUMS if name not in terms]
    return pl.concat(frames).filter(pl.col("cells") > 0).with_columns(absent)


def naive_error(sales: Tensor, origins: list[int]) -> Tensor:
    """[series, origin]: the mean absolute change from week to week before each origin."""
    change = sales.diff(dim=1).abs()
    return torch.stack([change[:, : origin - 1].nanmean(1) for origin in origins], 1)


def with_ratios(sums: pl.DataFrame) -> pl.DataFrame:
    """A ratio is null, never infinite, where nothing sold."""
    return sums.with_columns(
        pl.when(pl.col(below) > 0).then(pl.col(above) / pl.col(below)).alias(name)
        for name, (above, below) in RATIOS.items()
    )


def pool(metrics: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    totals = map(sum_or_null, SUMS)
    return with_ratios(metrics.group_by(by, maintain_order=True).agg(totals))


def leaderboard(metrics: pl.DataFrame) -> pl.DataFrame:
    """One row per model, best first, on product-week totals: at the last lag, and over all."""
    products = metrics.filter(level="product")
    last = products.filter(pl.col("lag") == pl.col("lag").max())
    board = pool(last.filter(segment="all"), ["model"]).select("model", "wmape", "bias")
    for name, rows in {
        "wmape_promo": last.filter(segment="promo"),
        "wmape_non_promo": last.filter(segment="non-promo"),
    }.items():
        wmape = pool(rows, ["model"]).select("model", pl.col("wmape").alias(name))
        board = board.join(wmape, on="model", how="left")
    all_lags = pool(products.filter(segment="all"), ["model"])
    all_lags = all_lags.select("model", "mase", "crps", "coverage_80", wmape_all_lags="wmape")
    return board.join(all_lags, on="model").sort("wmape", "model", nulls_last=True)
