"""Random draws that broadcast over [shop, category, product, region, week, day]."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

AXES = "scprwd"
SHOP, CATEGORY, PRODUCT, REGION, SERIES = "s", "sc", "scp", "sr", "scpr"
WEEK, DAY = "w", "wd"


class Draws:
    """Each method takes the axes along which its draw varies, such as `PRODUCT + WEEK`."""

    def __init__(self, sizes: tuple[int, ...], rng: torch.Generator) -> None:
        self.sizes, self.rng = sizes, rng
        self.week = torch.arange(sizes[4], device=rng.device)[:, None]
        self.day = 7 * self.week + torch.arange(7, device=rng.device)
        self.zero = torch.zeros((), device=rng.device)

    def _shape(self, axes: str) -> list[int]:
        return [size if axis in axes else 1 for axis, size in zip(AXES, self.sizes, strict=True)]

    def uniform(self, axes: str, low: float = 0, high: float = 1) -> Tensor:
        unit = torch.rand(self._shape(axes), generator=self.rng, device=self.rng.device)
        return low + (high - low) * unit

    def log_uniform(self, axes: str, low: float, high: float) -> Tensor:
        return self.uniform(axes, math.log(low), math.log(high)).exp()

    def normal(self, axes: str) -> Tensor:
        return torch.randn(self._shape(axes), generator=self.rng, device=self.rng.device)

    def chance(self, axes: str, probability: float | Tensor) -> Tensor:
        return (self.uniform(axes) < probability).float()

    def trait(self, share: float, low: float, high: float) -> Tensor:
        """A quantity that this share of shops have, and that is zero in the rest."""
        return self.chance(SHOP, share) * self.uniform(SHOP, low, high)

    def habit(self, low: float, high: float, axes: str = PRODUCT, scatter: float = 0.4) -> Tensor:
        """A positive quantity that is typical of a shop, and scattered along `axes` within it."""
        return self.log_uniform(SHOP, low, high) * (scatter * self.normal(axes)).exp()

    def wander(self, axes: str, persistence: Tensor) -> Tensor:
        """A weekly AR(1) process with innovations of unit variance."""
        return fade(self.normal(axes + WEEK), persistence)

    def each_year(self, weekly: Tensor) -> Tensor:
        """The first 52 weeks, over and over."""
        return weekly[..., self.week[:, 0] % 52, :]

    def spells(self, axes: str, starts: float | Tensor, ends: float | Tensor) -> Tensor:
        """Weekly on-off runs, which start and end with the given chances."""
        start, end = self.chance(axes + WEEK, starts), self.chance(axes + WEEK, ends)
        return hold(start, start + end)


def fade(impulses: Tensor, persistence: Tensor) -> Tensor:
    """Each week's impulse plus `persistence` times last week's result, in log(weeks) steps."""
    for doubling in range(math.ceil(math.log2(impulses.shape[-2]))):
        impulses = impulses + persistence * delay(impulses, 2**doubling)
        persistence = persistence**2
    return impulses


def delay(values: Tensor, weeks: int) -> Tensor:
    return F.pad(values, (0, 0, weeks, 0))[..., : values.shape[-2], :]


def hold(values: Tensor, is_renewed: Tensor) -> Tensor:
    """Each week's value as it was drawn at the last renewal."""
    values, is_renewed = torch.broadcast_tensors(values, is_renewed)
    weeks = torch.arange(values.shape[-2], device=values.device)[:, None]
    return values.gather(-2, (weeks * (is_renewed > 0)).cummax(-2).values)
