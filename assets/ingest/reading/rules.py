"""What makes a typed row a good one, in a sales file, a plan and a product list."""

from datetime import timedelta

import polars as pl

from assets.ingest.reading import limits
from assets.ingest.reading.layout import PROBLEM, TOTAL
from assets.ingest.reading.rows import Rows
from assets.ingest.reading.table import LINE
from assets.settings import WEEKDAYS, Format
from model_lib.columns import FLAGS, OFF_PROMOTION, PRICES, PROMOTION_FLAGS, SERIES, SINGLE_REGION
from model_lib.errors import UserError
from model_lib.frames.lines import KEY, sum_lines
from model_lib.frames.weeks import Weeks

STRAY_GAP = timedelta(weeks=8)
IS_GOOD = pl.col(PROBLEM).is_null()


def sales_rows(rows: Rows, form: Format, weeks: Weeks | None) -> pl.DataFrame:
    """One row per date, product and region."""
    if "region_code" in rows.frame:
        rows.reject(pl.col("region_code").is_null(), "region_code", "is empty")
    else:
        rows.frame = rows.frame.with_columns(region_code=pl.lit(SINGLE_REGION))
    _reject_stray_dates(rows)
    if weeks:
        _check_frequency(rows, weeks)
    if form.one_unit_per_line and "volume" not in rows.frame:
        rows.frame = rows.frame.with_columns(volume=pl.lit(1.0))
    rows.frame = _with_blanks_off(rows.frame)
    if form.blank_volume == "zero":
        rows.frame = rows.frame.with_columns(pl.col("volume").fill_null(0))
    elif form.blank_volume == "reject":
        rows.reject(pl.col("volume").is_null(), "volume", "is blank (see blank_volume)")

    good = (
        rows.frame.filter(IS_GOOD).drop(LINE, PROBLEM)
        if rows.frame[PROBLEM].count()
        else rows.frame.drop(LINE, PROBLEM)
    )
    for column in SERIES:
        good = _without_totals(good, column)
    # A sale that could not be read is unknown. Without a row it would count as no sale.
    is_placed = pl.col("sales_date").is_in(good["sales_date"].unique().implode())
    unread = rows.frame.filter(~IS_GOOD, is_placed).select(KEY).drop_nulls()
    for column in SERIES if unread.height else ():
        unread = unread.filter(pl.col(column).is_in(good[column].unique().implode()))
    return sum_lines(_without_free_prices(pl.concat([good, unread], how="diagonal")))


def plan_lines(rows: Rows) -> pl.DataFrame:
    """Lines with a `start_date` and an `end_date`, whichever way the plan was dated."""
    is_by_range = "start_date" in rows.frame
    if is_by_range:
        days = (pl.col("end_date") - pl.col("start_date")).dt.total_days() + 1
        rows.reject(days < 1, "end_date", "is before the start")
        rows.reject(
            days > limits.PLAN_LINE_DAYS,
            "end_date",
            f"is over {limits.PLAN_LINE_DAYS} days after the start",
        )
        limits.enforce(
            rows.name,
            rows.frame.filter(IS_GOOD).select(days.sum()).item(),
            limits.PLAN_DAYS,
            "planned days",
        )
    lines = _without_free_prices(rows.frame.filter(IS_GOOD).drop(LINE, PROBLEM))
    if not is_by_range:
        lines = lines.with_columns(start_date="sales_date", end_date="sales_date")
    if "region_code" not in lines:
        lines = lines.with_columns(region_code=pl.lit(None, pl.String))

    # Where only the promotions are marked, the unmarked lines are not promotions.
    if "is_promo" in lines:
        has_no = (pl.col("is_promo") == 0).any() | pl.col("is_promo").is_null().all()
        lines = lines.with_columns(pl.col("is_promo").fill_null(has_no.cast(pl.Float64)))
    # A line is a promotion unless it says otherwise. A price list by date is judged by its prices.
    has_flag = bool(set(PROMOTION_FLAGS) & set(lines.columns))
    if is_by_range and not has_flag:
        is_promo = pl.col("is_closed").ne_missing(1) if "is_closed" in lines else pl.lit(True)
        if {"price", "regular_price"} <= set(lines.columns):
            is_promo &= (pl.col("price") < pl.col("regular_price")).fill_null(True)
        lines = lines.with_columns(is_promo=is_promo.cast(pl.Float64))
    return lines.drop("sales_date", strict=False)


def product_list(rows: Rows) -> pl.DataFrame:
    described = pl.struct(pl.exclude(LINE, PROBLEM))
    is_repeat = ~pl.col("product_code").is_first_distinct() & described.is_first_distinct()
    rows.reject(is_repeat, "product_code", "is listed before with other details")
    return rows.frame.filter(IS_GOOD).drop(LINE, PROBLEM).unique(maintain_order=True)


def _with_blanks_off(rows: pl.DataFrame) -> pl.DataFrame:
    """A blank flag is a no, and so are a promotion's blank terms when there is no promotion."""
    rows = rows.with_columns(pl.col(name).fill_null(0) for name in FLAGS if name in rows)
    is_off = pl.col("is_promo") == 0 if "is_promo" in rows else pl.lit(True)
    return rows.with_columns(
        pl.col(name).fill_null(pl.when(is_off).then(off))
        for name, off in OFF_PROMOTION.items()
        if name in rows
    )


def _without_free_prices(rows: pl.DataFrame) -> pl.DataFrame:
    """Tills write a price of zero when there is none to report."""
    return rows.with_columns(
        pl.when(pl.col(name) > 0).then(name) for name in PRICES if name in rows
    )


def _without_totals(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """A code such as Total is a subtotal if it sells what all the rest do. It may be a brand."""
    codes = rows[column].unique()
    candidates = codes.filter(codes.str.contains(TOTAL + r"|(?i)\btotal$"))
    if candidates.is_empty():
        return rows
    for suspects in (candidates, *(candidates[i : i + 1] for i in range(len(candidates)))):
        is_total = pl.col(column).is_in(suspects.implode())
        total, rest = rows.select(
            a=pl.col("volume").filter(is_total).sum(), b=pl.col("volume").filter(~is_total).sum()
        ).row(0)
        if abs(total - rest) <= 0.005 * abs(rest):
            return rows.filter(~is_total)
    return rows


def _reject_stray_dates(rows: Rows) -> None:
    """A mistyped month or year would otherwise become the end of the data."""
    counts = rows.frame.filter(IS_GOOD).group_by("sales_date").len().sort("sales_date")
    cluster = (pl.col("sales_date").diff() > STRAY_GAP).fill_null(False).cum_sum()
    size = pl.col("len").sum().over(cluster)
    strays = counts.filter(size <= 3, size < limits.REJECTED_SHARE * pl.col("len").sum())[
        "sales_date"
    ]
    if strays.len():
        rows.reject(
            pl.col("sales_date").is_in(strays.implode()),
            "sales_date",
            "is far from the file's other dates",
        )


def _check_frequency(rows: Rows, weeks: Weeks) -> None:
    days = rows.frame["sales_date"].unique().drop_nulls()
    if weeks.is_daily:
        if len(days) >= 3 and days.dt.weekday().n_unique() == 1:
            raise UserError(
                f'{rows.name}: its dates are weeks apart; set frequency = "weekly" and week_start'
            )
        return
    weekday = WEEKDAYS[(weeks.first_weekday + weeks.dating.days) % 7].title()
    is_off = pl.col("sales_date") != weeks.origins_of(pl.col("sales_date"))
    rows.reject(
        is_off, "sales_date", f"is not a {weekday}, as frequency, week_start and dates_end_week say"
    )
