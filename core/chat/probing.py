"""Find what a chat format drops of a request, by writing it again with a mark in place of each text.

A format drops by a request's outline: its roles, its calls and which fields it has. So each outline is
tried once, and the turns of a long history that repeat an outline are left out of it.
"""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

from cachetools import LRUCache

from .chunks import Prompt, Refusal
from .requests import ChatRequest, Turn

Writer = Callable[[Sequence[ChatRequest]], Sequence[Prompt | Refusal]]

_known: LRUCache[Hashable, tuple[str, ...]] = LRUCache(4096)
_lock = threading.Lock()


def find_dropped(
    write: Writer, writer_key: Hashable, requests: Sequence[ChatRequest]
) -> list[tuple[str, ...]]:
    """Give each request's dropped fields. Reasoning is not one: formats strip it by design."""
    shortened = [_shorten(request.messages) for request in requests]
    keys = [(writer_key, _outline(*pair)) for pair in zip(requests, shortened, strict=True)]
    with _lock:
        found = {key: _known[key] for key in keys if key in _known}
    new = {key: at for at, key in enumerate(keys) if key not in found}
    probes = [_mark_texts(requests[at], shortened[at]) for at in new.values()]
    for key, (_, marks), prompt in zip(new, probes, write([probe for probe, _ in probes]), strict=True):
        # A probe that is refused shows none of its marks, and so the count is not trusted.
        data = prompt.data if isinstance(prompt, Prompt) else b""
        found[key] = tuple(dict.fromkeys(field for mark, field in marks.items() if mark.encode() not in data))
    with _lock:
        _known.update({key: found[key] for key in new})
    return [found[key] for key in keys]


def _shape(turn: Turn) -> Hashable:
    return turn.role, bool(turn.content), len(turn.calls), bool(turn.reasoning)


def _outline(request: ChatRequest, turns: list[Turn]) -> Hashable:
    sizes = min(len(request.tools), 2), min(len(request.documents), 2), request.schema is None
    return tuple(map(_shape, turns)), sizes, request.ending, repr(request.options)


def _shorten(turns: Sequence[Turn]) -> list[Turn]:
    """Leave out repeated steps of an exchange, and then repeated exchanges."""
    exchanges = _cut(turns, lambda turn: turn.role == "user")
    return _distinct([_distinct(_cut(each, lambda turn: turn.role != "tool")) for each in exchanges])


def _cut(turns: Sequence[Turn], starts: Callable[[Turn], bool]) -> list[list[Turn]]:
    groups: list[list[Turn]] = []
    for turn in turns:
        if not groups or starts(turn):
            groups.append([])
        groups[-1].append(turn)
    return groups


def _distinct(groups: list[list[Turn]]) -> list[Turn]:
    """Join groups of turns, one of each shape. The first and the last stay: formats treat them apart."""
    if len(groups) > 3:
        middle = {tuple(map(_shape, group)): group for group in groups[1:-1]}
        groups = [groups[0], *middle.values(), groups[-1]]
    return [turn for group in groups for turn in group]


def _mark_texts(request: ChatRequest, turns: list[Turn]) -> tuple[ChatRequest, dict[str, str]]:
    """Give the probe, and the field of each mark. Digits survive a change of case and any escaping."""
    marks: dict[str, str] = {}

    def mark(field: str) -> str:
        marks[text := f"80241{len(marks)}14208"] = field
        return text

    def document(given: Any) -> Any:
        text = mark("documents")
        return dict.fromkeys(given, text) if isinstance(given, dict) else text

    messages = tuple(
        turn._replace(
            content=turn.content and mark(turn.role),
            calls=tuple(call._replace(arguments=f'{{"a": "{mark("tool_calls")}"}}') for call in turn.calls),
            reasoning=turn.reasoning and "Hm.",
        )
        for turn in turns
    )
    tools = tuple(
        {**tool, "function": {**tool["function"], "description": mark("tools")}} for tool in request.tools[:2]
    )
    schema = request.schema and {
        "name": "reply",
        "schema": {"type": "object", "description": mark("response_format")},
    }
    documents = tuple(map(document, request.documents[:2]))
    return replace(request, messages=messages, tools=tools, schema=schema, documents=documents), marks
