"""A JSON file as a stream of values, through ijson."""

import re
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from ..text.messages import say
from .limits import JSON_TOO_LONG, MAX_DOCUMENT_BYTES, TOO_DEEP
from .model import BadRecord

_MAX_DEPTH = 1000
_SURROGATES = re.compile(rb"\\u[dD](?i:([89ab]..\\ud[c-f]..)|[89a-f]..)")
_LONE_SURROGATE = "\ufdd0\ufdef"  # Noncharacters carry one through ijson, which would make it "?".

# Its line, the value, and unless it is an item of the array, the lines of the objects in its own lists.
Value = tuple[int, Any, list[int] | None]


def invalid(reason: str) -> str:
    return say("this is not valid JSON ({reason}). Fix or remove it.", reason=reason)


def values(chunks: Iterable[bytes], keep_arrays: bool = False) -> Iterator[Value]:
    """Yield each top-level value. An array gives its items one by one, unless arrays are kept."""
    import ijson

    builder, held = _ValueBuilder(), 0
    next(events := builder.events(keep_arrays))
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    try:
        for chunk in _standardise(chunks):
            for piece in chunk.splitlines(keepends=True):
                parser.send(piece)
                builder.line += piece.endswith(b"\n")
            held = 0 if builder.done else held + len(chunk)
            _check_size(builder.first_line, held)
            yield from builder.done
            builder.done.clear()
        if builder.begun:
            parser.close()
    except ijson.JSONError as error:
        raise BadRecord(
            builder.line, invalid(str(error).splitlines()[0].split(": ")[-1].rstrip("."))
        ) from None
    yield from builder.done


class _ValueBuilder:
    """Takes ijson's events, and collects the values that they complete.

    ijson's own builders know no lines, and set no bound on nesting.
    """

    def __init__(self) -> None:
        self.done: list[Value] = []
        self.line = self.first_line = 1
        self.begun = False

    def events(self, keep_arrays: bool) -> Generator[None, tuple[str, Any], None]:
        stack, inner_lines, key, in_array = list[Any](), list[int](), "", False
        while True:
            kind, value = yield
            if kind == "map_key":
                key = value
                continue
            if not stack:
                self.begun, self.first_line, inner_lines = True, self.line, []
                if not keep_arrays and kind == ("end_array" if in_array else "start_array"):
                    in_array = not in_array
                    continue
            if kind in ("end_map", "end_array"):
                value = stack.pop()
            else:
                if opens := kind in ("start_map", "start_array"):
                    value = {} if kind == "start_map" else []
                elif kind == "string" and _LONE_SURROGATE in value:
                    value = value.replace(_LONE_SURROGATE, "\ud800")
                if stack and type(stack[-1]) is dict:
                    stack[-1][key] = value
                elif stack:
                    stack[-1].append(value)
                    if len(stack) == 2 and kind == "start_map":
                        inner_lines.append(self.line)
                if opens:
                    stack.append(value)
                    if len(stack) > _MAX_DEPTH:
                        raise BadRecord(self.line, TOO_DEEP)
            if not stack:
                self.done.append((self.first_line, value, None if in_array else inner_lines))


def _standardise(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Rewrite what Python writes or accepts and ijson doesn't: NaN, raw tabs, lone surrogates."""
    quoted = 0
    for chunk in _cut_at_commas(chunks):
        pieces = chunk.replace(b"\\\\", rb"\u005c").replace(b'\\"', rb"\u0022").split(b'"')
        syntax, strings = (b'"'.join(pieces[first::2]) for first in (quoted, 1 - quoted))
        for control in (code for code in range(32) if code in strings):
            strings = strings.replace(bytes([control]), rb"\u%04x" % control)
        strings = _SURROGATES.sub(lambda found: found[0] if found[1] else _LONE_SURROGATE.encode(), strings)
        for constant in (b"NaN", b"-Infinity", b"Infinity"):
            syntax = syntax.replace(constant, b"null")
        for first, joined in ((quoted, syntax), (1 - quoted, strings)):
            pieces[first::2] = joined.split(b'"') if first < len(pieces) else []
        quoted = (quoted + len(pieces) - 1) % 2
        yield b'"'.join(pieces)


def _cut_at_commas(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield chunks that end in no escape or word."""
    held, line = b"", 1
    for chunk in chunks:
        whole, comma, held = (held + chunk).rpartition(b",")
        line += whole.count(b"\n")
        _check_size(line, len(held))
        yield whole + comma
    yield held


def _check_size(line: int, size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise BadRecord(line, JSON_TOO_LONG)
