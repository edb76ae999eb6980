"""Quantiles for product totals, and the stretch that makes intervals cover what they claim."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from model_lib.evaluation.outcomes import Outcomes
from model_lib.features.gaps import group_totals
from model_lib.forecaster import Forecast

PRIOR_CELLS = 100
"""A stretch of 1 counts for as much as this many scored weeks."""
PRIOR_TOTALS = 5
"""The starting correlation counts for far fewer, since each holds many pairs of regions."""


@dataclass(frozen=True)
class Calibration:
    correlation: float = 0.3
    """Between the errors of one product's regions."""
    region_stretch: tuple[float, float] = (1.0, 1.0)
    """Of each quantile's distance from the median: off promotion, and on."""
    product_stretch: tuple[float, float] = (1.0, 1.0)

    @classmethod
    def fit(cls, forecast: Forecast, outcomes: Outcomes) -> "Calibration":
        correlation = _correlation(forecast, outcomes, cls.correlation)
        totals = add_up(forecast, outcomes.product, correlation, outcomes.is_scored)
        return cls(
            correlation, _stretch(forecast, outcomes), _stretch(totals, outcomes.by_product())
        )

    def apply(
        self,
        forecast: Forecast,
        product: Tensor,
        is_promo: Tensor,
        is_counted: Tensor | None = None,
    ) -> dict[str, Forecast]:
        """The forecast at the region level and at the product level."""
        totals = add_up(forecast, product, self.correlation, is_counted)
        is_product_promo = group_totals(is_promo.float(), product) > 0
        return {
            "region": _stretched(forecast, is_promo, self.region_stretch),
            "product": _stretched(totals, is_product_promo, self.product_stretch),
        }


def add_up(
    forecast: Forecast, product: Tensor, correlation: float, is_counted: Tensor | None = None
) -> Forecast:
    """Means add up. Distances to the quantiles add as correlated standard deviations do."""
    counted = torch.ones_like(forecast.mean) if is_counted is None else is_counted
    mean = group_totals(forecast.mean * counted, product)
    if forecast.quantiles is None:
        return Forecast(mean)
    distance = (forecast.quantiles - forecast.mean[..., None]) * counted[..., None]
    together, apart = group_totals(distance, product), group_totals(distance**2, product)
    spread = together.sign() * (correlation * together**2 + (1 - correlation) * apart).sqrt()
    return Forecast(mean, (mean[..., None] + spread).clamp(min=0).sort(-1).values)


def _stretched(forecast: Forecast, is_promo: Tensor, stretch: tuple[float, float]) -> Forecast:
    assert forecast.quantiles is not None
    median = forecast.quantile(0.5)[..., None]
    factor = torch.where(is_promo, stretch[1], stretch[0])[..., None]
    return replace(
        forecast, quantiles=(median + factor * (forecast.quantiles - median)).clamp(min=0)
    )


def _stretch(forecast: Forecast, outcomes: Outcomes) -> tuple[float, float]:
    """The factors at which the 80% interval would have held 80% of the outcomes."""
    low, median, high = (forecast.quantile(level) for level in (0.1, 0.5, 0.9))
    miss = outcomes.actual - median
    needed = miss.abs() / torch.where(miss < 0, median - low, high - median).clamp(min=1e-6)

    def factor(is_in_segment: Tensor) -> float:
        cells = needed[is_in_segment & outcomes.is_scored & (high > low)]
        if not len(cells):
            return 1.0
        found = float(cells.kthvalue(max(1, round(0.8 * len(cells)))).values.clamp(0.6, 2.5))
        return (found * len(cells) + PRIOR_CELLS) / (len(cells) + PRIOR_CELLS)

    return factor(~outcomes.is_promo), factor(outcomes.is_promo)


def _correlation(forecast: Forecast, outcomes: Outcomes, prior: float) -> float:
    width = (forecast.quantile(0.9) - forecast.quantile(0.1)).clamp(min=1e-6)
    error = ((outcomes.actual - forecast.mean) / width).clamp(-2, 2).nan_to_num()
    regions, squares = outcomes.total(torch.ones_like(error)), outcomes.total(error**2)
    shared = (outcomes.total(error) ** 2 - squares).sum()
    found = float((shared / (squares * (regions - 1)).sum().clamp(min=1e-9)).clamp(0, 1))
    cells = int((regions > 1).sum())
    return (found * cells + prior * PRIOR_TOTALS) / (cells + PRIOR_TOTALS)
