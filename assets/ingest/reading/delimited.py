"""Delimited text as cells of text, with each row's line number. No cell is typed or dropped."""

import csv
import io
import itertools
from collections import Counter

import charset_normalizer
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv

from assets.ingest.reading import limits
from assets.ingest.reading.table import LINE, Table
from model_lib.errors import UserError

DELIMITERS = "\t;|,"
SAMPLE_LINES = 200
SWALLOWED_CELLS = 2
"""A quoted cell that runs over a line end and this many delimiters has swallowed other rows."""

csv.field_size_limit(limits.UNPACKED_BYTES - 1)


def read_delimited(name: str, content: bytes, encoding: str | None) -> Table:
    encodings = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    decoded = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=10).best()
    if decoded is None:
        raise UserError(
            f"{name} is not text in {', '.join(encodings)}; set `encoding`, or save it as UTF-8"
        )
    text = str(decoded).lstrip("\ufeff").rstrip("\x1a").encode()
    if not text.strip():
        raise UserError(f"{name} is empty; deliver it again, or remove it")
    if (nul := text.find(b"\0")) >= 0:
        line = text.count(b"\n", 0, nul) + 1
        raise UserError(f"{name}, line {line}: a NUL byte, as in a damaged file; deliver it again")
    octets = np.frombuffer(text, np.uint8)
    line_ends = np.flatnonzero((octets == ord("\n")) | (octets == ord("\r")))
    longest = int(np.diff(line_ends, prepend=0, append=len(text)).max())
    limits.enforce(name, longest, limits.LINE_BYTES, "bytes in a line")

    sample = text[: 4 * limits.LINE_BYTES].decode(errors="ignore")
    delimiter, width = _dialect(sample)
    limits.enforce(name, width, limits.COLUMNS, "columns")
    cells = _parse(name, text + b"\n", delimiter, width)
    return Table(name, _number_lines(name, cells, delimiter, width) if b'"' in text else cells)


def _dialect(sample: str) -> tuple[str, int]:
    """The delimiter that gives the most lines one width. A comma loses ties: it may be decimal."""
    best, most = (",", 1), 0
    lines = list(itertools.islice(io.StringIO(sample, newline=None), SAMPLE_LINES))
    for delimiter in DELIMITERS:
        widths = Counter(len(next(csv.reader([line], delimiter=delimiter), [])) for line in lines)
        split = {width: count for width, count in widths.items() if width > 1}
        if sum(split.values()) > most:
            best, most = (delimiter, max(split, key=lambda w: (split[w], w))), sum(split.values())
    return best


def _parse(name: str, text: bytes, delimiter: str, width: int) -> pl.DataFrame:
    """Rows of the usual width take the fast path. The others are parsed one by one and put back."""
    ragged: dict[int, list[str]] = {}

    def keep(row: pa.csv.InvalidRow) -> str:
        ragged[row.number] = next(
            csv.reader(io.StringIO(row.text, newline=""), delimiter=delimiter), []
        )
        return "skip"

    names = [str(column) for column in range(width)]
    regular = pa.csv.read_csv(
        pa.BufferReader(text),
        pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=4 * limits.LINE_BYTES),
        pa.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=keep,
        ),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    numbers = np.delete(
        np.arange(1, len(regular) + len(ragged) + 1), [number - 1 for number in ragged]
    )
    cells = pl.DataFrame(regular).insert_column(0, pl.Series(LINE, numbers, pl.UInt32))
    if not ragged:
        return cells
    widest = max(map(len, ragged.values()))
    limits.enforce(name, widest, limits.COLUMNS, "columns")
    limits.enforce(name, widest * (cells.height + len(ragged)), limits.CELLS, "cells")
    columns = {str(i): column for i, column in enumerate(itertools.zip_longest(*ragged.values()))}
    odd = (
        pl.DataFrame(columns).cast(pl.String).with_columns(pl.Series(LINE, list(ragged), pl.UInt32))
    )
    return pl.concat([cells, odd], how="diagonal").sort(LINE)


def _number_lines(name: str, cells: pl.DataFrame, delimiter: str, width: int) -> pl.DataFrame:
    """Count the line ends inside quoted cells, and refuse a quote that was never closed."""
    breaks = pl.sum_horizontal(pl.exclude(LINE).str.count_matches("\n", literal=True))
    cells = cells.with_columns(pl.col(LINE) + breaks.cum_sum() - breaks)
    row = rf"[\r\n](?:[^\r\n]*?[{delimiter}]){{{min(max(SWALLOWED_CELLS, width - 1), 50)}}}"
    is_swallowing = pl.any_horizontal(pl.exclude(LINE).str.contains(row))
    if (swallowing := cells.filter(is_swallowing)).height:
        raise UserError(
            f"{name}, line {swallowing[LINE][0]}: a quotation mark is never closed; remove it"
        )
    return cells
