import os
import re
import signal
import time

from benchmarks.ui import serving
from pipelines.instance import failure_message, open_instance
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


def test_a_backfills_weeks_share_a_process_and_each_may_stop_alone(site):
    site.add(shop(12))
    with serving(site.root) as ui, open_instance(site.project) as instance:
        backfill = ui.backfill([f"shop|{week(number)}" for number in range(6, 10)])
        runs = ui.runs(backfill, count=4)
        first = process_of(instance, runs[0])
        assert process_of(instance, runs[1]) == first
        os.kill(first, signal.SIGKILL)

        os.kill(process_of(instance, runs[2]), signal.SIGSTOP)  # as if it hung
        assert ui.ask(TERMINATE, run=runs[2]["runId"]) == {"__typename": "TerminateRunSuccess"}

        statuses = [run["status"] for run in ui.runs(backfill, count=4, until="endTime")]
        assert statuses == ["SUCCESS", "FAILURE", "CANCELED", "SUCCESS"]
        assert failure_message(instance, runs[1]["runId"]) == "The run's process was killed."
    assert site.query("FROM publications ORDER BY origin")["origin"].to_list() == [week(6), week(9)]
