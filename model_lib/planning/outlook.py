"""One origin's forecast, as the tables that people read: by day, by region and by product."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from torch import Tensor

from model_lib.blend import Blend
from model_lib.columns import SERIES
from model_lib.features import Features
from model_lib.features.gaps import weeks_ahead
from model_lib.forecaster import Forecast, Forecaster
from model_lib.frames.grid import Grid, as_column
from model_lib.running.shelf import is_delisted, run_models, run_with_baseline

PUBLISHED_QUANTILES = {"q05": 0.05, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q95": 0.95}
PRODUCT_WEEK = ["lag", "product_code"]


@dataclass(frozen=True)
class Outlook:
    region: pl.DataFrame
    """One row per lag, product and region."""
    product_quantiles: pl.DataFrame
    """One row per lag and product."""
    day_shares: pl.DataFrame
    """One row per lag, product, region and day; empty for a weekly retailer."""
    by_model: pl.DataFrame
    """One row per model, lag and product."""

    @classmethod
    def join(cls, parts: "Sequence[Outlook]") -> "Outlook":
        """Of different products."""
        return cls(*map(pl.concat, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def weekly(self) -> pl.DataFrame:
        """Regions summed. A product is on promotion if it is in any region."""
        status = pl.col("promo_status")
        totals = self.region.group_by(PRODUCT_WEEK).agg(
            pl.col("forecast", "planned_promo_vol").sum(),
            basis=pl.col("basis").max(),  # "delisted" only if it is so in every region
            promo_share=pl.col("promo_share").mean(),
            baseline=pl.coalesce("baseline", "forecast").sum(),
            promo_status=pl.when((status == "on").any()).then(pl.lit("on")).otherwise(status.max()),
        )
        return with_uplift(totals).join(self.product_quantiles, on=PRODUCT_WEEK).sort(PRODUCT_WEEK)

    @property
    def daily(self) -> pl.DataFrame:
        weeks = self.region.select("lag", *SERIES, "forecast")
        days = self.day_shares.join(weeks, on=["lag", *SERIES], maintain_order="left")
        return days.with_columns(pl.col("forecast") * pl.col("share")).drop("share")


def make_outlook(
    models: Sequence[Forecaster], blend: Blend, grid: Grid, features: Features, origin: int
) -> Outlook:
    """The horizon runs to the end of the grid."""
    origins, horizon = [origin], grid.week_count - origin
    # A model that cannot be sharded may be slow, and needs no baseline unless it is in the blend.
    twice = [model for model in models if model.is_shardable or model.name in blend.weights]
    forecasts, baselines = run_with_baseline(twice, features, origins, horizon, since=origin)
    forecasts |= run_models(
        [each for each in models if each not in twice], features, origins, horizon
    )
    mixed = blend.mix(forecasts)
    promo_share = weeks_ahead(features.is_promo, origins, horizon)
    levels = blend.calibration.apply(mixed, features.panel.product, promo_share > 0)
    region = grid.to_frame(
        origins,
        forecast=mixed.mean,
        baseline=blend.mean(baselines),
        promo_share=promo_share,
        is_delisted=is_delisted(features, origins, horizon),
        planned_promo_vol=features.planned_promo_vol(origins, horizon),
        naive=forecasts["naive"].mean if "naive" in forecasts else mixed.mean * torch.nan,
        **_quantiles(levels["region"]),
    )
    region = region.with_columns(
        promo_status=promo_status(pl.col("promo_share")),
        basis=pl.when("is_delisted").then(pl.lit("delisted")).otherwise(pl.lit("history")),
    ).drop("origin", "is_delisted")

    products = grid.by_product()
    by_model = [
        grid.to_frame(origins, forecast=forecast.mean)
        .group_by(PRODUCT_WEEK, maintain_order=True)
        .agg(pl.sum("forecast"), model=pl.lit(name), blend_weight=blend.weights.get(name, 0.0))
        for name, forecast in forecasts.items()
    ]
    return Outlook(
        region=with_uplift(region),
        product_quantiles=products.to_frame(origins, **_quantiles(levels["product"])).drop(
            "origin", "region_code"
        ),
        day_shares=_day_shares(grid, mixed),
        by_model=pl.concat(by_model),
    )


def promo_status(share: pl.Expr) -> pl.Expr:
    on_or_off = pl.when(share > 0).then(pl.lit("on")).when(share == 0).then(pl.lit("off"))
    return on_or_off.otherwise(pl.lit("unknown"))


def with_uplift(rows: pl.DataFrame) -> pl.DataFrame:
    baseline = pl.when(pl.col("promo_status") != "unknown").then("baseline")
    return rows.with_columns(baseline=baseline, uplift=pl.col("forecast") - baseline)


def _quantiles(forecast: Forecast) -> dict[str, Tensor]:
    return {name: forecast.quantile(level) for name, level in PUBLISHED_QUANTILES.items()}


def _day_shares(grid: Grid, forecast: Forecast) -> pl.DataFrame:
    shares = (
        torch.zeros(0, 0, 7) if forecast.day_shares is None else forecast.day_shares[:, 0].double()
    )
    series, lag, day = np.indices(shares.shape).reshape(3, -1)
    return grid.series.select(SERIES)[series].with_columns(
        lag=pl.Series(lag, dtype=pl.Int32),
        day=pl.Series(day, dtype=pl.Int32),
        share=as_column(shares / shares.sum(-1, keepdim=True).clamp(min=1e-12)),
    )
