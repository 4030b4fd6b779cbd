"""Rewrite a request to OpenAI's Responses API in the chat shape."""

from collections.abc import Mapping
from typing import Any

STORED_NOTE = (
    "Earlier turns or a prompt that the host stores are not in the record, so the model receives more than "
    "is counted."
)
ITEMS_NOTE = "Reasoning items, and those of tools that are not functions, were left out."
_STORED = ("previous_response_id", "conversation", "prompt")
_PARAMETERS = {
    *("model", "input", "instructions", "tools", "tool_choice", "parallel_tool_calls", "max_tool_calls"),
    *("reasoning", "text", "temperature", "top_p", "top_logprobs", "max_output_tokens", "truncation"),
    *("background", "include", "metadata", "prompt_cache_key", "safety_identifier", "service_tier"),
    *("store", "stream", "user", *_STORED),
}


def is_request(record: Mapping[str, Any], url: Any) -> bool:
    """Whether a record is in this shape. `url` is the endpoint that a batch names.

    Embeddings and Alpaca's records have an `input` too, so plain text there needs more evidence.
    """
    given = record.get("input")
    if not given or record.get("messages") or record.get("conversations"):
        return False
    if isinstance(given, list):
        return all(isinstance(item, dict) and item.keys() & {"role", "type"} for item in given)
    is_bare = "model" in record and record.keys() <= _PARAMETERS and "embed" not in str(record["model"])
    return isinstance(given, str) and (str(url).endswith("/responses") if url else is_bare)


def as_chat(record: Mapping[str, Any]) -> tuple[dict[str, Any], set[str]]:
    """The request with `messages`, and notes on what it couldn't hold."""
    given = record["input"]
    notes = {STORED_NOTE} if any(map(record.get, _STORED)) else set()
    messages: list[dict[str, Any]] = []
    for item in given if isinstance(given, list) else [{"role": "user", "content": given}]:
        match item.get("type"):
            case None | "message":
                messages.append(dict(item))
            case "function_call":  # Each call is an item, where a chat has a turn's calls in one message.
                if not messages or messages[-1].get("role") != "assistant":
                    messages.append({"role": "assistant"})
                earlier = messages[-1].get("tool_calls")
                call = item | {"id": item.get("call_id")}
                messages[-1]["tool_calls"] = [*earlier, call] if isinstance(earlier, list) else [call]
            case "function_call_output":
                messages.append(
                    {"role": "tool", "tool_call_id": item.get("call_id"), "content": item.get("output")}
                )
            case kind:
                notes.add(STORED_NOTE if kind == "item_reference" else ITEMS_NOTE)
    schema = _inside(_inside(record.get("text"), "format"), "schema")
    renamed = {
        "system": record.get("instructions"),
        "reasoning_effort": _inside(record.get("reasoning"), "effort"),
        "response_format": schema and {"json_schema": schema},
    }
    return {**record, "messages": messages} | {key: value for key, value in renamed.items() if value}, notes


def _inside(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None
