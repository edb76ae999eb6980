"""Log demand that owes nothing to promotions: trends, seasons, holidays, paydays, weekdays."""

import math
from dataclasses import dataclass

from torch import Tensor

from model_lib.panel import YEAR_DAYS
from model_lib.simulator.draws import (
    CATEGORY,
    DAY,
    PRODUCT,
    REGION,
    SERIES,
    SHOP,
    WEEK,
    Draws,
    fade,
)


@dataclass(frozen=True)
class Holidays:
    is_holiday: Tensor
    is_ahead: Tensor
    effect: Tensor


def trends(draws: Draws, unrest: Tensor) -> Tensor:
    """Drift, level shifts and weekly shocks, at every level from the shop to the series."""
    total = draws.zero
    for axes, size in (
        (SHOP, 0.2),
        (REGION, 0.15),
        (CATEGORY, 0.35),
        (PRODUCT, 0.8),
        (SERIES, 0.6),
    ):
        memory = 1 - draws.log_uniform(SHOP, 0.01, 0.5) * draws.uniform(axes, 0.5, 1.5)
        drift = draws.wander(axes, memory) * draws.habit(0.02, 0.14, axes)
        jumps = draws.chance(axes + WEEK, draws.log_uniform(SHOP, 0.002, 0.03))
        jumps = jumps * draws.normal(axes + WEEK) * draws.habit(0.1, 0.7, axes)
        shocks = draws.normal(axes + WEEK) * draws.habit(0.03, 0.25, axes)
        shocks = shocks * (0.4 * draws.normal(axes + WEEK)).exp()
        slope = draws.normal(axes) * draws.log_uniform(SHOP, 0.0005, 0.005)
        shifts = fade(jumps, 1 - draws.log_uniform(axes, 0.002, 0.2))
        total = total + size * unrest * (drift + shifts + shocks + slope * draws.week)
    return total


def seasons(draws: Draws, day: Tensor, liveliness: Tensor) -> Tensor:
    """What repeats each year. `day` counts days from the start of some year."""
    total = draws.zero
    # Sales that are calm otherwise, such as a department's, are often mostly season.
    strength = draws.log_uniform(SHOP, 0.15, 1.6).maximum(
        draws.uniform(SHOP, 0, 1.5) * (1 - liveliness)
    )
    for axes, size in ((SHOP, 0.3), (CATEGORY, 0.6), (PRODUCT, 0.7)):
        phase = 2 * math.pi * day[:, 3:4] / YEAR_DAYS
        waves = sum(
            draws.normal(axes) / order**1.3 * (order * phase + draws.uniform(axes, 0, 7)).sin()
            for order in (1, 2, 3, 5)
        )
        pattern = waves * draws.log_uniform(axes, 0.03, 0.7)
        for peak in (draws.uniform(SHOP, 0, 365), draws.uniform(axes, 0, 365), 328, 354):
            height = (0.25 + 0.7 * draws.normal(axes)) * draws.chance(axes, 0.4)
            pattern = pattern + height * _rush(draws, day, peak, axes)
        total = total + size * (pattern + _same_week_each_year(draws, axes))
    local = 0.4 * _same_week_each_year(draws, SERIES)
    return strength * (total * (0.2 * draws.normal(SERIES)).exp() + local)


def holidays(draws: Draws, day: Tensor) -> Holidays:
    """A few fixed holidays and one that moves like Easter, each with a rush ahead of it."""
    year = (day / YEAR_DAYS).floor()
    moving = 85 + (year * 19 + draws.uniform(SHOP, 0, 30)) % 30
    fixed = [draws.uniform(SHOP, 0, 365) for _ in range(4)]
    is_holiday = is_ahead = effect = draws.zero
    for date in (moving, 358 + draws.zero, *fixed):
        wait = (date - day) % YEAR_DAYS
        today, ahead = (wait < 1).float(), ((wait >= 1) & (wait < 8)).float()
        rush = 0.12 + 0.3 * draws.normal(PRODUCT) * draws.log_uniform(CATEGORY, 0.1, 2.5)
        effect = (
            effect + ahead * rush * draws.uniform(SHOP) + today * (0.4 * draws.normal(SHOP) - 0.2)
        )
        is_holiday, is_ahead = is_holiday.maximum(today), is_ahead.maximum(ahead)
    return Holidays(is_holiday, is_ahead, effect)


def paydays(draws: Draws, day: Tensor) -> Tensor:
    phase = 24 * math.pi * day / YEAR_DAYS + draws.uniform(SHOP, -2, 1) + 0.3 * draws.normal(REGION)
    peak = (draws.uniform(SHOP, 0.5, 2.5) * (phase.cos() - 1)).exp()
    return peak * draws.habit(0.03, 0.4, scatter=0.7) * draws.chance(SHOP, 0.65)


def weekdays(draws: Draws, exposure: Tensor) -> Tensor:
    own = 0.35 * draws.normal(PRODUCT + "d") + 0.25 * draws.normal(REGION + "d")
    weather = draws.normal(REGION + DAY) * draws.log_uniform(SHOP, 0.02, 0.15)
    return (draws.normal(SHOP + "d") + own) * draws.log_uniform(
        SHOP, 0.05, 0.45
    ) + exposure * weather


def _rush(draws: Draws, day: Tensor, peak: Tensor | float, axes: str) -> Tensor:
    """It builds up to its peak more slowly than it dies away."""
    distance = (day - peak + 182) % YEAR_DAYS - 182
    width = draws.log_uniform(axes, 2.5, 25) * draws.uniform(axes, 0.15, 1) ** (distance > 0)
    return (-((distance / width) ** 2)).clamp(min=-30).exp()


def _same_week_each_year(draws: Draws, axes: str) -> Tensor:
    pattern = draws.each_year(draws.wander(axes, draws.uniform(axes, 0, 0.8)))
    return pattern * draws.habit(0.015, 0.18, axes)
