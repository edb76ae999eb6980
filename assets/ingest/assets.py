"""The ingest assets, and the checks that stop a bad load."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import polars as pl

from assets.ingest.deliveries import Deliveries
from assets.ingest.load import load_new_files
from assets.ingest.reading.names import PLAN, PRODUCTS, SALES, Kind
from assets.resource import ProjectResource
from assets.warehouse.database import keep_views_current
from assets.week import Week
from model_lib.errors import UserError

Results = Iterator[dg.MaterializeResult[Any] | dg.AssetCheckResult]


def _readable(asset: str) -> list[dg.AssetCheckSpec]:
    description = "Every new file can be read, and replaces no more than it should."
    return [
        dg.AssetCheckSpec("files_are_sound", asset=asset, blocking=True, description=description)
    ]


@dg.asset(group_name="ingest", check_specs=_readable("sales"), output_required=False)
def sales(context: dg.AssetExecutionContext, project: ProjectResource) -> Results:
    """One row per date, product and region, from every export delivered so far."""
    with project.week(context) as week:
        yield from _load(week, SALES)
        if warning := keep_views_current(week.project):
            context.log.warning(warning)


@dg.asset(group_name="ingest", deps=[sales], check_specs=_readable("plan"), output_required=False)
def plan(context: dg.AssetExecutionContext, project: ProjectResource) -> Results:
    """One row per line of every plan delivered so far, and the product list."""
    with project.week(context) as week:
        yield from _load(week, PLAN, PRODUCTS)


@dg.asset_check(asset=plan, blocking=True)
def last_week_has_arrived(
    context: dg.AssetCheckExecutionContext, project: ProjectResource
) -> dg.AssetCheckResult:
    """The week before the origin is there in full, in its usual units, after enough history."""
    with project.week(context) as week:
        verdict = week.verdict
    return dg.AssetCheckResult(
        passed=verdict.problem is None, description=verdict.problem or "; ".join(verdict.warnings)
    )


def _load(week: Week, *kinds: Kind) -> Results:
    try:
        new = pl.concat(
            load_new_files(week.project, week.name, kind, week.is_accepted) for kind in kinds
        )
    except UserError as error:
        yield dg.AssetCheckResult(passed=False, description=str(error))
        return
    held = Deliveries.of(week.project, week.name).standing(kinds[0].name)
    yield dg.MaterializeResult(
        metadata={
            "new_files": new.height,
            "new_rows": int(new["row_count"].sum()),
            "rejected_rows": int(new["rejected_count"].sum()),
            "restated_volume": float(new["restated_volume"].sum()),
            "rows_delivered": int(held["row_count"].sum()),
            "last_date": str(held["last_date"].max()),
        }
    )
    yield dg.AssetCheckResult(passed=True)
