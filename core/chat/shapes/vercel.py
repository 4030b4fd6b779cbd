"""The parts of Vercel's AI SDK: those sent to a model, and those of its UI messages."""

from typing import Any

from ..requests import ToolCall
from .fields import Fields, Piece, ToolOutput, as_text, compact_text, dig, take_call

OUTPUT_TYPES = ("text", "json", "error-text", "error-json", "content")


def part(given: Fields) -> list[Piece] | None:
    match given.kind:
        case "tool-call":
            return [take_call(given)]
        case "tool-result":
            return [ToolOutput(_output(given), given.take("tool_call_id"), given.take("tool_name"))]
        case "step-start":
            return []
        case "tool-invocation":
            return _call_and_result(given.inside("tool_invocation"), "")
        case kind if kind.startswith("tool-") or kind == "dynamic-tool":
            return _call_and_result(given, kind.removeprefix("tool-"))
    return None


def _call_and_result(given: Fields, name: str) -> list[Piece]:
    name, call_id = as_text(given.take("tool_name") or name), as_text(given.take("tool_call_id"))
    call = ToolCall(name, as_text(given.take("input", "args") or {}), call_id)
    output = given.take("output", "result", "error_text")
    return [call] if output is None else [call, ToolOutput(compact_text(output), call_id, name)]


def _output(result: Fields) -> Any:
    kind = dig(result.peek("output"), "type")
    if isinstance(result.peek("output"), dict) and kind in OUTPUT_TYPES:
        value = result.inside("output").take("value")
        return value if kind == "content" else compact_text(value)
    return compact_text(result.take("output", "result"))


def anthropic_usage(record: dict[str, Any]) -> Any:
    """Give Claude's usage as Anthropic states it. Before SDK 6, Vercel's input leaves out the cache."""
    if not isinstance(meta := dig(record, "provider_metadata.anthropic"), dict):
        return None
    if (own := dig(meta, "usage")) or dig(record, "usage.input_token_details"):
        return own
    return {
        "input_tokens": dig(record, "usage.input_tokens", "usage.prompt_tokens"),
        "output_tokens": dig(record, "usage.output_tokens", "usage.completion_tokens"),
        "cache_read_input_tokens": dig(meta, "cache_read_input_tokens")
        or dig(record, "usage.cached_input_tokens", "usage.cached_tokens"),
        "cache_creation_input_tokens": dig(meta, "cache_creation_input_tokens"),
    }
