"""Checkpoints: safetensors files, which run no code, holding the weights and how they were made."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import nn

from model_lib.errors import DamagedModelError
from model_lib.features import History
from model_lib.lag_llama.network import Network, NetworkConfig

SHIPPED_WEIGHTS = Path(__file__).with_name("weights") / "lag-llama-retail.safetensors"
FORMAT_VERSION = 1
CHECKPOINT_FILE = "checkpoint.safetensors"


@dataclass(frozen=True)
class Checkpoint[N: nn.Module]:
    network: N
    trained_through: date | None = None
    """The last day of real sales that the weights have seen. None: simulated sales alone."""
    settings: dict[str, Any] = field(default_factory=dict)

    def after(
        self, network: N, histories: Sequence[History], stage: dict[str, Any]
    ) -> "Checkpoint[N]":
        """The network that one more stage of training made of this one."""
        seen = [*(history.last_day for history in histories), self.trained_through]
        return Checkpoint(network, max(filter(None, seen), default=None), self.settings | stage)

    def save(self, path: Path) -> None:
        about = {
            "format_version": FORMAT_VERSION,
            "network": vars(self.network.config),
            "trained_through": self.trained_through,
            "settings": self.settings,
        }
        weights = {name: value.cpu() for name, value in self.network.state_dict().items()}
        save_file(weights, path, {"shelfcast": json.dumps(about, default=str)})

    @classmethod
    def load(cls, path: Path, build: Callable[[dict[str, Any]], N]) -> "Checkpoint[N]":
        """`build` makes an untrained network from its stored config."""
        try:
            with safe_open(path, "pt") as file:
                about = json.loads(file.metadata()["shelfcast"])
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, FileNotFoundError) as error:
            raise DamagedModelError(f"{path} is not a whole checkpoint: {error}") from error
        network = build(about["network"])
        network.load_state_dict(weights)
        seen = about["trained_through"]
        return cls(network.eval(), date.fromisoformat(seen) if seen else None, about["settings"])


def load_checkpoint(path: Path = SHIPPED_WEIGHTS) -> Checkpoint[Network]:
    """Of the network that ships."""
    return Checkpoint.load(path, lambda config: Network(NetworkConfig(**config)))
