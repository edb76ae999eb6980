"""The published forecast: a weighted mean of models, with calibrated quantiles."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from model_lib.calibration import Calibration
from model_lib.catalog import DEFAULT, members
from model_lib.evaluation.outcomes import Outcomes
from model_lib.forecaster import Forecast

EVIDENCE_WEEKS = 4
EVIDENCE_T = 2.0
MOVE = 0.4
"""The share of all weight that one piece of evidence moves to a model."""


@dataclass(frozen=True)
class Blend:
    weights: dict[str, float]
    calibration: Calibration = field(default_factory=Calibration)

    @classmethod
    def starting(cls, name: str = DEFAULT) -> "Blend":
        return cls(dict.fromkeys(members(name), 1 / len(members(name))))

    @classmethod
    def fit(cls, name: str, forecasts: Mapping[str, Forecast], outcomes: Outcomes) -> "Blend":
        """`default` starts from equal weights and may take in any of `forecasts`."""
        blend = cls.starting(name)
        if name == DEFAULT:
            blend = cls(_reweigh(blend.weights, forecasts, outcomes))
        return replace(blend, calibration=Calibration.fit(blend.mix(forecasts), outcomes))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Blend":
        return cls(stored["weights"], Calibration(**stored["calibration"]))

    def mean(self, forecasts: Mapping[str, Forecast]) -> Tensor:
        return _weighted(self.weights, {name: forecasts[name].mean for name in self.weights})

    def mix(self, forecasts: Mapping[str, Forecast]) -> Forecast:
        """Quantiles and days keep the shape that the weightiest model to have them gave."""
        mean = self.mean(forecasts)
        ranked = [
            forecasts[name] for name in sorted(forecasts, key=lambda n: -self.weights.get(n, 0))
        ]
        day_shares = next((each.day_shares for each in ranked if each.day_shares is not None), None)
        shape = next(each for each in ranked if each.quantiles is not None)
        assert shape.quantiles is not None
        ratio = (mean / shape.mean.clamp(min=1e-9)).clamp(max=4)[..., None]
        quantiles = mean[..., None] + ratio * (shape.quantiles - shape.mean[..., None])
        return Forecast(mean, quantiles.clamp(min=0), day_shares)


def _reweigh(
    weights: dict[str, float], forecasts: Mapping[str, Forecast], outcomes: Outcomes
) -> dict[str, float]:
    """Move weight to a model, twice at most, if that cut the error across products and weeks."""
    weeks = outcomes.week[outcomes.is_scored.any(0)].unique()
    if len(weeks) < EVIDENCE_WEEKS:
        return weights
    actual = outcomes.total(outcomes.actual)
    totals = {name: outcomes.total(forecast.mean) for name, forecast in forecasts.items()}
    for _ in range(2):
        error, best_gain, best = (actual - _weighted(weights, totals)).abs(), 0.0, weights
        for name in forecasts:
            moved = {member: (1 - MOVE) * weight for member, weight in weights.items()}
            moved[name] = moved.get(name, 0) + MOVE
            gain = error - (actual - _weighted(moved, totals)).abs()
            by_week = torch.stack([gain[:, outcomes.week == week].sum() for week in weeks])
            if _is_clear(by_week) and _is_clear(gain.sum((1, 2))) and gain.sum() > best_gain:
                best_gain, best = float(gain.sum()), moved
        weights = best
    return weights


def _is_clear(gains: Tensor) -> bool:
    """Whether the mean gain stands clear of its standard error. A lone gain need only be one."""
    error = gains.std() / len(gains) ** 0.5 if len(gains) > 1 else 0
    return bool(gains.mean() > EVIDENCE_T * error)


def _weighted(weights: Mapping[str, float], means: Mapping[str, Tensor]) -> Tensor:
    return torch.stack([weight * means[name] for name, weight in weights.items()]).sum(0)
