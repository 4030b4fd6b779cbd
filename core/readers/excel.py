"""Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import IO, Any

from ..errors import TokenloupeError
from . import records
from .batches import Packed, pack
from .headers import find_header, named_header, plan_table
from .limits import BATCH_BYTES, MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, SAMPLE_ROWS, check_expansion
from .model import Part, ReadOptions
from .notes import Notes, listed
from .streams import Meter, seekable

_FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')
_AS_CSV = "Save the text as CSV, which is streamed."


def plan(part: Part, options: ReadOptions, notes: Notes) -> tuple[Part, list[str]]:
    """Read every sheet that names the text column, else the first that holds anything."""
    with _workbook(part, check=True) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == type(sheet.typ).WorkSheet]
        samples = {sheet.name: [*islice(_rows(book, sheet.name), SAMPLE_ROWS)] for sheet in sheets}
        visible = {sheet.name for sheet in sheets if sheet.visible == type(sheet.visible).Visible}
    headers = {name: row for name, rows in samples.items() if (row := find_header(rows, options)) is not None}
    shown = [name for name in headers if name in visible]
    chosen = [name for name in shown if named_header(samples[name], options) is not None] or shown[:1]
    if others := [repr(name) for name in headers if name not in chosen]:
        notes.add(
            f"Left out the sheet {listed(others)} of", part.name, ": hidden, or without the text column."
        )
    plans = [plan_table(part.name, samples[name], headers[name], options, notes, name) for name in chosen]
    if not plans:
        return part, []
    tables = tuple(table for table, _ in plans)
    return replace(part, selection=tables[0].selection, tables=tables), plans[0][1]


def arrays(part: Part, meter: Meter) -> Iterator[Packed]:
    with _workbook(part, check=False) as book:
        for done, (first_row, selection, sheet) in enumerate(part.tables):
            meter.on_disk = part.size * done // len(part.tables)
            rows = islice(enumerate(_rows(book, sheet), 1), first_row, None)
            name = f"{part.name} [{sheet}]" if len(part.tables) > 1 else part.name
            yield from pack(name, records.documents(selection, rows, meter))


def _rows(book: Any, name: str) -> Iterator[list[str]]:
    """The rows from A1 on, so that a position counts from column A."""
    sheet = book.get_sheet_by_name(name)
    if sheet.height:
        margin = [""] * sheet.start[1]
        yield from ([*margin, *map(_text, row)] for row in sheet.iter_rows())


def _text(cell: Any) -> str:
    """A cell as a spreadsheet shows it in its general format."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else str(cell)


@contextmanager
def _workbook(part: Part, check: bool) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with seekable(part) as file:
            if check:
                _check_size(part.name, file)
                file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                yield book
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise TokenloupeError(
            f"{part.name} is not a workbook that can be read ({error}). "
            "Save it again as .xlsx, with no password."
        ) from error


def _check_size(name: str, file: IO[bytes]) -> None:
    """Refuse beforehand, since calamine aborts the process when it runs out of memory."""
    size = expanded = file.seek(0, 2)
    archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
    if archive:
        expanded = sum(entry.file_size for entry in archive.infolist())
        check_expansion(name, size, expanded)
    if expanded > MAX_WORKBOOK_BYTES:
        raise TokenloupeError(
            f"{name} expands past the limit of {MAX_WORKBOOK_BYTES >> 20} MiB for a workbook. {_AS_CSV}"
        )
    if archive and any(_grid_cells(archive, entry) > MAX_SHEET_CELLS for entry in archive.infolist()):
        raise TokenloupeError(
            f"{name} has a sheet that spans more than the limit of {MAX_SHEET_CELLS:,} cells. "
            f"Delete any stray cell far from the table. {_AS_CSV}"
        )


def _grid_cells(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> int:
    """The area up to the last filled cell. Reading to the end also checks the entry's stated size."""
    columns, height, tail = set[bytes](), 0, b""
    with archive.open(entry) as stream:
        while chunk := stream.read(BATCH_BYTES):
            if cells := _FILLED_CELL.findall(tail + chunk):
                columns.update(column for column, _ in cells)
                height = max(height, *(int(row) for _, row in cells))
            tail = chunk[-256:]
    widths = (sum((letter - 64) * 26**place for place, letter in enumerate(each[::-1])) for each in columns)
    return height * max(widths, default=0)
