"""Checkpoints: safetensors files, which run no code, holding the weights and how they were made."""

import json
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from model_lib.errors import DamagedModelError
from model_lib.lag_llama.network import Network, NetworkConfig

SHIPPED_WEIGHTS = Path(__file__).with_name("weights") / "lag-llama-retail.safetensors"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    network: Network
    trained_through: date | None = None
    """The last day of real sales that the weights have seen. None: simulated sales alone."""
    settings: dict[str, Any] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        about = {
            "format_version": FORMAT_VERSION,
            "network": asdict(self.network.config),
            "trained_through": self.trained_through,
            "settings": self.settings,
        }
        weights = {name: value.cpu() for name, value in self.network.state_dict().items()}
        save_file(weights, path, {"shelfcast": json.dumps(about, default=str)})

    @classmethod
    def load(cls, path: Path = SHIPPED_WEIGHTS) -> "Checkpoint":
        try:
            with safe_open(path, "pt") as file:
                about = json.loads(file.metadata()["shelfcast"])
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, FileNotFoundError) as error:
            raise DamagedModelError(f"{path} is not a whole checkpoint: {error}") from error
        network = Network(NetworkConfig(**about["network"]))
        network.load_state_dict(weights)
        seen = about["trained_through"]
        return cls(network.eval(), date.fromisoformat(seen) if seen else None, about["settings"])
