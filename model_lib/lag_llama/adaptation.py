"""Further training on real sales: pretraining on all retailers, or fine-tuning on one."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import torch
from torch import Tensor

from model_lib.features import History
from model_lib.features.batches import Batch, popular_series, training_batch
from model_lib.forecaster import VALIDATION_WEEKS
from model_lib.lag_llama.checkpoint import Checkpoint
from model_lib.lag_llama.examples import batch_loss, real_batches
from model_lib.lag_llama.inference import predict_batch
from model_lib.lag_llama.network import Network
from model_lib.lag_llama.training import Learner, Recipe, train, train_while_it_helps

BATCH_SIZE = 64
LEARNING_RATE = 1e-3
KEPT_SHARE = 0.5
"""The result lies this far from the starting weights to the trained ones, which overfit alone."""
MEDIAN_PULL = 0.6
VALIDATION_SERIES = 512
CATCH_UP_SHARE = 0.25
"""The share of the steps that is spent after validation, on every week up to the last."""


def adapt(
    start: Checkpoint[Network],
    histories: Sequence[History],
    steps: int,
    horizon: int,
    seed: int,
    label: str,
) -> Checkpoint[Network]:
    """A trained copy of `start`, or `start` itself if training does not improve validation."""
    if steps == 0:
        return start
    network, loss = copy.deepcopy(start.network), partial(batch_loss, median_pull=MEDIAN_PULL)
    catch_up = round(steps * CATCH_UP_SHARE)
    recipe = Recipe(steps - catch_up, BATCH_SIZE, LEARNING_RATE)

    earlier = [replace(history, until=history.until - VALIDATION_WEEKS) for history in histories]
    validation = [_validation(history, horizon, seed) for history in histories]
    ratio = train_while_it_helps(
        Learner(network, loss, recipe, label),
        real_batches(earlier, BATCH_SIZE, horizon, seed),
        lambda: _errors(_tempered(network, start.network), validation),
    )
    if ratio >= 1:
        return start
    if catch_up:
        recent = replace(recipe, steps=catch_up, learning_rate=LEARNING_RATE / 2)
        batches = real_batches(histories, BATCH_SIZE, horizon, seed + 1)
        train(Learner(network, loss, recent, f"{label}, latest weeks"), batches)
    about = asdict(recipe) | {"seed": seed, "validation_error_ratio": ratio}
    return start.after(_tempered(network, start.network), histories, {label: about})


def _errors(network: Network, validation: list[Batch]) -> Tensor:
    errors = []
    for batch in validation:
        level = batch.level[..., 0]
        miss = (predict_batch(network, batch).mean - batch.week * level).abs()
        # Series were drawn by volume to the power 0.6; this makes up the rest of their weight.
        errors.append((miss / level.mean(1, keepdim=True).clamp(min=1) ** 0.6).nansum())
    return torch.stack(errors)


def _tempered(trained: Network, start: Network) -> Network:
    network = copy.deepcopy(trained).eval()
    for weights, first in zip(network.parameters(), start.parameters(), strict=True):
        weights.data.lerp_(first.data.to(weights.device), 1 - KEPT_SHARE)
    return network


def _validation(history: History, horizon: int, seed: int) -> Batch:
    """Forecasts of the last weeks alone, from origins that training has not reached."""
    features, until = history.features, history.until
    count = min(VALIDATION_SERIES, 3 * features.panel.series_count)
    rows = popular_series(features, until, count, torch.Generator().manual_seed(seed))
    offsets = torch.arange(VALIDATION_WEEKS)
    lags = torch.arange(min(horizon, VALIDATION_WEEKS)).expand(count, len(offsets), -1)
    first_origin = torch.full_like(rows, until - VALIDATION_WEEKS)
    return training_batch(features, rows, first_origin, offsets, lags, until)
