"""Where shards run: on this machine's cores, or on Dask workers that share a folder."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from model_lib import progress
from model_lib.errors import UserError, first_line

WAIT_SECONDS = 30

_cluster: ContextVar[tuple[str, Path] | None] = ContextVar("cluster", default=None)


@contextmanager
def on_cluster(scheduler: str | None, shared_folder: Path) -> Iterator[None]:
    """Within the block, shards go to that Dask scheduler's workers, which can see the folder."""
    token = _cluster.set((scheduler, shared_folder) if scheduler else None)
    try:
        yield
    finally:
        _cluster.reset(token)


def run_all[T](label: str, tasks: Sequence[Callable[[], T]]) -> list[T]:
    """Each task's result, in order."""
    cluster = _cluster.get()
    if cluster and tasks:
        return _on_workers(label, tasks, *cluster)
    return _on_cores(label, tasks) if len(tasks) > 1 else [task() for task in tasks]


def _on_cores[T](label: str, tasks: Sequence[Callable[[], T]]) -> list[T]:
    """A core for each task is faster than all cores on each of its many small operations."""
    import torch  # Dagster loads this module with the definitions, long before any tensor.

    cores = torch.get_num_threads()
    pool = ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,))
    try:
        futures = [pool.submit(task) for task in tasks]
        return [future.result() for future in progress.track(label, futures)]
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


def _on_workers[T](
    label: str, tasks: Sequence[Callable[[], T]], scheduler: str, shared_folder: Path
) -> list[T]:
    """Tasks travel as files, so the scheduler can give a lost worker's to another."""
    from distributed import Client, KilledWorker

    shared_folder.mkdir(parents=True, exist_ok=True)
    try:
        with (
            tempfile.TemporaryDirectory(dir=shared_folder) as folder,
            Client(scheduler, timeout=WAIT_SECONDS, set_as_default=False) as client,
        ):
            client.wait_for_workers(1, timeout=WAIT_SECONDS)
            futures = []
            for number, task in enumerate(tasks):
                path = Path(folder, f"{number}.pickle")
                path.write_bytes(pickle.dumps(task))
                futures.append(client.submit(_run_file, path, pure=False))
            return [future.result() for future in progress.track(label, futures)]
    except (OSError, KilledWorker) as error:
        advice = f"check that its workers can read {shared_folder}, or unset dask_scheduler"
        raise UserError(f"Dask at {scheduler}: {first_line(error)}; {advice}") from error


def _run_file(path: Path) -> Any:
    return pickle.loads(path.read_bytes())()
