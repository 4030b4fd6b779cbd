"""What OpenAI's hosted models receive. `layout` is "gpt-4", "gpt-4o" or "gpt-5"."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from ..chunks import FORMAT, PARTS, ChunkOwner, Stretch, unseen
from ..requests import ChatRequest, Turn, compact
from .typescript import comment, declare, parse_json

ENFORCED = ("required", "additionalProperties")  # The host applies these, and doesn't show them to the model.


def lay_out(request: ChatRequest, layout: str, api: str) -> Iterator[Stretch]:
    messages = list(enumerate(request.messages))
    if request.tools or request.schema:
        yield unseen("message")
        if api == "chat" and messages[0][1].role == "system":  # The Responses API keeps it apart.
            yield Stretch(ChunkOwner("system", 0), f"{messages.pop(0)[1].content}\n\n")
        if request.tools:
            yield unseen("tools")
            yield from _definitions(compact(request.tools), layout)
        if request.schema:
            yield unseen("schema", *(["schema_with_tools"] if request.tools and api == "chat" else []))
            yield Stretch(FORMAT, _schema(request.schema))
    yield from _turns(request, messages, layout, api)
    if request.ending == "reply":
        yield unseen("reply")
        if request.tool_choice not in ("auto", "none", "required") and layout != "gpt-5":
            yield from (unseen("forced"), Stretch(FORMAT, request.tool_choice))


@lru_cache(64)
def _definitions(tools: str, layout: str) -> list[Stretch]:
    """Cut before a description and after its `//`, which is one token with the line break before it."""
    functions = [tool["function"] for tool in json.loads(tools)]
    texts = ["\n" if layout == "gpt-5" else " {\n\n"]
    for function in functions:
        text = declare(function, is_old=layout == "gpt-4")
        texts[-1] += "//" if text.startswith("//") else ""
        texts.append(text.removeprefix("//"))
    owners = [FORMAT, *(ChunkOwner("tools", tool=function["name"]) for function in functions)]
    return list(map(Stretch, owners, texts))


def _schema(wanted: Mapping[str, Any]) -> str:
    heading = f"## {wanted.get('name', '')}\n\n"
    return heading + comment(wanted.get("description")) + compact(_without_enforced(wanted["schema"]))


def _without_enforced(schema: Any) -> Any:
    if isinstance(schema, dict):
        return {
            key: _without_enforced(value) for key, value in schema.items() if not _is_enforced(key, value)
        }
    return list(map(_without_enforced, schema)) if isinstance(schema, list) else schema


def _is_enforced(key: str, value: Any) -> bool:
    return key in ENFORCED and not isinstance(value, dict)  # An object there is a property or a schema.


def _turns(
    request: ChatRequest, messages: list[tuple[int, Turn]], layout: str, api: str
) -> Iterator[Stretch]:
    """Lay out the turns. Chat Completions wraps several calls in one, to a tool that returns a list."""
    answered, wraps, is_wrapped = request.answered_calls(), api == "chat" and layout != "gpt-5", False
    for is_result, run in groupby(messages, lambda pair: pair[1].role == "tool"):
        if is_result:
            named = (
                (at, answered[at].name if at in answered else turn.name or None, turn) for at, turn in run
            )
            results = [(ChunkOwner("tool_results", at, tool), turn) for at, tool, turn in named]
            yield from _wrapped_results(results) if is_wrapped else _results(results)
            continue
        for at, turn in run:
            if turn.content or not (turn.calls or turn.role == "assistant"):
                yield unseen("message", *(["answer"] if turn.role == "assistant" else []))
                if turn.name:
                    yield from (unseen("name"), Stretch(FORMAT, turn.name))
                yield Stretch(ChunkOwner(PARTS[turn.role], at), turn.content)
            is_wrapped = wraps and len(turn.calls) > 1
            yield from _wrapped_calls(turn) if is_wrapped else _calls(turn, layout)


def _address(name: str, call_id: str) -> str:
    """Name a call's recipient. The older `functions`, whose calls have no ids, are in no namespace."""
    return f"functions.{name}" if call_id else name


def _calls(turn: Turn, layout: str) -> Iterator[Stretch]:
    for call in turn.calls:
        owner = ChunkOwner("assistant", tool=call.name)
        yield from (unseen("call"), Stretch(owner, _address(call.name, call.id)))
        yield Stretch(owner, call.arguments if layout == "gpt-4" else _compact_arguments(call.arguments))


def _results(results: Sequence[tuple[ChunkOwner, Turn]]) -> Iterator[Stretch]:
    for owner, turn in results:
        yield from (unseen("result"), Stretch(FORMAT, _address(owner.tool or "", turn.call_id)))
        yield Stretch(owner, turn.content)


def _wrapped_calls(turn: Turn) -> Iterator[Stretch]:
    """Write {"tool_uses":[{"recipient_name":…,"parameters":…},…]}, cut where a token always ends."""
    yield from (unseen("parallel"), Stretch(FORMAT, '{"tool_uses":[{"'))
    for number, call in enumerate(turn.calls, 1):
        use = f'recipient_name":"functions.{call.name}","parameters":{_compact_arguments(call.arguments)}'
        after = '},{"' if number < len(turn.calls) else "}]}"
        yield Stretch(ChunkOwner("assistant", tool=call.name), use + after)


def _wrapped_results(results: Sequence[tuple[ChunkOwner, Turn]]) -> Iterator[Stretch]:
    """Write the list as Python's json.dumps does, with each result that is JSON parsed first."""
    for number, (owner, turn) in enumerate(results, 1):
        before, after = "[" if number == 1 else " ", "]" if number == len(results) else ","
        yield Stretch(owner, f"{before}{json.dumps(parse_json(turn.content))}{after}")


def _compact_arguments(arguments: str) -> str:
    value = parse_json(arguments)
    return compact(value) if isinstance(value, dict) else arguments
