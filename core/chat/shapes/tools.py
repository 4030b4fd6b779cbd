"""Tool definitions, as any API or MCP lists them."""

from collections.abc import Iterator
from typing import Any

from ...errors import TokenloupeError
from ...text.messages import say
from ..requests import Tool
from .fields import Fields, Gaps, as_objects, dig, parse

SCHEMAS = ("parameters", "input_schema", "parameters_json_schema", "parameter_definitions", "args_schema")
BESIDE_TOOLS = ("type", "cache_point", "next_cursor", "cache_scope", "result_type", "ttl_ms", "meta", "_meta")
CAPITALS = ("OBJECT", "ARRAY", "STRING", "INTEGER", "NUMBER", "BOOLEAN", "NULL")


def read_tools(given: Any, gaps: Gaps) -> Iterator[Tool]:
    """Give each function in OpenAI's shape. Any other tool is reported, since the host writes its text."""
    given = parse(given)
    by_name = isinstance(given, dict) and not given.keys() & {"function", "toolSpec"}  # As Vercel has them.
    if by_name and all(isinstance(t, dict) and dig(t, "description", *SCHEMAS) for t in given.values()):
        given = [{"name": name, **tool} for name, tool in given.items()]
    for tool in as_objects(given, "tools"):
        if isinstance(function := tool.get("function"), dict):  # Templates write it as it is.
            _check_name(function.get("name"))
            yield tool if "type" in tool else {"type": "function", "function": function}
        else:
            yield from _flat(Fields(tool, "tools", gaps))


def _flat(tool: Fields) -> Iterator[Tool]:
    if "function_declarations" in tool or "tools" in tool or "tool_spec" in tool:
        yield from read_tools(tool.take("function_declarations", "tools", "tool_spec"), tool.gaps)
    elif tool.peek("defer_loading"):
        tool.leave_out("defer_loading")
    elif tool.kind not in ("", "function") and "input_schema" not in tool:
        tool.leave_out(tool.kind)
    elif tool.kind or any(key in tool for key in ("name", "description", *SCHEMAS)):
        _check_name(name := tool.take("name"))
        schema = parse(tool.take(*SCHEMAS))
        if isinstance(schema, dict) and len(schema) == 1:  # Bedrock and Vercel wrap it.
            schema = parse(dig(schema, "json", "json_schema") or schema)
        tool.take("title")  # MCP's, for people.
        parameters = _lower_types(drop_unset(schema))
        stated = {"name": name, "description": tool.take("description"), "parameters": parameters}
        yield {"type": "function", "function": {k: v for k, v in stated.items() if v is not None}}
        return
    for key in BESIDE_TOOLS:
        tool.take(key)
    for key, _ in list(tool.unread()):  # Gemini turns a tool on with an empty object.
        tool.leave_out(key)


def drop_unset(schema: Any) -> Any:
    """Drop the nulls that a dump of Google's SDK has for each unset field of a schema. They are not sent."""
    if isinstance(schema, dict):
        is_dump = any(schema.get(key, ...) is None for key in ("any_of", "anyOf"))
        return {key: drop_unset(value) for key, value in schema.items() if not (is_dump and value is None)}
    return list(map(drop_unset, schema)) if isinstance(schema, list) else schema


def _lower_types(schema: Any) -> Any:
    """Lower-case a schema's types. Gemini writes them in capitals, which is not JSON Schema."""
    if isinstance(schema, dict):
        return {
            key: value.lower() if key == "type" and value in CAPITALS else _lower_types(value)
            for key, value in schema.items()
        }
    return list(map(_lower_types, schema)) if isinstance(schema, list) else schema


def _check_name(name: Any) -> None:
    if not isinstance(name, str):
        raise TokenloupeError(say("A tool has no name."))
