"""The decoder: Llama's layers over step tokens, with a Student-t for the step after each."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.distributions import StudentT

from model_lib.lag_llama.layers import Block, KeyValueCache, RMSNorm, Rotation, in_full_precision


@dataclass(frozen=True)
class StepConfig:
    """The sizes are those of the released Lag-Llama."""

    lags: Sequence[int]
    """Steps back from a token's own, which is 0."""
    features: int
    """Of a token, the lags included."""
    has_covariates: bool = False
    width: int = 144
    heads: int = 9
    hidden: int = 512
    layers: int = 8
    context: int = 32


class StepNetwork(nn.Module):
    def __init__(self, config: StepConfig) -> None:
        super().__init__()
        self.config = config
        self.embed = nn.Linear(config.features, config.width)
        self.blocks = nn.ModuleList(
            Block(config.width, config.heads, config.hidden, config.heads, config.width)
            for _ in range(config.layers)
        )
        self.norm = RMSNorm(config.width)
        self.output = nn.Linear(config.width, 3)

    def forward(
        self, tokens: Tensor, start: int = 0, caches: Sequence[KeyValueCache] = ()
    ) -> StudentT:
        """[series, step, feature] from position `start` on. `caches` hold the steps before."""
        positions = torch.arange(start + tokens.shape[1], device=tokens.device)
        head_size = self.config.width // self.config.heads
        turn = Rotation(positions[None, start:], head_size, pairs=head_size // 2, base=10_000)
        mask = positions[start:, None] >= positions
        hidden = self.embed(tokens)
        for layer, block in enumerate(self.blocks):
            hidden = block(hidden, turn, mask, cache=caches[layer] if caches else None)
        freedom, location, scale = in_full_precision(self.norm, self.output, hidden).unbind(-1)
        return StudentT(
            2 + F.softplus(freedom), location, F.softplus(scale) + 1e-7, validate_args=False
        )
