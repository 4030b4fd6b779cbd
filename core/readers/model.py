"""What the readers take and give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from typing import Annotated, Any, Literal, NamedTuple, get_args
from zipfile import ZipInfo

import numpy as np
import pyarrow as pa

from ..errors import TokenloupeError
from ..text.messages import advise, listed, omission, say
from .limits import SMALL_FILE_BYTES

Unit = Literal["line", "paragraph", "document"]
Quoting = Literal["none", "minimal"]
Format = Literal[
    "text", "jsonl", "json", "notebook", "csv", "tsv", "tmx", "excel", "parquet", "arrow", "files"
]

_DELIMITER_NAMES = {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


@dataclass(frozen=True, kw_only=True)
class ReadChoices:
    """What a user may say of how their files are read. None leaves it to the reader."""

    unit: Annotated[Unit | None, "What one document of a text file is."] = None
    column: Annotated[
        str | int | Sequence[str | int] | None,
        "The text's columns: names, positions from 1, or paths such as turns[].text.",
    ] = None
    encoding: Annotated[str | None, "The files' encoding, where the detected one is wrong."] = None
    header: Annotated[bool, "Take a table's first row as names."] = True
    delimiter: Annotated[str | None, "What separates a table's cells, such as ; or tab."] = None
    quoting: Annotated[
        Quoting | None, "Whether quotation marks are text (none) or enclose cells (minimal)."
    ] = None

    def choices(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(ReadChoices)}

    def read_options(self, **needs: Any) -> "ReadOptions":
        return ReadOptions(**self.choices(), **needs)


@dataclass(frozen=True, kw_only=True)
class ReadOptions(ReadChoices):
    """The user's choices, and what the caller needs."""

    records: bool = False  # Each document is JSON: a record, its one `column`, or an object of several.
    places: bool = False  # `Batch.lines` count from the start of each file, and not of the part.
    blanks: bool = False  # Blank documents are kept.

    def __post_init__(self) -> None:
        if self.unit not in (None, *get_args(Unit)):
            raise TokenloupeError(
                say("Unknown unit {unit!r}. Choose line, paragraph or document.", unit=self.unit)
            )
        if self.quoting not in (None, *get_args(Quoting)):
            raise TokenloupeError(
                say("Unknown quoting {quoting!r}. Choose none or minimal.", quoting=self.quoting)
            )
        if isinstance(self.column, Iterable) and not isinstance(self.column, str):
            object.__setattr__(self, "column", tuple(self.column) or None)
        if self.delimiter is not None:
            delimiter = _DELIMITER_NAMES.get(str(self.delimiter).lower(), str(self.delimiter))
            if len(delimiter) != 1 or delimiter in '"\r\n\0':
                fact = say("{delimiter!r} can't separate cells.", delimiter=delimiter)
                advice = say("Give --delimiter one character, such as ';', or the word tab.")
                raise TokenloupeError(advise(fact, advice, "delimiter"))
            object.__setattr__(self, "delimiter", delimiter)

    @property
    def columns(self) -> tuple[str, ...]:
        given: Any = self.column if isinstance(self.column, tuple) else [self.column]
        return tuple(str(name) for name in given if name is not None)

    @property
    def describes_a_table(self) -> bool:
        return bool(self.columns or self.delimiter or self.quoting) or not self.header


class PathStep(Enum):
    EACH = "[]"  # Into each item of a list.
    PARSE = "parse"  # Into the JSON that a cell holds as text.


Path = tuple[str | int | PathStep, ...]  # From a record to a field, by keys, column indexes and steps.


@dataclass(frozen=True, slots=True)
class Selection:
    """What to take from each record: the text of these fields, or with `records` its JSON."""

    names: tuple[str, ...] = ()
    paths: tuple[Path, ...] = ()
    records: bool = False
    surveyed: frozenset[Path] | None = None  # Where the choice was ours, the places of the values it weighed.
    is_guess: bool = False  # Whether it was chosen for what it holds, and not for its name.
    header: tuple[str, ...] = ()  # A table's columns.
    asked: tuple[str, ...] = ()  # The names as the user gave them.
    keeps_arrays: bool = False  # Whether a JSON file's outer array is one record, and not a list of them.


class TableLayout(NamedTuple):
    """Where the text is in a CSV file or a sheet."""

    first_row: int  # The index of the first below the header.
    selection: Selection
    sheet: str = ""
    row_width: int = 0  # The cells of a full row: more than the header's if all rows end in a separator.
    opens_with_text: bool = False  # Whether the first column holds phrases.


class RowGroup(NamedTuple):
    number: int
    first_row: int
    rows: int
    size: int  # Its share of the file.
    expanded: int


class Stamp(NamedTuple):
    """What a file was like when it was planned."""

    size: int
    ends: int  # A checksum of its first and last bytes.
    host: str
    modified: int


