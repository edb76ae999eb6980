"""Products that are in the plan and have no sales yet: forecast from products that have."""

import math
from dataclasses import replace
from statistics import NormalDist

import polars as pl
import torch

from model_lib.columns import SERIES
from model_lib.features import Features
from model_lib.frames.grid import Grid, as_column
from model_lib.frames.plan import Plan
from model_lib.planning.outlook import (
    PRODUCT_WEEK,
    PUBLISHED_QUANTILES,
    Outlook,
    promo_status,
    with_uplift,
)

LOG_SPREAD = {"like-product": 0.7, "category": 1.0}
"""The standard deviation of log sales around a forecast, by what it rests on."""
USUAL_LIFT = 1.4
PRICE_BAND = 0.4
"""A peer's weight falls by e for each such step in log price away from the new product's."""


def planned_launches(plan: Plan, grid: Grid, origin: int, regions: pl.DataFrame) -> pl.DataFrame:
    """One row per lag, product and region, from the first week in which a new product is listed.

    `regions` has each `region_code` with the `forecast` by which a planned volume is divided.
    """
    lag = ((pl.col("sales_date") - grid.origin(origin)).dt.total_days() // 7).cast(pl.Int32)
    horizon, days = grid.week_count - origin, grid.shape[2]
    rows = plan.rows.filter(lag.is_between(0, horizon - 1)).join(
        grid.series, on="product_code", how="anti"
    )
    wanted = dict.fromkeys(("is_promo", "price", "regular_price", "planned_promo_vol"), pl.Float64)
    rows = pl.concat([rows, pl.DataFrame(schema=wanted)], how="diagonal_relaxed")
    series = rows.select("product_code").unique().join(regions, how="cross")
    listed = (
        replace(plan, rows=rows)
        .by_region(series, series["forecast"])
        .group_by(*SERIES, lag=lag)
        .agg(
            pl.sum("planned_promo_vol"),
            pl.sum("is_promo") / days,
            price=pl.coalesce("regular_price", "price").mean(),
        )
    )
    is_complete = pl.Series(plan.is_complete(grid)[origin:].any(1).numpy())
    return (
        listed.group_by(SERIES)
        .agg(pl.mean("price"), lag=pl.min("lag"))
        .with_columns(lag=pl.int_ranges("lag", horizon, dtype=pl.Int32))
        .explode("lag")
        .join(listed.drop("price"), on=["lag", *SERIES], how="left")
        .with_columns(
            pl.col("is_promo").fill_null(
                pl.when(pl.lit(is_complete).gather(pl.col("lag"))).then(0.0)
            )
        )
    )


def add_launches(outlook: Outlook, planned: pl.DataFrame, products: pl.DataFrame) -> Outlook:
    """The outlook with new products, from the first week in which the plan lists each.

    `planned` has one row per `lag`, product and region of each new product, with `is_promo`,
    `price` and `planned_promo_vol`. `products` has `category`, `like_product` and `price` for
    old and new products. One with neither a like-product nor a category that sells is left out.
    """
    known = outlook.region.filter(basis="history").join(products, on="product_code", how="left")
    known = known.with_columns(baseline=pl.coalesce("baseline", "forecast"))
    peers = known.select(
        "lag", "region_code", "category", "baseline", peer="product_code", peer_price="price"
    )
    new = planned.join(products.drop("price"), on="product_code", how="left")
    has_like = pl.col("like_product").is_in(peers["peer"].unique().implode()).fill_null(False)
    place = ["lag", "region_code"]
    like = new.filter(has_like).join(
        peers.drop("category"),
        left_on=[*place, "like_product"],
        right_on=[*place, "peer"],
        coalesce=False,
    )
    category = new.filter(~has_like, pl.col("category") != "").join(peers, on=[*place, "category"])
    pairs = pl.concat(
        [
            like.with_columns(basis=pl.lit("like-product")),
            category.with_columns(basis=pl.lit("category")),
        ],
        how="diagonal",
    )
    distance = (pl.col("price") / pl.col("peer_price")).log().abs().fill_null(0)
    weight = (-distance / PRICE_BAND).exp() + 1e-6
    pairs = pairs.with_columns(weight=(weight / weight.sum()).over("lag", *SERIES))

    region = (
        pairs.group_by("lag", *SERIES)
        .agg(
            pl.col("basis", "category", "is_promo", "planned_promo_vol").first(),
            # The root tempers a category's few best sellers, which a new product seldom joins.
            baseline=(pl.col("weight") * pl.col("baseline").sqrt()).sum() ** 2,
        )
        .join(_promotion_lift(known), on="category", how="left")
        .with_columns(pl.col("lift").fill_null(USUAL_LIFT))
        .with_columns(
            forecast=pl.col("baseline")
            * (1 + pl.col("is_promo").fill_null(0) * (pl.col("lift") - 1)),
            promo_status=promo_status(pl.col("is_promo")),
            promo_share="is_promo",
            planned_promo_vol=pl.col("planned_promo_vol").fill_null(0),
        )
        .drop("category", "is_promo", "lift")
    )
    totals = region.group_by(PRODUCT_WEEK).agg(pl.sum("forecast"), pl.first("basis"))
    day_shares = (
        pairs.select("lag", *SERIES, "peer", "weight")
        .join(outlook.day_shares.rename({"product_code": "peer"}), on=[*place, "peer"])
        .group_by("lag", *SERIES, "day")
        .agg(share=(pl.col("weight") * pl.col("share")).sum())
        .with_columns(pl.col("share") / pl.col("share").sum().over("lag", *SERIES).clip(1e-12))
    )
    return Outlook(
        region=_append(outlook.region, with_uplift(_with_quantiles(region))),
        product_quantiles=_append(outlook.product_quantiles, _with_quantiles(totals)),
        day_shares=_append(outlook.day_shares, day_shares),
        by_model=outlook.by_model,
    )


def regular_prices(grid: Grid, features: Features, origin: int) -> pl.DataFrame:
    """One row per product, with its `category` and its last regular `price`, where it has one."""
    prices = features.panel.covariates.get("regular_price", features.panel.volume * torch.nan)
    series = grid.series.with_columns(price=as_column(prices[:, origin - 1].nanmean(-1)))
    return series.group_by("product_code").agg(pl.first("category"), pl.mean("price"))


def _promotion_lift(known: pl.DataFrame) -> pl.DataFrame:
    """Each category's typical lift. The usual one counts as two products, so no one sets it."""
    lift = (pl.sum("forecast") / pl.sum("baseline")).fill_nan(1).clip(1, 10)
    products = known.filter(promo_status="on").group_by("category", "product_code").agg(lift=lift)
    typical = (pl.col("lift").log().sum() + 2 * math.log(USUAL_LIFT)) / (pl.len() + 2)
    return products.group_by("category").agg(typical.exp())


def _with_quantiles(rows: pl.DataFrame) -> pl.DataFrame:
    spread = pl.col("basis").replace_strict(LOG_SPREAD, return_dtype=pl.Float64)
    return rows.with_columns(
        (pl.col("forecast") * (spread * NormalDist().inv_cdf(level) - spread**2 / 4).exp()).alias(
            name
        )
        for name, level in PUBLISHED_QUANTILES.items()
    )


def _append(table: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([table, rows], how="diagonal_relaxed").select(table.columns)
