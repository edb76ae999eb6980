"""Each product's sales in all regions, as a series of its own."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from model_lib.features.build import Features, Planned, scaled_features
from model_lib.features.drivers import weekly_drivers
from model_lib.features.gaps import group_means, group_totals, shift, trailing_sum
from model_lib.panel import Panel

FEW_REGIONS = 4
"""The total of this many regions or fewer is no clearer than they are, and is not forecast."""
QUIET_WEEKS = 8
"""So long a silence takes a series out of its total, shuts a region or delists a steady seller."""


@dataclass(frozen=True)
class Totals:
    """Like for like: a region that opens, shuts or misses a day does not move the total."""

    features: Features
    """With one series for each product."""
    index: Tensor
    """[product, week]: the like-for-like total over the plain sum of its members."""
    is_member: Tensor
    """[series, week]: whether the series has been observed lately, and so is in the total."""

    @classmethod
    def of(cls, features: Features) -> "Totals":
        panel, product = features.panel, features.panel.product
        is_member = trailing_sum((~features.own_sales.isnan()).float(), QUIET_WEEKS) > 0
        level = features.scale[..., 0] * is_member
        stays = is_member & (shift(level, 1) > 0)

        def staying_share(levels: Tensor) -> Tensor:
            return group_totals(levels * stays, product) / group_totals(levels, product)

        index = (staying_share(level) / staying_share(shift(level, 1))).nan_to_num(1).cumprod(1)
        seen = group_totals(level[..., None] * ~panel.volume.isnan(), product)
        scale = (index * group_totals(level, product))[..., None] / seen
        products = torch.arange(len(index), device=index.device)
        alone = torch.zeros_like(products)
        summed = Panel(
            first_day=panel.first_day,
            volume=group_totals(panel.volume, product) * scale,
            covariates=_pooled(panel.covariates, product),
            product=products,
            region=alone,
            category=alone.scatter(0, product, panel.category),
            retailer=alone.scatter(0, product, panel.retailer),
        )
        return cls(scaled_features(summed, features.factors), index, is_member)

    def under_plan_of(self, features: Features) -> Features:
        """The totals, to be forecast under the plan of the series that they came from."""
        if features.plan.covariates is features.panel.covariates:
            return self.features
        covariates = _pooled(features.plan.covariates, features.panel.product)
        panel = replace(self.features.panel, covariates=covariates)
        plan = Planned(covariates, weekly_drivers(panel, features.factors))
        return replace(self.features, plan=plan)


def _pooled(covariates: dict[str, Tensor], product: Tensor) -> dict[str, Tensor]:
    pooled = {name: group_means(values, product) for name, values in covariates.items()}
    if "planned_promo_vol" in pooled:
        pooled["planned_promo_vol"] *= product.bincount()[:, None, None]
    return pooled
