"""Whole shops: demand put together from its parts, and the columns of their exports."""

import random
from dataclasses import dataclass
from datetime import date, timedelta

import torch
from torch import Tensor

from model_lib.columns import CALENDAR_FLAGS
from model_lib.panel import YEAR_DAYS, Panel, day_number
from model_lib.simulator import seasons, shelves
from model_lib.simulator.draws import CATEGORY, PRODUCT, REGION, SERIES, SHOP, WEEK, Draws
from model_lib.simulator.promotions import promotions

NAMED_COVARIATES = ("mailer", "display", "event", "weather", "benefit_day")
SHAPES = (
    *((2, 6, 1), (4, 12, 1), (16, 4, 1), (1, 60, 1), (1, 3, 1), (4, 6, 3), (6, 3, 3)),
    *((1, 6, 8), (4, 3, 6), (3, 2, 14), (1, 8, 24), (1, 1, 20)),
)
"""A shop's categories, products in each, and regions."""


@dataclass(frozen=True)
class Market:
    """Shops that share a size, a calendar and the columns of their exports, and nothing else."""

    shops: int
    categories: int
    products_per_category: int
    regions: int
    weeks: int
    first_day: date
    is_daily: bool
    columns: tuple[str, ...]
    daily_units: tuple[float, float] = (0.2, 500.0)
    """The range of a typical series' daily sales, from the smallest shop to the largest."""


@dataclass(frozen=True)
class Simulation:
    panel: Panel
    demand: Tensor
    """[series, week]: expected sales."""
    baseline: Tensor
    """[series, week]: expected sales had nothing been on promotion."""


def random_market(series: int, rng: random.Random) -> Market:
    """A market of about `series` series, whose exports have a random choice of columns."""
    categories, products, regions = rng.choice(SHAPES)
    chances = {
        ("is_promo",): 0.65,
        ("price",): 0.65,
        ("regular_price",): 0.15,
        ("rel_promo_price",): 0.1,
        ("is_single_price_promo", "is_multibuy_promo"): 0.15,
        ("planned_promo_vol",): 0.15,
        ("is_closed",): 0.25,
        ("is_stockout",): 0.1,
        CALENDAR_FLAGS: 0.35,
    }
    columns = [name for names, chance in chances.items() if rng.random() < chance for name in names]
    columns += rng.sample(NAMED_COVARIATES, rng.choice([0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 4]))
    return Market(
        shops=max(1, round(series / (categories * products * regions))),
        categories=categories,
        products_per_category=products,
        regions=regions,
        weeks=rng.choice([60, 70, 80, 100, 120, 140, 160, 180]),
        first_day=date(2010, 1, 1) + timedelta(rng.randrange(5000)),
        is_daily=rng.random() < 0.55,
        columns=tuple(columns),
    )


