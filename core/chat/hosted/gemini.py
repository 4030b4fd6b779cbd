"""What Gemini's hosts count. `layout` is "gemini-2.0", "gemini-2.5" or "gemini-3".

Vertex AI, and the Gemini API up to 2.0, count the names and values in a request and nothing around them.
The Gemini API counts Python for 2.5, and from 3 the syntax that Gemma 4's template has.
"""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from ..chunks import FORMAT, PARTS, ChunkOwner, Stretch, unseen
from ..requests import ChatRequest, compact
from . import python
from .typescript import parse_json

Writer = Callable[[ChunkOwner, str, Any], Iterator[Stretch]]  # Of a definition, a call or a result, by name.
QUOTE = "0"  # Stands for the token that opens or closes a string: a digit is always one token too.
SCHEMA_KEYS = (
    "type",
    "description",
    "properties",
    "items",
    "required",
    "enum",
    "format",
    "nullable",
    "anyOf",
)
MAX_EXPANSIONS = 1000


def lay_out(request: ChatRequest, layout: str, api: str) -> Iterator[Stretch]:
    write: Writer = _python if layout == "gemini-2.5" else _gemma
    if api == "vertex" or layout == "gemini-2.0":
        write = _values
    turns = list(_turns(request, write))
    instructed = 2 * (request.messages[0].role == "system" and bool(request.messages[0].content))
    yield from turns[:instructed]
    yield from _definitions(compact(request.tools), write)
    if request.schema and api == "vertex":  # The Gemini API doesn't charge for it.
        yield Stretch(FORMAT, json.dumps(request.schema["schema"], ensure_ascii=False, default=str))
    yield from turns[instructed:]


@lru_cache(64)
def _definitions(tools: str, write: Writer) -> list[Stretch]:
    stretches = []
    for function in (tool["function"] for tool in json.loads(tools)):
        name, schema = function["name"], _schema(function.get("parameters"))
        declared = {"description": function.get("description"), "parameters": schema}
        stated = {key: value for key, value in declared.items() if value}
        stretches += [unseen("tool"), *write(ChunkOwner("tools", tool=name), name, stated)]
    return stretches


def _turns(request: ChatRequest, write: Writer) -> Iterator[Stretch]:
    answered = request.answered_calls()
    for at, turn in enumerate(request.messages):
        if turn.role == "tool":
            name = answered[at].name if at in answered else turn.name
            yield unseen("result")
            yield from write(ChunkOwner("tool_results", at, name or None), name, _response(turn.content))
        elif turn.content:
            yield from (unseen("message"), Stretch(ChunkOwner(PARTS[turn.role], at), turn.content))
        for call in turn.calls:
            yield unseen("call")
            yield from write(ChunkOwner("assistant", tool=call.name), call.name, call.parsed)


def _response(content: str) -> Any:
    """Parse a tool's result. Gemini takes only objects, so clients wrap any other value."""
    value = parse_json(content)
    return value if isinstance(value, dict) else {"result": value}


def _schema(root: Any) -> Any:
    """Keep what Gemini's own Schema has, with references expanded."""
    expansions = 0

    def keep(schema: Any, inside: tuple[str, ...]) -> Any:
        nonlocal expansions
        if not isinstance(schema, dict):
            return [keep(each, inside) for each in schema] if isinstance(schema, list) else {}
        if isinstance(name := schema.get("$ref"), str) and name not in inside and expansions < MAX_EXPANSIONS:
            expansions, target = expansions + 1, root
            for key in name.split("/")[1:]:
                target = target.get(key) if isinstance(target, dict) else None
            return keep(target, (*inside, name))
        own = {key: schema[key] for key in SCHEMA_KEYS if schema.get(key)}
        if isinstance(own.get("type"), str):
            own["type"] = own["type"].upper()
        if isinstance(own.get("properties"), dict):
            own["properties"] = {key: keep(value, inside) for key, value in own["properties"].items()}
        return own | {key: keep(own[key], inside) for key in ("items", "anyOf") if key in own}

    return keep(root, ()) if isinstance(root, dict) else {}


def _values(owner: ChunkOwner, name: str, value: Any) -> Iterator[Stretch]:
    texts = _schema_values(value) if owner.part == "tools" else _plain_values(value)
    return (Stretch(owner, text) for text in (name, *texts))


def _plain_values(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from (key, *_plain_values(item))
    elif isinstance(value, list):
        for item in value:
            yield from _plain_values(item)
    elif value is not None:
        yield value if isinstance(value, str) else "0"  # A number or a boolean is one token.


def _schema_values(schema: Any) -> Iterator[str]:
    for each in schema if isinstance(schema, list) else [schema]:
        for key, value in each.items() if isinstance(each, dict) else ():
            if key == "properties" and isinstance(value, dict):
                for name, own in value.items():
                    yield from (name, *_schema_values(own))
            elif key in ("parameters", "items", "anyOf"):
                yield from _schema_values(value)
            else:
                yield from _plain_values(value)


def _python(owner: ChunkOwner, name: str, value: Any) -> Iterator[Stretch]:
    if owner.part == "tools":
        yield Stretch(owner, python.declare(name, value))
    elif owner.part == "assistant" and isinstance(value, dict):
        yield Stretch(owner, f".{name}({', '.join(f'{key}={item!r}' for key, item in value.items())}))")
    else:
        yield Stretch(owner, json.dumps({f"{name}_response": value}, ensure_ascii=False))


def _gemma(owner: ChunkOwner, name: str, value: Any) -> Iterator[Stretch]:
    yield Stretch(owner, f":{name}{_gemma_text(value)}")


def _gemma_text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_gemma_text(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_gemma_text, value))}]"
    return f"{QUOTE}{value}{QUOTE}" if isinstance(value, str) else compact(value)
