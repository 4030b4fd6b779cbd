"""JSONL, JSON and notebooks."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from numbers import Number
from typing import Any

from ..text.messages import say
from . import records
from .cells import fold_name, is_conversation, resembles_message
from .column_sample import first_key, sample_records
from .columns import choose
from .fields import is_phrase
from .json_stream import invalid, values
from .limits import TOO_DEEP
from .lines import line_blocks, split_lines, utf8_chunks
from .model import BadRecord, Part, ReadOptions, Selection, UnreadText
from .notes import Notes
from .records import Numbered, as_record
from .streams import Meter

# Fractions stay as they were written, and a raw tab in a string is text.
_FOR_TEXT = json.JSONDecoder(parse_float=str, parse_constant=lambda _: None, strict=False)
_FOR_RECORDS = json.JSONDecoder(strict=False)
_INLINE_IMAGE = re.compile(r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+")


def is_json(text: str) -> bool:
    try:
        _FOR_TEXT.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def plan(part: Part, options: ReadOptions, notes: Notes) -> tuple[Part, list[str]]:
    keeps_arrays = options.records and not options.columns and _opens_with_message(part)
    how = Selection(records=options.records, asked=options.columns, keeps_arrays=keeps_arrays)
    part, meter = replace(part, selection=how), Meter()
    sample = sample_records((record for _, record in _records(part, meter) if record), options, meter)
    if not sample.columns:
        return part, []
    selection, offered = choose(part.name, sample, options, notes)
    return replace(part, selection=replace(selection, asked=how.asked, keeps_arrays=keeps_arrays)), offered


def documents(part: Part, meter: Meter) -> Iterator[Numbered]:
    selection = part.selection
    if not selection.paths and not selection.records:  # The plan found no field in any record.
        return ((line, "") for line, _ in _records(part, meter))
    if part.format == "jsonl" and not selection.paths:
        return _lines(part, meter)  # As they are. Whoever counts them calls `decode_line`.
    return records.documents(selection, _records(part, meter), meter)


def decode_line(line: int, text: str, decoder: json.JSONDecoder = _FOR_RECORDS) -> Any:
    try:
        return decoder.decode(text) if text and not text.isspace() else None
    except ValueError as error:  # Besides bad syntax, a number of thousands of digits.
        raise BadRecord(line, invalid(getattr(error, "msg", str(error)))) from None
    except RecursionError:
        raise BadRecord(line, TOO_DEEP) from None


def notebook_cells(part: Part, meter: Meter) -> Iterator[Numbered]:
    """Yield the source of each cell, without outputs or images."""
    for line, notebook, lines in values(utf8_chunks(part, meter)):
        try:
            cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
            sources = ["".join(cell.get("source", cell.get("input", ""))) for cell in cells]
        except (LookupError, TypeError, AttributeError):
            raise BadRecord(
                line, say("this is not a Jupyter notebook. Save it again, or rename it.")
            ) from None
        yield from _number([_INLINE_IMAGE.sub("", source) for source in sources], line, lines)


def _opens_with_message(part: Part) -> bool:
    items = values(utf8_chunks(part, Meter())) if part.format == "json" else ()
    return next((resembles_message(value) for _, value, _ in items), False)


def _records(part: Part, meter: Meter) -> Iterator[Numbered]:
    if part.format == "jsonl":
        decoder = _decoder(part)
        return ((line, as_record(decode_line(line, text, decoder))) for line, text in _lines(part, meter))
    return ((line, as_record(value)) for line, value in _stream(part, meter))


def _lines(part: Part, meter: Meter) -> Iterator[Numbered]:
    return chain.from_iterable(
        enumerate(split_lines(block), first) for first, block in line_blocks(part, meter)
    )


def _stream(part: Part, meter: Meter) -> Iterator[Numbered]:
    if part.is_small_file and (record := _only_record(part, meter)):
        yield 1, record
        return
    for line, value, lines in values(utf8_chunks(part, meter), part.selection.keeps_arrays):
        items = [value] if lines is None else _unwrap(value, part)
        if part.selection.surveyed is not None and isinstance(value, dict) and items[0] is not value:
            beside = [key for key, field in value.items() if isinstance(field, str) and is_phrase(field)]
            meter.left_out += UnreadText(fields=tuple(beside))
        yield from [(line, value)] if lines is None else _number(items, line, lines)


def _only_record(part: Part, meter: Meter) -> Any:
    """Read a file that is one record in one step, as it needs no lines."""
    text = b"".join(utf8_chunks(part, meter))
    with suppress(ValueError, RecursionError):
        value = _decoder(part).decode(text.decode())
        if text.startswith(b"{") and _unwrap(value, part)[0] is value:
            return value
    return None


def _decoder(part: Part) -> json.JSONDecoder:
    return _FOR_RECORDS if part.selection.records else _FOR_TEXT


def _number(items: list[Any], line: int, lines: list[int] | None) -> Iterator[Numbered]:
    """Give each item its own line where that is known, and else that of the object around it."""
    return zip(lines if lines and len(lines) == len(items) else [line] * len(items), items, strict=True)


def _unwrap(value: Any, part: Part) -> list[Any]:
    """Return the records of a top-level object: its columns as pandas saves them, its one list, or itself."""
    if not isinstance(value, dict) or not value:
        return [value]
    fields = list(value.values())
    if all(isinstance(field, dict) and field and all(map(str.isdigit, field)) for field in fields):
        rows = dict.fromkeys(row for field in fields for row in field)
        return [{key: field.get(row) for key, field in value.items()} for row in rows]
    is_columns = all(
        _is_list_of(field, str | Number | None) and len(field) == len(fields[0]) for field in fields
    )
    if is_columns and any(isinstance(cell, str) for field in fields for cell in field):
        return [dict(zip(value, row, strict=True)) for row in zip(*fields, strict=True)]
    lists = [field for field in fields if _is_list_of(field, dict)]
    own_columns = {"text", "messages", "conversations", *map(first_key, part.selection.asked)}
    if part.selection.records:
        own_columns.add("input")  # The one list in such a request may be its tools.
    if len(lists) != 1 or own_columns & set(map(fold_name, value)):
        return [value]
    return [value] if part.selection.records and is_conversation(lists[0]) else lists[0]


def _is_list_of(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)
