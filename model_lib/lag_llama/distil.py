"""Distil the weights of commit a2f6a4b, whose history passed through a full layer of its own.

`python -m model_lib.lag_llama.distil OLD.safetensors NEW.safetensors`. The queries' weights carry
over. Each attention layer, and the history that it reads, learns to give what the old one gave.
"""

import sys
from dataclasses import asdict
from itertools import cycle, islice
from pathlib import Path

import torch
from torch import Tensor, nn

from model_lib.features.batches import Batch
from model_lib.lag_llama import head
from model_lib.lag_llama.checkpoint import Checkpoint
from model_lib.lag_llama.examples import simulated_batches
from model_lib.lag_llama.layers import Block, RMSNorm, Rotation, _attend
from model_lib.lag_llama.network import Embedding, Network, NetworkConfig
from model_lib.lag_llama.training import Learner, Recipe, train

RECIPE, BATCHES = Recipe(steps=1200, batch_size=32, learning_rate=0.02, weight_decay=0.02), 300
Lesson = tuple[Tensor, Tensor, Tensor, list[tuple[Tensor, Tensor]]]


class Teacher(nn.Module):
    def __init__(self, config: dict[str, int]) -> None:
        super().__init__()
        self.embed_history = nn.Linear(config["history_features"], 128)
        self.embed_query = Embedding(config["query_features"], 320, 128)
        self.history_blocks = nn.ModuleList([Block(128, 4, 320, 4, 128)])
        self.query_blocks = nn.ModuleList(Block(128, 4, 320, 4, 128) for _ in range(4))
        self.history_norm, self.query_norm = RMSNorm(128), RMSNorm(128)
        self.output = nn.Linear(128, config["outputs"])

    @torch.no_grad()
    def forward(self, batch: Batch) -> Lesson:
        """What went into each attention layer, and what came out."""
        weeks, origins = torch.arange(batch.history.shape[1]), batch.origins[0]
        mask = _within(weeks + 1, weeks, 9)
        past = self.history_blocks[0](self.embed_history(batch.history), _turn(weeks[None]), mask)
        past, ahead, pairs = self.history_norm(past), self.embed_query(batch.queries), []
        ahead = ahead.flatten(1, 2)
        for block in self.query_blocks:
            found = _read(block, ahead, past, weeks, origins, batch.lags)
            pairs.append((ahead, found))
            ahead = ahead + found + block.feed_forward(block.feed_forward_norm(ahead + found))
        return batch.history, origins, batch.lags, pairs


def _turn(weeks: Tensor) -> Rotation:
    return Rotation(weeks, 32, pairs=8, base=200)


def _within(ends: Tensor, weeks: Tensor, span: int) -> Tensor:
    age = ends[:, None] - weeks
    return (age >= 1) & (age <= span)


def _read(
    block: Block, ahead: Tensor, past: Tensor, weeks: Tensor, origins: Tensor, lags: Tensor
) -> Tensor:
    query = block._heads(block.to_query(block.attention_norm(ahead)))
    query = _turn((origins[:, None] + lags).flatten(1))(query)
    key, value = map(block._heads, block.to_key_value(past).chunk(2, -1))
    mask = _within(origins, weeks, 56).repeat_interleave(lags.shape[2], 0)
    key, value = _turn(weeks[None])(key).transpose(1, 2), value.transpose(1, 2)
    return block.from_heads(_attend(query, key, value, mask))


class Pupil(nn.Module):
    """The parts of the network that learn."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.embed, self.norm = network.embed_history, network.history_norm
        self.blocks = nn.ModuleList(network.blocks)

    def named_parameters(self, *given, **named):  # type: ignore[no-untyped-def]
        return (each for each in super().named_parameters() if "feed_forward" not in each[0])

    def forward(self, lesson: Lesson) -> Tensor:
        history, origins, lags, pairs = lesson
        past = self.norm(self.embed(torch.cat([history[:, 1:], history[:, :-1]], -1)))
        weeks = torch.arange(1, history.shape[1])
        misses = [
            (_read(block, ahead, past, weeks, origins, lags) - found).square().mean()
            / found.var((0, 1)).mean()
            for block, (ahead, found) in zip(self.blocks, pairs, strict=True)
        ]
        return torch.stack(misses).sum()


def main(old: Path, new: Path) -> None:
    torch.manual_seed(0)
    teacher = Checkpoint.load(old, Teacher)
    batches = simulated_batches(RECIPE.batch_size, 11, torch.device("cpu"))
    sample = next(batches)
    network = Network(NetworkConfig(sample.history.shape[2], sample.queries.shape[3], head.OUTPUTS))
    kept = {
        name.replace("query_blocks", "blocks"): weights
        for name, weights in teacher.network.state_dict().items()
        if "history" not in name and "key_value" not in name
    }
    network.load_state_dict(kept, strict=False)
    lessons = [teacher.network(batch) for batch in islice(batches, BATCHES)]
    train(Learner(Pupil(network), Pupil.__call__, RECIPE, "Distilling"), cycle(lessons))
    Checkpoint(network, None, teacher.settings | {"distilled": asdict(RECIPE)}).save(new)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
