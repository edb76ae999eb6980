"""Forecasting one share of the series at a time, so that machines can divide the work."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from model_lib.errors import blaming
from model_lib.features import Features
from model_lib.forecaster import Forecast, Forecaster
from model_lib.lag_llama.device import best_device
from model_lib.running.cluster import run_all
from model_lib.running.token_readers import SERIES_AT_ONCE, TokenReader, read_together

MOST_SHARDS = 128
ByPlan = dict[str, list[Forecast]]
"""Each model's forecast under each plan."""


@dataclass(frozen=True)
class Job:
    models: Sequence[Forecaster]
    versions: Sequence[Features]
    """The same history under each plan."""
    origins: list[int]
    horizon: int

    def run(self) -> ByPlan:
        features, task = self.versions[0], (self.origins, self.horizon)
        readers = [model for model in self.models if isinstance(model, TokenReader)]
        plans = [version.plan for version in self.versions]
        found = read_together(readers, features, plans, *task) if readers else {}
        for model in self.models:
            if model.name not in found:
                with blaming(model.name):
                    first = model.predict(features, *task)
                    found[model.name] = [first] + [
                        model.predict(version, *task) if model.reads_plan else first
                        for version in self.versions[1:]
                    ]
        return found

    def run_in_shards(self) -> ByPlan:
        models = [model for model in self.models if _gains_by_shards(model)]
        found = replace(self, models=[each for each in self.models if each not in models]).run()
        count, batch = self.versions[0].panel.series_count, SERIES_AT_ONCE["cpu"]
        size = batch * math.ceil(count / batch / MOST_SHARDS)
        starts = range(0, count if models else 0, size)
        shards = [_Shard(replace(self, models=models), slice(n, n + size)) for n in starts]
        parts = run_all("Forecasting", shards)
        for model in models:
            by_plan = zip(*(part[model.name] for part in parts), strict=True)
            found[model.name] = [Forecast.join(each, 0) for each in by_plan]
        return found

    def take(self, rows: slice | Tensor) -> "Job":
        return replace(self, versions=[version.take(rows) for version in self.versions])


def _gains_by_shards(model: Forecaster) -> bool:
    """A GPU here reads the tokens of all series sooner than cores or workers read their shares."""
    is_on_gpu = isinstance(model, TokenReader) and best_device().type == "cuda"
    return model.is_shardable and not is_on_gpu


@dataclass(frozen=True)
class _Shard:
    job: Job
    rows: slice

    def __call__(self) -> ByPlan:
        return self.job.take(self.rows).run()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets a copy of the rows. A slice would travel with all that it was cut from."""
        rows = torch.arange(self.job.versions[0].panel.series_count)[self.rows]
        return _Shard, (self.job.take(rows), slice(None))
