"""The paper's seven covariates, derived from prices and from each other where a file lacks them."""

import torch
from torch import Tensor

from model_lib.features.gaps import carry_forward, fill, shift, trailing
from model_lib.panel import Panel

PROMOTION_PRICE_RATIO = 0.95
"""Without a flag, a price below this share of the regular price is a promotion."""


def complete_covariates(panel: Panel) -> dict[str, Tensor]:
    """The panel's covariates, with every value that can be derived filled in."""
    known = dict(panel.covariates)

    def derive(name: str, values: Tensor) -> None:
        known[name] = fill(known[name], values) if name in known else values

    single, multibuy = known.get("is_single_price_promo"), known.get("is_multibuy_promo")
    if kinds := [kind for kind in (single, multibuy) if kind is not None]:
        derive("is_promo", torch.stack(kinds).amax(0))
    if "promo_strength" in known:
        derive("rel_promo_price", 1 - known["promo_strength"])
    if "price" in known:
        price = known["price"].masked_fill(known["price"] <= 0, torch.nan)
        derive("regular_price", _regular_price(price, known.get("is_promo")))
        derive("rel_promo_price", (price / known["regular_price"]).clamp(max=1))
        if "is_promo" in known:
            derive("rel_promo_price", _usual_ratio(known["rel_promo_price"], known["is_promo"]))
        known["price"] = price = fill(price, known["regular_price"] * known["rel_promo_price"])
        derive("relative_price", price / _category_median(price, panel.category))
    if "rel_promo_price" in known:
        ratio = known["rel_promo_price"]
        is_cut = torch.where(ratio.isnan(), torch.nan, (ratio < PROMOTION_PRICE_RATIO).float())
        derive("is_promo", is_cut)
        derive("promo_strength", (1 - ratio) * known["is_promo"])
        not_multibuy = 1 if multibuy is None else 1 - multibuy.nan_to_num()
        derive("is_single_price_promo", known["is_promo"] * is_cut * not_multibuy)
    return known


def _usual_ratio(ratio: Tensor, is_promo: Tensor) -> Tensor:
    """For a plan without prices: the regular price, or on promotion the last promotion's cut."""
    last_cut = carry_forward(ratio.masked_fill(~(is_promo > 0), torch.nan))
    return last_cut.masked_fill(is_promo == 0, 1.0).masked_fill(is_promo.isnan(), torch.nan)


def _regular_price(price: Tensor, is_promo: Tensor | None) -> Tensor:
    """The last price off promotion or, with no flag, the second highest of the last 13 weeks."""
    earlier = trailing(shift(price.nanmean(-1), 1), 13).nan_to_num().topk(2).values
    usual = torch.where(earlier[..., 1] > 0, earlier[..., 1], earlier[..., 0])
    regular = carry_forward(usual.masked_fill(usual == 0, torch.nan)[..., None]).fmax(price)
    if is_promo is None:
        return regular
    flagged = carry_forward(price.masked_fill(is_promo != 0, torch.nan))
    is_unflagged = is_promo.isnan() & ~price.isnan()
    return fill(flagged.masked_fill(is_unflagged, torch.nan), regular)


def _category_median(price: Tensor, category: Tensor) -> Tensor:
    """[series, week, 1]: the median of the week's prices in each series' category."""
    weekly = price.nanmean(-1)
    medians, order = torch.empty_like(weekly), category.argsort(stable=True)
    sizes = category.bincount()[category[order]]
    for size in sizes.unique().tolist():
        members = order[sizes == size].view(-1, size)
        medians[members] = weekly[members].nanmedian(1, keepdim=True).values
    return medians[..., None]
