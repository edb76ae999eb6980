"""What a forecast may know at its origin."""

from datetime import timedelta

import polars as pl

from assets.ingest.plans import known_at, plan_in_force
from assets.settings import Retailer
from assets.week import Week
from model_lib.errors import UserError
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


def inputs_for(week: Week) -> Inputs:
    retailer, origin = week.retailer, week.origin
    ahead = week.project.settings.horizon_weeks if uses_recorded_covariates(week) else 0
    sales = week.held.sales(
        origin - timedelta(weeks=HISTORY_WEEKS), origin + timedelta(7 * ahead - 1)
    )
    if not (sales["sales_date"] < origin).any():
        raise UserError(f"{week}: there are no sales in the {HISTORY_WEEKS} weeks before it")
    sales = sales.with_columns(pl.when(pl.col("sales_date") < origin).then("volume"))

    listed = week.held.product_list().drop_nulls("category")
    if listed.height:
        own = pl.col("category") if "category" in sales else None
        category = pl.col("product_code").replace_strict(
            listed["product_code"], listed["category"], default=own
        )
        sales = sales.with_columns(category=category)

    delivered = week.held.history["column_names"].explode()
    if absent := [name for name in retailer.covariates if name not in delivered]:
        raise UserError(
            f"retailers.{week.name}.covariates: no sales or plan file has a column {absent[0]!r}"
        )
    return Inputs(sales, week.weeks, retailer.covariates, plan_for(week), calendar_of(retailer))
