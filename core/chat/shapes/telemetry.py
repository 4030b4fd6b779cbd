"""OpenTelemetry spans: the GenAI conventions, and those of OpenLLMetry, OpenInference and Vercel."""

from functools import reduce
from operator import or_
from typing import Any

from ...errors import TokenloupeError
from ...text.messages import say
from .fields import Fields, Piece, ToolOutput, as_list, as_text, compact_text, dig, parse, take_call

NAMESPACES = ("gen_ai", "llm", "ai", "output", "error")
# The attributes that stand for each field of a request.
ATTRIBUTES = {
    "messages": ("gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages", "ai.prompt.messages"),
    "system": ("gen_ai.system_instructions",),
    "tools": ("gen_ai.tool.definitions", "llm.request.functions", "llm.tools", "ai.prompt.tools"),
    "tool_choice": ("ai.prompt.tool_choice",),
    "operation": ("gen_ai.operation.name", "ai.operation_id"),
    "response_id": ("gen_ai.response.id", "ai.response.id", "output.value.id"),
    "model": ("gen_ai.request.model", "llm.model_name", "gen_ai.response.model", "ai.model.id"),
    "response_model": ("gen_ai.response.model", "ai.response.model"),
    "error": ("error.type",),
    "provider_metadata": ("ai.response.provider_metadata",),
    "response": ("gen_ai.output.messages", "gen_ai.completion", "llm.output_messages"),
}
USAGE_HOLDERS = ("gen_ai.usage", "llm.token_count", "ai.usage")  # A span may have some figures in each.
USAGE = {
    "prompt_tokens": ("input_tokens", "prompt_tokens", "prompt"),
    "completion_tokens": ("output_tokens", "completion_tokens", "completion"),
    "cached_tokens": (
        *("cache_read.input_tokens", "cache_read_input_tokens", "cached_input_tokens"),
        *("prompt_details.cache_read", "input_token_details.cache_read_tokens"),
    ),
    "cache_write_tokens": (
        *("cache_write.input_tokens", "cache_creation.input_tokens", "cache_creation_input_tokens"),
        *("prompt_details.cache_write", "input_token_details.cache_write_tokens"),
    ),
    "reasoning_tokens": ("reasoning.output_tokens", "reasoning_tokens", "completion_details.reasoning"),
}
# OpenInference puts each item of a list inside one of these.
WRAPPERS = ("message", "message_content", "tool_call", "tool", "json_schema")
# What Langfuse, LangSmith, the GenAI conventions and Vercel call the steps around a call of a model.
OTHER_STEPS = {
    "type": ("SPAN", "EVENT", "CHAIN", "AGENT", "TOOL", "RETRIEVER", "EVALUATOR", "GUARDRAIL"),
    "run_type": ("chain", "tool", "retriever", "prompt", "parser"),
    "operation": (
        *("invoke_agent", "create_agent", "invoke_workflow", "execute_tool", "agent_step"),
        *("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject", "ai.toolCall"),
    ),
}


def request(span: dict[str, Any]) -> dict[str, Any] | None:
    given = parse(span.get("attributes")) or span
    if isinstance(given, list):  # OTLP's JSON has a list of typed values.
        given = {
            dig(pair, "key"): _drop_types(dig(pair, "value"))
            for pair in given
            if isinstance(dig(pair, "key"), str)
        }
    if not isinstance(given, dict):
        return None
    attributes = nest({key: value for key, value in given.items() if key.partition(".")[0] in NAMESPACES})
    found = {field: parse(dig(attributes, *paths)) for field, paths in ATTRIBUTES.items()}
    check_step(found)
    if not isinstance(found["messages"], list):
        return None
    text = dig(attributes, "ai.response.text", "ai.response.object")
    if (calls := parse(dig(attributes, "ai.response.tool_calls"))) or text:
        found["response"] = {"text": text, "tool_calls": calls}
    found["response_format"] = _response_format(attributes)
    usage = {
        field: dig(attributes, *(f"{holder}.{path}" for holder in USAGE_HOLDERS for path in paths))
        for field, paths in USAGE.items()
    }
    stated = {field: value for field, value in found.items() if value is not None}
    return _settings(attributes) | stated | {"usage": usage, "context": None}  # That holds the span's ids.


def _settings(attributes: Any) -> dict[str, Any]:
    """Give OpenInference's other fields of the request. Its messages hold the instructions already."""
    given = parse(dig(attributes, "llm.invocation_parameters"))
    items = given.items() if isinstance(given, dict) else ()
    return {key: value for key, value in items if not key.startswith(("system", "instructions"))}


def _response_format(attributes: Any) -> dict[str, Any] | None:
    """Give the reply's format. Some spans say only that it had a schema."""
    if schema := parse(dig(attributes, "gen_ai.request.structured_output_schema")):
        return {"type": "json_schema", "schema": dig(schema, "json_schema.schema", "schema") or schema}
    had_schema = dig(attributes, "gen_ai.output.type") == "json" or dig(attributes, "ai.response.object")
    return {"type": "json_schema"} if had_schema else None


def check_step(body: dict[str, Any]) -> None:
    """Refuse a step that is no call of a model. It repeats the messages of the calls inside it."""
    for key, kinds in OTHER_STEPS.items():
        if body.get(key) in kinds:
            raise TokenloupeError(
                say(
                    "It is a trace's {kind}, and no call of a model. Export only those calls.", kind=body[key]
                )
            )


def part(given: Fields) -> list[Piece] | None:
    if given.kind == "tool_call":
        return [take_call(given)]
    if given.kind == "tool_call_response":
        result = compact_text(given.take("response", "result"))
        return [ToolOutput(result, given.take("id"), given.take("name"))]
    return None


def _drop_types(value: Any) -> Any:
    if (items := dig(value, "array_value.values")) is not None:
        return list(map(_drop_types, as_list(items)))
    if (pairs := dig(value, "kvlist_value.values")) is not None:
        return {as_text(dig(pair, "key")): _drop_types(dig(pair, "value")) for pair in as_list(pairs)}
    return dig(value, "string_value", "int_value", "double_value", "bool_value")


def nest(flat: dict[str, Any]) -> Any:
    """Turn {"a.0.b": 1} into {"a": [{"b": 1}]}."""
    groups: dict[str, dict[str, Any]] = {}
    for key, value in flat.items():
        first, _, rest = key.partition(".")
        groups.setdefault(first, {})[rest] = value
    if groups.keys() == {""}:
        return flat[""]
    nested = {key: nest(group) for key, group in groups.items()}
    if nested and all(map(str.isdecimal, nested)):
        return [_unwrap(nested[key]) for key in sorted(nested, key=lambda key: (len(key), key))]
    return nested


def _unwrap(item: Any) -> Any:
    """Take an item out of its wrappers. A call among a message's parts is spread over two."""
    while isinstance(item, dict) and item and all(key in WRAPPERS for key in item):
        inner = list(item.values())
        if len(inner) > 1 and not all(isinstance(each, dict) for each in inner):
            break
        item = reduce(or_, inner)
    return item
