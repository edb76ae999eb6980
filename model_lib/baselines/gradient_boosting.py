"""One LightGBM model for all series and lags, on the network's query tokens.

Trees cannot extrapolate, so they correct a forecast that can: a regression's, or the network's.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import lightgbm
import torch
from torch import Tensor

from model_lib import progress
from model_lib.errors import DamagedModelError
from model_lib.features import Features
from model_lib.features.batches import LARGEST_TARGET, Batch, popular_series, training_batch
from model_lib.features.tokens import DISCOUNT_FEATURES
from model_lib.forecaster import Forecast
from model_lib.lag_llama.checkpoint import load_checkpoint
from model_lib.lag_llama.inference import predict_batch
from model_lib.options import Options
from model_lib.running.token_readers import SERIES_AT_ONCE, TokenReader

PARAMETERS = {
    "objective": "tweedie",
    "tweedie_variance_power": 1.5,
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
MOST_EXAMPLES = 160_000
ORIGINS_PER_DRAW, LAGS_PER_ORIGIN = 16, 2
HALF_LIFE_WEEKS = 40


class Examples(NamedTuple):
    inputs: Tensor  # [series, origin, lag, feature]
    start: Tensor  # [series, origin, lag]: the log of sales over level that the trees correct
    weight: Tensor  # [series, origin, lag]
    limit: Tensor | None = None  # [series, origin, lag]: how far the trees may move `start`


class LightGBM(TokenReader):
    booster: lightgbm.Booster
    may_only_raise: tuple[int, ...] = ()
    """The inputs whose rise may not lower the correction. A regression's lift needs taming."""

    def examples(self, batch: Batch) -> Examples:
        weight = batch.level[..., 0].expand(batch.lags.shape) ** 0.3
        return Examples(batch.queries, batch.expected, weight)

    def fit(self, features: Features, until: int, horizon: int) -> None:
        parts = zip(*self._sample(features, until, horizon), strict=True)
        inputs, start, weight, target = (torch.cat(part).numpy() for part in parts)
        examples = lightgbm.Dataset(
            inputs, target.clip(max=LARGEST_TARGET), weight=weight / weight.mean(), init_score=start
        )
        rounds = self.options.lightgbm_rounds

        def report(step: lightgbm.callback.CallbackEnv) -> None:
            progress.report(f"Training {self.name}", step.iteration + 1, rounds)

        rising = [int(n in self.may_only_raise) for n in range(inputs.shape[1])]
        parameters = PARAMETERS | {"seed": self.options.seed, "monotone_constraints": rising}
        self.booster = lightgbm.train(parameters, examples, rounds, callbacks=[report])

    def read(self, batch: Batch) -> Forecast:
        inputs, start, _, limit = self.examples(batch)
        rows, threads = inputs.flatten(0, 2).cpu().numpy(), torch.get_num_threads()
        trees = self.booster.predict(rows, raw_score=True, num_threads=threads)
        correction = start.new_tensor(trees).view(start.shape)
        if limit is not None:
            correction = limit * (correction / limit).tanh()
        return Forecast((start + correction).exp() * batch.level[..., 0])

    def save(self, folder: Path) -> None:
        (folder / f"{self.name}.txt").write_text(self.booster.model_to_string())

    def load(self, folder: Path) -> None:
        path = folder / f"{self.name}.txt"
        text = path.read_text()
        if "pandas_categorical:null" not in text[-40:]:  # the last line of a whole model
            raise DamagedModelError(f"{path} is not a whole LightGBM model")
        self.booster = lightgbm.Booster(model_str=text)

    def _sample(self, features: Features, until: int, horizon: int) -> Iterator[list[Tensor]]:
        """Examples and their targets from the last three years. Recent weeks weigh more."""
        rng = torch.Generator().manual_seed(self.options.seed)
        reach = min(until - 1, 156)
        wanted = min(MOST_EXAMPLES, features.panel.series_count * reach * horizon)
        draws = 1 + wanted // (ORIGINS_PER_DRAW * LAGS_PER_ORIGIN)
        offsets, overhang = torch.arange(ORIGINS_PER_DRAW), ORIGINS_PER_DRAW // 2
        for rows in popular_series(features, until, draws, rng).split(SERIES_AT_ONCE["cpu"]):
            age = torch.randint(reach + overhang, rows.shape, generator=rng)
            first_origin = until - (1 + age).clamp(min=overhang)
            lags = torch.randint(horizon, (len(rows), len(offsets), LAGS_PER_ORIGIN), generator=rng)
            batch = training_batch(features, rows, first_origin, offsets, lags, until, rng)
            inputs, start, weight, _ = self.examples(batch)
            weeks_ago = until - (first_origin[:, None, None] + offsets[:, None] + lags)
            weight = weight * 0.5 ** (weeks_ago / HALF_LIFE_WEEKS)
            yield [each[~batch.week.isnan()] for each in (inputs, start, weight, batch.week)]


class BoostedNetwork(LightGBM):
    """The shipped weights have seen no real sales, so their past errors are honest examples."""

    reads_totals = True
    # Left free, trees that fit the luck of a few promotions may sell less at a lower price.
    may_only_raise = DISCOUNT_FEATURES

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        self.network = load_checkpoint().network

    def examples(self, batch: Batch) -> Examples:
        forecast, plain = predict_batch(self.network, batch), super().examples(batch)
        mean = forecast.mean.maximum(1e-3 * batch.level[..., 0])
        start = (mean / batch.level[..., 0]).log()
        width = (forecast.quantile(0.9) - forecast.quantile(0.1)) / mean
        dissent = plain.start - start
        median = forecast.quantile(0.5) / mean
        views = [start, dissent, dissent / batch.spread[..., 0], median, width]
        inputs = torch.cat([plain.inputs, torch.stack(views, -1)], -1)
        # What trees learn from restless series must not move one that the network is sure of.
        limit = width.clamp(min=1e-3) / 2
        return Examples(inputs, start, plain.weight / width.clamp(0.08, 2.5), limit)
