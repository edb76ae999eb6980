"""`lightgbm`: one Tweedie model for all series and lags, on the network's query features."""

from pathlib import Path
from typing import NamedTuple

import lightgbm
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
from model_lib.features.tokens import Queries
from model_lib.forecaster import Forecast, Forecaster

PARAMETERS = {
    "objective": "tweedie",
    "tweedie_variance_power": 1.2,
    "learning_rate": 0.05,
    "num_leaves": 48,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.25,
    "extra_trees": True,
    "lambda_l2": 10,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
MODEL_FILE = "lightgbm.txt"
MOST_EXAMPLES = 300_000
ORIGINS_PER_DRAW, LAGS_PER_ORIGIN = 16, 2
LARGEST_TARGET = 40


class Examples(NamedTuple):
    inputs: Tensor
    start: Tensor
    target: Tensor
    weight: Tensor


class LightGBM(Forecaster):
    learns = True
    booster: lightgbm.Booster

    def fit(self, features: Features, until: int, horizon: int) -> None:
        parts = zip(*self._examples(features, until, horizon), strict=True)
        inputs, start, target, weight = (torch.cat(part).numpy() for part in parts)
        examples = lightgbm.Dataset(inputs, target, weight=weight / weight.mean(), init_score=start)
        rounds = self.budget.lightgbm_rounds

        def report(step: lightgbm.callback.CallbackEnv) -> None:
            progress.report("Training LightGBM", step.iteration + 1, rounds)

        parameters = PARAMETERS | {"seed": self.budget.seed}
        self.booster = lightgbm.train(parameters, examples, rounds, callbacks=[report])

    def predict(self, features: Features, origins: list[int], horizon: int) -> Forecast:
        means = []
        for queries in forecast_queries(features, origins, horizon, 512):
            trees = self.booster.predict(queries.tokens().flatten(0, 2).numpy(), raw_score=True)
            log_ratio = _start(queries) + torch.tensor(trees).float().view(queries.lags.shape)
            means.append(log_ratio.exp() * queries.level[..., 0])
        return Forecast(torch.cat(means))

    def save(self, folder: Path) -> None:
        (folder / MODEL_FILE).write_text(self.booster.model_to_string())

    def load(self, folder: Path) -> None:
        text = (folder / MODEL_FILE).read_text()
        if "pandas_categorical:null" not in text[-40:]:  # the last line of a whole model
            raise DamagedModelError(f"{folder / MODEL_FILE} is not a whole LightGBM model")
        self.booster = lightgbm.Booster(model_str=text)

    def _examples(self, features: Features, until: int, horizon: int) -> list[Examples]:
        """A sample of series, origins and lags from the last three years."""
        rng = torch.Generator().manual_seed(self.budget.seed)
        reach = min(until - 1, 156)
        wanted = min(MOST_EXAMPLES, features.panel.series_count * reach * horizon)
        draws = 1 + wanted // (ORIGINS_PER_DRAW * LAGS_PER_ORIGIN)
        offsets, overhang = torch.arange(ORIGINS_PER_DRAW), ORIGINS_PER_DRAW // 2
        examples = []
        for rows in popular_series(features, until, draws, rng).split(512):
            age = torch.randint(reach + overhang, rows.shape, generator=rng)
            first_origin = until - (1 + age).clamp(min=overhang)
            lags = torch.randint(horizon, (len(rows), len(offsets), LAGS_PER_ORIGIN), generator=rng)
            is_hidden = hide_some_plans(features, (len(rows), len(offsets)), rng)
            queries = make_queries(features, rows, first_origin, offsets, lags, is_hidden)
            target = targets(queries, until).week.clamp(max=LARGEST_TARGET)
            weight = queries.level[..., 0].expand(target.shape) ** 0.3
            every = (queries.tokens(), _start(queries), target, weight)
            examples.append(Examples(*(values[~target.isnan()] for values in every)))
        return examples


def _start(queries: Queries) -> Tensor:
    """Trees cannot extrapolate, so they correct a regression that can, in logs of the level."""
    return queries.expected()[..., 1:3].mean(-1).clamp(-4, 4)
