"""The interface of every model, and the forecast that it returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from model_lib.catalog import Budget
from model_lib.features import Features

QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Forecast:
    mean: Tensor
    """[series, origin, lag]: the week's expected sales."""
    quantiles: Tensor | None = None
    """[series, origin, lag, QUANTILES], where the model has them."""
    day_shares: Tensor | None = None
    """[series, origin, lag, day]: how the week divides, where the model knows."""
    fallbacks: int = 0
    """How many series were too short for the model, and got their recent mean."""

    def quantile(self, level: float) -> Tensor:
        assert self.quantiles is not None
        return self.quantiles[..., QUANTILES.index(level)]

    def at(self, origins: slice) -> "Forecast":
        parts = (self.quantiles, self.day_shares)
        quantiles, day_shares = (None if part is None else part[:, origins] for part in parts)
        return Forecast(self.mean[:, origins], quantiles, day_shares)

    @staticmethod
    def join(origins: "list[Forecast]") -> "Forecast":
        """The means and quantiles of successive origins, as one forecast."""
        quantiles = [each.quantiles for each in origins if each.quantiles is not None]
        return Forecast(torch.cat([each.mean for each in origins], 1), torch.cat(quantiles, 1))


class Forecaster(ABC):
    """Origins are week numbers of the panel. A forecast sees no sales from its origin on."""

    learns = False
    """Whether `fit` does anything, and so leaves something to `save`."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget

    @abstractmethod
    def predict(self, features: Features, origins: list[int], horizon: int) -> Forecast: ...

    def fit(self, features: Features, until: int, horizon: int) -> None:  # noqa: B027
        """Learn from the weeks before `until`. Many models have nothing to learn."""

    def save(self, folder: Path) -> None:  # noqa: B027
        """Keep what `fit` learned, in an existing folder."""

    def load(self, folder: Path) -> None:  # noqa: B027
        """Take up what `save` kept."""
