import os
import re
import signal
import time
from pathlib import Path
from unittest.mock import Mock

import dagster as dg

from assets.tags import BACKFILL_TAG
from benchmarks.ui import serving
from pipelines.instance import failure_message, open_instance
from pipelines.launcher import BackfillLauncher
from tests.shops import shop, week

TERMINATE = "mutation ($run: String!) { terminateRun(runId: $run) { __typename } }"


def process_of(instance, run):
    """Waits until the run has one."""
    for _ in range(3000):
        for entry in instance.all_logs(run["runId"]):
            if found := re.match(r"Executing steps in process \(pid: (\d+)", entry.message):
                return int(found[1])
        time.sleep(0.05)
    raise TimeoutError(run)


def hang(process):
    """Not in the middle of a write, when it would hold Dagster's databases locked."""
    while True:
        os.kill(process, signal.SIGSTOP)
        time.sleep(0.1)
        if not re.search(rf"POSIX +ADVISORY +WRITE +{process} ", Path("/proc/locks").read_text()):
            return
        os.kill(process, signal.SIGCONT)
        time.sleep(0.01)


def test_a_backfills_weeks_share_a_process_and_each_may_stop_alone(site):
    site.add(shop(12))
    with serving(site.root) as ui, open_instance(site.project) as instance:
        backfill = ui.backfill([f"shop|{week(number)}" for number in range(6, 10)])
        runs = ui.runs(backfill, count=4)
        first = process_of(instance, runs[0])
        assert process_of(instance, runs[1]) == first
        os.kill(first, signal.SIGKILL)

        hang(process_of(instance, runs[2]))
        assert ui.ask(TERMINATE, run=runs[2]["runId"]) == {"__typename": "TerminateRunSuccess"}

        statuses = [run["status"] for run in ui.runs(backfill, count=4, until="endTime")]
        assert statuses == ["SUCCESS", "FAILURE", "CANCELED", "SUCCESS"]
        assert failure_message(instance, runs[1]["runId"]) == "The run's process was killed."
    assert site.query("FROM publications ORDER BY origin")["origin"].to_list() == [week(6), week(9)]


def test_a_run_that_gets_no_process_fails_with_the_cause(site, monkeypatch):
    site.add(shop(12))
    monkeypatch.setattr(BackfillLauncher, "_execute", Mock(side_effect=OSError("too many files")))
    with open_instance(site.project) as instance:
        starting = dg.DagsterRunStatus.STARTING
        run = instance.add_run(dg.DagsterRun("job", tags={BACKFILL_TAG: "b"}, status=starting))
        instance.run_launcher.launch_run(Mock(dagster_run=run))
        while not instance.get_run_by_id(run.run_id).is_finished:
            time.sleep(0.05)
        message = failure_message(instance, run.run_id)
    assert message == "The run could not be started: too many files"
