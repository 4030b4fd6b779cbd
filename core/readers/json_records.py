"""JSONL, and JSON as a stream of records."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .columns import SAMPLE_ROWS, cell_text, choose_column, folded
from .decoding import line_blocks, split_lines, text_chunks
from .limits import BATCH_BYTES, MAX_DOCUMENT_BYTES, too_long
from .model import BadRecord, Part
from .notes import Notes
from .streams import Meter

# Numbers stay as they were written, and a raw tab in a string is text.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_SPACE = re.compile(r"[ \t\r\n]*")
_BARE_COLUMN = "value"  # The one column of records that are not objects.
_TOO_DEEP = "the JSON is nested too deeply. Flatten it."
_MAX_COLUMN_DEPTH = 4
_BLANK, _MISSING = object(), object()


def is_json(text: str) -> bool:
    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def plan(part: Part, wanted: str | None, notes: Notes) -> tuple[Part, list[str]]:
    meter, values, count = Meter(), dict[str, list[Any]](), 0
    for _, record in _records(replace(part, column=wanted), meter):
        if record is not _BLANK:
            for name, value in _fields(record):
                values.setdefault(name, []).append(value)
            count += 1
            if count == SAMPLE_ROWS or meter.expanded > 2 * BATCH_BYTES:
                break
    names = list(values)
    if not names:
        return replace(part, column=wanted), []
    index = choose_column(part.name, names, list(values.values()), wanted, notes)
    return replace(part, column=names[index]), names


def documents(part: Part, meter: Meter) -> Iterator[str]:
    column = part.column or ""
    for line, record in _records(part, meter):
        value = record.get(column) if type(record) is dict else None
        yield value if type(value) is str else _unusual_cell(line, record, column)


def _unusual_cell(line: int, record: Any, column: str) -> str:
    if record is _BLANK or record is None:
        return ""
    value = next((value for name, value in _fields(record) if folded(name) == folded(column)), _MISSING)
    if isinstance(record, dict) and column in record:
        value = record[column]
    if value is _MISSING:
        raise BadRecord(line, f"the record has no {column!r}. Fix it, or choose another with --column.")
    try:
        return cell_text(value)
    except ValueError as error:
        raise BadRecord(line, f"{column!r} {error}. Fix it, or choose another with --column.") from None
    except RecursionError:
        raise BadRecord(line, _TOO_DEEP) from None


def _fields(record: Any, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Any]]:
    """A record's columns, those of nested objects as "outer.inner"."""
    if not isinstance(record, dict):
        yield _BARE_COLUMN, record
        return
    for key, value in record.items():
        if isinstance(value, dict) and value and depth < _MAX_COLUMN_DEPTH:
            yield from _fields(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, value


def _records(part: Part, meter: Meter) -> Iterator[tuple[int, Any]]:
    return _line_records(part, meter) if part.format == "jsonl" else _streamed_records(part, meter)


def _line_records(part: Part, meter: Meter) -> Iterator[tuple[int, Any]]:
    for first, block in line_blocks(part, meter):
        for line, text in enumerate(split_lines(block), first):
            try:
                record = _DECODER.decode(text) if text and not text.isspace() else _BLANK
            except json.JSONDecodeError as error:
                raise BadRecord(line, _invalid(error.msg)) from None
            except RecursionError:
                raise BadRecord(line, _TOO_DEEP) from None
            yield line, record


def _streamed_records(part: Part, meter: Meter) -> Iterator[tuple[int, Any]]:
    scanner = _Scanner(text_chunks(part, meter))
    while opener := scanner.peek():
        if opener != "[":
            line = scanner.line
            yield from ((line, record) for record in _unwrapped(scanner.value(), part.column))
            continue
        scanner.take("[")
        closed = scanner.peek() == "]" and bool(scanner.take("]"))
        while not closed:
            scanner.peek()
            yield scanner.line, scanner.value()
            closed = scanner.take(",]") == "]"


def _unwrapped(value: Any, column: str | None) -> list[Any]:
    """The records of a top-level object: its columns as pandas saves them, its one list, or itself."""
    if not isinstance(value, dict) or not value:
        return [value]
    fields = list(value.values())
    if all(isinstance(field, dict) and field and all(map(str.isdigit, field)) for field in fields):
        rows = dict.fromkeys(row for field in fields for row in field)
        return [{key: field.get(row) for key, field in value.items()} for row in rows]
    if all(_is_list_of(field, str | bool | None) and len(field) == len(fields[0]) for field in fields):
        return [dict(zip(value, row, strict=True)) for row in zip(*fields, strict=True)]
    lists = [field for field in fields if _is_list_of(field, dict)]
    own_columns = {"text", "messages", "conversations", folded(column or "text")}
    if len(lists) == 1 and not own_columns & set(map(folded, value)):
        return lists[0]
    return [value]


def _is_list_of(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _invalid(reason: str) -> str:
    return (
        f"this is not valid JSON ({reason.removesuffix(' at').removesuffix(' starting')}). Fix or remove it."
    )


class _Scanner:
    """Takes JSON values from a stream of text, holding little more than the one being read."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks, self._text, self._at = chunks, "", 0
        self.line = 1

    def peek(self) -> str:
        """The next character that isn't a space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._advance(space.end() if space else self._at)
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def take(self, allowed: str) -> str:
        char = self.peek()
        if not char or char not in allowed:
            raise BadRecord(self.line, _invalid(f"Expecting {' or '.join(map(repr, allowed))}"))
        self._at += 1
        return char

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise BadRecord(self.line, _TOO_DEEP) from None
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or self._near_end(error.pos)
                line = self.line + self._text.count("\n", self._at, error.pos)
                if not (cut_short and self._fill()):
                    raise BadRecord(line, _invalid(error.msg)) from None
            else:
                # A number that is cut short still parses.
                if not (self._near_end(end) and self._fill()):
                    self._advance(end)
                    return value

    def _near_end(self, position: int) -> bool:
        return len(self._text) - position < len(r"\ud83c\udf75")

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _fill(self) -> bool:
        """Double what is held, so that a long value is parsed only a few times."""
        held = len(self._text) - self._at
        if held > MAX_DOCUMENT_BYTES:
            raise BadRecord(
                self.line, too_long("the JSON value", "Save its records as JSONL or as one array.")
            )
        more, size = [], 0
        for chunk in self._chunks:
            more.append(chunk)
            size += len(chunk)
            if size > min(held, MAX_DOCUMENT_BYTES - held):
                break
        if size:
            self._text, self._at = "".join([self._text[self._at :], *more]), 0
        return size > 0
