"""Llama's layers: attention with rotary positions, RMSNorm and SwiGLU."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Rotation:
    """Rotary position embedding for [series or 1, token] positions.

    The first `pairs` numbers of each head turn with the next `pairs`, and the rest stay.
    """

    def __init__(self, positions: Tensor, head_size: int, pairs: int, base: float) -> None:
        speeds = base ** -(torch.arange(pairs, device=positions.device) / pairs)
        angles = positions[..., None, None] * F.pad(speeds.repeat(2), (0, head_size - 2 * pairs))
        self.cos, self.sin = angles.cos(), angles.sin()
        ones = F.pad(torch.ones_like(speeds), (0, head_size - 2 * pairs))
        self.quarter_turn = ones.diag(pairs) - ones.diag(-pairs)

    def __call__(self, heads: Tensor) -> Tensor:
        """[series, token, head, size]. A product swaps the halves far faster than slices do."""
        cos, sin, turn = (each.to(heads.dtype) for each in (self.cos, self.sin, self.quarter_turn))
        return torch.addcmul(heads * cos, heads @ turn, sin)


class KeyValueCache:
    """One layer's keys and values, [series, head, position, size], for decoding step by step."""

    def __init__(self, length: int) -> None:
        self.length = length
        self.held: list[Tensor] = []

    def write(self, position: int, key: Tensor, value: Tensor) -> list[Tensor]:
        """Store new tokens from that position on, and return all up to the last of them."""
        if position == 0:
            shape = (*key.shape[:2], self.length, key.shape[3])
            self.held = [key.new_empty(shape), value.new_empty(shape)]
        end = position + key.shape[2]
        for held, new in zip(self.held, (key, value), strict=True):
            held[:, :, position:end] = new
        return [held[:, :, :end] for held in self.held]

    def fork(self, paths: int) -> None:
        self.held = [held.repeat_interleave(paths, 0) for held in self.held]


class Block(nn.Module):
    """Attention to `memory`, or to the tokens themselves without one, then a feed-forward layer.

    With fewer `key_heads` than `heads`, groups of heads share their keys and values.
    """

    def __init__(
        self, width: int, heads: int, hidden: int, key_heads: int, memory_width: int
    ) -> None:
        super().__init__()
        self.head_size = width // heads
        self.attention_norm = RMSNorm(width)
        self.to_query = nn.Linear(width, width, bias=False)
        self.to_key_value = nn.Linear(memory_width, 2 * key_heads * self.head_size, bias=False)
        self.from_heads = nn.Linear(width, width, bias=False)
        self.feed_forward_norm = RMSNorm(width)
        self.feed_forward = SwiGLU(width, hidden, width)

    def forward(
        self,
        tokens: Tensor,
        turn: Rotation,
        mask: Tensor,
        memory: tuple[Tensor, Rotation] | None = None,
        cache: KeyValueCache | None = None,
    ) -> Tensor:
        """`mask` is [token, position]: what each token may read, cached positions included."""
        normed = self.attention_norm(tokens)
        source, source_turn = memory or (normed, turn)
        query = turn(self._heads(self.to_query(normed)))
        key, value = (self._heads(F.linear(source, w)) for w in self.to_key_value.weight.chunk(2))
        key, value = source_turn(key).transpose(1, 2), value.transpose(1, 2)
        if cache:
            key, value = cache.write(mask.shape[1] - mask.shape[0], key, value)
        tokens = tokens + self.from_heads(_attend(query, key, value, mask))
        return tokens + self.feed_forward(self.feed_forward_norm(tokens))

    def _heads(self, tokens: Tensor) -> Tensor:
        return tokens.unflatten(-1, (-1, self.head_size))


class SwiGLU(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.up = nn.Linear(inputs, 2 * hidden, bias=False)
        self.down = nn.Linear(hidden, outputs, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        # Two products, since the halves of one would be strided, and slow to work on.
        gate, value = (F.linear(tokens, weights) for weights in self.up.weight.chunk(2))
        return self.down(F.silu(gate) * value)


class RMSNorm(nn.RMSNorm):
    """Keeps its input's precision, so that half-precision tokens are not widened and narrowed."""

    def forward(self, x: Tensor) -> Tensor:
        return F.rms_norm(x, self.normalized_shape, self.weight.to(x.dtype), 1e-5)


def in_full_precision(norm: nn.Module, output: nn.Module, tokens: Tensor) -> Tensor:
    """A percent of the level matters to a steady seller, which half precision would lose."""
    with torch.autocast(tokens.device.type, enabled=False):
        return output(norm(tokens.float()))


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """`query` is [series, token, head, size], and the others [series, key head, position, size]."""
    # Heads that share keys are treated as so many more tokens, so that the keys are never copied.
    grouped = query.unflatten(2, (key.shape[1], -1)).transpose(1, 2)
    query, mask = grouped.flatten(2, 3), mask.repeat_interleave(grouped.shape[3], 0)
    if query.requires_grad and query.is_cpu:
        # Written out, since the fused kernel trains several times slower on a CPU at these lengths.
        scores = query * query.shape[-1] ** -0.5 @ key.mT
        found = scores.masked_fill(~mask, -torch.inf).softmax(-1) @ value
    else:
        found = F.scaled_dot_product_attention(query, key, value, mask)
    return found.unflatten(2, grouped.shape[2:4]).transpose(1, 2).flatten(2)
