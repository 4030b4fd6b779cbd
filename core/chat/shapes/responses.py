"""OpenAI's Responses API, whose `input` is text or a list of items."""

import re
from typing import Any

from .fields import Fields, as_list, as_text, dig, has_text, parse

CALLS = ("function_call", "custom_tool_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")


def request(body: dict[str, Any]) -> dict[str, Any] | None:
    """Recognise a Responses request. Embeddings have an `input` too, so plain text needs more evidence."""
    given, url = body.get("input"), body.get("url")
    if holds_items(items := parse(given)):
        return {"messages": items, "field": "input", "api": "responses"}
    if url:
        is_chat = str(url).endswith("/responses")
    else:
        named = body.get("model") or body.get("instructions")
        is_chat = bool(named) and not re.search("embed|moderation|tts", str(body.get("model")))
    if given and isinstance(given, str) and is_chat and dig(given, "messages", "contents") is None:
        return {"messages": [{"role": "user", "content": given}], "field": "input", "api": "responses"}
    return None


def holds_items(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(item, dict) and ("role" in item or item.get("type") in (*CALLS, *OUTPUTS))
        for item in value
    )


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
