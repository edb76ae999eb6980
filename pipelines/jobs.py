"""Partitions, and the two jobs over them."""

from datetime import date, timedelta

import dagster as dg

from assets.ingest.assets import last_week_has_arrived, plan, sales
from assets.settings import Settings
from assets.week import monday_of

FORECAST_JOB, LOAD_JOB = "weekly_forecast_job", "load_deliveries_job"


def partitions(settings: Settings) -> dg.MultiPartitionsDefinition:
    """Calendar weeks, named by their Mondays, through next week: an origin may be days ahead."""
    start = monday_of(min(settings.first_week, date.today() - timedelta(weeks=1)))
    weeks = dg.WeeklyPartitionsDefinition(start_date=str(start), day_offset=1, end_offset=2)
    retailers = dg.StaticPartitionsDefinition(list(settings.retailers))
    return dg.MultiPartitionsDefinition({"week": weeks, "retailer": retailers})


def partition_key(retailer: str, monday: date) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"week": str(monday), "retailer": retailer})


forecast_job = dg.define_asset_job(
    FORECAST_JOB, description="From new exports to a published forecast and its report."
)
load_job = dg.define_asset_job(
    LOAD_JOB,
    dg.AssetSelection.assets(sales, plan) - dg.AssetSelection.checks(last_week_has_arrived),
    description="Loads new files, so that the sensor can see which weeks they complete.",
)
