"""The real SDK, against a stand-in for Nixtla's service on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch

from model_lib.catalog import make_model
from model_lib.errors import UserError
from model_lib.running.shelf import run_models
from tests.shops import QUICK, assert_learns_and_is_kept, features_of, shop

FEATURES = features_of(shop(34, products=["SECRET", "B"]), 30)[1]


class StandIn(BaseHTTPRequestHandler):
    """Repeats each series' last value, one higher once tuned, within a tenth of each level."""

    def do_GET(self):
        self.answer({"detail": {"input_size": 8, "horizon": 13}})

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.received.append(text)
        asked = json.loads(text)
        if self.path == "/v2/finetune":
            return self.answer({"finetuned_model_id": f"tuned-{asked['finetune_steps']}"})
        last = np.array(asked["series"]["y"])[np.cumsum(asked["series"]["sizes"]) - 1]
        mean = last.repeat(asked["h"]) + (asked["finetuned_model_id"] == "tuned-4")
        intervals = {
            f"{side}-{level}": list(mean + sign * level / 10)
            for level in asked["level"]
            for side, sign in (("lo", -1), ("hi", 1))
        }
        return self.answer({"mean": list(mean), "intervals": intervals, "weights_x": None})

    def answer(self, body):
        is_known = self.headers["Authorization"] == "Bearer right"
        self.send_response(200 if is_known else 401)
        self.end_headers()
        self.wfile.write(json.dumps(body if is_known else {"detail": "Invalid API key"}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def received(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.received = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("NIXTLA_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NIXTLA_API_KEY", "right")
        yield server.received
        server.shutdown()


def test_each_series_gets_its_own_answer_and_no_code_is_sent(received):
    found = make_model("timegpt", QUICK).predict(FEATURES, [30], 4)
    last = FEATURES.own_sales[:, 29, None, None].expand(-1, 1, 4)
    torch.testing.assert_close((found.mean, found.quantile(0.1)), (last, last - 8))
    [request] = received
    assert np.shape(json.loads(request)["series"]["X_future"]) == (2, 4 * 4)
    assert "SECRET" not in request


def test_a_fine_tuned_model_is_kept_by_its_id(received, tmp_path):
    found = assert_learns_and_is_kept("timegpt-fine-tuned", QUICK, FEATURES, 30, tmp_path)
    torch.testing.assert_close(found.mean[:, 0, 0], FEATURES.own_sales[:, 29] + 1)


def test_a_missing_or_wrong_key_gets_one_line_and_sends_no_sales(received, monkeypatch):
    monkeypatch.setenv("NIXTLA_API_KEY", "wrong")
    with pytest.raises(UserError, match=r"^timegpt: .*Invalid API key.*$"):
        run_models([make_model("timegpt", QUICK)], FEATURES, [30], 4)
    monkeypatch.delenv("NIXTLA_API_KEY")
    with pytest.raises(UserError, match="needs your key in NIXTLA_API_KEY"):
        make_model("timegpt", QUICK)
    assert received == []
