import pytest

from model_lib.lag_llama import pretrain
from model_lib.lag_llama.checkpoint import Checkpoint


class PowerCutError(Exception):
    pass


def test_pretraining_resumes_where_it_was_stopped(tmp_path, monkeypatch, capsys):
    out = tmp_path / "weights.safetensors"
    arguments = [
        str(out),
        "--steps=6",
        "--save-every=2",
        "--width=32",
        "--layers=1",
        "--batch-size=32",
    ]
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
    assert Checkpoint.load(out).network.output.weight.abs().sum() > 0
    assert not out.with_suffix(".resume").exists()
