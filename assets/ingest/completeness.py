"""Whether the week before an origin has truly arrived, before it can pass for a fall in demand."""

from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl

from assets.ingest.deliveries import Deliveries
from assets.project import weeks_of
from assets.settings import Retailer
from model_lib.columns import SERIES
from model_lib.frames.weeks import Weeks

USUAL_WEEKS = 8
SILENT_SHARE = 0.25
"""The share of usual volume whose regions may be silent, with a warning, before a run waits."""
MISSING_DAYS = 3
THIN_WEEK, THIN_LAST_DAY = 0.6, 0.35
"""The least rows that a week, and its last day, may have beside the thinnest usual one."""
UNIT_CHANGE, REGION_UNIT_CHANGE = 5, 10


@dataclass(frozen=True)
class Verdict:
    problem: str | None = None
    """Why the run must wait."""
    warnings: list[str] = field(default_factory=list)


def newest_origin(held: Deliveries, retailer: Retailer) -> date | None:
    """The origin after the last complete week. Days on which no one trades are not waited for."""
    if held.span is None:
        return None
    last, weeks = held.span[1], weeks_of(retailer)
    start = weeks.origin_of(last)
    dates = held.reported(start - timedelta(weeks=USUAL_WEEKS), last)
    dates = _with_weeks(dates, weeks)
    usual = dates.filter(pl.col("week") < start)
    if usual["week"].n_unique() < 3:
        return weeks.origin_after(last)
    is_awaited = any(
        day > last for day in _missing_days(dates.filter(week=start), usual, start, retailer)
    )
    return start if is_awaited else start + timedelta(weeks=1)


def check_last_week(held: Deliveries, retailer: Retailer, origin: date) -> Verdict:
    start, weeks = origin - timedelta(weeks=1), weeks_of(retailer)
    sales = held.volumes(start - timedelta(weeks=USUAL_WEEKS), origin - timedelta(1))
    sales = _with_weeks(sales, weeks)
    last, usual = sales.filter(week=start), sales.filter(pl.col("week") < start)
    week = f"the week of {start - weeks.dating}"
    if last.is_empty():
        end = f"; the data ends on {held.span[1]}" if held.span and held.span[1] < start else ""
        return Verdict(f"no sales have arrived for {week}{end}")
    if usual.is_empty():
        return Verdict()

    warnings, problem = [], None
    if missing := _missing_days(last, usual, start, retailer):
        is_cut_short = missing[-1] > last.select(pl.max("sales_date")).item()
        has_later = held.span is not None and held.span[1] > missing[-1]
        message = f"{week} has no sales for {', '.join(map(str, missing))}"
        if len(missing) >= MISSING_DAYS or (is_cut_short and not has_later):
            problem = message
        warnings.append(message)

    regions = usual.group_by("region_code").agg(pl.col("volume").clip(0).sum(), pl.max("week"))
    silent = regions.join(last, on="region_code", how="anti").sort("region_code")
    if silent.height:
        message = f"no sales for {week} from region {_listed(silent['region_code'])}"
        # A region that has been gone for a month has closed, and is no longer waited for.
        awaited = silent.filter(pl.col("week") >= start - timedelta(weeks=4))
        if awaited["volume"].sum() > SILENT_SHARE * float(regions["volume"].sum()):
            problem = problem or message
        warnings.append(message)

    usual = usual.join(last, on="region_code", how="semi")
    return Verdict(problem or _thin(last, usual, week) or _unit_change(last, usual, week), warnings)


def _missing_days(
    last: pl.DataFrame, usual: pl.DataFrame, start: date, retailer: Retailer
) -> list[date]:
    """Days without sales, of those on which the retailer traded in most recent weeks."""
    traded = usual.group_by("weekday").agg(pl.col("week").n_unique())
    weekdays = traded.filter(pl.col("week") > usual["week"].n_unique() / 2)["weekday"]
    days = (start + timedelta(offset) for offset in range(0, 7, weeks_of(retailer).step_days))
    settled = {*last["sales_date"].unique(), *retailer.closed_dates}
    return [day for day in days if day.isoweekday() in weekdays and day not in settled]


def _thin(last: pl.DataFrame, usual: pl.DataFrame, week: str) -> str | None:
    """A file that was cut off has too few rows: on the same weekdays, or on its last day."""
    final = last.filter(pl.col("sales_date") == pl.max("sales_date"))
    for rows, floor, when in (
        (last, THIN_WEEK, week),
        (final, THIN_LAST_DAY, final["sales_date"][0]),
    ):
        counts = usual.join(rows, on="weekday", how="semi").group_by("week").len()["len"]
        typical = counts.quantile(0.25) or 0
        if typical >= 10 and rows.height < floor * typical:
            return f"{when} has only {rows.height:,} rows, where {typical:,.0f} are usual"
    return None


def _unit_change(last: pl.DataFrame, usual: pl.DataFrame, week: str) -> str | None:
    """Promotions move some products. When the typical one moves fivefold, the unit has changed."""
    weekly = usual.group_by("week", *SERIES).agg(pl.sum("volume"))
    before = weekly.group_by(SERIES).agg(usual=pl.median("volume")).filter(pl.col("usual") >= 3)
    ratios = before.join(last.group_by(SERIES).agg(pl.sum("volume")), on=SERIES)
    typical = {"ratio": (pl.col("volume") / pl.col("usual")).median(), "products": pl.len()}
    regions = (
        ratios.group_by("region_code")
        .agg(**typical)
        .filter(pl.col("products") >= 3)
        .sort("region_code")
    )
    checks = [
        ("", ratios.select(**typical)["ratio"].item(), UNIT_CHANGE if ratios.height >= 3 else 50)
    ]
    checks += [
        (f" in region {code}", ratio, REGION_UNIT_CHANGE)
        for code, ratio, _ in regions.rows()
        if ratio > 0
    ]
    for place, ratio, limit in checks:
        if ratio is not None and not 1 / limit < ratio < limit:
            return (
                f"in {week} the typical product{place} sold {ratio:.3g} times its usual volume, "
                "as if the unit had changed"
            )
    return None


def _listed(codes: pl.Series) -> str:
    more = f" and {len(codes) - 8} more" if len(codes) > 8 else ""
    return ", ".join(codes[:8]) + more


def _with_weeks(rows: pl.DataFrame, weeks: Weeks) -> pl.DataFrame:
    day = pl.col("sales_date")
    return rows.with_columns(week=weeks.origins_of(day), weekday=day.dt.weekday())
