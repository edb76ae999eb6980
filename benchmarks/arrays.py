"""Seconds to forecast 28 days of 19,244 simulated daily series, from arrays in to arrays out.

That is the size of the paper's test. It uses a GPU when there is one, and needs only the libraries
that pretraining does.
"""

import argparse
from datetime import date

import torch
from torch import Tensor

from benchmarks.timing import seconds
from model_lib.catalog import ZERO_SHOT, make_model
from model_lib.features import build_features
from model_lib.forecaster import Forecaster
from model_lib.lag_llama.device import best_device, on_device
from model_lib.options import Options
from model_lib.panel import Panel
from model_lib.running.shelf import run_models
from model_lib.simulator import Market, simulate

HISTORY_WEEKS, HORIZON = 63, 4
COLUMNS = ("is_promo", "price", "regular_price", "planned_promo_vol")


def forecast(model: Forecaster, panel: Panel, device: torch.device) -> Tensor:
    features = build_features(on_device(panel, device), HISTORY_WEEKS)
    found = run_models([model], features, [HISTORY_WEEKS], HORIZON)[model.name]
    assert found.day_shares is not None
    return (found.mean[..., None] * found.day_shares).cpu()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=283, help="a category; 68 series each")
    products, weeks = parser.parse_args().products, HISTORY_WEEKS + HORIZON
    market = Market(1, 17, products, 4, weeks, date(2025, 1, 6), is_daily=True, columns=COLUMNS)
    panel = simulate(market, torch.Generator().manual_seed(0)).panel
    print(f"{panel.series_count:,} series on {best_device()}")
    # The paper's recipe is untrained, which costs the same, and cuts its tokens on the processor.
    for name, home in ((ZERO_SHOT, best_device()), ("lag-llama-retail-paper", torch.device("cpu"))):
        model = make_model(name, Options(paper_decoder="greedy"))
        print(f"{name}: {seconds(forecast, model, panel, home):.2f} s", flush=True)


if __name__ == "__main__":
    main()
