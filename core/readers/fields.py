"""Every field that a sample of records has, nested ones included, and what each holds."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import TokenloupeError
from .cells import (
    CHAT_NAMES,
    CONTENT_KEYS,
    WRAPPER_KEYS,
    cell_text,
    fold_name,
    is_conversation,
    is_integers,
    is_message,
    parse_cell,
)
from .model import Path, PathStep

_MAX_STEPS = 12
_LETTER = re.compile(r"[^\W\d_]")
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")

Column = tuple[str | int, str, Sequence[Any]]  # Its key or index in a record, its name, and its sample.


@dataclass
class Field:
    name: str  # Such as "paragraphs[].context".
    path: Path
    values: list[Any]
    repeats: bool = False  # Whether a field around it gives its text already.
    position: int | None = None  # From 1, for a record's own columns.

    @cached_property
    def texts(self) -> list[str]:
        return [text for text in map(_text_or_nothing, self.values) if text.strip()]

    @property
    def size(self) -> int:
        return sum(len(text.encode(errors="replace")) for text in self.texts)

    @property
    def is_object(self) -> bool:
        return bool(self.values) and all(isinstance(v, dict) and not is_message(v) for v in self.values)

    @property
    def is_chat(self) -> bool:
        return any(isinstance(v, list) and any(isinstance(item, dict) for item in v) for v in self.values)

    @property
    def is_integers(self) -> bool:
        return any(self.values) and all(is_integers(value) for value in self.values if value)

    @property
    def is_mostly_phrases(self) -> bool:
        return 4 * sum(map(is_phrase, self.texts)) >= max(1, len(self.texts))

    @property
    def has_phrases(self) -> bool:
        return any(map(is_message, self.values)) or any(map(is_phrase, self.texts))

    @property
    def has_letters(self) -> bool:
        return any(_LETTER.search(text, 0, 500) for text in self.texts)


def survey(columns: Iterable[Column]) -> list[Field]:
    """List each column, followed by the fields inside it."""
    fields = []
    for position, (key, name, values) in enumerate(columns, 1):
        column, *inner = _fields(name, (key,), values, repeats=False)
        column.position = key + 1 if isinstance(key, int) else position
        fields += [column, *inner]
    return fields


def _columns_of(records: Iterable[dict[Any, Any]]) -> list[Column]:
    samples: dict[Any, list[Any]] = {}
    for record in records:
        for key, value in record.items():
            samples.setdefault(key, []).append(value)
    return [(key, str(key), values) for key, values in samples.items()]


def leaves(value: Any, place: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield each value that holds no object, with the keys that lead to it."""
    if type(value) is dict and value and len(place) < _MAX_STEPS:
        for key, inner in value.items():
            yield from leaves(inner, (*place, key))
    elif type(value) is list and any(type(item) is dict for item in value):
        for item in value:
            yield from leaves(item, place)
    else:
        yield place, value


def is_phrase(text: str) -> bool:
    words = sum(1 for word in text[:500].split() if _LETTER.search(word))
    return words >= 3 or len(_UNSPACED.findall(text, 0, 500)) >= 5


def _fields(name: str, path: Path, sample: Sequence[Any], repeats: bool) -> Iterator[Field]:
    values = [value for value in sample if value is not None and not (type(value) is str and not value)]
    field = Field(name, path, values, repeats)
    is_raw = False
    if (inside := _written_out(values)) is not None:
        # A stored conversation is read as one. Any other JSON in a cell is text, unless a path enters it.
        path = (*path, PathStep.PARSE)
        field, values = Field(name, path, inside, repeats), inside
        if not (any(map(is_conversation, inside)) or (fold_name(name) in CHAT_NAMES and field.is_chat)):
            field, is_raw = Field(name, path[:-1], list(filter(None, sample)), repeats), True
    yield field
    if len(path) >= _MAX_STEPS:
        return
    objects = [value for value in values if isinstance(value, dict)]
    items = [item for value in values if isinstance(value, list) and not is_integers(value) for item in value]
    inner: list[Field] = []
    for key, key_name, cells in _columns_of(objects):
        is_content = key in CONTENT_KEYS + WRAPPER_KEYS and (repeats or not field.is_object)
        inner += _fields(f"{name}.{key_name}", (*path, key), cells, is_content)
    if items:
        inner += _fields(f"{name}[]", (*path, PathStep.EACH), items, repeats or bool(field.texts))
    for each in inner:
        each.repeats |= is_raw
        yield each


def _written_out(values: list[Any]) -> list[Any] | None:
    """Return the lists or objects, where most cells hold one as text."""
    written = [value for value in values if isinstance(value, str) and value.lstrip().startswith(("[", "{"))]
    if 2 * len(written) <= len(values):
        return None
    inside = [value for value in map(parse_cell, written) if not isinstance(value, str)]
    return inside if 2 * len(inside) >= len(values) else None


def _text_or_nothing(value: Any) -> str:
    try:
        return cell_text(value, "") if isinstance(value, str | list | dict | bytes) else ""
    except (TokenloupeError, RecursionError):
        return ""
