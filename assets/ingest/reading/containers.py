"""The tables in a file: text, a workbook's sheets, Parquet, or an archive of those."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

import fastexcel
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from xlsxwriter.utility import xl_cell_to_rowcol

from assets.ingest.reading import limits
from assets.ingest.reading.delimited import read_delimited
from assets.ingest.reading.table import LINE, Table
from model_lib.errors import UserError

TEXT, WORKBOOK, PARQUET = {".csv", ".tsv", ".tab", ".txt"}, {".xlsx", ".xlsm"}, {".parquet", ".pq"}
SUFFIXES = TEXT | WORKBOOK | PARQUET | {".gz", ".zip"}
UNSUPPORTED = {".xls", ".ods", ".xlsb"}
DAMAGE = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    EOFError,
    zlib.error,
    pa.ArrowException,
    fastexcel.FastExcelError,
)


def list_files(paths: Iterable[Path]) -> list[Path]:
    """The named files, and every table in the named folders and below them."""
    files = []
    for path in paths:
        if path.is_dir():
            files += [
                f for f in sorted(path.rglob("*")) if f.is_file() and _is_table(f.relative_to(path))
            ]
        elif path.is_file():
            files.append(path)
    return list(dict.fromkeys(files))


def open_tables(path: Path, encoding: str | None) -> Iterator[Table]:
    try:
        limits.enforce(path.name, path.stat().st_size, limits.UNPACKED_BYTES, "bytes")
        yield from _tables(path.name, path.suffix.lower(), path.read_bytes(), encoding)
    except DAMAGE as error:
        cause = str(error).splitlines()[0]
        raise UserError(
            f"{path.name} is damaged or only partly copied ({cause}); deliver it again"
        ) from error
    except (OSError, RuntimeError) as error:
        raise UserError(f"{path} cannot be opened: {error}") from error


def _is_table(path: PurePath) -> bool:
    """Not a hidden file, nor the lock file of an open workbook, nor a Mac's archive litter."""
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in SUFFIXES | UNSUPPORTED and not is_hidden


def _tables(
    name: str, suffix: str, content: bytes, encoding: str | None, is_packed: bool = False
) -> Iterator[Table]:
    if suffix in UNSUPPORTED:
        raise UserError(f"{name}: {suffix} workbooks are not read; save it as .xlsx or .csv")
    if suffix in (".gz", ".zip") and is_packed:
        raise UserError(f"{name} is an archive inside an archive; unpack the outer one")
    if suffix == ".gz":
        inner = PurePath(name).with_suffix("").suffix.lower()
        yield from _tables(name, inner, _gunzip(name, content), encoding, True)
    elif suffix == ".zip":
        archive = _open_zip(name, content)
        for member in sorted(filter(_is_table, map(PurePath, archive.namelist()))):
            unpacked = archive.read(member.as_posix())
            yield from _tables(f"{name}/{member}", member.suffix.lower(), unpacked, encoding, True)
    elif suffix in WORKBOOK:
        _measure_sheets(name, _open_zip(name, content))
        yield from _sheets(name, content)
    elif suffix in PARQUET:
        yield _parquet(name, content)
    else:
        yield read_delimited(name, content, encoding)


def _gunzip(name: str, content: bytes) -> bytes:
    """Measured before it is kept, since a gzip file's own statement of its size wraps at 4 GB."""
    with gzip.open(io.BytesIO(content)) as file:
        limits.enforce(
            name, file.seek(limits.UNPACKED_BYTES + 1), limits.UNPACKED_BYTES, "bytes unpacked"
        )
    return gzip.decompress(content)


def _open_zip(name: str, content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    size = sum(member.file_size for member in archive.infolist())
    limits.enforce(name, size, limits.UNPACKED_BYTES, "bytes unpacked")
    return archive


def _measure_sheets(name: str, workbook: zipfile.ZipFile) -> None:
    """A sheet is read as one rectangle, so a stray cell in its far corner would fill the memory."""
    for member in (member for member in workbook.namelist() if "worksheets/" in member):
        sheet = workbook.read(member)
        rows = max(map(int, re.findall(rb'<(?:\w+:)?row [^>]*?\br="(\d+)"', sheet)), default=0)
        letters = set(re.findall(rb' r="([A-Z]{2,3})\d', sheet)) or {b"Z"}
        columns = max(xl_cell_to_rowcol(f"{each.decode()}1")[1] for each in letters) + 1
        limits.enforce(name, rows * columns, limits.SHEET_CELLS, "cells up to a sheet's last one")


def _sheets(name: str, content: bytes) -> Iterator[Table]:
    workbook = fastexcel.read_excel(content)
    for sheet_name in workbook.sheet_names:
        sheet = workbook.load_sheet(sheet_name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.height and sheet.visible == "visible":
            cells = sheet.to_polars().fill_null("").with_row_index(LINE, 1)
            is_alone = len(workbook.sheet_names) == 1
            yield Table(name if is_alone else f"{name}/{sheet_name}", cells, decimal=".")


def _parquet(name: str, content: bytes) -> Table:
    about = pq.read_metadata(pa.BufferReader(content))
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    limits.enforce(name, size, limits.UNPACKED_BYTES, "bytes unpacked")
    limits.enforce(name, about.num_columns, limits.COLUMNS, "columns")
    limits.enforce(name, about.num_rows * about.num_columns, limits.CELLS, "cells")
    try:
        cells = pl.read_parquet(content)
    except pl.exceptions.PolarsError as error:
        raise pa.ArrowInvalid(str(error)) from error
    return Table(name, cells.with_row_index(LINE, 1), cells.columns, decimal=".")
