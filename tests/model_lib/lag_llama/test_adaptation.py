import copy

import polars as pl
import pytest
import torch

from model_lib.lag_llama import adaptation
from model_lib.lag_llama.checkpoint import Checkpoint
from model_lib.lag_llama.examples import History
from model_lib.lag_llama.inference import predict
from tests.shops import features_of, shop, week

SOLD = shop(34)


@pytest.fixture(scope="module")
def miscalibrated():
    """Weights that forecast too high, so that a few steps are sure to help."""
    network = copy.deepcopy(Checkpoint.load().network)
    network.output.bias.data[0] += 1
    return Checkpoint(network)


def adapt(start, sales=SOLD):
    return adaptation.adapt(start, [History(features_of(sales, 30)[1], 30)], 8, 4, 0, "Fine-tuning")


def test_training_lowers_the_error_and_records_the_last_day_it_saw(miscalibrated):
    trained, (_, features) = adapt(miscalibrated), features_of(SOLD, 30)
    errors = [
        (predict(each.network, features, [30], 4).mean[:, 0] - features.recorded[:, 30:])
        .abs()
        .sum()
        for each in (trained, miscalibrated)
    ]
    assert errors[0] < errors[1]
    assert trained.trained_through == week(29, 6)


def test_training_is_repeatable_and_blind_to_later_sales(miscalibrated):
    changed = SOLD.with_columns(pl.col("volume") + 50 * (pl.col("sales_date") >= week(30)))
    one, other = (adapt(miscalibrated, rows).network.state_dict() for rows in (SOLD, changed))
    torch.testing.assert_close(one, other, rtol=0, atol=0)


def test_training_that_does_not_improve_validation_is_not_kept(monkeypatch):
    monkeypatch.setattr(adaptation, "LEARNING_RATE", 1.0)
    start = Checkpoint.load()
    assert adapt(start) is start
