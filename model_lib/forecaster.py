"""The interface of every model, and the forecast that it returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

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


class Forecaster(ABC):
    """Origins are week numbers of the panel. A forecast sees no sales from its origin on."""

    @abstractmethod
    def predict(self, features: Features, origins: list[int], horizon: int) -> Forecast: ...

    def fit(self, features: Features, until: int, horizon: int) -> None:  # noqa: B027
        """Learn from the weeks before `until`. Many models have nothing to learn."""

    def save(self, folder: Path) -> None:  # noqa: B027
        """Keep what `fit` learned, in an existing folder."""

    def load(self, folder: Path) -> None:  # noqa: B027
        """Take up what `save` kept."""
