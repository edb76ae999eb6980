"""A retailer's weeks: which dates belong to which week, and what a week is called."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl


@dataclass(frozen=True)
class Weeks:
    first_weekday: int
    """The day on which a week starts, Monday being 0."""
    is_daily: bool
    dates_end_week: bool = False
    """Whether a weekly row is dated by its week's last day."""

    @property
    def step_days(self) -> int:
        return 1 if self.is_daily else 7

    @property
    def dating(self) -> timedelta:
        """From a week's first day to its first `sales_date`."""
        return timedelta(6 if self.dates_end_week and not self.is_daily else 0)

    def origin_of(self, day: date) -> date:
        """The first `sales_date` of the week that holds the day."""
        return day - timedelta((day.weekday() - self.first_weekday) % 7) + self.dating

    def origins_of(self, days: pl.Expr) -> pl.Expr:
        into_week = (days.dt.weekday().cast(pl.Int32) - 1 - self.first_weekday) % 7
        return (days.cast(pl.Int32) - into_week + self.dating.days).cast(pl.Date)

    def origin_after(self, last_date: date) -> date:
        """The origin that follows the last complete week of data that ends on `last_date`."""
        return self.origin_of(last_date + timedelta(self.step_days))

    def dated(self, rows: pl.DataFrame, origin: date) -> pl.DataFrame:
        """Rows that have a `lag`, with their `origin` and the first day of their week."""
        week_start = pl.lit(origin - self.dating) + pl.duration(weeks="lag")
        return rows.with_columns(origin=pl.lit(origin), week_start=week_start)

    @classmethod
    def infer(cls, dates: pl.Series) -> "Weeks":
        """Daily unless all dates share a weekday. Daily weeks end where the data does."""
        last = dates.max()
        assert isinstance(last, date)
        distinct = dates.unique()
        if len(distinct) > 1 and distinct.dt.weekday().n_unique() == 1:
            return cls(last.weekday(), is_daily=False)
        return cls((last.weekday() + 1) % 7, is_daily=True)
