"""Public holidays, as covariates that are always known in advance."""

from datetime import timedelta

import holidays
import torch
from torch import Tensor

from model_lib.columns import CALENDAR_FLAGS
from model_lib.frames.grid import Grid


def holiday_covariates(grid: Grid, country: str) -> dict[str, Tensor]:
    """Whether each day is a holiday, and whether one falls in the seven days after it."""
    first_day = grid.first_origin - grid.weeks.dating
    calendar = holidays.country_holidays(country)
    days = (first_day + timedelta(offset) for offset in range(7 * grid.week_count + 7))
    is_holiday = torch.tensor([day in calendar for day in days]).float()
    flags = (is_holiday[:-7], is_holiday[1:].unfold(0, 7, 1).amax(-1))
    return {
        name: flag.view(1, grid.week_count, grid.shape[2], -1).mean(-1).expand(grid.shape)
        for name, flag in zip(CALENDAR_FLAGS, flags, strict=True)
    }
