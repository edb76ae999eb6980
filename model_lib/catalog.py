"""Every model by name. A model's libraries are imported only when it is made."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from model_lib.errors import UserError

if TYPE_CHECKING:
    from model_lib.forecaster import Forecaster

DEFAULT = "default"
FINE_TUNED = "lag-llama-retail"
ZERO_SHOT = "lag-llama-retail-zero-shot"
BLENDED = (FINE_TUNED, "lightgbm")
BASELINES = ("naive", "seasonal-naive", "ets", "lightgbm")

MINIMUM_WEEKS = 4
MINIMUM_TRAINING_WEEKS = 16
LONGEST_HORIZON = 13

_CLASSES = {
    FINE_TUNED: "lag_llama.forecaster:FineTuned",
    ZERO_SHOT: "lag_llama.forecaster:ZeroShot",
    "lightgbm": "baselines.gradient_boosting:LightGBM",
    "naive": "baselines.statistical:Naive",
    "seasonal-naive": "baselines.statistical:SeasonalNaive",
    "ets": "baselines.statistical:ETS",
}


@dataclass(frozen=True)
class Budget:
    """How long models train."""

    pretrain_steps: int = 200
    fine_tune_steps: int = 200
    lightgbm_rounds: int = 400
    seed: int = 0


def check_name(name: str) -> str:
    if name != DEFAULT and name not in _CLASSES:
        raise UserError(f"no model is named {name!r}; choose from {DEFAULT}, {', '.join(_CLASSES)}")
    return name


def members(name: str) -> tuple[str, ...]:
    """The models that publishing under this name needs."""
    return BLENDED if name == DEFAULT else (name,)


def model_class(name: str) -> "type[Forecaster]":
    module, kind = _CLASSES[check_name(name)].split(":")
    found: type[Forecaster] = getattr(import_module(f"model_lib.{module}"), kind)
    return found


def make_model(name: str, budget: Budget) -> "Forecaster":
    return model_class(name)(budget)
