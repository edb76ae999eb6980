"""The plan in force: every plan that was delivered, each overruled where a newer one covers it."""

from datetime import date, timedelta

import polars as pl

from assets.ingest.deliveries import Deliveries
from assets.warehouse.tables import PLAN_LINES
from model_lib.frames.plan import Plan
from model_lib.frames.weeks import Weeks


def known_at(plans: pl.DataFrame, weeks: Weeks, origin: date) -> pl.DataFrame:
    """The plans that had arrived before the sales of the origin's week were all in."""
    week_end = origin + timedelta(7 - weeks.step_days)
    return plans.filter((pl.col("sales_through") < week_end).fill_null(True))


def plan_in_force(
    held: Deliveries, plans: pl.DataFrame, weeks: Weeks, origin: date, complete_through: date | None
) -> Plan | None:
    plan: Plan | None = None
    ranges: dict[str, tuple[date, date]] = {}
    for delivery in plans.iter_slices(1):
        about = delivery.row(0, named=True)
        newer = Plan.from_lines(held.read(PLAN_LINES, delivery), weeks, origin, complete_through)
        covered = newer.span
        if about["source"] in ranges:
            covered = _with_cancellations(covered, ranges[about["source"]], about["sales_through"])
        if covered:
            ranges[about["source"]] = covered
        plan = (
            plan.overlaid(newer, covered if about["replaces"] == "dates" else None)
            if plan
            else newer
        )
    return plan


def _with_cancellations(
    covered: tuple[date, date] | None, before: tuple[date, date], sales_through: date | None
) -> tuple[date, date] | None:
    """An edited file also covers what was still ahead in its last version.

    Otherwise deleting a plan's first or last line would shrink its dates and cancel nothing.
    """
    ahead = (
        max(before[0], sales_through + timedelta(1)) if sales_through else before[0],
        before[1],
    )
    if ahead[0] > ahead[1]:
        return covered
    if covered is None:
        return ahead
    if covered[0] > before[1] or covered[1] < before[0]:
        return covered
    return min(covered[0], ahead[0]), max(covered[1], ahead[1])
