"""Pretrain from nothing on the simulator: `python -m model_lib.lag_llama.pretrain OUT.safetensors`.

Run the same command again to resume. It needs torch, lightning, numpy and safetensors alone.
"""

import argparse
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer

from model_lib.lag_llama import head
from model_lib.lag_llama.checkpoint import Checkpoint
from model_lib.lag_llama.device import best_device
from model_lib.lag_llama.examples import simulated_batches
from model_lib.lag_llama.network import Network, NetworkConfig
from model_lib.lag_llama.training import Learner, Recipe, train


class SaveAndReport(Callback):
    """Every so many steps: save the weights and the state to resume from, and print the pace."""

    def __init__(self, checkpoint: Checkpoint, out: Path, every: int) -> None:
        self.checkpoint, self.out, self.every = checkpoint, out, every
        self.losses: list[torch.Tensor] = []
        self.since = time.monotonic()

    def on_train_batch_end(
        self, trainer: Trainer, learner: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        self.losses.append(outputs["loss"])
        if (index + 1) % self.every and index + 1 < trainer.num_training_batches:
            return
        pace = len(self.losses) * len(batch.lags) / (time.monotonic() - self.since)
        loss = torch.stack(self.losses).mean()
        print(f"step {index + 1}: loss {loss:.4f}, {pace:,.0f} series a second", flush=True)
        self.checkpoint.save(self.out)
        trainer.save_checkpoint(self.out.with_suffix(".resume"), weights_only=False)
        self.losses, self.since = [], time.monotonic()


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=16_000)
    parser.add_argument("--batch-size", type=int, default=96, help="a multiple of 32")
    parser.add_argument("--learning-rate", type=float, default=3e-3)
    parser.add_argument("--width", type=int, default=128, help="a multiple of 32")
    parser.add_argument("--layers", type=int, default=4, help="of the queries")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save-every", type=int, default=250)
    parser.add_argument("--compile", action="store_true", help="faster, given a C++ compiler")
    given = parser.parse_args(arguments)

    recipe = Recipe(given.steps, given.batch_size, given.learning_rate, 0.1, weight_decay=0.05)
    sample = next(simulated_batches(1, 1, given.seed, torch.device("cpu"), markets=1))
    config = NetworkConfig(
        history_features=sample.history.shape[-1],
        query_features=sample.queries.shape[-1],
        outputs=head.OUTPUTS,
        width=given.width,
        heads=given.width // 32,
        hidden=given.width * 5 // 2,
        query_layers=given.layers,
    )
    torch.manual_seed(given.seed)
    network = Network(config)
    if given.compile:
        network.compile()

    state, seed = given.out.with_suffix(".resume"), given.seed
    if state.exists():
        # A resumed run must not meet the same shops again.
        seed += torch.load(state, "cpu")["lr_schedulers"][0]["last_epoch"] << 16
    batches = simulated_batches(recipe.batch_size, config.context_weeks, seed, best_device())
    checkpoint = Checkpoint(network, settings={"simulator": asdict(recipe) | {"seed": given.seed}})
    saver = SaveAndReport(checkpoint, given.out, given.save_every)
    train(
        Learner(network, recipe, "Pretraining"), batches, [saver], state if state.exists() else None
    )
    state.unlink()


if __name__ == "__main__":
    main()
