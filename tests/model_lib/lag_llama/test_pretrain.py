import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from model_lib.lag_llama import pretrain
from model_lib.lag_llama.checkpoint import load_checkpoint

TINY = ["--steps=6", "--save-every=2", "--width=32", "--layers=1", "--batch-size=32"]
ON_CPU = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}


class PowerCutError(Exception):
    pass


def test_pretraining_resumes_where_it_was_stopped(tmp_path, monkeypatch, capsys):
    out = tmp_path / "weights.safetensors"
    arguments = [str(out), *TINY]
    step = pretrain.Learner.training_step

    def stop_at_fifth(self, batch, index):
        if index == 4:
            raise PowerCutError
        return step(self, batch, index)

    with monkeypatch.context() as patch:
        patch.setattr(pretrain.Learner, "training_step", stop_at_fifth)
        with pytest.raises(PowerCutError):
            pretrain.main(arguments)
    pretrain.main(arguments)

    assert [line.split(":")[0] for line in capsys.readouterr().out.splitlines()] == [
        "step 2",
        "step 4",
        "step 6",
    ]
    assert load_checkpoint(out).network.output.weight.abs().sum() > 0
    assert not out.with_suffix(".resume").exists()


def test_two_ranks_both_end_when_asked_to_stop(tmp_path):
    out = tmp_path / "weights.safetensors"
    command = [sys.executable, "-m", pretrain.__name__, out, *TINY, "--steps=500", "--devices=2"]
    with subprocess.Popen(command, env=ON_CPU, stdout=subprocess.PIPE, process_group=0) as ranks:
        try:
            assert ranks.stdout.readline().startswith(b"step 2")
            assert ranks.stdout.readline().startswith(b"step 4")
            ranks.terminate()
            said, _ = ranks.communicate(timeout=60)  # until both have closed their output
        finally:
            with suppress(ProcessLookupError):
                os.killpg(ranks.pid, signal.SIGKILL)
    assert b"step 500" not in said
    assert out.with_suffix(".resume").exists()


def test_two_ranks_on_loopback_learn_from_different_shops(tmp_path):
    def weights(devices):
        out = tmp_path / f"{devices}.safetensors"
        command = [sys.executable, "-m", pretrain.__name__, out, *TINY, f"--devices={devices}"]
        said = subprocess.run(command, env=ON_CPU, check=True, capture_output=True, timeout=300)
        assert said.stdout.count(b"step 6: loss") == 1
        return load_checkpoint(out).network.output.weight

    # Were both ranks given the same shops, their mean gradient would be that of one alone.
    assert not weights(2).allclose(weights(1), atol=1e-5)
