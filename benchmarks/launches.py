"""New products: hide a fifth of real products' history, and forecast them from the plan alone."""

from dataclasses import replace
from datetime import timedelta

import polars as pl

from benchmarks.common import HORIZON, arguments, public_set, trained
from model_lib.blend import Blend
from model_lib.frames.inputs import Inputs
from model_lib.frames.plan import Plan
from model_lib.planning.launches import add_launches, planned_launches, regular_prices
from model_lib.planning.outlook import make_outlook

FOLDS = 5


def one_fold(inputs: Inputs, fold: int, name: str) -> pl.DataFrame:
    """For each hidden product and week: `actual`, `forecast`, its range and the category mean."""
    day, sales = pl.col("sales_date"), inputs.sales
    origin = inputs.weeks.origin_after(sales["sales_date"].max()) - timedelta(weeks=HORIZON)
    is_hidden = pl.col("product_code").rank("dense") % FOLDS == fold
    hidden, kept = sales.filter(is_hidden, day >= origin), sales.filter(~is_hidden)
    terms = [column for column in ("is_promo", "price") if column in sales]
    lines = hidden.select(
        "product_code", "region_code", pl.col(terms).cast(pl.Float64), start_date=day, end_date=day
    )
    plan = Plan.from_lines(lines, inputs.weeks, origin)

    grid, features = replace(inputs, sales=kept).features(origin, HORIZON)
    week = grid.week(origin)
    models = trained(name, features, week)
    outlook = make_outlook(models, Blend.starting(name), grid, features, week)
    described = [
        regular_prices(grid, features, week),
        hidden.select("product_code", "category").unique(),
    ]
    products = pl.concat(described, how="diagonal").with_columns(
        like_product=pl.lit(None, pl.String)
    )
    planned = planned_launches(
        plan, grid, week, outlook.region.group_by("region_code").agg(pl.sum("forecast"))
    )

    recent = kept.filter(day.is_between(origin - timedelta(weeks=8), origin, closed="left"))
    category_mean = recent.group_by("category").agg(
        mean=pl.sum("volume") / 8 / pl.n_unique("product_code")
    )
    lag = ((day - origin).dt.total_days() // 7).cast(pl.Int32)
    actual = hidden.group_by("product_code", "category", lag=lag).agg(actual=pl.sum("volume"))
    weekly = add_launches(outlook, planned, products).weekly
    return actual.join(weekly, on=["product_code", "lag"]).join(category_mean, on="category")


def main() -> None:
    given, actual = arguments(__doc__), pl.col("actual")
    for name in ("complete_journey", "pasta", "m5_states"):
        inputs = public_set(given.data, name)
        rows = pl.concat(one_fold(inputs, fold, given.model) for fold in range(FOLDS))
        ours, mean, bias, covered = rows.select(
            (pl.col("forecast", "mean") - actual).abs().sum() / actual.sum(),
            bias=pl.sum("forecast") / actual.sum() - 1,
            covered=actual.is_between("q10", "q90").mean(),
        ).row(0)
        print(
            f"{name}: WMAPE {ours:.1%}, category mean {mean:.1%}; "
            f"bias {bias:+.1%}; 80% range held {covered:.0%}"
        )


if __name__ == "__main__":
    main()
