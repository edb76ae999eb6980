"""Muon: momentum, with each matrix's update made nearly orthogonal.

torch's own always works in bf16. On a processor without it, that takes longer than the rest of
the training step.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from model_lib.lag_llama.device import fastest_precision

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
ITERATIONS = 5


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[Tensor], rate: float, weight_decay: float) -> None:
        """Matrices of one shape form a group, and are updated in one batch."""
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            slopes = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(slopes))
            updates = _orthogonal(slopes.lerp(momentum.lerp_(slopes, 1 - MOMENTUM), MOMENTUM))
            as_large_as_adams = 0.2 * max(slopes.shape[1:]) ** 0.5
            torch._foreach_mul_(matrices, 1 - rate * group["weight_decay"])
            steps = updates.float().contiguous().unbind()
            torch._foreach_sub_(matrices, steps, alpha=rate * as_large_as_adams)


def _orthogonal(matrices: Tensor) -> Tensor:
    """[matrix, row, column], with every singular value brought near to one."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    linear, cubic, quintic = NEWTON_SCHULZ
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    with fastest_precision(matrices.device):
        for _ in range(ITERATIONS):
            gram = matrices @ matrices.mT
            higher = gram.baddbmm(gram, gram, beta=cubic, alpha=quintic)
            matrices = matrices.baddbmm(higher, matrices, beta=linear)
    return matrices
