"""Timing a call."""

import time
from collections.abc import Callable


def seconds(work: Callable[..., object], *given: object) -> float:
    """The shortest of three runs, or of as many as start within twenty seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 20:
        started = time.perf_counter()
        work(*given)
        times.append(time.perf_counter() - started)
    return min(times)
