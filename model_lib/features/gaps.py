"""Arithmetic on tensors with NaN gaps. Time is the second axis throughout."""

import torch
import torch.nn.functional as F
from torch import Tensor


def fill(values: Tensor, fallback: Tensor | float) -> Tensor:
    return torch.where(values.isnan(), fallback, values)


def shift(values: Tensor, steps: int) -> Tensor:
    """What each step held `steps` earlier."""
    padding = (0, 0) * (values.dim() - 2) + (steps, 0)
    return F.pad(values, padding, value=torch.nan)[:, : values.shape[1]]


def carry_forward(values: Tensor, limit: int | None = None) -> Tensor:
    """Fill gaps in [series, week, day] with the last value, for at most `limit` steps."""
    flat = values.flatten(1)
    steps = torch.arange(flat.shape[1], device=flat.device, dtype=torch.int32)
    source = torch.where(flat.isnan(), 0, steps).cummax(1).values
    filled = flat.gather(1, source.long())
    if limit is not None:
        filled = filled.masked_fill(steps - source > limit, torch.nan)
    return filled.view(values.shape)


def weeks_ahead(values: Tensor, origins: list[int], horizon: int) -> Tensor:
    """[series, week, ...] to [series, origin, lag, ...]."""
    weeks = [range(origin, origin + horizon) for origin in origins]
    return values[:, torch.tensor(weeks, dtype=torch.long, device=values.device)]


def trailing(values: Tensor, weeks: int) -> Tensor:
    """[series, week] to [series, week, weeks]: each week with those before it."""
    return F.pad(values, (weeks - 1, 0), value=torch.nan).unfold(1, weeks, 1)


def trailing_sum(values: Tensor, weeks: int) -> Tensor:
    running = values.nan_to_num().double().cumsum(1)
    return (running - shift(running, weeks).nan_to_num()).float()


def trailing_mean(values: Tensor, weeks: int) -> Tensor:
    return trailing_sum(values, weeks) / trailing_sum((~values.isnan()).float(), weeks)


def group_totals(values: Tensor, group: Tensor) -> Tensor:
    """[series, ...] to [group, ...]. Gaps count as zero."""
    totals = values.new_zeros(int(group.max()) + 1, *values.shape[1:])
    return totals.index_add_(0, group, values.nan_to_num())


def group_sum(values: Tensor, group: Tensor) -> Tensor:
    """For each series, the total of its group."""
    return group_totals(values, group)[group]


def group_means(values: Tensor, group: Tensor) -> Tensor:
    """[series, ...] to [group, ...], leaving out the gaps."""
    return group_totals(values, group) / group_totals((~values.isnan()).float(), group)


def group_mean(values: Tensor, group: Tensor) -> Tensor:
    """For each series, the mean of its group."""
    return group_means(values, group)[group]


def mean_of_others(values: Tensor, group: Tensor) -> Tensor:
    """For each series, the mean over the rest of its group; NaN when it stands alone.

    NaN too when most of those that were known before are not known now: past the end of a plan
    only the long promotions are listed, and they do not speak for the rest.
    """
    is_known = (~values.isnan()).float()
    others = group_sum(is_known, group) - is_known
    others = others * (others >= 0.5 * others.cummax(1).values)
    total = group_sum(values, group) - values.nan_to_num()
    return torch.where(others > 0, total / others, torch.nan)


def fading_weights(before: Tensor, length: int, half_life: float, weeks: int) -> Tensor:
    """[len(before), length] weights that fade over the `weeks` ahead of each step in `before`."""
    age = before[:, None] - torch.arange(length, device=before.device)
    # The clamp keeps far weeks out of subnormal numbers, which processors are slow at.
    return 0.5 ** ((age - 1) / half_life).clamp(0, 40) * ((age >= 1) & (age <= weeks))


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """[series, week, n] and [k, week] to [series, k, n], leaving out the gaps."""
    weights = weights.expand(len(values), -1, -1)
    return weights.bmm(values.nan_to_num()) / weights.bmm((~values.isnan()).float())
