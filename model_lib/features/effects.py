"""What each driver has done to a series so far: a ridge regression at every origin."""

from dataclasses import dataclass

import torch
from torch import Tensor

RIDGE_WEEKS = 4.0
"""An estimate is pulled to zero as if by this many weeks in which the driver did nothing."""


@dataclass(frozen=True)
class Effects:
    slopes: Tensor  # [series, origin, driver, level]: change in log sales for a unit of the driver
    evidence: Tensor  # [series, origin, driver]: how much the driver has varied
    variance: Tensor  # [series, origin, level] of log sales around their recent mean
    unexplained: Tensor  # [series, origin, level]: what the drivers leave of it


def estimate_effects(drivers: Tensor, sales: Tensor, weights: Tensor) -> Effects:
    """Regress surprises in log sales on surprises in the drivers.

    `drivers` is [series, week, driver] and `sales` [series, week, level], each less its recent
    mean and zero where unobserved. `weights` is [series, origin, week], zero from the origin on.
    """
    both = torch.cat([drivers, sales], -1)
    moments = torch.stack([(both * each[..., None]).mT @ both for each in weights.unbind(1)], 1)
    count = drivers.shape[-1]
    gram, cross = moments[..., :count, :count], moments[..., :count, count:]
    weeks = weights.sum(-1, keepdim=True) + 1
    evidence = gram.diagonal(dim1=-2, dim2=-1)
    ridge = 0.25 + RIDGE_WEEKS * evidence / weeks
    slopes = torch.linalg.solve_ex(gram + ridge.diag_embed(), cross).result
    total = moments[..., count:, count:].diagonal(dim1=-2, dim2=-1)
    unexplained = (total - (slopes * cross).sum(-2)).clamp(min=0)
    return Effects(slopes, evidence, total / weeks, unexplained / weeks)
