"""The network: a Llama-style decoder over week tokens, read by one query for each week ahead.

History passes once through a few causal layers. Queries pass through more, attending to the
history before their origin and never to each other, so that depth costs little at forecast time.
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
    hidden: int = 320
    history_layers: int = 1
    query_layers: int = 4
    history_span: int = 9
    """How many weeks a history token attends to in each layer, its own included."""
    query_span: int = 56
    """How many weeks before its origin a query attends to."""


class Network(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        sizes = (config.width, config.heads, config.hidden)
        self.embed_history = nn.Linear(config.history_features, config.width)
        self.embed_query = QueryEmbedding(config)
        self.history_blocks = nn.ModuleList(Block(*sizes) for _ in range(config.history_layers))
        self.history_norm = RMSNorm(config.width)
        self.query_blocks = nn.ModuleList(Block(*sizes) for _ in range(config.query_layers))
        self.query_norm = RMSNorm(config.width)
        self.output = nn.Linear(config.width, config.outputs)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, history: Tensor, queries: Tensor, origins: Tensor, lags: Tensor) -> Tensor:
        """[series, origin, lag, output].

        `history` is [series, week, feature] and `queries` [series, origin, lag, feature].
        `origins` [origin] counts weeks of `history`, and `lags` is [series, origin, lag].
        """
        span = self.config.history_span
        weeks = torch.arange(history.shape[1], device=history.device)
        past = self.embed_history(history)
        for block in self.history_blocks:
            # The earliest weeks are there to be read by later ones, and go no further themselves.
            memory = (block.attention_norm(past), self._rotation(weeks[None]))  # type: ignore[operator]
            mask, weeks = _within(weeks[span - 1 :] + 1, weeks, span), weeks[span - 1 :]
            past = block(past[:, span - 1 :], self._rotation(weeks[None]), mask, memory)
        memory = (self.history_norm(past), self._rotation(weeks[None]))

        query_turn = self._rotation((origins[:, None] + lags).flatten(1))
        mask = _within(origins, weeks, self.config.query_span).repeat_interleave(lags.shape[2], 0)
        ahead = self.embed_query(queries.flatten(1, 2))
        for block in self.query_blocks:
            ahead = block(ahead, query_turn, mask, memory)
        return in_full_precision(self.query_norm, self.output, ahead).view(*lags.shape, -1)

    def _rotation(self, weeks: Tensor) -> Rotation:
        """Half of each head turns, so that the other half can match weeks however far apart."""
        head_size = self.config.width // self.config.heads
        return Rotation(weeks, head_size, pairs=head_size // 4, base=200)


class QueryEmbedding(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.direct = nn.Linear(config.query_features, config.width)
        self.gated = SwiGLU(config.query_features, config.hidden, config.width)

    def forward(self, queries: Tensor) -> Tensor:
        return self.direct(queries) + self.gated(queries)


def _within(ends: Tensor, weeks: Tensor, span: int) -> Tensor:
    """[end, week]: whether the week is one of the `span` before that end."""
    age = ends[:, None] - weeks
    return (age >= 1) & (age <= span)
