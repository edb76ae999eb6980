"""Further training on real sales: pretraining on all retailers, or fine-tuning on one."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer

from model_lib.features.batches import make_queries, popular_series
from model_lib.lag_llama.checkpoint import Checkpoint
from model_lib.lag_llama.examples import Batch, History, make_batch, real_batches
from model_lib.lag_llama.inference import predict_batch
from model_lib.lag_llama.network import Network
from model_lib.lag_llama.training import Learner, Recipe, train

BATCH_SIZE = 64
LEARNING_RATE = 1e-3
KEPT_SHARE = 0.5
"""The result lies this far from the starting weights to the trained ones, which overfit alone."""
MEDIAN_PULL = 0.6
VALIDATION_WEEKS = 6
VALIDATION_SERIES = 512
CHECKS, PATIENCE = 5, 2
CATCH_UP_SHARE = 0.25
"""The share of the steps that is spent after validation, on every week up to the last."""


def adapt(
    start: Checkpoint, histories: Sequence[History], steps: int, horizon: int, seed: int, label: str
) -> Checkpoint:
    """A trained copy of `start`, or `start` itself if training does not improve validation."""
    if steps == 0 or not histories:
        return start
    network = copy.deepcopy(start.network)
    context = network.config.context_weeks
    catch_up = round(steps * CATCH_UP_SHARE)
    recipe = Recipe(steps - catch_up, BATCH_SIZE, LEARNING_RATE, MEDIAN_PULL)

    earlier = [replace(history, until=history.until - VALIDATION_WEEKS) for history in histories]
    validation = [_validation(history, horizon, context, seed) for history in histories]
    stopping = EarlyStopping(network, start.network, validation)
    batches = real_batches(earlier, BATCH_SIZE, horizon, context, seed)
    train(Learner(network, recipe, label), batches, [stopping])
    if stopping.best_weights is None:
        return start
    network.load_state_dict(stopping.best_weights)
    if catch_up:
        recent = replace(recipe, steps=catch_up, learning_rate=LEARNING_RATE / 2)
        batches = real_batches(histories, BATCH_SIZE, horizon, context, seed + 1)
        train(Learner(network, recent, f"{label}, latest weeks"), batches)

    seen = [h.features.panel.first_day + timedelta(7 * h.until - 1) for h in histories]
    seen += [start.trained_through] if start.trained_through else []
    about = asdict(recipe) | {"seed": seed, "validation_error_ratio": stopping.best_ratio}
    return Checkpoint(_tempered(network, start.network), max(seen), start.settings | {label: about})


class EarlyStopping(Callback):
    """Keeps the weights with the lowest validation error, and stops when it no longer falls.

    The error is of the weights as they would be kept, as a ratio to the starting weights',
    averaged over retailers.
    """

    def __init__(self, network: Network, start: Network, validation: list[Batch]) -> None:
        self.network, self.start, self.validation = network, start, validation
        self.starting_errors = self._errors()
        self.best_ratio, self.checks_since_best = 1.0, 0
        self.best_weights: dict[str, Any] | None = None

    def _errors(self) -> torch.Tensor:
        network, errors = _tempered(self.network, self.start), []
        for batch in self.validation:
            level = batch.level[..., 0]
            miss = (predict_batch(network, batch).mean - batch.week * level).abs()
            # Series were drawn by volume to the power 0.6; this makes up the rest of their weight.
            errors.append((miss / level.mean(1, keepdim=True).clamp(min=1) ** 0.6).nansum())
        return torch.stack(errors) + 1e-9

    def on_train_batch_end(
        self, trainer: Trainer, learner: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        steps = int(trainer.num_training_batches)
        if (steps - 1 - index) % -(-steps // CHECKS):
            return
        ratio = float((self._errors() / self.starting_errors).mean())
        self.checks_since_best += 1
        if ratio < self.best_ratio:
            self.best_ratio, self.checks_since_best = ratio, 0
            self.best_weights = copy.deepcopy(self.network.state_dict())
        trainer.should_stop = self.checks_since_best > PATIENCE


def _tempered(trained: Network, start: Network) -> Network:
    network = copy.deepcopy(trained).eval()
    for weights, first in zip(network.parameters(), start.parameters(), strict=True):
        weights.data.lerp_(first.data.to(weights.device), 1 - KEPT_SHARE)
    return network


def _validation(history: History, horizon: int, context_weeks: int, seed: int) -> Batch:
    """Forecasts of the last weeks alone, from origins that training has not reached."""
    features, until = history.features, history.until
    count = min(VALIDATION_SERIES, 3 * features.panel.series_count)
    rows = popular_series(features, until, count, torch.Generator().manual_seed(seed))
    offsets = torch.arange(VALIDATION_WEEKS)
    lags = torch.arange(min(horizon, VALIDATION_WEEKS)).expand(count, len(offsets), -1)
    first_origin = torch.full_like(rows, until - VALIDATION_WEEKS)
    return make_batch(
        make_queries(features, rows, first_origin, offsets, lags), context_weeks, until
    )
