"""Models that read week tokens. The tokens are costly to make, so they share them."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from model_lib.errors import blaming
from model_lib.features import Features
from model_lib.features.batches import Batch, forecast_batches
from model_lib.features.build import Planned
from model_lib.forecaster import Forecast, Forecaster
from model_lib.lag_llama.device import best_device, on_device

SERIES_AT_ONCE = {"cpu": 256, "cuda": 8192}
"""A processor is fastest on what fits its cache, and a GPU on few, large operations."""


class TokenReader(Forecaster):
    is_shardable = True

    @abstractmethod
    def read(self, batch: Batch) -> Forecast: ...

    def predict(self, features: Features, origins: list[int], horizon: int) -> Forecast:
        return read_together([self], features, [features.plan], origins, horizon)[self.name][0]


def read_together(
    models: Sequence[TokenReader],
    features: Features,
    plans: Sequence[Planned],
    origins: list[int],
    horizon: int,
) -> dict[str, list[Forecast]]:
    """Each model's forecast under each plan, from one pass over the history.

    The tokens are made where the network runs, and the forecasts are left beside the features.
    """
    home, device = features.sales.device, best_device()
    features, plans = on_device(features, device), [on_device(plan, device) for plan in plans]
    parts: dict[str, list[Forecast]] = {model.name: [] for model in models}
    for batch in forecast_batches(features, plans, origins, horizon, SERIES_AT_ONCE[device.type]):
        for model in models:
            with blaming(model.name):
                parts[model.name].append(on_device(model.read(batch), home))

    def by_plan(forecast: Forecast) -> list[Forecast]:
        if not features.panel.is_daily:
            forecast = replace(forecast, day_shares=None)
        return [forecast.at(lags=slice(n * horizon, (n + 1) * horizon)) for n in range(len(plans))]

    return {name: by_plan(Forecast.join(each, 0)) for name, each in parts.items()}
