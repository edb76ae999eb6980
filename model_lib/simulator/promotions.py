"""Promotions and prices: what the plan says, and what they do to log demand."""

from dataclasses import dataclass

import torch
from torch import Tensor

from model_lib.simulator.draws import (
    CATEGORY,
    PRODUCT,
    REGION,
    SERIES,
    SHOP,
    WEEK,
    Draws,
    delay,
    fade,
    hold,
)


@dataclass(frozen=True)
class Promotions:
    """Weekly values. `lift` vanishes without promotions; `price_effect` is of the regular price."""

    is_planned: Tensor
    is_multibuy: Tensor
    price: Tensor
    regular_price: Tensor
    supports: tuple[Tensor, Tensor]
    expected_lift: Tensor
    lift: Tensor
    price_effect: Tensor


def promotions(draws: Draws, sway: Tensor) -> Promotions:
    is_on = _calendar(draws)
    is_new = (is_on != delay(is_on, 1)) + draws.chance(PRODUCT + WEEK, draws.uniform(SHOP, 0, 0.7))

    def each_promotion(scatter: Tensor) -> Tensor:
        weekly = draws.normal(PRODUCT + WEEK) + 0.3 * draws.normal(SERIES + WEEK)
        return (scatter * hold(weekly, is_new)).exp()

    depth = draws.habit(0.07, 0.3, scatter=0.3) * each_promotion(draws.uniform(SHOP, 0.1, 0.7))
    depth = depth * _policy(draws) ** 0.5
    # Many shops return to a few price points.
    step = draws.uniform(PRODUCT, 0.06, 0.16)
    depth = torch.where(draws.chance(SHOP, 0.4) > 0, (depth / step).ceil() * step, depth)
    depth = is_on * depth.clamp(max=0.65) * draws.chance(PRODUCT, 0.92)
    is_multibuy = is_on * hold(draws.chance(PRODUCT + WEEK, draws.uniform(SHOP, -0.3, 0.6)), is_new)
    supports = (_support(draws, is_on, is_new), _support(draws, is_on, is_new))

    elasticity = draws.habit(0.8, 4.2, scatter=0.3) * (0.12 * draws.normal(SERIES)).exp()
    # A small cut may pass unnoticed, and an advertised one is noticed more.
    cut = -(1 - depth).log()
    cut = cut * (cut / 0.25 + 1e-3) ** draws.uniform(SHOP, -0.2, 0.5)
    noticed = 1 - draws.trait(0.5, 0, 0.7) * (1 - supports[0].maximum(supports[1]))
    expected = (is_on * draws.habit(0.05, 0.8) + elasticity * cut) * noticed
    expected = expected + is_multibuy * 0.25 * draws.normal(SHOP)
    for support in supports:
        gain = draws.habit(0.12, 1.0) + elasticity * cut * draws.trait(0.6, 0, 0.5)
        expected = expected + support * gain * draws.chance(SHOP, 0.85)
    expected = sway**2 * expected
    luck = each_promotion(draws.uniform(SHOP, 0.03, 0.33))
    lift = _saturated(expected * _appetite(draws, is_on) * luck)

    log_regular = _repricing(draws)
    regular_price = (
        log_regular + 1 + 0.6 * draws.normal(PRODUCT) + 0.04 * draws.normal(REGION)
    ).exp()
    # Shoppers get used to a price.
    log_felt = log_regular - draws.trait(0.5, 0, 1) * 0.1 * fade(log_regular, 0.9 + draws.zero)
    receipts = 0.03 * draws.chance(SHOP, 0.3) * draws.normal(SERIES + WEEK)
    return Promotions(
        is_planned=_as_recorded(draws, is_on),
        is_multibuy=is_multibuy,
        price=regular_price * (1 - depth) * receipts.exp(),
        regular_price=regular_price,
        supports=supports,
        expected_lift=_saturated(expected),
        lift=lift + _aftermath(draws, lift) * (1 - is_on) - _taken_by_rivals(draws, lift),
        price_effect=-log_felt * elasticity * draws.uniform(SHOP, 0.1, 0.9) * sway,
    )


def _saturated(lift: Tensor) -> Tensor:
    """Nearly unchanged up to a tenfold rise in sales, and never past a hundredfold."""
    return lift / (1 + (lift / 4.6) ** 4) ** 0.25


def _repricing(draws: Draws) -> Tensor:
    """The log of the regular price: small steps, and in some shops months at a lower price."""
    is_repriced = draws.chance(PRODUCT + WEEK, draws.log_uniform(SHOP, 0.005, 0.15))
    steps = (is_repriced * (0.01 + 0.06 * draws.normal(PRODUCT + WEEK))).cumsum(-2)
    is_rolled_back = draws.spells(PRODUCT, draws.trait(0.35, 0.005, 0.04), 0.1)
    return steps - is_rolled_back * hold(draws.uniform(PRODUCT + WEEK, 0, 0.4), 1 - is_rolled_back)


