"""What the commands print: progress bars, tables, and plain lines."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from model_lib import progress

if TYPE_CHECKING:
    import polars as pl

MOST_ROWS = 200


def say(text: str, is_error: bool = False) -> None:
    """Codes and names come from files, so their control characters are shown and not obeyed."""
    print(_printable(text), file=sys.stderr if is_error else sys.stdout, flush=True)


@contextmanager
def progress_bars() -> Iterator[None]:
    """One bar for each long step, on a terminal. It goes when the step is done."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    if not sys.stderr.isatty():
        yield
        return
    # Dagster points standard error at a log during each step, so the bars keep their own copy.
    with (
        os.fdopen(os.dup(sys.stderr.fileno()), "w") as terminal,
        Progress(
            console=Console(file=terminal, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        ) as bars,
    ):
        task: TaskID = bars.add_task("Working", total=None)

        def show(label: str, done: int, total: int) -> None:
            nonlocal task
            if done >= total:
                bars.remove_task(task)
                task = bars.add_task("Working", total=None)
            else:
                bars.update(task, description=label, completed=done, total=total)

        token = progress.listener.set(show)
        try:
            yield
        finally:
            progress.listener.reset(token)


def print_table(rows: pl.DataFrame, formats: Mapping[str, str] | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def cell(name: str, value: Any) -> Text:
        if formats and name in formats and value is not None:
            return Text(format(value, formats[name]))
        if isinstance(value, float):
            return Text(f"{value:z,.2f}" if abs(value) >= 10 else f"{value:z.4g}")
        return Text("" if value is None else _printable(str(value)))

    columns = (
        Column(Text(name), justify="right" if dtype.is_numeric() else "left")
        for name, dtype in rows.schema.items()
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows.head(MOST_ROWS).iter_rows():
        table.add_row(*map(cell, rows.columns, row, strict=True))
    # A table wider than the terminal wraps, which is better than digits being cut off.
    Console(width=10_000).print(table)
    if rows.height > MOST_ROWS:
        say(f"The first {MOST_ROWS} of {rows.height:,} rows.")


def print_leaderboard(board: pl.DataFrame, comparison: pl.DataFrame) -> None:
    say("Product-week totals over eight origins. The figures before mase are at lag 3.")
    say("low and high are wmape's 90% interval; tied is within noise of the best model.")
    noise = comparison.filter(segment="all").select(
        "model", low="wmape_low", high="wmape_high", tied="is_tied_with_best"
    )
    first = board.select("model", "wmape").join(noise, "model", "left", maintain_order="left")
    board = first.hstack(board.drop("model", "wmape"))
    shares = ("wmape", "low", "high", "promo", "non_promo", "all_lags", "crps", "coverage_80")
    formats = dict.fromkeys(shares, ".2%") | dict.fromkeys(("training_s", "forecast_s"), ".1f")
    board = board.rename(lambda name: name.removeprefix("wmape_").replace("_seconds", "_s"))
    print_table(board, formats | {"bias": "+.2%", "mase": ".3f"})


def print_csv(rows: pl.DataFrame) -> None:
    import csv

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(rows.columns)
    writer.writerows(rows.iter_rows())


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
