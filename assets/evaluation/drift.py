"""Whether live forecasts have lately done worse than they used to."""

import polars as pl

from assets.warehouse.query import accuracy_before
from assets.week import Week

RECENT_WEEKS, EARLIER_WEEKS = 3, 13
ERROR_RISE, BIAS_LIMIT = 1.3, 0.1


def drift_warning(week: Week) -> str | None:
    """Compares the last three scored weeks, one week ahead, with the thirteen before them."""
    accuracy = accuracy_before(week.project, week.name, week.origin)
    if accuracy.is_empty():
        return None
    weeks = accuracy.filter(pl.col("actual") > 0, lag=0, promo_status="all")
    weeks = weeks.sort("origin").tail(RECENT_WEEKS + EARLIER_WEEKS)
    if weeks.height < RECENT_WEEKS:
        return None
    ratios = (pl.sum("abs_error") / pl.sum("actual"), pl.sum("forecast") / pl.sum("actual") - 1)
    wmape, bias = weeks.tail(RECENT_WEEKS).select(*ratios).row(0)
    if abs(bias) > BIAS_LIMIT:
        return f"live forecasts ran {bias:+.0%} against sales over the last {RECENT_WEEKS} weeks"
    if weeks.height >= 2 * RECENT_WEEKS:
        usual, _ = weeks[:-RECENT_WEEKS].select(*ratios).row(0)
        if wmape > ERROR_RISE * usual:
            return (
                f"live error rose from {usual:.0%} to {wmape:.0%} in the last {RECENT_WEEKS} weeks"
            )
    return None
