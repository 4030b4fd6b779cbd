"""CSV and TSV. Every cell is text, so NA and 007 stay as they are."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from .columns import SAMPLE_ROWS
from .decoding import line_blocks
from .headers import filled, find_header, named_header, plan_table
from .limits import MAX_DOCUMENT_BYTES, too_long
from .model import BadRecord, Overlong, Part
from .notes import Notes, printable
from .streams import Meter

_DELIMITERS = ",;\t|"
_SAMPLE_CHARS = 1 << 20
_NO_DELIMITER = "\ud800"  # Valid text never holds it.


def has_text_header(head: str) -> bool:
    """Whether text with no file name to go by opens with a header of several columns, one called text."""
    first = head.lstrip()[:4096].partition("\n")[0]
    rows = (_sample([first], delimiter, quoted=True) for delimiter in _DELIMITERS)
    return any(row and len(row[0]) > 1 and named_header(row, None) == 0 for row in rows)


def plan(part: Part, wanted: str | None, notes: Notes) -> tuple[Part, list[str]]:
    lines, is_whole = _sample_lines(part)
    delimiters = sorted(_DELIMITERS, key=lambda each: each != ("\t" if part.format == "tsv" else ","))
    delimiter = max(delimiters, key=lambda each: _fit(_sample(lines, each, quoted=True), wanted))
    quoted = delimiter != "\t" or _quotes_pair_up(lines, is_whole)
    rows = _sample(lines, delimiter, quoted)
    header = find_header(rows, wanted)
    if header is None:
        return part, []
    if len(rows[header]) == 1:  # With one column, a comma is part of the text.
        delimiter = _NO_DELIMITER
    spaced = len(rows[header]) > 1 and all(name.startswith(" ") for name in rows[header][1:])
    rows = _sample(lines, delimiter, quoted, spaced)
    if spaced:
        notes.add("Left out the spaces after each separator of", part.name, ", as its header has them too.")
    if not quoted:
        notes.add("Read the quotation marks in", part.name, " as text, since they don't enclose cells.")
    table, column, names = plan_table(part.name, rows, header, wanted, notes)
    part = replace(part, delimiter=delimiter, quoted=quoted, spaced=spaced, column=column, tables=(table,))
    return part, names


def documents(part: Part, meter: Meter) -> Iterator[str]:
    if not part.tables:
        return
    header, index = part.tables[0].header_row, part.tables[0].column_index
    lines = _lines(part, meter)
    line = 0
    try:
        titles = _reader(lines, part.delimiter, part.quoted, strict=False, spaced=part.spaced)
        width = len([[], *islice(titles, header + 1)][-1])
        line = above = titles.line_num
        rows = _reader(lines, part.delimiter, part.quoted, strict=True, spaced=part.spaced)
        for row in rows:
            if len(row) > width and filled(row[width:]):
                meter.overlong += Overlong(1, f"{printable(part.name)}, line {line + 1}")
            yield row[index] if index < len(row) else ""
            line = above + rows.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise BadRecord(line + 1, too_long("the cell", "Look for a quotation mark left open.")) from None
        raise BadRecord(
            line + 1,
            "a quoted cell doesn't end where it should. Close its quotation mark, and double any inside it.",
        ) from None


def _lines(part: Part, meter: Meter) -> Iterator[str]:
    blocks = line_blocks(part, meter)
    # Lines are decoded one by one, as a text buffer would take four bytes a character.
    return chain.from_iterable(map(bytes.decode, block.splitlines(keepends=True)) for _, block in blocks)


def _sample_lines(part: Part) -> tuple[list[str], bool]:
    """The first lines, and whether they are all of the file."""
    lines, room = list[str](), _SAMPLE_CHARS
    for line in _lines(part, Meter()):
        lines.append(line[:room])
        room -= len(line)
        if room <= 0 or len(lines) == 20 * SAMPLE_ROWS:
            return lines, False
    return lines, True


def _reader(lines: Iterable[str], delimiter: str, quoted: bool, strict: bool, spaced: bool = False) -> Any:
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=strict, skipinitialspace=spaced)


def _sample(lines: list[str], delimiter: str, quoted: bool, spaced: bool = False) -> list[list[str]]:
    try:
        return list(islice(_reader(lines, delimiter, quoted, strict=False, spaced=spaced), SAMPLE_ROWS))
    except csv.Error:
        return []


def _fit(rows: list[list[str]], wanted: str | None) -> tuple[bool, bool, float]:
    """How well a delimiter fits: it shows the column's name, gives several columns, and gives even rows."""
    header = find_header(rows, wanted)
    if header is None:
        return False, False, 0
    widths = [len(row) for row in rows[header:] if filled(row)]
    even = widths.count(widths[0]) / sum(1 for row in rows if filled(row))
    named = named_header(rows, wanted) is not None
    return named, widths[0] > 1 and (named or even >= 0.5), even


def _quotes_pair_up(lines: list[str], is_whole: bool) -> bool:
    """Many TSV files use no quoting, so a quotation mark that opens a cell is part of its text."""
    rows = _reader(lines, "\t", quoted=True, strict=True)
    try:
        for _ in rows:
            pass
    except csv.Error as error:
        return "end of data" in str(error) and not is_whole
    return True
