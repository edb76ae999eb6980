"""Pretrain on the simulator: `python -m model_lib.lag_llama.pretrain OUT.safetensors`.

Run the same command again to resume. It needs torch, lightning, numpy and safetensors alone.
"""

import argparse
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer

from model_lib.features.batches import Batch
from model_lib.lag_llama import head
from model_lib.lag_llama.checkpoint import Checkpoint, load_checkpoint
from model_lib.lag_llama.examples import batch_loss
from model_lib.lag_llama.network import Network, NetworkConfig
from model_lib.lag_llama.ranks import BoundDDP
from model_lib.lag_llama.simulated import simulated_batches, simulated_markets
from model_lib.lag_llama.training import Learner, Recipe, train

MEDIAN_PULL = 0.1


@dataclass(frozen=True)
class Shops:
    """Each rank, and each resumed run, meets shops of its own."""

    learner: Learner
    seed: int

    def __iter__(self) -> Iterator[Batch]:
        seed = self.seed + (self.learner.global_rank << 8)
        return simulated_batches(self.learner.recipe.batch_size, seed, self.learner.device)


class SaveAndReport(Callback):
    """Every so many steps: save the weights and the state to resume from, and print the pace."""

    def __init__(self, checkpoint: Checkpoint[Network], out: Path, every: int) -> None:
        self.checkpoint, self.out, self.every = checkpoint, out, every
        self.losses: list[torch.Tensor] = []
        self.since = time.monotonic()

    def on_train_batch_end(
        self, trainer: Trainer, learner: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        self.losses.append(outputs["loss"].clone())  # A captured graph writes over its outputs.
        if (index + 1) % self.every and index + 1 < trainer.num_training_batches:
            return
        if trainer.is_global_zero:
            series = len(self.losses) * len(batch.lags) * trainer.world_size
            pace, loss = series / (time.monotonic() - self.since), torch.stack(self.losses).mean()
            print(f"step {index + 1}: loss {loss:.4f}, {pace:,.0f} series a second", flush=True)
            self.checkpoint.save(self.out)
        trainer.save_checkpoint(self.out.with_suffix(".resume"), weights_only=False)
        self.losses, self.since = [], time.monotonic()


def main(arguments: list[str] | None = None) -> None:
    given = _parser().parse_args(arguments)
    recipe = Recipe(given.steps, given.batch_size, given.learning_rate, weight_decay=0.05)
    torch.manual_seed(given.seed)
    start = load_checkpoint(given.start) if given.start else _untrained(given.width, given.layers)
    loss: Callable[..., torch.Tensor] = partial(batch_loss, median_pull=MEDIAN_PULL)
    if given.compile:
        loss = torch.compile(loss, mode="reduce-overhead", dynamic=False)

    state, seed = given.out.with_suffix(".resume"), given.seed
    if state.exists():
        seed += torch.load(state, "cpu")["lr_schedulers"][0]["last_epoch"] << 16
    learner = Learner(start.network, loss, recipe, "Pretraining")
    checkpoint = start.after(start.network, [], {f"simulator, seed {given.seed}": asdict(recipe)})
    train(
        learner,
        Shops(learner, seed),
        [SaveAndReport(checkpoint, given.out, given.save_every)],
        state if state.exists() else None,
        devices=given.devices,
        num_nodes=given.nodes,
        strategy=BoundDDP() if given.devices * given.nodes > 1 else "auto",
    )
    state.unlink(missing_ok=True)


def _untrained(width: int, layers: int) -> Checkpoint[Network]:
    sample = next(simulated_markets(1, random.Random(0), torch.Generator()))
    config = NetworkConfig(
        history_features=sample.history.shape[-1],
        query_features=sample.queries.shape[-1],
        outputs=head.OUTPUTS,
        width=width,
        heads=width // 32,
        hidden=width * 5 // 2,
        layers=layers,
    )
    return Checkpoint(Network(config))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=16_000)
    parser.add_argument("--batch-size", type=int, default=96, help="series per device")
    parser.add_argument("--learning-rate", type=float, default=3e-3)
    parser.add_argument("--width", type=int, default=128, help="a multiple of 32")
    parser.add_argument("--layers", type=int, default=4)
    parser.add_argument("--start", type=Path, help="weights to go on from, in place of nothing")
    parser.add_argument("--seed", type=int, default=0, help="under 256")
    parser.add_argument("--save-every", type=int, default=250)
    parser.add_argument("--compile", action="store_true", help="faster, given a C++ compiler")
    parser.add_argument("--devices", type=int, default=1, help="GPUs, or CPU processes, per node")
    parser.add_argument("--nodes", type=int, default=1, help="see docs/deployment.md")
    return parser


if __name__ == "__main__":
    main()
