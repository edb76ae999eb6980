from itertools import islice

import torch

from model_lib.features.batches import Batch
from model_lib.lag_llama import simulated


def test_a_cpu_reads_each_series_once_in_batches_that_mix_markets(monkeypatch):
    def numbered_markets(series, choices, rng):
        for numbers in torch.arange(10_000).split(series - 1):
            yield Batch(*[numbers] * len(Batch._fields))

    monkeypatch.setattr(simulated, "simulated_markets", numbered_markets)
    batches = simulated.simulated_batches(8, 0, torch.device("cpu"))
    read = torch.stack([batch.week for batch in islice(batches, 2 * simulated.BATCHES_PER_POOL)])

    assert len(read.unique()) == read.numel()
    assert (read.amax(1) - read.amin(1) > 8 * simulated.BATCHES_PER_MARKET).all()
