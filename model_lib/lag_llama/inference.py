"""Forecasting with a trained network: one pass for all origins and lags."""

import torch

from model_lib.features import Features
from model_lib.features.batches import forecast_queries
from model_lib.forecaster import Forecast
from model_lib.lag_llama import head
from model_lib.lag_llama.device import best_device, has_fast_bf16
from model_lib.lag_llama.examples import Batch, make_batch
from model_lib.lag_llama.network import Network


def predict(
    network: Network, features: Features, origins: list[int], horizon: int, batch_size: int = 256
) -> Forecast:
    network.to(best_device())
    parts = [
        predict_batch(network, make_batch(queries, network.config.context_weeks))
        for queries in forecast_queries(features, origins, horizon, batch_size)
    ]
    mean, quantiles, log_day_shares = map(torch.cat, zip(*parts, strict=True))
    day_shares = log_day_shares.exp() if features.panel.is_daily else None
    return Forecast(mean, quantiles.clamp(min=0).sort(-1).values, day_shares)


@torch.no_grad()
def predict_batch(network: Network, batch: Batch) -> head.Prediction:
    """In units of sales, on the CPU, wherever the network is."""
    device = network.output.weight.device
    inputs = (batch.history, batch.queries, batch.origins[0], batch.lags)
    # On a CPU, full precision keeps a series' forecast the same whatever shares its batch.
    is_half = device.type == "cuda" and has_fast_bf16(device)
    with torch.autocast(device.type, torch.bfloat16, enabled=is_half):
        outputs = network(*(tensor.to(device) for tensor in inputs)).cpu()
    mean, quantiles, log_day_shares = head.decode(outputs, batch.spread)
    return head.Prediction(mean * batch.level[..., 0], quantiles * batch.level, log_day_shares)
