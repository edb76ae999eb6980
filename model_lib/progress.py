"""How long steps report their progress, without knowing who is watching."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar

listener: ContextVar[Callable[[str, int, int], None]] = ContextVar(
    "listener", default=lambda label, done, total: None
)
"""Called with a step's label, how much of it is done, and its total."""


def report(label: str, done: int, total: int) -> None:
    listener.get()(label, done, total)


def track[T](label: str, items: Sequence[T]) -> Iterator[T]:
    for done, item in enumerate(items):
        report(label, done, len(items))
        yield item
    report(label, len(items), len(items))


def quiet_lightning() -> None:
    """It is installed under two names, each of which may log through the other."""
    for name in ("lightning.pytorch", "lightning.fabric", "pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
