"""Lag-Llama Retail as a forecaster: as it ships, or trained further on real sales."""

from collections.abc import Sequence
from pathlib import Path

from model_lib.features import Features, History
from model_lib.features.batches import Batch
from model_lib.forecaster import Forecast, Pooled
from model_lib.lag_llama.checkpoint import CHECKPOINT_FILE, load_checkpoint
from model_lib.lag_llama.inference import predict_batch
from model_lib.options import Options
from model_lib.running.token_readers import TokenReader


class ZeroShot(TokenReader):
    reads_totals = True

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        self.checkpoint = load_checkpoint()

    def read(self, batch: Batch) -> Forecast:
        return predict_batch(self.checkpoint.network, batch)


class FineTuned(ZeroShot, Pooled):
    def pretrain(self, histories: Sequence[History], horizon: int) -> None:
        self._adapt(histories, self.options.pretrain_steps, horizon, "Pretraining")

    def fit(self, features: Features, until: int, horizon: int) -> None:
        self._adapt(
            [History(features, until)], self.options.fine_tune_steps, horizon, "Fine-tuning"
        )

    def save(self, folder: Path) -> None:
        self.checkpoint.save(folder / CHECKPOINT_FILE)

    def load(self, folder: Path) -> None:
        self.checkpoint = load_checkpoint(folder / CHECKPOINT_FILE)

    def _adapt(self, histories: Sequence[History], steps: int, horizon: int, label: str) -> None:
        from model_lib.lag_llama.adaptation import adapt  # Lightning takes seconds to import.

        self.checkpoint = adapt(
            self.checkpoint, histories, steps, horizon, self.options.seed, label
        )
