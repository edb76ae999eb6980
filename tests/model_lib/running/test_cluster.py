"""A real Dask scheduler and two worker processes, on loopback."""

import subprocess
import sys

import pytest
import torch
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

from model_lib import progress
from model_lib.catalog import ZERO_SHOT, make_model
from model_lib.errors import UserError
from model_lib.running import cluster, shards
from model_lib.running.shelf import run_with_baseline
from tests.shops import QUICK, features_of, shop

FEATURES = features_of(shop(34, products="ABCDEFGHIJKL"), 30)[1]
WORKER = "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def workers(client):
    command = [sys.executable, "-m", "dask", "worker", client.scheduler.address, *WORKER.split()]
    started = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
    try:
        client.wait_for_workers(2, timeout=120)
        yield started
    finally:
        for worker in started:
            worker.kill()
            worker.wait()


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setitem(shards.SERIES_AT_ONCE, "cpu", 2)


def forecasts(*more):
    models = [make_model(name, QUICK) for name in (ZERO_SHOT, "ets", *more)]
    found = run_with_baseline(models, FEATURES, [28, 30], 4, since=28)
    return [{name: vars(each) for name, each in by_model.items()} for by_model in found]


def test_a_weekly_run_on_workers_publishes_what_one_machine_does(copied, client, workers):
    latest = "SELECT * EXCLUDE (published_at, revision) FROM latest_forecast ORDER BY ALL"
    copied.publish()
    alone, settings = copied.query(latest), copied.root / "shelfcast.toml"
    settings.write_text(f'dask_scheduler = "{client.scheduler.address}"\n{settings.read_text()}')
    copied.publish()
    assert_frame_equal(copied.query(latest), alone)
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_forecasts_are_the_same_when_a_worker_is_killed_midway(client, workers, tmp_path):
    alone = forecasts()

    def kill_one(label, done, total):
        if done == 1:
            workers[0].kill()

    token = progress.listener.set(kill_one)
    with cluster.on_cluster(client.scheduler.address, tmp_path):
        together = forecasts()
    progress.listener.reset(token)
    torch.testing.assert_close(together, alone)
    assert (workers[0].wait(5), list(tmp_path.iterdir())) == (-9, [])


def test_the_forecasts_are_the_same_on_any_number_of_cores():
    def on(cores):
        torch.set_num_threads(cores)
        return forecasts("ffnn"), torch.get_num_threads()

    usual = torch.get_num_threads()
    (many, kept), (one, _) = on(3), on(1)
    torch.set_num_threads(usual)
    torch.testing.assert_close(many, one, rtol=0, atol=0)
    assert kept == 3


def test_a_scheduler_without_workers_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "WAIT_SECONDS", 1)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty,
        cluster.on_cluster(empty.scheduler_address, tmp_path),
        pytest.raises(UserError, match=r"^Dask at tcp://127.0.0.1.*or unset dask_scheduler$"),
    ):
        forecasts()