@dataclass(slots=True)  # Not frozen, which would slow the making of one for each of many files.
class Part:
    """A piece of a source that can be read alone.

    A byte range of `size` bytes from `start` owns the lines that begin in it. The format "files"
    is a run of other parts, its `members`, which share batches.
    """

    path: str
    size: int
    name: str  # What messages call the file.
    format: Format = "text"
    compression: str | None = None
    encoding: str | None = None
    unit: Unit | None = None
    has_default_unit: bool = False  # Whether it holds plain text that is cut into lines unasked.
    selection: Selection = Selection()
    stamp: Stamp | None = None
    entry: ZipInfo | None = None  # Where `path` is a zip archive, the file inside it.
    start: int = 0
    cr_lines: bool = False
    delimiter: str = ","
    quoted: bool = True
    spaced: bool = False  # Whether spaces follow each delimiter.
    tables: tuple[TableLayout, ...] = ()
    row_groups: tuple[RowGroup, ...] = ()
    members: tuple["Part", ...] = ()
    places: bool = False
    lines_before: int = 0  # Counted only for `places`.
    blanks: bool = False
    kept: bytes | None = None  # If given, a bit for each document, set for those to read.

    @property
    def files(self) -> tuple["Part", ...]:
        """The members of a bundle, or else the part itself."""
        return self.members or (self,)

    @property
    def is_packed(self) -> bool:
        """Whether it can be read only from its start."""
        return self.compression is not None or self.entry is not None

    @property
    def is_small_file(self) -> bool:
        is_whole = self.stamp is not None and self.stamp.size == self.size and not self.start
        return is_whole and self.size <= SMALL_FILE_BYTES and not self.is_packed


@dataclass(frozen=True)
class ReadPlan:
    """A file, folder, glob or standard input, with a sentence on each decision made about it."""

    name: str
    parts: list[Part]
    notes: list[str]
    columns: list[str]  # Those of its first table.


@dataclass(frozen=True)
class UnreadText:
    """Text that reading passed over, and that the plan could not foresee."""

    fields: tuple[str, ...] = ()  # Of free text that comes after the first records, or beside their list.
    footers: tuple[str, ...] = ()  # The files that end in text below their table.

    def __add__(self, following: "UnreadText") -> "UnreadText":
        fields = tuple(dict.fromkeys(self.fields + following.fields))[:20]
        return UnreadText(fields, self.footers + following.footers)

    def notes(self) -> list[str]:
        found: list[str] = []
        if self.fields:
            fact = say(
                "Left out the free text in {columns}, outside the sampled records.",
                columns=listed(map(repr, self.fields)),
            )
            found.append(omission(advise(fact, say("Repeat --column to count several fields."), "column")))
        if self.footers:
            files = listed(self.footers, 3)
            found.append(omission(say("Left out the text below the table in {files}.", files=files)))
        return found


@dataclass(frozen=True)
class Batch:
    """Whole documents, possibly none, and what it took to get them."""

    documents: pa.LargeStringArray
    consumed: int
    skipped: int = 0
    repaired: int = 0
    left_out: UnreadText = UnreadText()
    # For each document, the name of its file and the line or row where it begins. See `ReadOptions.places`.
    files: np.ndarray = field(default_factory=lambda: np.zeros(0, object))
    lines: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    def slice(self, start: int, stop: int) -> "Batch":
        """Return these documents with their places. The counts stay with the slice that starts at 0."""
        cut = slice(start, stop)
        counts = self if start == 0 else Batch(self.documents, 0)
        return replace(counts, documents=self.documents[cut], files=self.files[cut], lines=self.lines[cut])


@dataclass(frozen=True)
class Preview:
    """The first documents of a source, and the choices that gave them. None where one doesn't apply."""

    documents: list[str]
    columns: list[str]  # The names and paths to choose from.
    chosen: list[str]
    unit: Unit | None
    encoding: str | None
    format: Format
    notes: list[str]
    header: bool | None = None
    delimiter: str | None = None
    quoting: Quoting | None = None


class ColumnNeeded(TokenloupeError):
    """The text column is unclear, or the one asked for is absent. `columns` are the choices."""

    def __init__(self, message: str, columns: list[str]) -> None:
        super().__init__(message)
        self.columns = columns


class NotText(TokenloupeError):
    """A binary file: a refusal by itself, and a note in a folder."""


class NoRecords(NotText):
    """Plain text, where records are needed."""


class BadRecord(TokenloupeError):
    """A fault at a line that counts from its part's start. `locate_errors` adds the file and true line."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


def damage_error(file: str, kind: str, error: BaseException) -> TokenloupeError:
    """Return the error for a file that its library can't read. `kind` is the name of the format."""
    problem = say(
        "{file} is a damaged or incomplete {format} file ({reason}). Get a new copy.",
        file=file,
        format=kind,
        reason=str(error).strip(),
    )
    return TokenloupeError(problem)
