import errno
import shutil
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

from assets.warehouse.tables import Table
from assets.warehouse.views import view_sql
from benchmarks.soak import soak
from model_lib.errors import UserError
from tests.shops import Site, between, shop

FORMAT_1 = Path(__file__).parents[1] / "stored" / "format-1"


def test_runs_that_race_or_are_killed_never_show_a_reader_half_a_commit(tmp_path):
    counts = soak(tmp_path, kills=4)
    assert counts["reads"] > 0
    assert (counts["wrong reads"], counts["failed runs"]) == (0, 0)


@pytest.mark.parametrize("table", ["coverage", "weekly_forecast", "commit"])
def test_a_full_disk_fails_the_run_leaves_nothing_behind_and_is_recovered_from(
    copied, monkeypatch, table
):
    write = Table.write

    def fill_up(self, folder, rows, part=""):
        if self.name == table:
            self.path(folder, part).write_bytes(b"PAR1")
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, folder, rows, part)

    copied.deliver(between(shop(42), 41, 42), "week-41.csv")
    with monkeypatch.context() as patch:
        patch.setattr(Table, "write", fill_up)
        assert "No space left" in copied.run().problem
    assert copied.value("SELECT count(*) FROM publications") == 3
    assert not list(copied.project.staging.iterdir())
    copied.publish()
    assert copied.value("SELECT count(*) FROM publications") == 4


def test_a_project_stored_in_format_1_opens_whole_and_carries_on(tmp_path):
    site = Site(shutil.copytree(FORMAT_1, tmp_path / "old"))
    stored = (
        "SELECT sum(forecast) FROM forecast_history WHERE origin = '2024-02-05' AND revision = 1"
    )
    assert site.query("SELECT count(*), sum(volume) FROM sales").row(0) == (140, 3005)
    assert site.value(stored) == pytest.approx(2688.3323)
    assert site.value("SELECT count(*) FROM scenario_forecast") == 8
    assert site.value("SELECT reason FROM rejected_rows") == "volume 'oops' is not a number"

    assert site.publish().commit["revision"] == 2
    assert site.value("SELECT count(*) FROM latest_forecast WHERE promo_status = 'on'") == 1
    with duckdb.connect(site.project.warehouse, read_only=True) as connection:
        assert connection.sql(stored).fetchall() == [(pytest.approx(2688.3323),)]
        for view in view_sql():
            connection.view(view).fetchall()


def test_data_from_a_later_version_is_refused_and_not_misread(site):
    (site.project.data / "FORMAT").write_text("2\n")
    with pytest.raises(UserError, match="has format 2; upgrade Shelfcast"):
        site.query("FROM sales")


def test_a_disk_that_is_already_full_is_named_before_anything_is_written(copied, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=4096))
    with pytest.raises(UserError, match="is full, with 0 MB left"):
        copied.run()
