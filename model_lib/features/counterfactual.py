"""The world without promotions, from which baselines are forecast."""

from dataclasses import replace

import torch
from torch import Tensor

from model_lib.columns import OFF_PROMOTION
from model_lib.features.drivers import named_covariates
from model_lib.features.gaps import group_mean
from model_lib.panel import Panel

SUPPORT_CORRELATION = 0.15


def without_promotions(panel: Panel, since: int) -> Panel:
    """The same panel with promotions off and regular prices back from week `since` on.

    `panel` has complete covariates. A week whose plan is unknown stays as it is.
    """
    known = panel.covariates
    if "is_promo" not in known:
        return panel
    is_ahead = torch.arange(panel.week_count)[:, None] >= since
    is_promoted = is_ahead & (known["is_promo"] > 0)
    regular: dict[str, Tensor | float] = dict(OFF_PROMOTION)
    if "regular_price" in known:
        regular["price"] = known["regular_price"]
    if "relative_price" in known and "rel_promo_price" in known:
        regular["relative_price"] = known["relative_price"] / known["rel_promo_price"].clamp(0.05)
    regular |= _supports(panel)
    switched = {
        name: torch.where(is_promoted, value, known[name])
        for name, value in regular.items()
        if name in known
    }
    return replace(panel, covariates=known | switched)


def _supports(panel: Panel) -> dict[str, float]:
    """Named covariates that come and go with a product's promotions, at their usual value without.

    A mailer or a display does. A holiday does not, since a region's other products have it too.
    """
    is_promo = panel.covariates["is_promo"].nanmean(-1)
    promoted = is_promo - group_mean(is_promo, panel.region)
    usual = {}
    for name in named_covariates(panel):
        values = panel.covariates[name].nanmean(-1)
        own = values - group_mean(values, panel.region)
        own = own - own.nanmean(1, keepdim=True)
        scale = (own.square().nanmean() * promoted.square().nanmean()).sqrt()
        is_products_own = own.abs().nanmean() > 1e-3 * values.abs().nanmean()
        if is_products_own and (own * promoted).nanmean() > SUPPORT_CORRELATION * scale:
            usual[name] = float(values[is_promo == 0].nanmedian().nan_to_num())
    return usual
