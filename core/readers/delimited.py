"""CSV and TSV. Every cell is text, so NA and 007 stay as they are."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from ..text.messages import Message, advise, say
from . import records
from .fields import is_phrase
from .headers import filled_cells, find_header, holds_names, named_header, plan_table, table_width
from .limits import MAX_DOCUMENT_BYTES, MAX_DOCUMENT_MIB, SAMPLE_ROWS
from .lines import line_blocks
from .model import BadRecord, Part, ReadOptions, UnreadText
from .notes import Notes
from .quoting import encloses_cells
from .records import Numbered
from .streams import Meter

_DELIMITERS = ",;\t|"
_SAMPLE_CHARS = 1 << 20
NO_DELIMITER = "\ud800"  # Valid text never holds it.
_OPEN_QUOTE = advise(
    say(
        "a quoted cell doesn't end where it should, or is over the limit of {limit} MiB. "
        "Close its quotation mark, and double any inside it.",
        limit=MAX_DOCUMENT_MIB,
    ),
    say("If the file has no quoting, add --quoting none."),
    "quoting",
)
_DIALECT_ADVICE = say("If the cells are written another way, give --delimiter or --quoting.")
_BROKEN_ROW = advise(
    say("this text is in no full row. Quote any cell that holds a line break."), _DIALECT_ADVICE, "quoting"
)


def has_text_header(head: str) -> bool:
    """Whether text with no file name to go by opens with a header of several columns, one called text."""
    first = head.lstrip()[:4096].partition("\n")[0]
    rows = (_sample([first], delimiter, quoted=True) for delimiter in _DELIMITERS)
    return any(row and len(row[0]) > 1 and named_header(row, ReadOptions()) == 0 for row in rows)


def plan(part: Part, options: ReadOptions, notes: Notes) -> tuple[Part, list[str]]:
    lines = _sample_lines(part)
    delimiter = options.delimiter or _likeliest_delimiter(part, lines, options)
    quoted = options.quoting != "none"
    if delimiter == "\t" and options.quoting is None:
        quoted = _is_quoted_tsv(part, lines, options, notes)
    rows = _sample(lines, delimiter, quoted)
    header = find_header(rows, options)
    if header is None:
        return part, []
    width = table_width(rows, header, options)
    if width == 1 and not options.delimiter:  # With one column, a comma is part of the text.
        delimiter = NO_DELIMITER
    spaced = options.header and width > 1 and all(name.startswith(" ") for name in rows[header][1:])
    if spaced:
        notes.add(
            part.name,
            lambda files: say("Took the space after each separator of {files} as part of it.", files=files),
        )
    part, meter = replace(part, delimiter=delimiter, quoted=quoted, spaced=spaced), Meter()
    rows = _sample(lines, delimiter, quoted, spaced)
    table, offered = plan_table(
        part.name, rows, _later_rows(part, len(rows), meter), header, options, notes, meter
    )
    return replace(part, selection=table.selection, tables=(table,)), offered


def documents(part: Part, meter: Meter) -> Iterator[Numbered]:
    return records.documents(part.selection, _rows(part, meter), meter) if part.tables else iter(())


def _rows(part: Part, meter: Meter) -> Iterator[Numbered]:
    """Yield each row, and stop at one whose cells may be in the wrong columns."""
    [table], lines, width, line = part.tables, _lines(part, meter), len(part.selection.header), 0
    columns = {path[0] for path in part.selection.paths}
    may_be_text = table.opens_with_text or 0 in columns
    stray = 0  # The line of a short row of text. It is a footer unless a full row follows.
    try:
        titles = _reader(lines, part.delimiter, part.quoted, strict=False, spaced=part.spaced)
        list(islice(titles, table.first_row))
        line = above = titles.line_num
        rows = _reader(lines, part.delimiter, part.quoted, strict=True, spaced=part.spaced)
        for row in rows:
            start, line = line + 1, above + rows.line_num
            if (len(row) != width or stray) and filled_cells(row):
                # Empty cells at the end are harmless if every row has them, or if no column follows the text.
                if filled_cells(row[width:]) or (len(row) > table.row_width and columns != {width - 1}):
                    raise BadRecord(start, _too_wide(len(row), width))
                if len(row) >= width and stray:
                    raise BadRecord(stray, _BROKEN_ROW)
                if len(row) < width and not may_be_text and is_phrase(row[0]):
                    stray = stray or start
                    continue
            yield start, row
    except csv.Error:
        raise BadRecord(line + 1, _OPEN_QUOTE) from None
    if stray:
        meter.left_out += UnreadText(footers=(part.name,))


def _too_wide(cells: int, columns: int) -> Message:
    fact = say(
        "the row has {cells} cells, more than the table's {columns}. Quote any text with a separator in it.",
        cells=cells,
        columns=columns,
    )
    return advise(fact, _DIALECT_ADVICE, "delimiter")


def _later_rows(part: Part, first: int, meter: Meter) -> Iterator[list[str]]:
    with suppress(csv.Error):  # Reading stops there, and names the line.
        rows = _reader(_lines(part, meter), part.delimiter, part.quoted, strict=False, spaced=part.spaced)
        yield from islice(rows, first, None)


def _lines(part: Part, meter: Meter) -> Iterator[str]:
    blocks = line_blocks(part, meter)
    # Lines are decoded one by one, as a text buffer would take four bytes a character.
    return chain.from_iterable(map(bytes.decode, block.splitlines(keepends=True)) for _, block in blocks)


def _sample_lines(part: Part) -> list[str]:
    lines, room = list[str](), _SAMPLE_CHARS
    for line in islice(_lines(part, Meter()), 20 * SAMPLE_ROWS):
        lines.append(line[:room])
        if (room := room - len(line)) <= 0:
            break
    return lines


def _reader(lines: Iterable[str], delimiter: str, quoted: bool, strict: bool, spaced: bool = False) -> Any:
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=strict, skipinitialspace=spaced)


def _sample(lines: list[str], delimiter: str, quoted: bool, spaced: bool = False) -> list[list[str]]:
    try:
        return list(islice(_reader(lines, delimiter, quoted, strict=False, spaced=spaced), SAMPLE_ROWS))
    except csv.Error:
        return []


def _likeliest_delimiter(part: Part, lines: list[str], options: ReadOptions) -> str:
    def fit(delimiter: str) -> tuple[bool, bool, float]:
        quotings = {None: [True, delimiter != "\t"], "minimal": [True], "none": [False]}[options.quoting]
        return max(_fit(_sample(lines, delimiter, quoted), options) for quoted in set(quotings))

    stated = "\t" if part.format == "tsv" else ","
    # With no header to go by, the commas of a few sentences could pass for separators.
    if part.format == "tsv" and not options.header:
        return stated if fit(stated)[2] == 1 else max(_DELIMITERS, key=fit)
    return max(sorted(_DELIMITERS, key=lambda each: each != stated), key=fit)


def _fit(rows: list[list[str]], options: ReadOptions) -> tuple[bool, bool, float]:
    """Rate a delimiter: it shows the column's name, gives several columns, and gives even rows."""
    header = find_header(rows, options)
    if header is None:
        return False, False, 0
    width = table_width(rows, header, options)
    widths = [len(row) for row in rows[header if options.header else 0 :] if filled_cells(row)]
    even = widths.count(width) / sum(1 for row in rows if filled_cells(row))
    named = named_header(rows, options) is not None
    is_spanned = options.header and holds_names(rows[header]) and min(widths) >= width
    return named, width > 1 and (named or is_spanned or even >= 0.5), even


def _is_quoted_tsv(part: Part, lines: list[str], options: ReadOptions, notes: Notes) -> bool:
    rows = _sample(lines, "\t", quoted=False)
    if (header := find_header(rows, options)) is None:
        return False
    body = islice(_lines(part, Meter()), header if options.header else 0, None)
    quoted = encloses_cells(body, table_width(rows, header, options), options.header)
    if quoted is not None:
        notes.add(part.name, _describe_quoted if quoted else _describe_unquoted)
    return bool(quoted)


def _describe_quoted(files: str) -> Message:
    fact = say("Read the quotation marks in {files} as enclosing cells.", files=files)
    return advise(fact, say("--quoting none reads them as text."), "quoting")


def _describe_unquoted(files: str) -> Message:
    fact = say("Read the quotation marks in {files} as text, since they don't enclose cells.", files=files)
    return advise(fact, say("--quoting minimal says that they do."), "quoting")
