"""Forecasting with a trained network: one pass for all origins and lags."""

import torch

from model_lib.features.batches import Batch
from model_lib.forecaster import Forecast
from model_lib.lag_llama import head
from model_lib.lag_llama.device import best_device, fastest_precision
from model_lib.lag_llama.network import Network

SERIES_IN_CACHE = 64


@torch.no_grad()
def predict_batch(network: Network, batch: Batch) -> Forecast:
    """In units of sales, on the batch's device, wherever the network runs."""
    device = best_device()
    size = SERIES_IN_CACHE if device.type == "cpu" else len(batch.lags)
    inputs = (each.to(device).split(size) for each in (batch.history, batch.queries, batch.lags))
    network, origins = network.to(device), batch.origins[0].to(device)
    with fastest_precision(device):
        parts = [
            network(past, ahead, origins, lags) for past, ahead, lags in zip(*inputs, strict=True)
        ]
    outputs = torch.cat(parts).to(batch.spread.device)
    mean, quantiles, log_day_shares = head.decode(outputs, batch.spread)
    quantiles = (quantiles * batch.level).clamp(min=0).sort(-1).values
    return Forecast(mean * batch.level[..., 0], quantiles, log_day_shares.exp())
