"""The features that every model reads."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import torch
from torch import Tensor

from model_lib.columns import CENSORING_FLAGS
from model_lib.features.counterfactual import without_promotions
from model_lib.features.covariates import complete_covariates
from model_lib.features.drivers import PROMO, named_covariates, weekly_drivers
from model_lib.features.gaps import group_mean, weeks_ahead
from model_lib.features.scaling import Factors, keying_error_correction, sales_scale
from model_lib.panel import Panel, map_tensors

SALES_LEVELS = ("own", "product", "category", "retailer")


@dataclass(frozen=True)
class Planned:
    covariates: dict[str, Tensor]
    drivers: Tensor


@dataclass(frozen=True)
class Features:
    panel: Panel
    """With complete covariates, and volume that is non-negative and free of censored days."""
    sales: Tensor
    """[series, week, SALES_LEVELS]: a full week's sales, and the mean of each wider group."""
    scale: Tensor
    """[series, week, (level, spread, median)] of own sales, up to and including that week."""
    drivers: Tensor
    """[series, week, driver], as history is read."""
    plan: Planned
    """How a week being forecast is read. It differs from history only in a counterfactual."""
    recorded: Tensor
    """[series, week]: sales as reported, to score against. NaN unless every open day was."""
    factors: dict[str, Factors]
    """The scaling of each named covariate."""

    @property
    def own_sales(self) -> Tensor:
        return self.sales[..., 0]

    @property
    def is_promo(self) -> Tensor:
        """[series, week]: the share of the week on promotion; NaN where that is unknown."""
        return self.drivers[..., PROMO]

    @property
    def is_holiday(self) -> Tensor:
        """[week]: by the country's calendar, or by a covariate named `is_holiday`."""
        is_holiday = torch.zeros(self.panel.week_count, dtype=torch.bool)
        for name in self.panel.covariates.keys() & {"is_holiday", "is_public_holiday"}:
            is_holiday |= (self.panel.covariates[name] > 0).any(-1).any(0)
        return is_holiday

    def planned_promo_vol(self, origins: list[int], horizon: int) -> Tensor:
        """[series, origin, lag]: zero where none is planned."""
        planned = self.panel.covariates.get("planned_promo_vol", torch.zeros(()))
        return weeks_ahead(planned.expand_as(self.panel.volume), origins, horizon).nansum(-1)

    def has_history(self, origins: list[int]) -> Tensor:
        """[series, origin]."""
        return (~self.own_sales.isnan()).cumsum(1)[:, [origin - 1 for origin in origins]] > 0

    def without_promotions(self, since: int) -> "Features":
        """Forecasts of weeks from `since` on will be of the baseline. History stays as it was."""
        panel = without_promotions(self.panel, since)
        return replace(self, plan=Planned(panel.covariates, weekly_drivers(panel, self.factors)))

    def take(self, rows: slice | Tensor) -> "Features":
        """Some of the series. What they knew of the others is already in their features."""
        return map_tensors(self, lambda values: values[rows])


@dataclass(frozen=True)
class History:
    """A retailer's features, to be learned from in the weeks before `until`."""

    features: Features
    until: int

    @property
    def last_day(self) -> date:
        return self.features.panel.first_day + timedelta(7 * self.until - 1)


def build_features(panel: Panel, origin: int) -> Features:
    """Covariates are scaled by factors from the weeks before `origin`, a week number."""
    panel = replace(panel, covariates=complete_covariates(panel))
    factors = {
        name: Factors.of(panel.covariates[name][:, :origin]) for name in named_covariates(panel)
    }
    return scaled_features(panel, factors)


def scaled_features(panel: Panel, factors: dict[str, Factors]) -> Features:
    """Of a panel whose covariates are complete."""
    drivers = weekly_drivers(panel, factors)
    recorded = panel.volume
    if "is_closed" in panel.covariates:
        recorded = torch.where(panel.covariates["is_closed"] > 0.5, recorded.nan_to_num(), recorded)
    volume = panel.volume.clamp(min=0)
    for flag in CENSORING_FLAGS:
        if flag in panel.covariates:
            volume = volume.masked_fill(panel.covariates[flag] > 0.5, torch.nan)
    # Days that were not observed count as average days, so a short week is not a low week.
    own = volume.nanmean(-1) * volume.shape[-1]
    correction = keying_error_correction(own, drivers[..., PROMO])
    own = own * correction
    wider = [group_mean(own, group) for group in (panel.product, panel.category, panel.retailer)]
    return Features(
        panel=replace(panel, volume=volume * correction[..., None]),
        sales=torch.stack([own, *wider], -1),
        scale=sales_scale(own),
        drivers=drivers,
        plan=Planned(panel.covariates, drivers),
        recorded=recorded.sum(-1),
        factors=factors,
    )
