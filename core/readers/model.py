"""What the readers take and give."""

from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from ..errors import TokenloupeError

Unit = Literal["line", "paragraph", "document"]
Format = Literal["text", "jsonl", "json", "csv", "tsv", "excel", "parquet", "files"]


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices. None leaves a choice to the reader."""

    unit: Unit | None = None
    column: str | None = None
    encoding: str | None = None


@dataclass(frozen=True, slots=True)
class Part:
    """A piece of a source that can be read alone.

    A byte range of `size` bytes from `start` owns the lines that begin in it. The format "files"
    is a run of small files, its `members`, which share batches.
    """

    path: str
    size: int
    name: str  # What messages call the file.
    format: Format = "text"
    compression: str | None = None
    encoding: str | None = None
    unit: Unit | None = None
    column: str | None = None
    start: int = 0
    cr_lines: bool = False
    delimiter: str = ","
    quoted: bool = True
    spaced: bool = False  # Whether spaces follow each delimiter.
    tables: tuple["Table", ...] = ()
    row_groups: tuple[int, ...] = ()
    members: tuple["Part", ...] = ()


@dataclass(frozen=True, slots=True)
class Table:
    """Where the text is in a CSV file or a sheet. Both indexes count from 0."""

    header_row: int
    column_index: int
    sheet: str = ""


@dataclass(frozen=True)
class Source:
    """A file, folder, glob or standard input, with a sentence on each decision made about it."""

    name: str
    parts: list[Part]
    size: int
    notes: list[str]
    columns: list[str]  # Those of its first table.


@dataclass(frozen=True)
class Overlong:
    """Rows with cells beyond the header's last, which often means a separator in unquoted text."""

    rows: int = 0
    first: str = ""  # Its file and line.

    def __add__(self, following: "Overlong") -> "Overlong":
        return Overlong(self.rows + following.rows, self.first or following.first)

    def notes(self) -> list[str]:
        where = self.first if self.rows == 1 else f"{self.rows:,} rows, first in {self.first}"
        return [f"Left out cells beyond the header's last in {where}."] if self.rows else []


@dataclass(frozen=True)
class Batch:
    """Whole documents, possibly none, and what it took to get them."""

    documents: pa.LargeStringArray
    consumed: int
    skipped: int = 0
    repaired: int = 0
    overlong: Overlong = Overlong()


@dataclass(frozen=True)
class Preview:
    """The first documents of a source, and the choices that gave them."""

    documents: list[str]
    columns: list[str]
    column: str | None
    unit: Unit | None
    encoding: str | None
    format: Format
    notes: list[str]


class ColumnNeeded(TokenloupeError):
    """The text column is unclear, or the one asked for is absent. `columns` are the choices."""

    def __init__(self, message: str, columns: list[str]) -> None:
        super().__init__(message)
        self.columns = columns

    def __reduce__(self) -> tuple[type, tuple[str, list[str]]]:
        return type(self), (str(self), self.columns)


class NotText(TokenloupeError):
    """A binary file: a refusal by itself, and a note in a folder."""


class BadRecord(Exception):
    """A fault at a line that counts from its part's start. `located` makes it a user's error."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line
