"""Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import IO, Any

from ..errors import TokenloupeError
from ..text.messages import Message, listed, say
from . import records
from .batches import Packed, pack
from .headers import find_header, named_header, plan_table
from .limits import BATCH_BYTES, MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, SAMPLE_ROWS, check_expansion
from .model import Part, ReadOptions
from .notes import Notes
from .streams import Meter, seekable

WORKBOOK_EXTENSIONS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_HEAD_ROWS = 2 * SAMPLE_ROWS  # With room for titles, since later rows mean loading the sheet again.
_FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')


def plan(part: Part, options: ReadOptions, notes: Notes) -> tuple[Part, list[str]]:
    """Read every sheet that names the text column, else the first table and those with the same header."""
    with _workbook(part, check=True) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == type(sheet.typ).WorkSheet]
        samples = {sheet.name: [*islice(_rows(book, sheet.name), _HEAD_ROWS)] for sheet in sheets}
        visible = {sheet.name for sheet in sheets if sheet.visible == type(sheet.visible).Visible}
        headers = {
            name: at for name, rows in samples.items() if (at := find_header(rows, options)) is not None
        }
        shown = [name for name in headers if name in visible]
        named = [name for name in shown if named_header(samples[name], options) is not None]
        chosen = named or _main_sheets({name: samples[name][headers[name] :] for name in shown})
        if others := [repr(name) for name in headers if name not in chosen]:
            notes.omit(part.name, partial(_describe_sheets, others))
        plans = []
        for name in chosen:
            later = _rows(book, name, _HEAD_ROWS)
            plans.append(plan_table(part.name, samples[name], later, headers[name], options, notes, Meter()))
    if not plans:
        return part, []
    tables = tuple(table._replace(sheet=name) for name, (table, _) in zip(chosen, plans, strict=True))
    return replace(part, selection=tables[0].selection, tables=tables), plans[0][1]


def arrays(part: Part, meter: Meter) -> Iterator[Packed]:
    with _workbook(part, check=False) as book:
        for done, table in enumerate(part.tables):
            meter.on_disk = part.size * done // len(part.tables)
            rows = enumerate(_rows(book, table.sheet, table.first_row), table.first_row + 1)
            name = f"{part.name} [{table.sheet}]" if len(part.tables) > 1 else part.name
            yield from pack(name, records.documents(table.selection, rows, meter))


def _main_sheets(tables: dict[str, list[list[str]]]) -> list[str]:
    """Pass over a cover sheet, which holds far less than the fullest. Each table starts at its header."""
    sizes = {name: sum(len(cell) for row in rows for cell in row) for name, rows in tables.items()}
    headers = [tables[name][0] for name, size in sizes.items() if 2 * size >= max(sizes.values())]
    return [name for name, rows in tables.items() if rows[0] == headers[0]]


def _describe_sheets(sheets: list[str], files: str) -> Message:
    return say(
        "Left out the sheet {sheets} of {files}: hidden, or with other columns.",
        sheets=listed(sheets, 3),
        files=files,
    )


def _rows(book: Any, name: str, first: int = 0) -> Iterator[list[str]]:
    """Yield the rows, each from column A on, so that positions are as the user sees them."""
    sheet = book.get_sheet_by_name(name)
    if sheet.height:
        margin = [""] * sheet.start[1]
        yield from ([*margin, *map(_text, row)] for row in islice(sheet.iter_rows(), first, None))


def _text(cell: Any) -> str:
    """Write a cell as a spreadsheet shows it in its general format."""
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
        problem = say(
            "{file} is not a workbook that can be read ({reason}). Save it again as .xlsx, with no password.",
            file=part.name,
            reason=error,
        )
        raise TokenloupeError(problem) from error


def _check_size(name: str, file: IO[bytes]) -> None:
    """Refuse beforehand, since calamine aborts the process when it runs out of memory."""
    size = expanded = file.seek(0, 2)
    archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
    if archive:
        expanded = sum(entry.file_size for entry in archive.infolist())
        check_expansion(name, size, expanded)
    if expanded > MAX_WORKBOOK_BYTES:
        raise TokenloupeError(
            say(
                "{file} expands past the limit of {limit} MiB for a workbook. Save the text as CSV.",
                file=name,
                limit=MAX_WORKBOOK_BYTES >> 20,
            )
        )
    if archive and any(_grid_cells(archive, entry) > MAX_SHEET_CELLS for entry in archive.infolist()):
        raise TokenloupeError(
            say(
                "{file} has a sheet that spans more than the limit of {limit:,} cells. "
                "Delete any stray cell far from the table, or save the text as CSV.",
                file=name,
                limit=MAX_SHEET_CELLS,
            )
        )


def _grid_cells(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> int:
    """Return the area up to the last filled cell. Reading to the end also checks the entry's stated size."""
    columns, height, tail = set[bytes](), 0, b""
    with archive.open(entry) as stream:
        while chunk := stream.read(BATCH_BYTES):
            if cells := _FILLED_CELL.findall(tail + chunk):
                columns.update(column for column, _ in cells)
                height = max(height, *(int(row) for _, row in cells))
            tail = chunk[-256:]
    widths = (sum((letter - 64) * 26**place for place, letter in enumerate(each[::-1])) for each in columns)
    return height * max(widths, default=0)
