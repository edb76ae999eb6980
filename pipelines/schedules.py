"""One weekly schedule for each retailer, since each has its own week and time zone."""

import dagster as dg

from assets.project import weeks_of
from assets.settings import Retailer
from assets.week import monday_of
from pipelines.jobs import forecast_job, partition_key


def weekly_schedule(name: str, retailer: Retailer) -> dg.ScheduleDefinition:
    def request(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        monday = monday_of(context.scheduled_execution_time.date())
        return dg.RunRequest(partition_key=partition_key(name, monday))

    cron_weekday = (weeks_of(retailer).first_weekday + 1) % 7
    return dg.ScheduleDefinition(
        name=f"weekly_{name.replace('-', '_')}",
        job=forecast_job,
        cron_schedule=f"{retailer.run_at.minute} {retailer.run_at.hour} * * {cron_weekday}",
        execution_timezone=retailer.time_zone or "UTC",
        execution_fn=request,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description=f"Forecasts {name} on the first day of its week.",
    )
