"""The numbers on a publication's report."""

from pathlib import Path
from typing import Any

import polars as pl

from assets.report.comparison import comparison, scores_of
from assets.report.html import write_page
from assets.warehouse import tables
from assets.warehouse.publications import Publication
from assets.warehouse.query import accuracy_before, read_view

EXCEPTIONS_SHOWN = 15


def write_report(publication: Publication) -> Path:
    project, commit = publication.project, publication.commit
    retailer = commit["retailer"]
    weekly = publication.read(tables.WEEKLY_FORECAST)
    history = publication.read(tables.PRODUCT_HISTORY)
    exceptions = _exceptions(publication)
    totals = _totals(weekly)
    scores = {retailer: scores_of(publication)}
    write_page(
        publication.report_path,
        "report.html",
        commit=commit,
        is_simulated=project.settings.is_simulated,
        totals=totals.to_dicts(),
        weights=publication.read(tables.MODEL_FORECAST)
        .filter(pl.col("blend_weight") > 0)
        .select("model", "blend_weight")
        .unique(maintain_order=True)
        .rows(),
        exceptions=None if exceptions is None else exceptions.head(EXCEPTIONS_SHOWN).to_dicts(),
        exception_count=0 if exceptions is None else exceptions.height,
        accuracy=_accuracy(accuracy_before(project, retailer, commit["origin"])),
        leaderboard=publication.read(tables.LEADERBOARD).to_dicts(),
        comparison=comparison(scores),
        data={
            "weeks": [str(week) for week in totals["week_start"]],
            "past": [str(week) for week in history["week_start"].unique().sort()],
            "products": _products(publication.read(tables.PRODUCTS), weekly, history),
        },
    )
    return publication.report_path


def _exceptions(publication: Publication) -> pl.DataFrame | None:
    """Only a retailer's latest forecast has them."""
    project, retailer = publication.project, publication.commit["retailer"]
    if Publication.newest(project, retailer).commit != publication.commit:
        return None
    publication.wait_until_visible()
    return read_view(project, "forecast_exceptions", retailer).sort("rank")


def _totals(weekly: pl.DataFrame) -> pl.DataFrame:
    status = pl.col("promo_status")
    return (
        weekly.group_by("week_start")
        .agg(
            pl.sum("forecast", "uplift"),
            promoted=(status == "on").sum(),
            is_unknown=(status == "unknown").all(),
        )
        .sort("week_start")
    )


def _products(
    products: pl.DataFrame, weekly: pl.DataFrame, history: pl.DataFrame
) -> list[dict[str, Any]]:
    """Each product with a list for every line of its chart, best sellers first."""

    def lists(rows: pl.DataFrame, **columns: pl.Expr) -> pl.DataFrame:
        every_week = products.select("product_code").join(
            rows.select("week_start").unique(), how="cross"
        )
        rows = every_week.join(rows, on=["product_code", "week_start"], how="left").sort(
            "week_start"
        )
        return rows.group_by("product_code").agg(**columns)

    def short(name: str) -> pl.Expr:
        return pl.col(name).round(1).round_sig_figs(6)

    past = lists(
        history,
        sold=short("actual"),
        wasPromo=pl.col("is_promo").cast(pl.Int8),
        pastBaseline=short("baseline"),
    )
    ahead = lists(
        weekly,
        forecast=short("forecast"),
        baseline=short("baseline"),
        low=short("q10"),
        high=short("q90"),
        status=pl.col("promo_status"),
        basis=pl.col("basis").drop_nulls().first(),
        total=pl.sum("forecast"),
    )
    rows = products.join(ahead, on="product_code").join(past, on="product_code", how="left")
    rows = rows.sort("total", "product_code", descending=[True, False]).drop("total")
    return rows.rename({"product_code": "code", "product_name": "name"}).to_dicts()


def _accuracy(accuracy: pl.DataFrame) -> list[dict[str, Any]]:
    """The last 13 live origins, pooled by lag."""
    if accuracy.is_empty():
        return []
    recent = accuracy.filter(
        pl.col("origin").rank("dense", descending=True) <= 13, pl.col("actual") > 0
    )

    def share(name: str, status: str = "all") -> pl.Expr:
        is_in = pl.col("promo_status") == status
        return (pl.col(name).filter(is_in).sum() / pl.col("actual").filter(is_in).sum()).fill_nan(
            None
        )

    return (
        recent.group_by("lag")
        .agg(
            weeks=pl.col("origin").n_unique(),
            wmape=share("abs_error"),
            bias=share("forecast") - 1,
            wmape_promo=share("abs_error", "on"),
            naive_wmape=share("naive_abs_error"),
        )
        .sort("lag")
        .to_dicts()
    )
