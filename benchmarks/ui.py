"""Driving `shelfcast ui` through the calls that its pages make."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests

from assets.tags import BACKFILL_TAG
from pipelines.jobs import FORECAST_JOB

SHELFCAST = Path(sys.executable).with_name("shelfcast")
LOCATIONS = """{
    repositoriesOrError { ... on RepositoryConnection { nodes { location { name } } } }
}"""
BACKFILL = """mutation ($given: LaunchBackfillParams!) {
    launchPartitionBackfill(backfillParams: $given) { ... on LaunchBackfillSuccess { backfillId } }
}"""
RUNS = """query ($tag: ExecutionTag!) { runsOrError(filter: {tags: [$tag]}) {
    ... on Runs { results { runId status creationTime endTime } }
} }"""


@dataclass(frozen=True)
class UI:
    port: int

    def ask(self, query: str, **variables: object) -> Any:
        url, question = f"http://127.0.0.1:{self.port}/graphql", {"query": query}
        answer = requests.post(url, json=question | {"variables": variables}, timeout=60)
        [found] = answer.json()["data"].values()
        return found

    def location(self) -> str:
        """The name of the project's definitions, once they have loaded."""
        for _ in range(240):
            with suppress(requests.ConnectionError):
                if nodes := self.ask(LOCATIONS)["nodes"]:
                    return nodes[0]["location"]["name"]
            time.sleep(0.5)
        raise TimeoutError("the UI did not start")

    def backfill(self, partitions: Sequence[str]) -> str:
        """Returns the backfill's id."""
        where = {"repositoryName": "__repository__", "repositoryLocationName": self.location()}
        job = {"partitionSetName": f"{FORECAST_JOB}_partition_set", "repositorySelector": where}
        launched = self.ask(BACKFILL, given={"selector": job, "partitionNames": partitions})
        return launched["backfillId"]

    def runs(self, backfill: str, count: int, until: str = "creationTime") -> list[dict[str, Any]]:
        """The backfill's runs, oldest first, once `count` of them have reached that moment."""
        for _ in range(3600):
            runs = self.ask(RUNS, tag={"key": BACKFILL_TAG, "value": backfill})["results"][::-1]
            if sum(bool(run[until]) for run in runs) >= count:
                return runs
            time.sleep(1)
        raise TimeoutError(f"backfill {backfill} is stuck")


@contextmanager
def serving(project: Path, shelfcast: Path = SHELFCAST) -> Iterator[UI]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [shelfcast, "ui", project, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield UI(port)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
