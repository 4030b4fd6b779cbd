"""Tools and reply schemas that a log keeps away from the messages, as in `metadata.tools`."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from ..requests import Tool
from .fields import Gaps, dig, parse, snake_case
from .outcome import RESPONSES
from .settings import read_schema
from .tools import SCHEMAS, read_tools

TOOL_KEYS = ("tools", "functions", "tool_definitions")
MAX_DEPTH = 4


def read_strays(
    body: Mapping[str, Any], wrapper: Any, tools: tuple[Tool, ...], gaps: Gaps
) -> tuple[Tool, ...]:
    """Give the request's tools. If it has none, they are the first list under one of the usual names.

    Any other definition that is not among them is reported, as is a reply schema that was not read. So are
    all, where the request stands whole inside a `wrapper`: what it lacks may never have been sent.
    """
    for path, key, value in chain(_walk(body), _walk(wrapper)):
        name = snake_case(key.rpartition(".")[2])
        if name == "response_format" and read_schema({name: value}) and not read_schema(body):
            gaps.add(path, key)
        elif value is body.get("tools"):
            continue
        elif names := _defined_names(parse(value) if name in TOOL_KEYS else value):
            if name in TOOL_KEYS and not (tools or wrapper):
                tools = tuple(read_tools(value, gaps))
            elif not names <= {tool["function"]["name"] for tool in tools}:
                gaps.add(path, key)
    return tools


def _walk(value: Any, path: str = "", depth: int = MAX_DEPTH) -> Iterator[tuple[str, str, Any]]:
    """Go through the fields of nested objects, but not those of a response or inside a list."""
    if isinstance(value, str) and value.startswith("{"):
        value = parse(value)
    for key, item in value.items() if depth and isinstance(value, Mapping) else ():
        if key not in RESPONSES and isinstance(item, str | list | Mapping):
            yield path, str(key), item
            yield from _walk(item, f"{path}.{key}" if path else str(key), depth - 1)


def _defined_names(value: Any) -> set[str]:
    """Name the functions that a list defines. Mere names, calls and messages define none."""
    if not isinstance(value, list) or not value or not isinstance(value[0], dict) or "role" in value[0]:
        return set()
    functions = (item.get("function", item) for item in value if isinstance(item, dict))
    return {
        name
        for function in functions
        if isinstance(name := dig(function, "name"), str) and _is_schema(dig(function, *SCHEMAS))
    }


def _is_schema(value: Any) -> bool:
    return dig(value, "properties", "type") is not None
