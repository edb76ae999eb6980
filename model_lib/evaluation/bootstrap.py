"""Which differences between models are noise: the same products and weeks, drawn again."""

from collections.abc import Mapping

import polars as pl
import torch
from torch import Tensor

from model_lib.evaluation.outcomes import Outcomes

DRAWS = 1000
INTERVAL = (0.05, 0.95)


def compare_models(means: Mapping[str, Tensor], outcomes: Outcomes) -> pl.DataFrame:
    """One row per model and segment, at the last lag. `means` are [product, origin, lag].

    Products and weeks are drawn separately, since a bad week is bad for many products at once.
    Every model meets the same draws, so a gap can be clear even where two intervals overlap.
    """
    rng = torch.Generator().manual_seed(0)
    products, weeks = (_times_drawn(count, rng) for count in outcomes.actual.shape[:2])

    def totals(values: Tensor, is_counted: Tensor) -> Tensor:
        """[draw], of which the first is the data as it is."""
        return (products @ values.where(is_counted, 0)[..., -1].double() * weeks).sum(1)

    rows = []
    for segment, is_counted in outcomes.segments.items():
        sold = totals(outcomes.actual, is_counted)
        if sold[0] <= 0:
            continue
        misses = {name: mean - outcomes.actual for name, mean in means.items()}
        wmape, bias = (
            {
                name: (totals(form(miss), is_counted) / sold)[sold > 0]
                for name, miss in misses.items()
            }
            for form in (torch.abs, torch.positive)
        )
        best = min(wmape.values(), key=lambda draws: float(draws[0]))
        rows += [
            {
                "model": name,
                "segment": segment,
                **_with_interval("wmape", wmape[name]),
                **_with_interval("bias", bias[name]),
                "is_tied_with_best": bool((wmape[name] - best).quantile(INTERVAL[0]) <= 0),
            }
            for name in means
        ]
    figures = [name + end for name in ("wmape", "bias") for end in ("", "_low", "_high")]
    schema = {"model": str, "segment": str, **dict.fromkeys(figures, float)}
    return pl.DataFrame(rows, schema | {"is_tied_with_best": bool})


def _times_drawn(count: int, rng: torch.Generator) -> Tensor:
    """[draw, item]."""
    drawn = torch.randint(count, (DRAWS, count), generator=rng)
    drawn[0] = torch.arange(count)
    once = torch.ones(drawn.shape, dtype=torch.double)
    return torch.zeros_like(once).scatter_add_(1, drawn, once)


def _with_interval(name: str, draws: Tensor) -> dict[str, float]:
    low, high = draws.quantile(draws.new_tensor(INTERVAL)).tolist()
    return {name: float(draws[0]), f"{name}_low": low, f"{name}_high": high}
