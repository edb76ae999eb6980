"""A stretch of weeks cut from the features of some series, with the averages that tokens use."""

import math
from functools import cached_property

import torch
from torch import Tensor

from model_lib.features.build import Features
from model_lib.features.drivers import PLANNED_VOLUME
from model_lib.features.gaps import fading_weights, shift, trailing_mean, weighted_mean
from model_lib.features.scaling import SMALLEST_LEVEL
from model_lib.panel import YEAR_DAYS, day_number

YEAR = 52
MEMORY_WEEKS = 2 * YEAR
RECENT_WEEKS = 26
LOOKBACK_WEEKS = MEMORY_WEEKS + RECENT_WEEKS + 1
"""No week further than this before an origin has any bearing on its tokens."""

ZERO_OFFSET = 0.1
"""The share of the level that is added to sales before taking their logarithm."""

WIDEST_MOVE = 4
"""A group that usually moves by more of a series' spreads than this is not one that it follows."""


class Window:
    """`length` weeks of each of `rows`, from that row's week `start`. Off the panel all is NaN."""

    def __init__(self, features: Features, rows: Tensor, start: Tensor, length: int) -> None:
        self.features, self.rows = features, rows[:, None]
        self.steps = torch.arange(length, device=rows.device)
        self.weeks = start[:, None] + self.steps
        sales, scale = features.sales[rows], features.scale[rows]
        # These reach further back than the window does, so they are worked out before cutting.
        wider = sales[..., 1:]
        usual = torch.cat([scale[..., :1], trailing_mean(wider, RECENT_WEEKS) + SMALLEST_LEVEL], -1)
        log_sales = (
            (sales + ZERO_OFFSET * usual).log().masked_fill(sales[..., :1].isnan(), torch.nan)
        )
        self.sales, self.log_sales = self._cut(sales), self._cut(log_sales)  # [series, week, level]
        surprise = _surprise(log_sales)
        self.sales_surprise = self._cut(surprise)
        self.last_year_surprise = self._cut(surprise, YEAR)
        self.is_observed = ~self.sales[..., :1].isnan()
        level, spread, self.median = self._cut(scale).split(1, -1)
        self.level, self.spread = level.nan_to_num(SMALLEST_LEVEL), spread.nan_to_num(1.0)
        self.spreads = _spreads(self.spread, self._cut(trailing_mean(surprise.abs(), RECENT_WEEKS)))
        self.drivers = relative_plan(self._cut(features.drivers[rows]), self.level)
        self.regressors = self.observed(
            with_echoes(self.drivers, shift(self.drivers, 1), self.calendar)
        )
        self.regressor_surprise = _surprise(self.regressors).nan_to_num().clamp(-6, 6)

    def _cut(self, values: Tensor, weeks_back: int = 0) -> Tensor:
        weeks = self.weeks - weeks_back
        inside = weeks.clamp(0, values.shape[1] - 1)
        cut = values[torch.arange(len(values), device=values.device)[:, None], inside]
        return cut.masked_fill_((inside != weeks)[..., None], torch.nan)

    def observed(self, values: Tensor) -> Tensor:
        return torch.where(self.is_observed, values, torch.nan)

    def decay(self, before: Tensor, half_life: float, weeks: int = MEMORY_WEEKS) -> Tensor:
        return fading_weights(before, len(self.steps), half_life, weeks)

    @cached_property
    def calendar(self) -> Tensor:
        """[series, week, 10]: two harmonics of the month, then three of the year."""
        midweek = self.weeks * 7.0 + day_number(self.features.panel.first_day) + 3
        cycles = midweek.new_tensor([12, 24, 1, 2, 4])
        angle = (midweek[..., None] % YEAR_DAYS) * cycles * (2 * math.pi / YEAR_DAYS)
        return torch.stack([angle.sin(), angle.cos()], -1).flatten(-2)

    @cached_property
    def days(self) -> Tensor:
        """[series, week, 7]: each day's sales, times seven. A weekly retailer's are unobserved."""
        volume = self.features.panel.volume
        if self.features.panel.is_daily:
            return 7 * self._cut(volume[self.rows[:, 0]])
        return volume.new_full((*self.weeks.shape, 7), torch.nan)


def relative_plan(drivers: Tensor, level: Tensor) -> Tensor:
    """The drivers, with the planned volume as a multiple of the series' level."""
    relative = drivers.clone()
    relative[..., PLANNED_VOLUME] = (drivers[..., PLANNED_VOLUME].clamp(0) / level[..., 0]).log1p()
    return relative


def with_echoes(drivers: Tensor, previous: Tensor, calendar: Tensor) -> Tensor:
    """The drivers, then last week's promotion and price (the dip), then the time of month."""
    return torch.cat([drivers, 0.5 * previous[..., :2], 0.3 * calendar[..., :4]], -1)


def _spreads(spread: Tensor, usual_move: Tensor) -> Tensor:
    """[series, week, level]: each level's unit. An infinite one hides a group that is not followed.

    In the spreads of a standing order, its category's promotions would look like upheavals.
    """
    is_unrelated = usual_move > WIDEST_MOVE * spread
    is_unrelated[..., 0] = False
    return torch.where(is_unrelated, torch.inf, spread)


def _surprise(values: Tensor) -> Tensor:
    """Each week's values less their mean over the weeks just before."""
    steps = torch.arange(values.shape[1], device=values.device)
    return values - weighted_mean(values, fading_weights(steps, len(steps), 6, RECENT_WEEKS))
