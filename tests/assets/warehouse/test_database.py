import shutil
import subprocess
import sys
from contextlib import contextmanager
from datetime import timedelta

import duckdb
import pytest

from assets import storage
from assets.forecasts import publish
from assets.warehouse import tables
from assets.warehouse.database import keep_views_current
from assets.warehouse.publications import Publication
from model_lib.errors import UserError
from tests.shops import Site

HOLDER = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1])
print("open", flush=True)
for sql in sys.stdin:
    print(connection.sql(sql).fetchall()[0][0], flush=True)
"""
REVISION = "SELECT max(revision) FROM latest_forecast"


@contextmanager
def analyst(site):
    """Another process, with the file open read-write."""
    command = [sys.executable, "-c", HOLDER, str(site.project.warehouse)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == "open\n"

        def ask(sql):
            print(sql, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield ask


def test_a_run_publishes_while_an_analyst_holds_the_file_and_the_analyst_sees_it(copied):
    keep_views_current(copied.project)
    with analyst(copied) as ask:
        assert ask(REVISION) == "1"
        copied.publish()
        assert ask(REVISION) == "2"
        assert copied.value(REVISION) == 2


def test_a_moved_project_is_repaired_once_its_file_is_free_and_keeps_the_analysts_tables(
    copied, tmp_path
):
    keep_views_current(copied.project)
    with duckdb.connect(copied.project.warehouse) as connection:
        connection.execute("CREATE TABLE mine AS SELECT '007' AS product_code")
    moved = Site(shutil.move(copied.root, tmp_path / "moved"))
    with analyst(moved):
        assert "is open elsewhere" in keep_views_current(moved.project)
        assert moved.value(REVISION) == 1
    assert keep_views_current(moved.project) is None

    joined = "SELECT count(*) FROM latest_forecast JOIN mine USING (product_code)"
    with duckdb.connect(moved.project.warehouse, read_only=True) as connection:
        assert connection.sql(joined).fetchall() == [(8,)]
    assert moved.value(joined) == 8


def test_a_publication_is_hidden_from_every_view_until_its_moment(copied, monkeypatch):
    monkeypatch.setattr(storage, "VISIBILITY_DELAY", timedelta(hours=1))
    last = Publication.newest(copied.project, "shop")
    publish.publish(
        copied.project, {tables.WEEKLY_FORECAST: last.read(tables.WEEKLY_FORECAST)}, last.commit
    )
    assert Publication.newest(copied.project, "shop").commit["revision"] == 2
    assert copied.value(REVISION) == 1


@pytest.mark.parametrize(
    "sql", ["DROP VIEW sales", "COPY sales TO 'out.csv'", "SELECT 1; SELECT 2"]
)
def test_a_query_can_only_read(published, sql):
    with pytest.raises(UserError, match="read-only"):
        published.query(sql)


def test_a_mistaken_query_gets_one_line(published):
    with pytest.raises(UserError, match=r"^[^\n]*nonsense[^\n]*$"):
        published.query("SELECT nonsense FROM sales")
