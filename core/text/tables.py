"""Rows as CSV, Markdown and text for a terminal, in all of which users' text stays text."""

import csv
import io
import json
import re
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, Any
from unicodedata import category, east_asian_width

from . import columns as registry
from .columns import Columns, Row
from .layout import TextColumn, fit, wrap
from .messages import ENGLISH, Language

if TYPE_CHECKING:
    import pandas as pd

TERMINAL_WIDTH = 100
# Spreadsheets skip leading white space before they look for a formula.
_GUARDED = re.compile(r"['\t\r\n]|[\s\x00]*[-=+@＝＋－＠]")
# An underscore inside a word is no emphasis, which leaves names such as bert_base readable.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
_PICTURES = {code: 0x2400 + code for code in range(32)} | {code: f"\\x{code:02x}" for code in range(127, 160)}


def records(frame: "pd.DataFrame", only: Container[str] | None = None) -> list[dict[str, Any]]:
    """Return a frame's rows as plain values, with None for what is missing."""
    keys = [key for key in frame.columns.tolist() if only is None or key in only]
    cells = [
        [
            None if missing else value
            for value, missing in zip(column.tolist(), column.array.isna(), strict=True)
        ]
        for column in (frame[key] for key in keys)
    ]
    return [dict(zip(keys, row, strict=True)) for row in zip(*cells, strict=True)]


def to_csv(table: "Sequence[Row] | pd.DataFrame", keys: Sequence[str] = ()) -> str:
    """Write every column under its key. `keys` are the headings of a list with no rows."""
    if isinstance(table, Sequence):
        rows, keys = table, list(dict.fromkeys(key for row in table for key in row)) or keys
    else:
        rows, keys = records(table), list(table.columns)
    return csv_lines([keys, *([row.get(key) for key in keys] for row in rows)])


def csv_lines(lines: Sequence[Sequence[object]]) -> str:
    # The writer quotes only the line breaks that its terminator holds, so it is given both.
    line = io.StringIO()
    writer = csv.writer(line, lineterminator="\r\n")
    written = []
    for cells in lines:
        writer.writerow(map(csv_cell, cells))
        written.append(line.getvalue()[:-2] + "\n")
        line.seek(0)
        line.truncate()
    return "".join(written)


def csv_cell(value: object) -> object:
    """Make a value safe for a spreadsheet. Numbers stay numbers, lists become JSON and bytes become hex.

    Text that would run as a formula gets an apostrophe, and so does text that has one already.
    Dropping one leading apostrophe therefore always gives the text back.

    >>> csv_cell("="), csv_cell("'=")
    ("'=", "''=")
    """
    if isinstance(value, str):
        return "'" + value if _GUARDED.match(value) else value
    if isinstance(value, bytes):
        return value.hex()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=csv_cell)
    return value


def to_markdown(
    rows: Sequence[Row], columns: Columns, caption: str = "", language: Language = ENGLISH
) -> str:
    """Write a GitHub table, with its caption below it."""
    table = text_columns(rows, columns, language)
    lines = [
        list(map(markdown_text, line))
        for line in zip(*([column.heading, *column.cells] for column in table), strict=True)
    ]
    lines.insert(1, ["--:" if column.is_numeric else "---" for column in table])
    below = markdown_text(caption).strip()
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + (f"\n*{below}*\n" if below else "")


def markdown_text(text: str) -> str:
    """Escape text for one line of a Markdown file."""
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def to_terminal(rows: Sequence[Row], columns: Columns) -> str:
    """Write aligned columns within TERMINAL_WIDTH. Nothing is cut: text wraps, and columns move below."""
    table = text_columns(rows, columns)
    blocks = []
    for widths in fit(table, TERMINAL_WIDTH, 2, _screen_width):
        block = [(table[at], int(width)) for at, width in widths.items()]
        lines = _screen_lines([column.heading for column, _ in block], block, from_bottom=True)
        for at in range(len(rows)):
            lines += _screen_lines([column.cells[at] for column, _ in block], block)
        blocks.append("".join(f"{line}\n" for line in lines))
    return "\n".join(blocks)


def text_columns(rows: Sequence[Row], columns: Columns, language: Language = ENGLISH) -> list[TextColumn]:
    """Write each cell on one line. A row's KEY_detail follows in brackets."""
    table = []
    for key, column in registry.resolve(columns).items():
        cells = [registry.cell(row, key, column, language) for row in rows]
        details = [row.get(f"{key}_detail") for row in rows]
        cells = [f"{text} ({more})" if more else text for text, more in zip(cells, details, strict=True)]
        heading = one_line(registry.heading(rows, key, column, language))
        table.append(TextColumn(heading, list(map(one_line, cells)), registry.is_numeric(rows, key)))
    return table


def one_line(text: str) -> str:
    """Replace control characters, which a terminal would obey, with their pictures."""
    return text.translate(_PICTURES)


def _screen_lines(
    texts: list[str], block: list[tuple[TextColumn, int]], *, from_bottom: bool = False
) -> list[str]:
    wrapped = [wrap(text, width, _screen_width) for text, (_, width) in zip(texts, block, strict=True)]
    height = max(map(len, wrapped), default=0)
    padded = []
    for lines, (column, width) in zip(wrapped, block, strict=True):
        blank = [""] * (height - len(lines))
        align = str.rjust if column.is_numeric else str.ljust
        lines = blank + lines if from_bottom else lines + blank
        padded.append([align(line, width + len(line) - _screen_width(line)) for line in lines])
    return ["  ".join(cells).rstrip(" ") for cells in zip(*padded, strict=True)]


def _screen_width(text: str) -> int:
    if text.isascii():
        return len(text)
    drawn = (char for char in text if category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in drawn)
