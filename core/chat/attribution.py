"""Where a request's messages, calls and reasoning are in its prompt. The rest is the format's.

Mostly each message's text is simply found in the prompt. Where that is in doubt, as when a message says
"user" or the template rewrites it, the prompt is made a second time with a placeholder for each message.
What lies around the placeholders of that skeleton is the template's text.
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from .chunks import Chunk
from .requests import ChatRequest, ToolCall, Turn

_PLACEHOLDER = re.compile(rb"70913(\d{1,9}?)31907")  # Digits survive a change of case and any escaping.


class Place(NamedTuple):
    """Where something of a message is: in bytes of the prompt, or in its tokens."""

    start: int
    end: int
    message: int
    kind: Literal["content", "reasoning", "call", "document"] = "content"
    tool: str = ""  # Of a call.


def plain_places(messages: Sequence[Turn], data: bytes) -> list[Place] | None:
    """Find each message in turn. Give None unless each is there just once between its neighbours."""
    places, at, before, text = [], 0, 0, b""
    for index, message in enumerate(messages):
        if not message.content:
            continue
        if (start := data.find(found := message.content.encode(), at)) < 0:
            if not (span := _find(data, _forms(message.content), at, len(data))):
                return None
            start, found = span[0], data[span[0] : span[1]]
        if text and data.find(text, before + 1, start) >= 0:
            return None
        places.append(Place(start, at := start + len(found), index))
        before, text = start, found
    return None if text and data.find(text, before + 1) >= 0 else places


def with_placeholders(request: ChatRequest) -> ChatRequest:
    """Put a placeholder in each message. An empty one stays empty, since templates treat it apart."""
    numbered = enumerate(request.messages)
    messages = (message._replace(content=message.content and f"70913{n}31907") for n, message in numbered)
    return replace(request, messages=tuple(messages))


def skeleton_places(messages: Sequence[Turn], data: bytes, skeleton: bytes) -> Iterator[Place]:
    parts, at = _PLACEHOLDER.split(skeleton), 0
    for before, number, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        if (index := int(number)) >= len(messages):
            continue
        if data.startswith(before, at):
            start, forms = at + len(before), map(str.encode, _forms(messages[index].content))
            fitting = (start + len(form) for form in forms if data.startswith(form + after, start))
            end = next(fitting, data.find(after, start) if after else len(data))
        else:
            start, end = at, -1
        if end < 0:  # The template's own text depends on what was said.
            content = messages[index].content
            bare = (content.strip(), content.rpartition("</think>")[2].strip())
            start, end = _find(data, bare, start, len(data)) or (0, -1)
        if 0 <= start <= end:
            yield Place(start, end, index)
            at = end


def other_places(request: ChatRequest, data: bytes, contents: Sequence[Place]) -> Iterator[Place]:
    """Find reasoning, calls and documents, in the gaps between the messages' texts."""
    at, following = 0, 0  # The next content is contents[following].
    starts = [*(place.start for place in contents), len(data)]
    for index, message in enumerate(request.messages):
        if message.reasoning and (span := _find(data, _forms(message.reasoning), at, starts[following])):
            yield Place(*span, index, "reasoning")
            at = span[1]
        before = at
        while following < len(contents) and contents[following].message <= index:
            at, following = contents[following].end, following + 1
        for call in message.calls:
            if span := _find_call(data, call, at, starts[following]):
                at = span[1]
            elif message.content and (span := _find_call(data, call, before, starts[following - 1])):
                before = span[1]  # Some formats write the calls first.
            if span:
                yield Place(*span, index, "call", call.name)
    for text in _values(list(request.documents)):
        if isinstance(text, str) and (span := _find(data, _forms(text), 0, len(data))):
            yield Place(*span, -1, "document")


def in_tokens(places: Iterable[Place], chunks: Sequence[Chunk]) -> list[Place]:
    """Turn places in bytes into places in tokens. A token that holds any of a place is its."""
    offsets = list(accumulate([len(chunk.data) for chunk in chunks], initial=0))
    firsts = list(accumulate([len(chunk.ids) for chunk in chunks], initial=0))
    found, taken = [], 0
    for start, end, message, kind, tool in places:
        if start >= end:
            continue
        a, b = bisect_right(offsets, start) - 1, bisect_left(offsets, end) - 1
        first = max(taken, firsts[a] + bisect_right(chunks[a].edges, start - offsets[a]) - 1)
        if first < (last := firsts[b] + bisect_left(chunks[b].edges, end - offsets[b])):
            found.append(Place(first, taken := last, message, kind, tool))
    return found


def _find_call(data: bytes, call: ToolCall, start: int, stop: int) -> tuple[int, int] | None:
    """Find a call from its name to the end of its arguments, which a format may write in its own syntax."""
    if not (name := _find(data, [call.name], start, stop)):
        return None
    end, stop_of_whole = name[1], min(stop, name[1] + 200 + 6 * len(call.arguments))
    whole = _find(data, _argument_forms(call), end, stop_of_whole)
    if whole and data.find(call.name.encode(), end, whole[0]) < 0:  # Or those are the next call's.
        return name[0], whole[1]
    arguments = call.parsed
    for key, value in arguments.items() if isinstance(arguments, dict) else ():
        at = name[1]
        for word in (key, *_values(value)):
            at = (_find(data, _forms(str(word)), at, stop) or (0, at))[1]
        end = max(end, at)
    return name[0], end


def _argument_forms(call: ToolCall) -> Iterator[str]:
    yield call.arguments
    yield json.dumps(call.parsed, ensure_ascii=False)
    yield json.dumps(call.parsed, ensure_ascii=False, separators=(",", ":"))


def _values(value: Any) -> Iterator[str | float]:
    """The strings and numbers in JSON. Formats differ on how they spell the other values."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield value


def _find(data: bytes, forms: Iterable[str], start: int, stop: int) -> tuple[int, int] | None:
    for form in forms:
        if form and (at := data.find(text := form.encode(errors="replace"), start, stop)) >= 0:
            return at, at + len(text)
    return None


def _forms(text: str) -> Iterator[str]:
    """The ways in which templates write a message: as it is, trimmed, or as a JSON string."""
    yield text
    yield from (text.lstrip(), text.rstrip(), text.strip())
    yield json.dumps(text, ensure_ascii=False)[1:-1]
