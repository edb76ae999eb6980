"""Moirai, on a tiny model with random weights. `make test-moirai` builds its environment."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from model_lib.catalog import make_model
from model_lib.errors import UserError
from model_lib.running.shelf import run_models
from tests.shops import QUICK, assert_learns_and_is_kept, features_of, shop

PYTHON = os.environ.get("MOIRAI_PYTHON")
FEATURES = features_of(shop(34), 30)[1]
BUILD = """
import sys
from uni2ts.distribution import MixtureOutput, NormalOutput, StudentTOutput
from uni2ts.model.moirai import MoiraiModule

mixture = MixtureOutput([StudentTOutput(), NormalOutput()])
MoiraiModule(mixture, 64, 1, (8, 16), 512, 0.0, 0.0).save_pretrained(sys.argv[1])
"""
needs_environment = pytest.mark.skipif(not PYTHON, reason="needs MOIRAI_PYTHON, with uni2ts")


@needs_environment
def test_it_forecasts_zero_shot_and_fine_tunes(tmp_path):
    subprocess.run([PYTHON, "-I", "-c", BUILD, tmp_path / "tiny"], check=True)
    options = replace(QUICK, moirai_python=PYTHON, weights={"moirai": str(tmp_path / "tiny")})
    zero_shot = make_model("moirai", options).predict(FEATURES, [30], 4)
    tuned = assert_learns_and_is_kept("moirai-fine-tuned", options, FEATURES, 30, tmp_path)
    assert zero_shot.quantiles.shape == (8, 1, 4, 11)
    assert not tuned.mean.equal(zero_shot.mean)


@needs_environment
def test_missing_weights_get_one_line(tmp_path):
    options = replace(QUICK, moirai_python=PYTHON, weights={"moirai": str(tmp_path)})
    with pytest.raises(UserError, match=r"^moirai: cannot load .*$"):
        run_models([make_model("moirai", options)], FEATURES, [30], 4)


@pytest.mark.parametrize(
    ("python", "message"),
    [(None, "set models.moirai_python"), (sys.executable, "No module named 'uni2ts'")],
)
def test_a_missing_environment_gets_one_line(python, message):
    with pytest.raises(UserError, match=f"^moirai: .*{message}.*$"):
        run_models([make_model("moirai", replace(QUICK, moirai_python=python))], FEATURES, [30], 4)
