"""OpenAI's Responses API, whose `input` is text or a list of items."""

import re
from collections.abc import Sequence
from typing import Any

from .fields import Fields, Piece, as_list, as_text, dig, has_text, parse, take_call

CALLS = ("function_call", "custom_tool_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")


def request(body: dict[str, Any]) -> dict[str, Any] | None:
    """Recognise a Responses request. Embeddings have an `input` too, so plain text needs more evidence."""
    given, url = body.get("input"), body.get("url")
    if holds_items(items := parse(given)):
        api = "chat" if any(map(_is_chats, [*items, *as_list(body.get("tools"))])) else "responses"
        return {"messages": items, "field": "input", "api": api}
    if url:
        is_chat = str(url).endswith("/responses")
    else:
        named = body.get("model") or body.get("instructions")
        is_chat = bool(named) and not re.search("embed|moderation|tts", str(body.get("model")))
    if given and isinstance(given, str) and is_chat and dig(given, "messages", "contents") is None:
        return {"messages": [{"role": "user", "content": given}], "field": "input", "api": "responses"}
    return None


def _is_chats(item: Any) -> bool:
    """Tell a message or a tool that only Chat Completions takes. Langfuse logs those under `input` too."""
    return isinstance(item, dict) and (item.get("role") == "tool" or "function" in item)


def holds_items(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(item, dict) and ("role" in item or item.get("type") in (*CALLS, *OUTPUTS))
        for item in value
    )


def gave(layers: Sequence[dict[str, Any]]) -> bool:
    """Tell from a response's id that this API gave it. Gateways and traces rewrite the request as a chat."""
    return any(str(dig(layer, "response_id", "kwargs.id", "id")).startswith("resp_") for layer in layers)


def part(given: Fields) -> list[Piece] | None:
    """Read a call that LangChain keeps among a message's parts."""
    return [take_call(given)] if given.kind in CALLS else None


def message(item: Fields) -> dict[str, Any] | None:
    """Rewrite an item that is not a message as a piece of the assistant's turn, or as a tool's result."""
    if item.kind in CALLS:
        call = {name: item.take(name) for name in ("name", "arguments", "input", "call_id")}
        return {"role": "assistant", "tool_calls": [call], "continues": True}
    if item.kind in OUTPUTS:
        return {"role": "tool", "tool_call_id": item.take("call_id"), "content": item.take("output")}
    if item.kind == "reasoning" and "role" not in item:
        is_hidden = not has_text(item.peek("content"))
        texts = [as_text(dig(part, "text")) for part in as_list(item.take("content", "summary"))]
        item.take("summary")
        item.take("encrypted_content")
        return {"role": "assistant", "reasoning": "\n".join(texts), "continues": True, "hidden": is_hidden}
    if item.kind in ("", "message") or ("role" in item and "tools" not in item):
        return None
    item.leave_out(item.kind)
    return {}
