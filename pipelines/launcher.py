"""Starting the UI's runs. A backfill's weeks share one process, which spares each its start-up.

Runs over ranges of weeks would do that too, but one week's failed check would stop its range.
"""

from concurrent.futures import ThreadPoolExecutor, wait
from threading import Lock

import dagster as dg
from dagster._core.launcher import LaunchRunContext
from dagster._core.storage.tags import GRPC_INFO_TAG
from dagster._grpc.types import ExecuteRunArgs
from loky import get_reusable_executor
from loky.process_executor import TerminatedWorkerError

from assets.tags import BACKFILL_TAG

IDLE_SECONDS = 20
"""The process ends, and frees its memory, when no week has come for this long."""
HANDOVER_SECONDS = 2
STOPPED = [dg.DagsterRunStatus[name] for name in ("CANCELING", "CANCELED", "FAILURE")]
_in_use = Lock()
_keeper = ThreadPoolExecutor(1)  # Only the thread that started a process can reuse it.


class BackfillLauncher(dg.DefaultRunLauncher):
    def launch_run(self, context: LaunchRunContext) -> None:
        run = context.dagster_run
        if BACKFILL_TAG in run.tags and _in_use.acquire(timeout=HANDOVER_SECONDS):
            _keeper.submit(self._see_through, run)
        else:
            super().launch_run(context)

    def terminate(self, run_id: str) -> bool:
        """The web server asks, and the daemon, which holds the process, sees the new status."""
        run = self._instance.get_run_by_id(run_id)
        if run and not run.is_finished and GRPC_INFO_TAG not in run.tags:
            self._instance.report_run_canceling(run)
            return True
        return bool(super().terminate(run_id))  # type: ignore[no-untyped-call]

    def _see_through(self, run: dg.DagsterRun) -> None:
        cause = "The run's process was killed."
        try:
            self._execute(run)
        except TerminatedWorkerError:
            pass
        except Exception as error:
            cause = f"The run could not be started: {error}"
        finally:
            _in_use.release()
            if (status := self._status(run)) == dg.DagsterRunStatus.CANCELING:
                self._instance.report_run_canceled(run)
            elif status in (dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED):
                self._instance.report_run_failed(run, cause)

    def _execute(self, run: dg.DagsterRun) -> None:
        """Another backfill gets another process, and with it the settings as they are by then."""
        assert run.job_code_origin
        arguments = ExecuteRunArgs(run.job_code_origin, run.run_id, self._instance.get_ref())
        backfill = {"SHELFCAST_BACKFILL": run.tags[BACKFILL_TAG]}
        process = get_reusable_executor(1, timeout=IDLE_SECONDS, env=backfill)
        running = process.submit(_execute_run, dg.serialize_value(arguments))
        while wait([running], timeout=1).not_done:
            if self._status(run) in STOPPED and wait([running], HANDOVER_SECONDS / 2).not_done:
                process.shutdown(kill_workers=True)
        running.result()

    def _status(self, run: dg.DagsterRun) -> dg.DagsterRunStatus | None:
        found = self._instance.get_run_by_id(run.run_id)
        return found.status if found else None


def _execute_run(arguments: str) -> None:
    """The command that Dagster's own launchers run in a container."""
    from dagster._cli.api import execute_run_command

    execute_run_command.main([arguments], standalone_mode=False)
