"""The last check before a forecast is published: is it wildly out of line with history?"""

import polars as pl

HIGHEST, LOWEST = 5.0, 0.1
"""Multiples of the year's best week, and of the worst of the last four."""


def implausibility(weekly: pl.DataFrame, history: pl.DataFrame) -> str | None:
    """`weekly` and `history` have one row per product and week."""
    numbers = pl.col("forecast", "q05", "q95")
    if not weekly.select(
        pl.all_horizontal(numbers.is_finite() & (numbers >= 0)).all(ignore_nulls=False)
    ).item():
        return "some forecasts are not finite, non-negative numbers"
    sold = (
        history.group_by("week_start")
        .agg(pl.col("actual").clip(0).sum())
        .sort("week_start")["actual"]
        .to_list()
    )
    known = weekly.filter(pl.col("basis").is_in(["history", "delisted"]))
    peak = max(known.group_by("week_start").agg(pl.sum("forecast"))["forecast"])
    if sold and peak > HIGHEST * max(sold) + 10:
        return f"a week is forecast at {peak:,.0f} units, and the year's best sold {max(sold):,.0f}"
    if sold and peak + 1 < LOWEST * min(sold[-4:]):
        return f"no week is forecast above {peak:,.0f} units, and the last sold {sold[-1]:,.0f}"
    return None
