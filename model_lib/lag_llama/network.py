"""The network: a Llama-style decoder over week tokens, with one query for each week ahead.

Queries attend to the history before their origin, and never to each other. Only they pass through
the layers, so that depth costs little at forecast time.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from model_lib.lag_llama.layers import Block, RMSNorm, Rotation, SwiGLU, in_full_precision


@dataclass(frozen=True)
class NetworkConfig:
    history_features: int
    query_features: int
    outputs: int
    width: int = 128
    heads: int = 4
    key_heads: int = 1
    hidden: int = 320
    layers: int = 4
    history_width: int = 64
    history_hidden: int = 48
    span: int = 56
    """How many weeks before its origin a query attends to."""


class Network(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.embed_history = Embedding(
            2 * config.history_features, config.history_hidden, config.history_width
        )
        self.history_norm = RMSNorm(config.history_width)
        self.embed_query = Embedding(config.query_features, config.hidden, config.width)
        self.blocks = nn.ModuleList(
            Block(config.width, config.heads, config.hidden, config.key_heads, config.history_width)
            for _ in range(config.layers)
        )
        self.query_norm = RMSNorm(config.width)
        self.output = nn.Linear(config.width, config.outputs)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, history: Tensor, queries: Tensor, origins: Tensor, lags: Tensor) -> Tensor:
        """[series, origin, lag, output].

        `history` is [series, week, feature] and `queries` [series, origin, lag, feature].
        `origins` [origin] counts weeks of `history`, and `lags` is [series, origin, lag].
        """
        # A week is read beside the one before it, which shows a promotion's start and its dip.
        past = self.embed_history(torch.cat([history[:, 1:], history[:, :-1]], -1))
        weeks = torch.arange(1, history.shape[1], device=history.device)
        memory = (self.history_norm(past), self._rotation(weeks[None]))

        age = origins.repeat_interleave(lags.shape[2])[:, None] - weeks
        mask = (age >= 1) & (age <= self.config.span)
        turn = self._rotation((origins[:, None] + lags).flatten(1))
        ahead = self.embed_query(queries.flatten(1, 2))
        for block in self.blocks:
            ahead = block(ahead, turn, mask, memory)
        return in_full_precision(self.query_norm, self.output, ahead).view(*lags.shape, -1)

    def _rotation(self, weeks: Tensor) -> Rotation:
        """Half of each head turns, so that the other half can match weeks however far apart."""
        head_size = self.config.width // self.config.heads
        return Rotation(weeks, head_size, pairs=head_size // 4, base=200)


class Embedding(nn.Module):
    def __init__(self, features: int, hidden: int, width: int) -> None:
        super().__init__()
        self.direct = nn.Linear(features, width)
        self.gated = SwiGLU(features, hidden, width)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.direct(tokens) + self.gated(tokens)