def _policy(draws: Draws) -> Tensor:
    """How keenly each product is promoted, which in some shops changes a few times a year."""
    is_revised = draws.chance(PRODUCT + WEEK, 0.03)
    return (hold(draws.normal(PRODUCT + WEEK), is_revised) * draws.trait(0.5, 0.1, 0.9)).exp()


def _aftermath(draws: Draws, lift: Tensor) -> Tensor:
    """Full larders make a dip of a week or several, and a display left standing makes a tail."""
    memory = draws.trait(0.4, 0, 0.8)
    dip = (1 - memory) ** 0.5 * fade(delay(lift, 1), memory) * draws.trait(0.6, 0, 0.2)
    return delay(lift, 1) * draws.trait(0.25, 0, 0.3) - dip


def _taken_by_rivals(draws: Draws, lift: Tensor) -> Tensor:
    """Leading brands take more than their share, and some products have more to lose."""
    clout = (draws.normal(PRODUCT) * draws.uniform(SHOP)).exp()
    others = clout.sum(2, keepdim=True) - clout + 1e-3
    rivals = ((clout * lift).sum(2, keepdim=True) - clout * lift) / others
    return rivals * draws.trait(0.7, 0, 0.8) * draws.uniform(PRODUCT, 0.3, 1.7)


def _appetite(draws: Draws, is_on: Tensor) -> Tensor:
    """Promotions wear out as they run and repeat, and their pull drifts over the months."""
    memory = draws.uniform(SHOP, 0, 0.8)
    fatigue = (1 - memory) * fade(delay(is_on, 1), memory)
    drift = 0.25 * draws.wander(PRODUCT, draws.uniform(SHOP, 0.9, 0.97))
    wear = 1 - fatigue * draws.trait(0.75, 0, 0.55)
    return 1.1 * wear * (drift * draws.trait(0.75, 0, 0.3)).exp()


def _calendar(draws: Draws) -> Tensor:
    """Mostly chain-wide runs: some on a cycle, shared by a category or a shop, local, or yearly."""
    starts = (draws.habit(0.04, 0.45, scatter=0.6) * _policy(draws)).clamp(max=0.6)
    ends = draws.uniform(SHOP, 0.15, 1.1) * draws.uniform(PRODUCT, 0.7, 1.3)
    period = draws.uniform(PRODUCT, 3, 10).floor()
    cycle = (draws.week + draws.uniform(PRODUCT, 0, 9).floor()) % period < draws.uniform(
        SHOP, 0.5, 2
    )
    is_on = draws.spells(PRODUCT, starts, ends)
    for share, other in (
        (draws.chance(PRODUCT, 0.12), cycle.float()),
        (draws.chance(PRODUCT, draws.uniform(SHOP, -0.5, 0.8)), draws.spells(CATEGORY, 0.15, 0.5)),
        (draws.chance(SERIES, draws.uniform(SHOP, -0.5, 0.7)), draws.spells(SERIES, starts, ends)),
        (draws.chance(SHOP, 0.06), draws.spells(SHOP, draws.uniform(SHOP, 0.1, 0.9), 0.8)),
    ):
        is_on = torch.where(share > 0, other, is_on)
    is_yearly = draws.chance(PRODUCT, draws.trait(0.25, 0.3, 1.5))
    is_on = torch.where(is_yearly > 0, draws.each_year(is_on), is_on)
    return is_on * draws.chance(PRODUCT, 0.9) * draws.chance(SHOP, 0.9)


def _support(draws: Draws, is_on: Tensor, is_new: Tensor) -> Tensor:
    """A mailer or a display, in some share of the stores: behind a promotion, or on its own."""
    backed = is_on * hold(draws.chance(PRODUCT + WEEK, draws.uniform(SHOP, 0.2, 1.0)), is_new)
    is_over = draws.chance(PRODUCT + WEEK, draws.trait(0.4, 0.3, 1)) * (is_new == 0)
    backed = backed * (1 - is_over)
    alone = draws.spells(PRODUCT, draws.log_uniform(SHOP, 0.002, 0.1), 0.5)
    share = 1 - draws.chance(SHOP, 0.5) * draws.uniform(PRODUCT + WEEK) ** 2
    return backed.maximum(alone * draws.chance(SHOP, 0.5)) * share


def _as_recorded(draws: Draws, is_on: Tensor) -> Tensor:
    """Plans miss some promotions, and list some that ran late or never ran."""
    carelessness = draws.uniform(SHOP, -0.3, 0.3)
    missed = draws.chance(PRODUCT + WEEK, carelessness)
    cancelled = draws.chance(PRODUCT + WEEK, carelessness / 3)
    early = draws.chance(PRODUCT + WEEK, carelessness / 2) * is_on.roll(-1, -2)
    return (is_on * (1 - missed)).maximum(cancelled).maximum(early)
