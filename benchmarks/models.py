"""Models side by side on the public sets, by the protocol of `shelfcast backtest`."""

import argparse
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchmarks.common import COVARIATES, public_set
from model_lib import catalog
from model_lib.errors import ModelError
from model_lib.evaluation.metrics import pool
from model_lib.evaluation.protocol import run_protocol
from model_lib.evaluation.scores import Scores
from model_lib.frames.inputs import Inputs
from model_lib.options import Options

SAMPLE = {"product_code": 24, "region_code": 3}
SHORT_TRAINING = Options(fine_tune_steps=50, baseline_steps=300, sample_paths=50)
"""For the other makers' models on a sample, so that a CPU can run them all in an hour."""


def sampled(inputs: Inputs) -> Inputs:
    sales = inputs.sales
    for column, count in SAMPLE.items():
        codes = sales[column].unique().sort()
        sales = sales.filter(pl.col(column).is_in(codes.shuffle(seed=0).head(count).to_list()))
    return replace(inputs, sales=sales)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("models", nargs="*", help="by default, all but TimeGPT")
    parser.add_argument("--sets", nargs="+", default=list(COVARIATES))
    parser.add_argument("--whole", action="store_true", help="every series, and default training")
    parser.add_argument("--augmentation", type=float, default=0.0)
    given = parser.parse_args()
    local = [name for name in catalog.MODELS if catalog.family(name) != "timegpt"]
    print("set,model,wmape,bias,wmape_promo,crps,wmae,training_s,forecast_s,fallback_series")
    for name in given.models or [catalog.DEFAULT, *local]:
        is_ours = name in (catalog.DEFAULT, *catalog.BLENDED)
        options = Options() if given.whole or is_ours else SHORT_TRAINING
        options = replace(options, frequency_augmentation=given.augmentation)
        for each in given.sets:
            inputs = public_set(given.data, each)
            try:
                backtest = run_protocol(inputs if given.whole else sampled(inputs), [name], options)
            except ModelError as error:
                print(f"# {error}")
                break
            found = Scores.of(backtest, [name])
            [row] = found.leaderboard.to_dicts()
            series = found.metrics.filter(level="region", segment="all")
            shares = (row[column] for column in ("wmape", "bias", "wmape_promo", "crps"))
            cells = [
                *("" if share is None else f"{100 * share:.2f}" for share in shares),
                f"{pool(series, ['model'])['wmae'].item():.1f}",
                *(f"{row[column]:.1f}" for column in ("training_seconds", "forecast_seconds")),
            ]
            print(each, name, *cells, row["fallback_series"], sep=",", flush=True)


if __name__ == "__main__":
    main()
