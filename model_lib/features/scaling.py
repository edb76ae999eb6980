"""Robust scaling by median and interquartile range, safe when that range is zero."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from model_lib.features.gaps import shift, trailing, trailing_mean, trailing_sum

SCALE_WEEKS = 26
SMALLEST_LEVEL = 1e-3
SERIES_AT_ONCE = 512
"""Sorting every week's past takes a hundred times the memory of the sales."""


@dataclass(frozen=True)
class Factors:
    """How one covariate is centred and scaled, for all of a retailer's series."""

    median: float
    spread: float

    @classmethod
    def of(cls, history: Tensor) -> "Factors":
        """A flag is left as it is. Where the IQR collapses, the mean deviation stands in."""
        if ((history == 0) | (history == 1) | history.isnan()).all():
            return cls(0.0, 1.0)
        known = history[~history.isnan()]
        ordered = _sorted(known[:: 1 + len(known) // 200_000])
        last = len(ordered) - 1
        lower, median, upper = (ordered[round(last * share)] for share in (0.25, 0.5, 0.75))
        deviation = (ordered[: max(last, 1)] - median).abs().mean()
        return cls(float(median), float(max(upper - lower, deviation)) or 1.0)

    def scale(self, values: Tensor) -> Tensor:
        return ((values - self.median) / self.spread).asinh()


def sales_scale(sales: Tensor) -> Tensor:
    """[series, week] to [series, week, (level, spread, median)], from that week and earlier ones.

    The level is a mean whose largest week is held within three IQRs of the upper quartile, so it
    is positive for intermittent sales, where the median is not, and no single week sets it.
    The spread is the IQR over the level; where the IQR collapses, the mean deviation stands in.
    """
    if len(sales) > SERIES_AT_ONCE and sales.is_cpu:
        return torch.cat([*map(sales_scale, sales.split(SERIES_AT_ONCE))])
    ordered = _sorted(trailing(sales, SCALE_WEEKS).nan_to_num(torch.inf, torch.inf))
    count = trailing_sum((~sales.isnan()).float(), SCALE_WEEKS)[..., None]
    last = (count - 1).clamp(min=0)
    ranks = torch.cat([last * 0.25, last * 0.5, last * 0.75, (last - 1).clamp(min=0)], -1)
    picked = ordered.gather(-1, ranks.round().long()).nan_to_num(posinf=0.0)
    lower, median, upper, runner_up = picked.split(1, -1)
    ceiling = torch.maximum(upper + 3 * (upper - lower), runner_up)
    weight = (ordered < torch.inf) / count.clamp(min=1)
    held = ordered.minimum(ceiling)
    # The long-run share keeps a level for a product that is out of season or out of stock.
    long_run = trailing_mean(sales, 104).nan_to_num()[..., None]
    mean = (held * weight).sum(-1, keepdim=True)
    level = mean.maximum(0.05 * long_run).clamp(min=SMALLEST_LEVEL)
    deviation = ((held - median).abs() * weight).sum(-1, keepdim=True) + (level - mean)
    spread = (upper - lower).maximum(deviation) / level + 0.5 / count.clamp(min=0.5)
    return torch.cat([level, spread.clamp(max=1.0), median], -1)


def keying_error_correction(sales: Tensor, is_promo: Tensor) -> Tensor:
    """[series, week] factors that bring an unbelievable week down to the year's record.

    Unbelievable is ten times the record, or a hundred times on promotion, once four weeks have
    sold. The record includes such weeks, so a real change of level is doubted only once.
    """
    earlier = shift(sales, 1).nan_to_num()
    record = trailing(earlier, 52).nan_to_num().amax(-1)
    limit = record * torch.where(is_promo > 0, 100, 10) + 10
    is_error = (sales > limit) & (trailing_sum((earlier > 0).float(), 52) >= 4)
    return torch.where(is_error, record / sales, 1.0)


def _sorted(values: Tensor) -> Tensor:
    """Along the last axis. On a processor numpy sorts ten times as fast as torch."""
    return torch.from_numpy(np.sort(values.numpy())) if values.is_cpu else values.sort().values
