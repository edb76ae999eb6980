"""What a forecast may know at its origin."""

from datetime import timedelta
from functools import lru_cache

import polars as pl

from assets.ingest.plans import known_at, plan_in_force
from assets.settings import Retailer
from assets.week import Week
from model_lib.errors import UserError
from model_lib.frames.blocks import product_blocks
from model_lib.frames.calendar import Calendar
from model_lib.frames.inputs import Inputs
from model_lib.frames.plan import Plan
from model_lib.frames.to_panel import HISTORY_WEEKS


def uses_recorded_covariates(week: Week) -> bool:
    """A past week for which no plan was kept takes its covariates from what was later recorded."""
    return week.is_past and known_at(week.held.standing("plan"), week.weeks, week.origin).is_empty()


def plans_for(week: Week) -> pl.DataFrame:
    plans = week.held.standing("plan")
    return plans if uses_recorded_covariates(week) else known_at(plans, week.weeks, week.origin)


def plan_for(week: Week) -> Plan | None:
    through = week.retailer.plan_complete_through
    return plan_in_force(week.held, plans_for(week), week.weeks, week.origin, through)


def calendar_of(retailer: Retailer) -> Calendar:
    return Calendar(retailer.country, retailer.paydays, retailer.events, retailer.closed_dates)


@lru_cache(maxsize=8)
def blocks_of(week: Week) -> list[list[str]]:
    """The codes of the products that are forecast together. Most retailers are one block."""
    first = week.origin - timedelta(weeks=HISTORY_WEEKS)
    products = week.held.assortment(first, week.origin - timedelta(1))
    if products.is_empty():
        raise UserError(f"{week}: there are no sales in the {HISTORY_WEEKS} weeks before it")
    weeks = min(week.history_weeks, HISTORY_WEEKS) + week.project.settings.horizon_weeks
    return product_blocks(_with_listed_category(products, week), 7 * weeks // week.weeks.step_days)


def inputs_for(week: Week, block: int) -> Inputs:
    retailer, origin, blocks = week.retailer, week.origin, blocks_of(week)
    ahead = week.project.settings.horizon_weeks if uses_recorded_covariates(week) else 0
    dates = origin - timedelta(weeks=HISTORY_WEEKS), origin + timedelta(7 * ahead - 1)
    sales = week.held.sales(*dates, blocks[block] if len(blocks) > 1 else None)
    sales = sales.with_columns(pl.when(pl.col("sales_date") < origin).then("volume"))

    delivered = week.held.history["column_names"].explode()
    if absent := [name for name in retailer.covariates if name not in delivered]:
        raise UserError(
            f"retailers.{week.name}.covariates: no sales or plan file has a column {absent[0]!r}"
        )
    return Inputs(
        sales=_with_listed_category(sales, week),
        weeks=week.weeks,
        named=retailer.covariates,
        plan=plan_for(week),
        calendar=calendar_of(retailer),
        reported=week.held.reported(*dates),
    )


def _with_listed_category(rows: pl.DataFrame, week: Week) -> pl.DataFrame:
    listed = week.held.product_list().drop_nulls("category")
    if listed.is_empty():
        return rows
    own = pl.col("category") if "category" in rows else None
    category = pl.col("product_code").replace_strict(
        listed["product_code"], listed["category"], default=own
    )
    return rows.with_columns(category=category)
