import pytest
import torch

from model_lib.catalog import BLENDED, make_model
from model_lib.features import build_features
from model_lib.lag_llama import inference
from model_lib.lag_llama.device import on_device
from model_lib.running import shards, token_readers
from model_lib.running.shelf import run_models
from tests.shops import QUICK, features_of, shop


@pytest.fixture(scope="module")
def forecast():
    """From a panel whose regions are enough to be scaled towards their total."""
    _, features = features_of(shop(34, regions="NSEWXY"), 30)
    models = [make_model(name, QUICK) for name in BLENDED]
    models[1].fit(features, 30, 4)

    def on(device):
        panel = on_device(features.panel, torch.device(device))
        found = run_models(models, build_features(panel, 30), [30], 4)
        return torch.stack([each.mean.cpu() for each in found.values()])

    return on


def test_forecasting_makes_every_tensor_on_the_device_of_its_input(forecast):
    expected = forecast("cpu")
    with torch.device("meta"):  # A tensor that names no device lands here, and holds no numbers.
        found = forecast("cpu")
    torch.testing.assert_close(found, expected)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_forecasts_within_half_a_percent_of_the_processor(forecast, monkeypatch):
    found = [forecast("cuda"), forecast("cpu")]
    for module in (inference, shards, token_readers):
        monkeypatch.setattr(module, "best_device", lambda: torch.device("cpu"))
    expected = forecast("cpu")
    assert all((each - expected).abs().sum() < 0.005 * expected.sum() for each in found)
