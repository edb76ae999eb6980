"""The interface of every model, and the forecast that it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from model_lib import catalog
from model_lib.errors import UserError, first_line
from model_lib.features import Features, History
from model_lib.options import Options

QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
VALIDATION_WEEKS = 8
"""Two four-week horizons, as in the paper."""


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

    def map(self, change: Callable[[Tensor], Tensor]) -> "Forecast":
        parts = (self.quantiles, self.day_shares)
        quantiles, day_shares = (None if part is None else change(part) for part in parts)
        return Forecast(change(self.mean), quantiles, day_shares, self.fallbacks)

    def at(self, origins: slice = slice(None), lags: slice = slice(None)) -> "Forecast":
        return self.map(lambda values: values[:, origins, lags])

    @staticmethod
    def join(parts: "Sequence[Forecast]", axis: int) -> "Forecast":
        """Along the series (0) or the origins (1)."""

        def joined(name: str) -> Tensor | None:
            values = [getattr(part, name) for part in parts]
            return None if values[0] is None else torch.cat(values, axis)

        mean = torch.cat([part.mean for part in parts], axis)
        fallbacks = sum(part.fallbacks for part in parts)
        return Forecast(mean, joined("quantiles"), joined("day_shares"), fallbacks)


def pinball_loss(actual: Tensor, quantiles: Tensor, levels: Sequence[float] = QUANTILES) -> Tensor:
    """The mean over the quantiles, which are the last axis."""
    miss, level = actual[..., None] - quantiles, quantiles.new_tensor(levels)
    return torch.maximum(level * miss, (level - 1) * miss).mean(-1)


class Forecaster(ABC):
    """Origins are week numbers of the panel. A forecast sees no sales from its origin on."""

    reads_plan = True
    """Whether promotions bear on its forecast."""
    is_shardable = False
    """Whether any share of the series may be forecast apart from the rest, on another machine."""
    reads_totals = False
    """Whether it also forecasts each product's total, to which the regions are then scaled."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.learns = catalog.entry(name).learns

    @abstractmethod
    def predict(self, features: Features, origins: list[int], horizon: int) -> Forecast: ...

    def fit(self, features: Features, until: int, horizon: int) -> None:  # noqa: B027
        """Learn from the weeks before `until`. Called only on a model that `learns`."""

    def save(self, folder: Path) -> None:  # noqa: B027
        """Keep what was learned, in an existing folder."""

    def load(self, folder: Path) -> None:  # noqa: B027
        """Take up what `save` kept."""

    @contextmanager
    def outside_weights(self) -> Iterator[str]:
        """The hub name or the path of the maker's weights, for the block to load."""
        family = catalog.family(self.name)
        source = self.options.weights.get(family, catalog.entry(self.name).weights)
        try:
            yield source
        except (OSError, ValueError) as error:
            raise UserError(
                f'cannot load {source}; set models.weights."{family}" to a copy on this machine '
                f"({first_line(error)})"
            ) from error


class Pooled(Forecaster):
    """A model that learns from all of a project's retailers, before `fit` tunes it to one."""

    @abstractmethod
    def pretrain(self, histories: Sequence[History], horizon: int) -> None: ...