def simulate(market: Market, rng: torch.Generator) -> Simulation:
    """Every tensor is made on the generator's device."""
    sizes = (market.shops, market.categories, market.products_per_category, market.regions)
    draws = Draws((*sizes, market.weeks, 7), rng)
    day = draws.day + day_number(market.first_day) % YEAR_DAYS
    # Some shops report whole departments, whose sales are far calmer than one product's.
    liveliness = 1 - draws.trait(0.3, 0.6, 0.95)
    is_still = draws.chance(SHOP, 0.03)
    liveliness = torch.where(is_still > 0, draws.log_uniform(SHOP, 1e-3, 0.02), liveliness)
    # A calm shop's plans may still move its sales.
    sway = liveliness ** draws.uniform(SHOP, 0.3, 1.7).maximum(is_still)
    plan, holidays = promotions(draws, sway), seasons.holidays(draws, day)
    named, named_effect = _other_covariates(draws, day, holidays.is_holiday, market.columns)
    first_promotion_day = draws.uniform(SHOP, 0, 7) * draws.chance(SHOP, 0.35)

    def by_day(weekly: Tensor) -> Tensor:
        return shelves.start_midweek(weekly, first_promotion_day)

    log_demand = seasons.trends(draws, liveliness * draws.log_uniform(SHOP, 0.3, 1.7))
    log_demand = log_demand + plan.price_effect
    calendar = (
        seasons.seasons(draws, day, liveliness) + holidays.effect + seasons.paydays(draws, day)
    )
    log_demand = log_demand - log_demand.mean(-2, keepdim=True) + sway * named_effect
    log_demand = log_demand + calendar * (1 - is_still)
    size = draws.habit(*market.daily_units, scatter=0.9) * (0.4 * draws.normal(SERIES)).exp()
    size = size / (liveliness + is_still) ** 2
    is_launched, ranged = shelves.life_cycle(draws, liveliness)
    is_stockout = shelves.stock_outs(draws, liveliness)
    is_closed = (holidays.is_holiday * draws.chance(SHOP, 0.4)).maximum(
        (draws.day % 7 == draws.uniform(SHOP, 0, 7).floor()) * draws.chance(SHOP, 0.12)
    )
    log_demand = log_demand + seasons.weekdays(draws, 1 - is_still)
    unhindered = size * ranged * log_demand.clamp(-8, 5).exp()
    baseline = unhindered * (1 - is_stockout) * (1 - is_closed)
    demand = baseline * by_day(plan.lift).exp()
    is_missing = ~is_launched | shelves.reporting_gaps(draws)
    volume = shelves.count_sales(draws, demand, liveliness).masked_fill(is_missing, torch.nan)

    optimism = 0.3 * draws.normal(SHOP) + draws.normal(PRODUCT + WEEK) * draws.uniform(
        SHOP, 0.1, 0.6
    )
    planned = unhindered.mean(-1, keepdim=True) * (plan.expected_lift + optimism).exp()
    weekly = {
        "is_promo": plan.is_planned,
        "is_single_price_promo": plan.is_planned * (1 - plan.is_multibuy),
        "is_multibuy_promo": plan.is_planned * plan.is_multibuy,
        "price": plan.price,
        "regular_price": plan.regular_price,
        "rel_promo_price": (plan.price / plan.regular_price).clamp(max=1),
        "planned_promo_vol": plan.is_planned * planned,
        "mailer": plan.supports[0],
        "display": plan.supports[1],
    }
    daily = named | {"is_closed": is_closed, "is_stockout": is_stockout}
    daily |= dict(zip(CALENDAR_FLAGS, (holidays.is_holiday, holidays.is_ahead), strict=True))

    def exported(values: Tensor, is_total: bool = False) -> Tensor:
        flat = values.expand(draws.sizes).masked_fill(~is_launched, torch.nan).flatten(0, 3)
        return flat if market.is_daily else flat.mean(-1, keepdim=True) * (7 if is_total else 1)

    def numbered(axes: int) -> Tensor:
        numbers = torch.arange(torch.Size(sizes[:axes]).numel(), device=rng.device)
        return numbers.repeat_interleave(torch.Size(sizes[axes:]).numel())

    covariates = {
        name: exported(
            by_day(weekly[name]) if name in weekly else daily[name], name == "planned_promo_vol"
        )
        for name in market.columns
    }
    panel = Panel(
        first_day=market.first_day,
        volume=exported(volume, is_total=True),
        covariates=covariates,
        product=numbered(3),
        region=numbered(1) * market.regions + numbered(4) % market.regions,
        category=numbered(2),
        retailer=numbered(1),
    )
    return Simulation(panel, demand.sum(-1).flatten(0, 3), baseline.sum(-1).flatten(0, 3))


def _other_covariates(
    draws: Draws, day: Tensor, is_holiday: Tensor, columns: tuple[str, ...]
) -> tuple[dict[str, Tensor], Tensor]:
    """Covariates that a user might name, and their joint effect on log demand."""
    month_day = (day - draws.uniform(REGION, 0, 4)) % (YEAR_DAYS / 12)
    summer = (2 * torch.pi * day / YEAR_DAYS + draws.uniform(SHOP, 0, 7)).sin()
    named = {
        "event": is_holiday.maximum(draws.chance(SHOP + "wd", draws.uniform(SHOP, -0.05, 0.07))),
        "weather": 0.7 * summer + 0.4 * draws.wander(REGION, draws.uniform(SHOP, 0.2, 0.8)),
        "benefit_day": (month_day < 10).float(),
    }
    effect = draws.zero
    for name, values in named.items():
        # A shop is likelier to export what moves its sales.
        matters = draws.chance(SHOP, 0.75 if name in columns else 0.3)
        response = 0.6 + 0.5 * draws.normal(CATEGORY) + 0.5 * draws.normal(PRODUCT)
        effect = effect + values * matters * draws.log_uniform(SHOP, 0.025, 0.35) * response
    return named, effect
