"""What if? The published blend, on the published data, with another plan."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import polars as pl

from assets.features.inputs import blocks_of, inputs_for, plan_for, uses_recorded_covariates
from assets.forecasts.draft import settings_hash, unmatched_codes
from assets.forecasts.forecast import WeekModels
from assets.ingest.arrivals import reader_for
from assets.ingest.reading.names import PLAN
from assets.project import Project, weeks_of
from assets.storage import new_id, staged, visible_from, wait_until
from assets.warehouse import tables
from assets.warehouse.publications import Publication
from assets.week import Week, partition_week
from model_lib.errors import UserError
from model_lib.frames.plan import Plan

WEEK_KEY = ["lag", "week_start", "product_code"]
SMALLEST_CHANGE = 0.05


@dataclass(frozen=True)
class Scenario:
    changes: pl.DataFrame
    """The products and weeks that differ from the published forecast, largest difference first."""
    notes: list[str]


def run_scenario(
    project: Project, retailer: str, file: Path, name: str, is_replacement: bool
) -> Scenario:
    """The whole scenario is stored; what changed is returned."""
    weeks = weeks_of(project.retailer(retailer))
    published = Publication.newest(project, retailer)
    monday = partition_week(weeks, published.commit["origin"])
    week = Week(project, retailer, monday, load_number=published.commit["load_number"])
    if settings_hash(week) != published.commit["settings_hash"] or uses_recorded_covariates(week):
        raise UserError(
            f"{retailer}'s forecast predates its settings, its sales or an upgrade; "
            "use `shelfcast run` first"
        )
    board = published.read(tables.LEADERBOARD)
    week.failures.update(board.select("model", "failure").drop_nulls().rows())
    if not file.is_file():
        raise UserError(f"{file} is not a file")
    readings = list(reader_for(week.retailer, PLAN).read(file))
    lines = pl.concat((reading.rows for reading in readings), how="diagonal")

    proposed = Plan.from_lines(lines, weeks, week.origin, week.retailer.plan_complete_through)
    plan = _combined(plan_for(week), proposed, week.origin, is_replacement)
    horizon = project.settings.horizon_weeks
    blocks = (
        replace(inputs_for(week, block), plan=plan).features(week.origin, horizon)
        for block in range(len(blocks_of(week)))
    )
    outlook, _ = WeekModels.of(week).published().outlook(blocks, plan, lines)

    before = published.read(tables.WEEKLY_FORECAST).select(*WEEK_KEY, published_forecast="forecast")
    rows = weeks.dated(outlook.weekly, week.origin).join(
        before, on=WEEK_KEY, how="full", coalesce=True
    )
    rows = rows.with_columns(pl.col("forecast", "published_forecast").fill_null(0)).sort(
        "product_code", "lag"
    )
    _store(project, rows, {"retailer": retailer, "scenario": name, "origin": week.origin})
    notes = [
        f"{each.name}, line {line}: {reason}."
        for each in readings
        for line, reason in each.rejected.rows()
    ]
    difference = pl.col("forecast") - pl.col("published_forecast")
    changes = rows.filter(difference.abs() >= SMALLEST_CHANGE).sort(
        difference.abs(), descending=True
    )
    total = rows.select(difference.sum()).item()
    summary = (
        f"In all, {total:+,.1f} units."
        if changes.height
        else "No difference from the published forecast."
    )
    return Scenario(
        changes.select(
            "product_code",
            "week_start",
            published="published_forecast",
            scenario="forecast",
            difference=difference,
        ),
        [*notes, *unmatched_codes(proposed, week, outlook.region), summary],
    )


def _combined(current: Plan | None, proposed: Plan, origin: date, is_replacement: bool) -> Plan:
    """Past dates stay as they were. Laid over a plan, a file speaks only of its own products."""
    proposed = replace(proposed, rows=proposed.rows.filter(pl.col("sales_date") >= origin))
    if is_replacement:
        proposed = replace(proposed, complete_from=origin)
        return current.overlaid(proposed, (origin, date.max)) if current else proposed
    proposed = replace(proposed, complete_from=date.max, complete_through=date.min)
    return current.overlaid(proposed) if current else proposed


def _store(project: Project, rows: pl.DataFrame, about: dict[str, object]) -> None:
    scenario_id = new_id()
    with staged(project.staging, project.data / tables.SCENARIOS / scenario_id) as folder:
        tables.SCENARIO_FORECAST.write(folder, rows.with_columns(scenario_id=pl.lit(scenario_id)))
        visible_at = visible_from()
        tables.SCENARIO_COMMIT.write(
            folder, pl.DataFrame([about | {"scenario_id": scenario_id, "visible_at": visible_at}])
        )
    wait_until(visible_at)
