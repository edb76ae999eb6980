"""Everything that a run publishes, as tables in memory."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import polars as pl

from assets.features.inputs import blocks_of, plan_for, uses_recorded_covariates
from assets.features.store import every_block
from assets.forecasts.baselines import recent_baselines
from assets.forecasts.forecast import WeekModels
from assets.storage import fingerprint
from assets.training.models import Lineup
from assets.training.store import release
from assets.warehouse import tables
from assets.week import Week
from model_lib.frames.plan import Plan
from model_lib.planning.hindsight import product_history, suspected_stockouts


@dataclass(frozen=True)
class Draft:
    tables: dict[tables.Table, pl.DataFrame]
    commit: dict[str, Any]
    """The row of the `commit` table, less what is settled only at publication."""


def make_draft(week: Week) -> Draft:
    return Lineup(week).despite_failures(lambda: _draft(week))


def _draft(week: Week) -> Draft:
    settings, weeks = week.project.settings, week.weeks
    current, plan = WeekModels.of(week), plan_for(week)
    outlook, products = current.outlook(every_block(week), plan)
    weekly = weeks.dated(outlook.weekly, week.origin)
    day = pl.lit(week.origin) + pl.duration(weeks="lag", days="day")

    drafted = {
        tables.DAILY_FORECAST: outlook.daily.with_columns(sales_date=day),
        tables.REGION_FORECAST: weeks.dated(outlook.region, week.origin),
        tables.WEEKLY_FORECAST: weekly,
        tables.MODEL_FORECAST: weeks.dated(outlook.by_model, week.origin),
        tables.PRODUCTS: products.join(weekly, on="product_code", how="semi").sort("product_code"),
        **_hindsight(week, recent_baselines(current)),
    }
    if scores := current.evidence.scores:
        drafted |= zip(tables.SCORES, scores, strict=True)
    failures = pl.DataFrame(
        list(week.failures.items()), {"model": str, "failure": str}, orient="row"
    )
    board = drafted.get(tables.LEADERBOARD, tables.LEADERBOARD.empty())
    drafted[tables.LEADERBOARD] = pl.concat([board, failures], how="diagonal")
    lineup = current.lineup
    last_trained = lineup.retraining.origin - weeks.dating - timedelta(1)
    commit = {
        "retailer": week.name,
        "origin": week.origin,
        "run_kind": "backfill" if week.is_backfill or week.is_past else "live",
        "model": lineup.published,
        "horizon_weeks": settings.horizon_weeks,
        "step_days": weeks.step_days,
        "trained_through": last_trained if lineup.can_train else None,
        "plan_complete_through": plan.complete_through if plan else None,
        "notes": _notes(week, current, plan, outlook.region),
        "load_number": week.held.load_number,
        "settings_hash": settings_hash(week),
    }
    return Draft(drafted, commit)


def _hindsight(week: Week, baselines: pl.DataFrame) -> dict[tables.Table, pl.DataFrame]:
    history, stockouts = [], []
    for grid, features in every_block(week):
        history.append(product_history(grid, features, grid.week(week.origin), baselines))
        stockouts.append(suspected_stockouts(grid, features, grid.week(week.origin)))
    return {
        tables.PRODUCT_HISTORY: pl.concat(history),
        tables.SUSPECTED_STOCKOUTS: pl.concat(stockouts),
    }


def settings_hash(week: Week) -> str:
    """Of the settings and the release, which decide a forecast, given its data."""
    unrelated = {"alerts", "dask_scheduler", "first_week", "retailers"}
    retailer = week.retailer.model_dump(exclude={"sales", "plan", "products", "run_at"})
    return fingerprint(week.project.settings.model_dump(exclude=unrelated), retailer, release())


def _notes(week: Week, current: WeekModels, plan: Plan | None, region: pl.DataFrame) -> list[str]:
    """What the reader of this forecast should know."""
    notes = [f"{warning[0].upper()}{warning[1:]}." for warning in week.verdict.warnings]
    if not current.lineup.can_train:
        notes.append(
            f"{week.history_weeks} weeks of sales are too few to fine-tune and backtest, "
            f"so this is the {current.lineup.published} forecast."
        )
    elif (blocks := len(blocks_of(week))) > 1:
        notes.append(f"Models are trained and backtested on one of {blocks} blocks of products.")
    notes += [f"{name} failed, and was left out: {cause}." for name, cause in week.failures.items()]
    if uses_recorded_covariates(week):
        notes.append(
            "No plan was kept from this week: its promotions and prices are as recorded later."
        )
    elif plan is None:
        notes.append(
            "There is no plan, so promotions are unknown and the forecast averages over them."
        )
    else:
        notes.append(
            f"The plan is complete through {plan.complete_through}; later promotions are unknown."
        )
    if plan:
        notes += unmatched_codes(plan, week, region)
    if rejected := pl.concat(week.held.standing(kind) for kind in ("sales", "plan", "products"))[
        "rejected_count"
    ].sum():
        notes.append(f"{rejected:,} delivered rows could not be read; see the rejected_rows view.")
    newest = week.held.history.filter(kind="sales").filter(
        pl.col("load_number") == pl.max("load_number")
    )
    if restated := newest["restated_volume"].sum():
        notes.append(f"The last delivery restated {restated:,.0f} units of earlier sales.")
    return notes


def unmatched_codes(plan: Plan, week: Week, region: pl.DataFrame) -> list[str]:
    horizon = timedelta(weeks=week.project.settings.horizon_weeks)
    ahead = plan.rows.filter(
        pl.col("sales_date").is_between(week.origin, week.origin + horizon, closed="left")
    )
    notes = []
    for column, advice in (
        ("product_code", "product; give a new one a category or like_product in the product list"),
        ("region_code", "region"),
    ):
        codes = (
            ahead.select(column)
            .drop_nulls()
            .unique()
            .join(region, on=column, how="anti")[column]
            .sort()
        )
        if len(codes):
            more = f" and {len(codes) - 10:,} more" if len(codes) > 10 else ""
            notes.append(f"Plan codes {', '.join(codes[:10])}{more} match no {advice}.")
    return notes
