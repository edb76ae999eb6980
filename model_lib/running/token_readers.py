"""Models that read week tokens. The tokens are costly to make, so they share them."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from model_lib.errors import blaming
from model_lib.features import Features
from model_lib.features.batches import Batch, forecast_batches
from model_lib.features.build import Planned
from model_lib.forecaster import Forecast, Forecaster

BATCH_SIZE = 256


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
    """Each model's forecast under each plan, from one pass over the history."""
    parts: dict[str, list[Forecast]] = {model.name: [] for model in models}
    for batch in forecast_batches(features, plans, origins, horizon, BATCH_SIZE):
        for model in models:
            with blaming(model.name):
                parts[model.name].append(model.read(batch))

    def by_plan(forecast: Forecast) -> list[Forecast]:
        if not features.panel.is_daily:
            forecast = replace(forecast, day_shares=None)
        return [forecast.at(lags=slice(n * horizon, (n + 1) * horizon)) for n in range(len(plans))]

    return {name: by_plan(Forecast.join(each, 0)) for name, each in parts.items()}
