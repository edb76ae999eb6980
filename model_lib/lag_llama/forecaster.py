"""Lag-Llama Retail as a forecaster: as it ships, or fine-tuned on one retailer."""

from pathlib import Path

from model_lib.catalog import Budget
from model_lib.features import Features
from model_lib.forecaster import Forecast, Forecaster
from model_lib.lag_llama.checkpoint import Checkpoint
from model_lib.lag_llama.examples import History
from model_lib.lag_llama.inference import predict

CHECKPOINT_FILE = "checkpoint.safetensors"


class ZeroShot(Forecaster):
    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.checkpoint = Checkpoint.load()

    def predict(self, features: Features, origins: list[int], horizon: int) -> Forecast:
        return predict(self.checkpoint.network, features, origins, horizon)


class FineTuned(ZeroShot):
    """Starts from the shipped weights, unless `checkpoint` is set to others before `fit`."""

    learns = True

    def fit(self, features: Features, until: int, horizon: int) -> None:
        from model_lib.lag_llama.adaptation import adapt  # Lightning takes seconds to import.

        steps, seed = self.budget.fine_tune_steps, self.budget.seed
        history = History(features, until)
        self.checkpoint = adapt(self.checkpoint, [history], steps, horizon, seed, "Fine-tuning")

    def save(self, folder: Path) -> None:
        self.checkpoint.save(folder / CHECKPOINT_FILE)

    def load(self, folder: Path) -> None:
        self.checkpoint = Checkpoint.load(folder / CHECKPOINT_FILE)
