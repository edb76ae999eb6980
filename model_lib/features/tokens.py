"""Week tokens: one for each week of history, and one query for each week to be forecast.

A token is scaled from its own past, so it is the same whichever origins share its window.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from model_lib.features.build import Planned
from model_lib.features.drivers import FIXED_COUNT, OWN, PROMO, daily_drivers
from model_lib.features.effects import estimate_effects
from model_lib.features.gaps import fill, shift, weighted_mean
from model_lib.features.window import (
    MEMORY_WEEKS,
    RECENT_WEEKS,
    YEAR,
    ZERO_OFFSET,
    Window,
    relative_plan,
    with_echoes,
)

HALF_LIVES = (0.7, 2.5, 8.0, 30.0)
SLOW = 2
TREND_WEEKS = 8
DISCOUNT_FEATURES = (*range(42, 60), 61, 62, 63, 140, 141, 142, 172, 175, 177)
"""Where a query holds what a deeper discount raises: the cut, and the sales expected of it."""


def history_tokens(window: Window, weeks: slice) -> Tensor:
    """[series, week, feature]: what sold in each week, and under which drivers."""
    level, spread = window.level[:, weeks], window.spread[:, weeks]
    surprise = window.sales_surprise
    drivers = window.drivers[:, weeks]
    return _join(
        _squash(_log_ratio(window.sales[:, weeks, :1], level), spread),
        _squash(surprise[:, weeks], window.spreads[:, weeks]),
        _squash(window.last_year_surprise[:, weeks], window.spreads[:, weeks]),
        _squash((level / shift(window.level, TREND_WEEKS)[:, weeks]).log(), spread),
        surprise[:, weeks, :1] * 0.5,
        0.5 * _log_ratio(window.days[:, weeks], level),
        window.regressor_surprise[:, weeks, :FIXED_COUNT].asinh(),
        drivers[..., [PROMO]],
        drivers[..., :2].isnan(),
        window.is_observed[:, weeks],
        window.sales[:, weeks, :1] == 0,
        window.calendar[:, weeks],
        _size(level, spread),
    )


class Queries:
    """The weeks to forecast: [series, origin, lag], each seeing only sales before its origin.

    `origins` are steps of the window and `lags` is [series, origin, lag], of which each of `plans`
    has an equal stretch. Training passes `is_hidden` [series, origin, driver] to withhold parts of
    the plan, as a live run may lack them.
    """

    def __init__(
        self,
        window: Window,
        origins: Tensor,
        lags: Tensor,
        plans: Sequence[Planned],
        is_hidden: Tensor | None = None,
    ) -> None:
        self.window, self.origins, self.lags = window, origins, lags
        self.plans, self.is_hidden = plans, is_hidden
        self.steps = origins[:, None] + lags
        self.weeks = window.weeks[:, :1, None] + self.steps
        self.level = window.level[:, origins - 1, None]  # [series, origin, 1, 1]
        self.spread = window.spread[:, origins - 1, None]
        self.spreads = window.spreads[:, origins - 1, None, None]  # [series, origin, 1, 1, level]
        self.weights = window.decay(origins, YEAR) * window.is_observed.mT
        surprise = window.sales_surprise.nan_to_num()
        self.effects = estimate_effects(window.regressor_surprise, surprise, self.weights)

    @property
    def has_history(self) -> Tensor:
        """[series, origin, 1]: whether the series had been observed by the origin."""
        return self.weights.sum(-1, keepdim=True) > 0

    def at(self, values: Tensor, weeks_back: int = 0) -> Tensor:
        """[series, week, n] to [series, origin, lag, n] at, or before, each week to forecast."""
        rows = torch.arange(len(values), device=values.device)[:, None, None]
        steps = self.steps - weeks_back
        return values[rows, steps.clamp(min=0)].masked_fill_(steps[..., None] < 0, torch.nan)

    def tokens(self) -> Tensor:
        """[series, origin, lag, feature]."""
        parts = (
            *self._recent_sales(),
            *self._expected_sales(),
            *self._earlier_years(),
            *self._plan(),
            *self._days(),
            self.at(self.window.calendar),
            F.one_hot(self.lags.clamp(max=4), 5),
            self.lags[..., None] / 6,
            _size(self.level, self.spread),
        )
        return _join(*(part.expand(*self.lags.shape, -1) for part in parts))

    def expected(self) -> Tensor:
        """[series, origin, lag]: the regression's own log of sales over level."""
        by_half_life = (self._recent_log_sales[:, :, None] + self._lift)[..., 0].nan_to_num()
        return by_half_life[..., 1:3].mean(-1).clamp(-4, 4)

    @cached_property
    def _drivers(self) -> tuple[Tensor, Tensor]:
        """Of the week to forecast, and of the week before it."""
        return self._planned(0), self._planned(1)

    @cached_property
    def _usual(self) -> Tensor:
        return self._recent(self.window.regressors, self.origins)

    @cached_property
    def _change(self) -> Tensor:
        """[series, origin, lag, half-life, regressor]: how the week differs from recent ones."""
        regressors = with_echoes(*self._drivers, self.at(self.window.calendar))
        # An unknown driver is taken at its long-run mean: the forecast averages over the plan.
        planned = fill(regressors, self._usual[:, :, -1:])
        return (planned[:, :, :, None] - self._usual[:, :, None]).nan_to_num().clamp(-6, 6)

    @cached_property
    def _lift(self) -> Tensor:
        change = self._change
        return (change.flatten(2, 3) @ self.effects.slopes).unflatten(2, change.shape[2:4])

    @cached_property
    def _recent_log_sales(self) -> Tensor:
        recent = self._recent(self.window.log_sales, self.origins)
        own_level = (self.level * (1 + ZERO_OFFSET)).log()
        return recent - torch.cat([own_level, recent[:, :, [SLOW], 1:]], -1)

    def _planned(self, weeks_back: int) -> Tensor:
        rows = self.window.rows[..., None]
        planned = self._by_plan(lambda plan, weeks: plan.drivers[rows, weeks], weeks_back)
        drivers = relative_plan(planned, self.level)
        if self.is_hidden is None:
            return drivers
        is_ahead = (self.lags >= weeks_back)[..., None]
        return drivers.masked_fill(self.is_hidden[:, :, None] & is_ahead, torch.nan)

    def _by_plan(self, read: Callable[[Planned, Tensor], Tensor], weeks_back: int = 0) -> Tensor:
        """What `read` finds for each query in its own plan. Off the panel all is NaN."""
        weeks = self.weeks - weeks_back
        inside = weeks.clamp(0, self.window.features.panel.week_count - 1)
        found = torch.cat([*map(read, self.plans, inside.chunk(len(self.plans), 2))], 2)
        is_outside = (inside != weeks).view(*weeks.shape, *[1] * (found.dim() - 3))
        return found.masked_fill_(is_outside, torch.nan)

    def _recent(self, values: Tensor, origins: Tensor, weeks: int = MEMORY_WEEKS) -> Tensor:
        """[series, origin, half-life, n]: fading means of the weeks before each origin."""
        weights = torch.stack([self.window.decay(origins, life, weeks) for life in HALF_LIVES], 1)
        return weighted_mean(values, weights.flatten(0, 1)).unflatten(1, weights.shape[:2])

    def _recent_sales(self) -> list[Tensor]:
        """Lags, and means on and off promotion, as the series stood at the origin."""
        window, origins = self.window, self.origins
        own = window.sales[..., :1]
        promo = window.drivers[..., [PROMO]]
        split = [own.masked_fill(hide, torch.nan) for hide in (promo > 0.3, ~(promo > 0.3))]
        means = self._recent(torch.cat([own, *split], -1), origins).flatten(2)
        lags = own[:, origins[:, None] - 1 - window.steps[:4], 0]
        volumes = torch.cat([lags, means, window.median[:, origins - 1]], -1)[:, :, None]
        zeros = self._recent(window.observed((own == 0).float()), origins).mT
        weeks_seen = self.weights.sum(-1)[..., None, None]
        return [
            _squash(_log_ratio(volumes, self.level), self.spread),
            lags[:, :, None, :2].isnan(),
            means[:, :, None, -2:].isnan(),
            zeros,
            weeks_seen.log1p() / 2 - 1,
        ]

    def _expected_sales(self) -> list[Tensor]:
        """Recent log sales at each level, as they were and as they would be under the plan."""
        effects, recent, change, lift = (
            self.effects,
            self._recent_log_sales,
            self._change,
            self._lift,
        )
        shares = change[:, :, :, SLOW, :FIXED_COUNT] * effects.slopes[:, :, None, :FIXED_COUNT, 0]
        noise = torch.cat([effects.variance, effects.unexplained], -1)[:, :, None].sqrt()
        return [
            _squash(recent[:, :, None], self.spreads).flatten(3),
            _squash(recent[:, :, None] + lift, self.spreads).flatten(3),
            lift[:, :, :, SLOW, :2],
            _squash(shares, self.spread),
            (noise / self.spreads[:, :, 0].repeat(1, 1, 1, 2) + 0.05).log(),
            effects.slopes[:, :, None, :2, :2].flatten(3).mul(2).asinh(),
        ]

    def _earlier_years(self) -> list[Tensor]:
        """How sales moved from this origin to this week in earlier years, and if that holds."""
        window, slopes = self.window, self.effects.slopes
        both = torch.cat([window.log_sales, window.regressors], -1)
        sizes = [window.log_sales.shape[-1], window.regressors.shape[-1]]
        last_year, two_years = (
            self._recent(both, self.origins - years * YEAR, RECENT_WEEKS // 2) for years in (1, 2)
        )
        moves = [self.at(both, YEAR) - last_year[:, :, [life]] for life in (0, SLOW)]
        moves += [self.at(both, YEAR + off) - last_year[:, :, [SLOW]] for off in (-1, 1)]
        moves += [self.at(both, 2 * YEAR) - two_years[:, :, [life]] for life in (0, SLOW)]
        sales, drivers = torch.stack(moves, 3).split(sizes, -1)
        promoted = drivers[..., :2].nan_to_num().flatten(2, 3) @ slopes[:, :, :2]
        seasonal = sales - promoted.view(sales.shape)

        now, before = window.sales_surprise, window.last_year_surprise
        products = torch.cat([now * before, now[..., :1] * before, before**2], -1)
        moments = (self.weights @ products.nan_to_num())[:, :, None].chunk(3, -1)
        repeats = [moment / (moments[2] + 2 * self.spread**2) for moment in moments[:2]]
        return [
            _squash(seasonal, self.spreads).flatten(3),
            _squash(_log_ratio(self.at(window.sales[..., :1], YEAR), self.level), self.spread),
            sales[..., [1, 5], 0].isnan(),
            drivers[:, :, :, 1, :FIXED_COUNT].asinh(),
            *(repeat.clamp(-2, 2) for repeat in repeats),
        ]

    def _plan(self) -> list[Tensor]:
        """The week's drivers against their usual values, with what is unknown flagged."""
        (drivers, previous), usual, fixed = self._drivers, self._usual, slice(FIXED_COUNT)
        change = drivers[..., fixed] - usual[:, :, [SLOW], fixed]
        evidence = self.effects.evidence[:, :, None, fixed]
        return [
            change.asinh(),
            drivers[..., fixed].isnan(),
            drivers[..., [PROMO, OWN.index("rel_promo_price"), OWN.index("planned_promo_vol")]],
            (drivers - previous)[..., :2].asinh(),
            (drivers[..., :2] - usual[:, :, [0], :2]).asinh(),
            usual[:, :, None, :, PROMO],
            evidence.log1p() / 2,
        ]

    def _days(self) -> list[Tensor]:
        """The usual shape of the week, and how this week's drivers bend it."""
        window, features = self.window, self.window.features
        profile = weighted_mean(window.days, window.decay(self.origins, 13))[:, :, None]
        shape = _log_ratio(profile, profile.nanmean(-1, keepdim=True))

        def read(plan: Planned, weeks: Tensor) -> Tensor:
            panel = replace(features.panel, covariates=plan.covariates)
            return daily_drivers(panel, features.factors, window.rows[..., None], weeks)

        daily = self._by_plan(read)
        if self.is_hidden is not None:
            daily = daily.masked_fill(self.is_hidden[:, :, None, None], torch.nan)
        daily = (daily - daily.nanmean(-2, keepdim=True)).nan_to_num().expand(-1, -1, -1, 7, -1)
        lift = (daily * self.effects.slopes[:, :, None, None, : daily.shape[-1], 0]).sum(-1)
        holiday = daily[..., OWN.index("is_public_holiday")] / 3
        return [2 * shape, 2 * lift.asinh(), daily[..., PROMO], holiday, shape[..., :1].isnan()]


def _log_ratio(volume: Tensor, level: Tensor) -> Tensor:
    return ((volume / level + ZERO_OFFSET) / (1 + ZERO_OFFSET)).log()


def _squash(log_ratio: Tensor, spread: Tensor) -> Tensor:
    """In units of the series' spread, so that steady and spiky series look alike."""
    return (log_ratio / spread).asinh()


def _size(level: Tensor, spread: Tensor) -> Tensor:
    """The scale factors. Size matters only while it is small enough for counts to be noisy."""
    return torch.cat([level.log().clamp(-4, 8) / 3 - 1, spread.log() + 1], -1)


def _join(*parts: Tensor) -> Tensor:
    return torch.cat([part.float() for part in parts], -1).nan_to_num(0, 0, 0).clamp(-8, 8)
