"""Two of the papers' findings that the table of models does not show."""

import statistics
from dataclasses import replace
from datetime import timedelta

import polars as pl

from benchmarks.common import HORIZON, arguments, held_out, public_set
from benchmarks.models import sampled
from benchmarks.timing import seconds
from model_lib.catalog import make_model
from model_lib.frames.inputs import Inputs
from model_lib.options import Options

TEST_WEEKS, RUNS = 33, 26


def decoders(inputs: Inputs) -> None:
    """Untrained weights take as long as trained ones."""
    features, origins = held_out(sampled(inputs))
    for decoder in ("greedy", "single-pass", "paths"):
        model = make_model("lag-llama-retail-paper", Options(paper_decoder=decoder))
        taken = seconds(model.predict, features, origins[:1], HORIZON)
        print(f"{decoder}: {taken:.2f} s for {features.panel.series_count} series", flush=True)


def feed_forward(walmart: Inputs) -> None:
    """Store 1, department 1, one week ahead, trained once before the last 33 weeks."""
    inputs = replace(walmart, sales=walmart.sales.filter(product_code="1", region_code="1"))
    end = inputs.sales.select(pl.max("sales_date")).item() + timedelta(weeks=1)
    grid, features = inputs.features(end, 1)
    origins = list(range(grid.week(end) - TEST_WEEKS, grid.week(end)))

    def error(name: str, options: Options) -> float:
        forecast = make_model(name, options).predict(features, origins, 1).mean[..., 0]
        return float((forecast - features.recorded[:, origins]).abs().mean())

    for trainer in ("scg", "lm", "rprop"):
        errors = [error("ffnn", Options(seed=seed, ffnn_trainer=trainer)) for seed in range(RUNS)]
        print(f"{trainer}: MAE {min(errors):,.0f} at best, median {statistics.median(errors):,.0f}")
    for name in ("naive", "seasonal-naive", "stl-arima", "lag-llama-retail-zero-shot"):
        print(f"{name}: MAE {error(name, Options()):,.0f}")


def main() -> None:
    given = arguments(__doc__)
    feed_forward(public_set(given.data, "walmart"))
    decoders(public_set(given.data, "m5_states"))


if __name__ == "__main__":
    main()
