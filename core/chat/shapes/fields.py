"""A record's objects, which remember what was read of them. Text that no reader takes is reported."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from ...errors import TokenloupeError
from ...formats import repair
from ...text.messages import say
from ..requests import ToolCall, compact

# What logs keep beside a message, a part or a tool, and no model receives.
BOOKKEEPING = re.compile(
    r"type|index|status|state|phase|weight|role|format|source|model(_name)?|language|country|hashed_ip|header"
    r"|(.*_)?(id|uuid|at|time|timestamp|signature|metadata|meta|moderation|reason)|usage|logprobs|annotations"
    r"|citations|cache_control|cache_point|provider_(options|specific_fields)|extra_content|extras|artifact"
    r"|caller|server_name|namespace|tool_call_chunks|output_schema|icons|execution|allowed_callers"
)
MEDIA = re.compile(r"image|audio|video|file|attachment|blob|inline_data|^uri$|^document|^container_upload$")
MAX_NAME_CHARS = 40


class Thought(NamedTuple):
    text: str


class ToolOutput(NamedTuple):
    content: Any
    call_id: Any = None
    name: Any = None


Piece = str | Thought | ToolCall | ToolOutput  # What a part of a message holds.


class Gaps:
    """The fields of one record that are not counted."""

    def __init__(self) -> None:
        self.opened: list[Fields] = []
        self.text: set[str] = set()
        self.media: set[str] = set()

    def add(self, path: str, key: str) -> None:
        name = repair(key[:MAX_NAME_CHARS])
        (self.media if MEDIA.search(snake_case(name)) else self.text).add(f"{path}.{name}" if path else name)

    def add_unread(self) -> None:
        for fields in self.opened:
            for key, value in fields.unread():
                if has_text(value) and not BOOKKEEPING.fullmatch(snake_case(key)):
                    self.add(fields.path, key)


class Fields:
    """A JSON object at `path`. Keys are asked for in snake case, and found in camel case too."""

    def __init__(self, value: Mapping[str, Any], path: str, gaps: Gaps) -> None:
        self.path, self.gaps = path, gaps
        self._unread = {snake_case(key): (key, item) for key, item in value.items() if item is not None}
        gaps.opened.append(self)

    def __contains__(self, name: str) -> bool:
        return name in self._unread

    def peek(self, name: str) -> Any:
        return self._unread.get(name, (name, None))[1]

    @property
    def kind(self) -> str:
        return kind if isinstance(kind := self.peek("type"), str) else ""

    def take(self, *names: str) -> Any:
        """Read the first of these that has a value. The others stay unread, unless they repeat it."""
        values = [self.peek(name) for name in names if name in self._unread]
        value = next(filter(None, values), values[0] if values else None)
        for name in names:
            if name in self._unread and self.peek(name) == value:
                del self._unread[name]
        return value

    def inside(self, name: str) -> "Fields":
        """Open the object under a key. Any other value stays unread."""
        key, value = self._unread.get(name, (name, None))
        return self.child(self.take(name) if isinstance(value, dict) else {}, key)

    def child(self, value: Mapping[str, Any], key: str) -> "Fields":
        return Fields(value, f"{self.path}.{key}" if self.path else key, self.gaps)

    def leave_out(self, name: str) -> None:
        """Report the whole object under this name, in place of its fields."""
        self._unread.clear()
        self.gaps.add(self.path, name)

    def unread(self) -> Iterator[tuple[str, Any]]:
        return iter(self._unread.values())


@lru_cache(4096)
def snake_case(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", str(key)).lower()


def dig(value: Any, *paths: str) -> Any:
    """Get the first value that one of these dotted paths leads to, through objects or their JSON text."""
    if not isinstance(value := parse(value), dict) or _first_keys(paths).isdisjoint(value):
        return None
    for path in paths:
        found: Any = value
        for name, camel, folded in _spellings(path):
            if not (isinstance(found, dict) or isinstance(found := parse(found), dict)):
                break
            found = found[name] if name in found else found.get(camel if camel in found else folded)
        else:
            if found is not None:
                return found
    return None


@lru_cache(512)
def _spellings(path: str) -> list[tuple[str, str, str]]:
    """Give each key of a dotted path as it is, in camel case, and as a table or a database folds that."""
    return [
        (name, re.sub(r"_(.)", lambda match: match[1].upper(), name), name.replace("_", ""))
        for name in path.split(".")
    ]


@lru_cache(512)
def _first_keys(paths: tuple[str, ...]) -> frozenset[str]:
    return frozenset(name for path in paths for name in _spellings(path)[0])


def parse(value: Any) -> Any:
    """Parse an object or a list that is kept as JSON text, as spreadsheets and tracing tools do."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except ValueError:
            pass
    return value


def has_text(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(has_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(value)


def as_text(value: Any) -> str:
    """Write anything but text as JSON, as a tool's result or a call's arguments would be sent."""
    if value is None:
        return ""
    return repair(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))


def compact_text(value: Any) -> str:
    """Write anything but text as JSON with no spaces, as Vercel's SDK and pydantic-ai send a result."""
    return as_text(value if value is None or isinstance(value, str) else compact(value))


def as_number(value: Any) -> float | None:
    """Read a number from 0, which spreadsheets and OTLP keep as text."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, int | float | str) and 0 <= (number := float(value)) < math.inf:
            return number
    return None


def as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def as_objects(value: Any, field: str) -> list[dict[str, Any]]:
    items = list(map(parse, as_list(parse(value or None))))
    if not all(isinstance(item, dict) for item in items):
        raise TokenloupeError(say("`{field}` is not a JSON list of objects.", field=field))
    return items


def take_call(call: Fields) -> ToolCall:
    """Read a call. Every shape has a name, arguments and an id, each under one of a few keys."""
    function = call.inside("function") if "function" in call else call
    if not isinstance(name := function.take("name", "tool_name"), str):
        raise TokenloupeError(say("A tool call has no name."))
    arguments = function.take("arguments", "args", "input", "parameters")
    call_id = call.take("call_id", "tool_call_id", "tool_use_id") or call.take("id")
    return ToolCall(as_text(name), as_text({} if arguments is None else arguments), as_text(call_id))
