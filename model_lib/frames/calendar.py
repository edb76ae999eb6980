"""Holidays, paydays and events, as covariates that are always known in advance."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

import holidays
import torch
from torch import Tensor

from model_lib.columns import CALENDAR_FLAGS
from model_lib.frames.grid import Grid

RUSH_DAYS = 10
"""How long before a moving feast its shopping starts."""
PAYDAY_DAYS = 4

MOVING_FEASTS = {
    "easter": {"Good Friday": 2, "Easter Sunday": 0, "Easter Monday": -1},
    "eid": {"Eid al-Fitr": 0},
}
"""For each feast, the holidays that mark it and the days from each to the feast."""


@dataclass(frozen=True)
class Calendar:
    country: str | None = None
    paydays: Sequence[int] = ()
    """Days of the month; 31 is the last day of any month."""
    events: Mapping[str, Sequence[date]] = field(default_factory=dict)
    closed_dates: Sequence[date] = ()

    def covariates(self, grid: Grid) -> dict[str, Tensor]:
        first_day = grid.first_origin - grid.weeks.dating
        days = [first_day + timedelta(offset) for offset in range(7 * grid.week_count)]

        def on_grid(marked: Collection[date]) -> Tensor:
            flags = torch.tensor([day in marked for day in days]).float()
            return flags.view(1, *grid.shape[1:], -1).mean(-1).expand(grid.shape)

        years = range(first_day.year - 1, days[-1].year + 2)
        return {name: on_grid(marked) for name, marked in self.marked_days(years).items()}

    def marked_days(self, years: range) -> dict[str, set[date]]:
        marked = {f"event_{name}": set(days) for name, days in self.events.items()}
        if self.closed_dates:
            marked["is_closed"] = set(self.closed_dates)
        if self.country:
            public = holidays.country_holidays(self.country, years=years)
            marked |= zip(CALENDAR_FLAGS, (set(public), _around(public, -7, -1)), strict=True)
            every = holidays.country_holidays(
                self.country, years=years, language="en_US", categories=public.supported_categories
            )
            for feast, markers in MOVING_FEASTS.items():
                feasts = [
                    day + timedelta(gap)
                    for name, gap in markers.items()
                    for day in every.get_named(name, lookup="startswith")
                ]
                if feasts:
                    marked[f"event_{feast}"] = _around(feasts, -RUSH_DAYS, 0)
            marked["event_black_friday"] = _around(map(_black_friday, years), 0, 3)
        if self.paydays:
            paid = (_day_of(y, m, day) for y in years for m in range(1, 13) for day in self.paydays)
            marked["event_payday"] = _around(paid, 0, PAYDAY_DAYS - 1)
        return marked


def _around(days: Iterable[date], first: int, last: int) -> set[date]:
    return {day + timedelta(offset) for day in days for offset in range(first, last + 1)}


def _black_friday(year: int) -> date:
    """The day after November's fourth Thursday."""
    return date(year, 11, 23 + (3 - date(year, 11, 1).weekday()) % 7)


def _day_of(year: int, month: int, day: int) -> date:
    month_end = date(year + month // 12, month % 12 + 1, 1) - timedelta(1)
    return month_end.replace(day=min(day, month_end.day))
