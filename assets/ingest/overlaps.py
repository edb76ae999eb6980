"""What a new delivery does to those before it: what it restates, and what it must not wipe out."""

import itertools
from datetime import date
from typing import Any

import polars as pl

from assets.ingest.deliveries import Deliveries
from assets.warehouse.tables import COVERAGE, PLAN_LINES, SALES
from model_lib.columns import SERIES
from model_lib.errors import UserError
from model_lib.frames.lines import KEY

VANISHED_SHARE = 0.2
"""A replacement that lacks the products behind this much of the volume is not a whole export."""
PLACE = ["sales_date", "region_code"]


def compare_sales(pending: Deliveries, new: pl.DataFrame, is_accepted: bool) -> pl.DataFrame:
    """The new deliveries, with `restated_volume` and the first date that each changes."""
    standing = pending.standing("sales")
    regions: dict[str, set[str]] = {}

    def regions_of(delivery: pl.DataFrame) -> set[str]:
        if (key := delivery["delivery_id"].item()) not in regions:
            regions[key] = set(pending.read(COVERAGE, delivery)["region_code"])
        return regions[key]

    changes = []
    for delivery in new.iter_slices(1):
        about = delivery.row(0, named=True)
        earlier = standing.filter(
            pl.col("position") < about["position"],
            pl.col("first_date") <= pl.lit(about["last_date"], pl.Date),
            pl.col("last_date") >= pl.lit(about["first_date"], pl.Date),
        )
        shared = [
            each for each in earlier.iter_slices(1) if regions_of(each) & regions_of(delivery)
        ]
        if not shared:
            changes.append((0.0, about["first_date"]))
            continue
        rows = pending.read(SALES, delivery)
        old = pending.only(pl.concat(shared)).sales(about["first_date"], about["last_date"])
        if about["replaces"] == "dates":
            old = old.join(rows, on=PLACE, how="semi")
            if not is_accepted:
                _refuse_loss(about, rows, old, shared[-1]["file"].item())
        else:
            old = old.join(rows, on=KEY, how="semi")
        changes.append(_change(rows, old))
    measured = pl.DataFrame(
        changes, {"restated_volume": pl.Float64, "changed_from": pl.Date}, orient="row"
    )
    return new.with_columns(measured)


def refuse_split_plans(pending: Deliveries, new: pl.DataFrame) -> None:
    """Plans that arrive together, share dates and share no product are parts, not versions."""
    plans = new.filter(pl.col("row_count") > 0, replaces="dates")
    listed = [
        set(pending.read(PLAN_LINES, plan).select(SERIES).rows()) for plan in plans.iter_slices(1)
    ]
    for (one, its), (other, others) in itertools.combinations(
        zip(plans.rows(named=True), listed, strict=True), 2
    ):
        if other["first_date"] <= one["last_date"] and its.isdisjoint(others):
            raise UserError(
                f"{other['file']} would replace {one['file']} for the dates that they share, but "
                'lists other products. If both hold, set replace = "rows" under plan_format; '
                "if it does replace it, run with --accept"
            )


def _refuse_loss(
    about: dict[str, Any], rows: pl.DataFrame, old: pl.DataFrame, old_file: str
) -> None:
    vanished = old.join(rows, on="product_code", how="anti")
    lost, held = vanished["volume"].clip(0).sum(), old["volume"].clip(0).sum()
    if float(lost) > VANISHED_SHARE * float(held):
        raise UserError(
            f"{about['file']} would replace dates of {old_file}, but lacks "
            f"{vanished['product_code'].n_unique():,} products that sold {lost:,.0f} units on "
            "them. If it is half copied, deliver it again; if it holds only some products, set "
            'replace = "rows" under sales_format; if it is right, run with --accept'
        )


def _change(rows: pl.DataFrame, old: pl.DataFrame) -> tuple[float, date | None]:
    both = rows.join(old, on=KEY, how="full", coalesce=True, suffix="/old")
    was_held = both.join(old, on=PLACE, how="semi")
    restated = (was_held["volume"].fill_null(0) - was_held["volume/old"].fill_null(0)).abs().sum()
    differs = pl.any_horizontal(
        pl.col(name).ne_missing(pl.col(f"{name}/old"))
        if name in old
        else pl.col(name).is_not_null()
        for name in rows.columns
        if name not in KEY
    )
    return float(restated), both.filter(differs).select(pl.min("sales_date")).item()
