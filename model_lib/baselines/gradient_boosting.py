"""`lightgbm`: one Tweedie model for all series and lags, on the network's query features."""

from pathlib import Path

import lightgbm
import numpy as np
import torch
from torch import Tensor

from model_lib import progress
from model_lib.errors import DamagedModelError
from model_lib.features import Features
from model_lib.features.batches import (
    forecast_queries,
    hide_some_plans,
    make_queries,
    popular_series,
    targets,
)
from model_lib.forecaster import Forecast, Forecaster

PARAMETERS = {
    "objective": "tweedie",
    "tweedie_variance_power": 1.2,
    "learning_rate": 0.05,
    "num_leaves": 48,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.25,
    "lambda_l2": 10,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
MOST_EXAMPLES = 300_000
ORIGINS_PER_DRAW = 16
LARGEST_TARGET = 40


class LightGBM(Forecaster):
    learns = True
    booster: lightgbm.Booster

    def fit(self, features: Features, until: int, horizon: int) -> None:
        inputs, target, weight = map(
            torch.cat, zip(*self._examples(features, until, horizon), strict=True)
        )
        examples = lightgbm.Dataset(
            inputs.numpy(), target.numpy(), weight=(weight / weight.mean()).numpy()
        )
        self.booster = lightgbm.train(
            PARAMETERS | {"seed": self.budget.seed},
            examples,
            self.budget.lightgbm_rounds,
            callbacks=[
                lambda step: progress.report(
                    "Training LightGBM", step.iteration + 1, self.budget.lightgbm_rounds
                )
            ],
        )

    def predict(self, features: Features, origins: list[int], horizon: int) -> Forecast:
        means = []
        for queries in forecast_queries(features, origins, horizon, 512):
            ratio = np.asarray(self.booster.predict(queries.tokens().flatten(0, 2).numpy()))
            means.append(
                torch.tensor(ratio).float().view(queries.lags.shape) * queries.level[..., 0]
            )
        return Forecast(torch.cat(means))

    def save(self, folder: Path) -> None:
        self.booster.save_model(folder / "lightgbm.txt")

    def load(self, folder: Path) -> None:
        path = folder / "lightgbm.txt"
        text = path.read_text() if path.exists() else ""
        if "end of parameters" not in text:
            raise DamagedModelError(f"{path} is not a whole LightGBM model")
        self.booster = lightgbm.Booster(model_str=text)

    def _examples(
        self, features: Features, until: int, horizon: int
    ) -> list[tuple[Tensor, Tensor, Tensor]]:
        """Inputs, target and weight for a sample of series, origins and lags."""
        rng = torch.Generator().manual_seed(self.budget.seed)
        reach = min(until - 1, 156)
        every_example = features.panel.series_count * reach * horizon
        draws = 1 + min(MOST_EXAMPLES, every_example) // (2 * ORIGINS_PER_DRAW)
        offsets = torch.arange(ORIGINS_PER_DRAW)
        examples = []
        for rows in popular_series(features, until, draws, rng).split(512):
            first_origin = until - 1 - torch.randint(reach + 8, rows.shape, generator=rng)
            first_origin = first_origin.clamp(max=until - ORIGINS_PER_DRAW // 2)
            lags = torch.randint(horizon, (len(rows), len(offsets), 2), generator=rng)
            is_hidden = hide_some_plans(features, (len(rows), len(offsets)), rng)
            queries = make_queries(features, rows, first_origin, offsets, lags, is_hidden)
            target = targets(queries, until).week.clamp(max=LARGEST_TARGET)
            weight = queries.level[..., 0].expand(target.shape) ** 0.3
            is_known = ~target.isnan()
            examples.append((queries.tokens()[is_known], target[is_known], weight[is_known]))
        return examples
