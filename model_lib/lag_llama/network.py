"""The network: a Llama-style decoder over week tokens, read by one query for each week ahead.

History passes once through a few causal layers. Queries pass through more, attending to the
history before their origin and never to each other, so that depth costs little at forecast time.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn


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

    @property
    def context_weeks(self) -> int:
        return self.query_span + self.history_layers * (self.history_span - 1)


class Network(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.embed_history = nn.Linear(config.history_features, config.width)
        self.embed_query = QueryEmbedding(config)
        self.history_blocks = nn.ModuleList(Block(config) for _ in range(config.history_layers))
        self.history_norm = RMSNorm(config.width)
        self.query_blocks = nn.ModuleList(Block(config) for _ in range(config.query_layers))
        self.query_norm = RMSNorm(config.width)
        self.output = nn.Linear(config.width, config.outputs)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, history: Tensor, queries: Tensor, origins: Tensor, lags: Tensor) -> Tensor:
        """[series, origin, lag, output].

        `history` is [series, week, feature] and `queries` [series, origin, lag, feature].
        `origins` [origin] counts weeks of `history`, and `lags` is [series, origin, lag].
        """
        config = self.config
        weeks = torch.arange(history.shape[1], device=history.device)
        history_turn = Rotation(weeks[None], config)
        mask = _within(weeks + 1, weeks, config.history_span)
        past = self.embed_history(history)
        for block in self.history_blocks:
            past = block(past, history_turn, mask)
        memory = (self.history_norm(past), history_turn)

        query_turn = Rotation((origins[:, None] + lags).flatten(1), config)
        mask = _within(origins, weeks, config.query_span).repeat_interleave(lags.shape[2], 0)
        ahead = self.embed_query(queries.flatten(1, 2))
        for block in self.query_blocks:
            ahead = block(ahead, query_turn, mask, memory)
        # A percent of the level matters to a steady seller, which half precision would lose.
        with torch.autocast(ahead.device.type, enabled=False):
            outputs: Tensor = self.output(self.query_norm(ahead.float()))
        return outputs.view(*lags.shape, -1)


class QueryEmbedding(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.direct = nn.Linear(config.query_features, config.width)
        self.gated = SwiGLU(config.query_features, config)

    def forward(self, queries: Tensor) -> Tensor:
        embedded: Tensor = self.direct(queries) + self.gated(queries)
        return embedded


class Rotation:
    """Rotary position embedding, of half of each head, for [series or 1, token] week numbers."""

    def __init__(self, weeks: Tensor, config: NetworkConfig) -> None:
        self.pairs = config.width // config.heads // 4
        speeds = 200 ** -(torch.arange(self.pairs, device=weeks.device) / self.pairs)
        angles = weeks[:, None, :, None] * speeds
        self.cos, self.sin = angles.cos(), angles.sin()

    def __call__(self, heads: Tensor) -> Tensor:
        first, second, rest = heads.split([self.pairs, self.pairs, 2 * self.pairs], -1)
        cos, sin = self.cos.to(heads.dtype), self.sin.to(heads.dtype)
        return torch.cat([first * cos - second * sin, first * sin + second * cos, rest], -1)


class Block(nn.Module):
    """Attention to `memory`, or to the tokens themselves without one, then a feed-forward layer."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.attention_norm = RMSNorm(config.width)
        self.to_query = nn.Linear(config.width, config.width, bias=False)
        self.to_key_value = nn.Linear(config.width, 2 * config.width, bias=False)
        self.from_heads = nn.Linear(config.width, config.width, bias=False)
        self.feed_forward_norm = RMSNorm(config.width)
        self.feed_forward = SwiGLU(config.width, config)

    def forward(
        self,
        tokens: Tensor,
        turn: Rotation,
        mask: Tensor,
        memory: tuple[Tensor, Rotation] | None = None,
    ) -> Tensor:
        normed = self.attention_norm(tokens)
        source, source_turn = memory or (normed, turn)
        query = self._split(self.to_query(normed))
        key, value = map(self._split, self.to_key_value(source).chunk(2, -1))
        # Written out, since the fused kernel trains several times slower on a CPU at these lengths.
        scores = turn(query) * query.shape[-1] ** -0.5 @ source_turn(key).mT
        read = scores.masked_fill(~mask, -torch.inf).softmax(-1) @ value
        tokens = tokens + self.from_heads(read.transpose(1, 2).flatten(2))
        mixed: Tensor = self.feed_forward(self.feed_forward_norm(tokens))
        return tokens + mixed

    def _split(self, tokens: Tensor) -> Tensor:
        return tokens.view(*tokens.shape[:2], self.heads, -1).transpose(1, 2)


class SwiGLU(nn.Module):
    def __init__(self, inputs: int, config: NetworkConfig) -> None:
        super().__init__()
        self.up = nn.Linear(inputs, 2 * config.hidden, bias=False)
        self.down = nn.Linear(config.hidden, config.width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        gate, value = self.up(tokens).chunk(2, -1)
        mixed: Tensor = self.down(F.silu(gate) * value)
        return mixed


class RMSNorm(nn.RMSNorm):
    """Keeps its input's precision, so that half-precision tokens are not widened and narrowed."""

    def forward(self, x: Tensor) -> Tensor:
        return F.rms_norm(x, self.normalized_shape, self.weight.to(x.dtype), 1e-5)


def _within(ends: Tensor, weeks: Tensor, span: int) -> Tensor:
    """[end, week]: whether the week is one of the `span` before that end."""
    age = ends[:, None] - weeks
    return (age >= 1) & (age <= span)
