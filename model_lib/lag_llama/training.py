"""The Lightning training loop that pretraining and fine-tuning share."""

import logging
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR

from model_lib import progress
from model_lib.features.batches import Targets
from model_lib.lag_llama import head
from model_lib.lag_llama.device import best_device, has_fast_bf16
from model_lib.lag_llama.examples import Batch
from model_lib.lag_llama.network import Network


@dataclass(frozen=True)
class Recipe:
    steps: int
    batch_size: int
    learning_rate: float
    median_pull: float
    weight_decay: float = 0.0


class Learner(LightningModule):
    """Muon trains the hidden matrices and AdamW the rest, at one rate that rises and then falls."""

    def __init__(self, network: Network, recipe: Recipe, label: str) -> None:
        super().__init__()
        self.network, self.recipe, self.label = network.train(), recipe, label
        self.automatic_optimization = False

    def training_step(self, batch: Batch, index: int) -> Tensor:
        outputs = self.network(batch.history, batch.queries, batch.origins[0], batch.lags)
        prediction, targets = head.decode(outputs, batch.spread), Targets(batch.week, batch.days)
        loss = head.loss(prediction, batch.spread, targets, self.recipe.median_pull)
        self.manual_backward(loss)
        torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        for schedule in self.schedules:
            schedule.optimizer.step()
            schedule.step()
        self.zero_grad()
        progress.report(self.label, index + 1, self.recipe.steps)
        return loss.detach()

    def configure_optimizers(self) -> Any:
        recipe = self.recipe
        hidden: list[Tensor] = []
        rest: list[Tensor] = []
        for name, weights in self.network.named_parameters():
            (hidden if weights.dim() == 2 and not name.startswith("output") else rest).append(
                weights
            )
        optimizers = [
            torch.optim.Muon(
                hidden, recipe.learning_rate, recipe.weight_decay, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(rest, recipe.learning_rate / 3, (0.9, 0.98), weight_decay=0),
        ]
        warm_up = min(200, 1 + recipe.steps // 10)

        def rate(step: int) -> float:
            return min((step + 1) / warm_up, 1.0, 1.25 * (1 - step / recipe.steps))

        self.schedules = [LambdaLR(optimizer, rate) for optimizer in optimizers]
        return optimizers, self.schedules


def train(
    learner: Learner,
    batches: Iterable[Batch],
    callbacks: Sequence[Callback] = (),
    resume_from: Path | None = None,
) -> None:
    """Train the learner's network in place, on a GPU when there is one. It ends on the CPU."""
    device = best_device()
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        trainer = Trainer(
            accelerator=device.type,
            devices=1,
            precision="bf16-mixed" if has_fast_bf16(device) else "32-true",
            max_epochs=1,
            limit_train_batches=learner.recipe.steps,
            callbacks=list(callbacks),
            plugins=LightningEnvironment(),
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(learner, batches, ckpt_path=resume_from, weights_only=True)
    learner.network.eval()
