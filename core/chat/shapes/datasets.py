"""Training data: ShareGPT, Alpaca, and TRL's prompt and completion."""

from typing import Any

from .fields import Fields, as_list, as_text, dig, parse
from .responses import holds_items


def request(record: dict[str, Any]) -> dict[str, Any] | None:
    if isinstance(record.get("instruction"), str):
        return _alpaca(record)
    prompt, completion = record.get("prompt"), record.get("completion")
    if holds_items(parse(prompt)):
        messages = parse(prompt)
    elif isinstance(prompt, str) and record.keys() & {"completion", "chosen", "system", "model"}:
        messages = [{"role": "user", "content": prompt}]
    else:
        return None
    if holds_items(parse(completion)):
        messages = [*messages, *parse(completion)]
    elif completion is not None:
        messages = [*messages, {"role": "assistant", "content": as_text(completion)}]
    return {"messages": messages, "field": "prompt", "prompt": None, "completion": None}


def _alpaca(record: dict[str, Any]) -> dict[str, Any]:
    """Join the instruction and its input with a line break, as LLaMA-Factory does."""
    asked = "\n".join(as_text(record[key]) for key in ("instruction", "input", "context") if record.get(key))
    history = parse(record.get("history") or [])
    is_pairs = isinstance(history, list) and all(
        isinstance(each, list) and len(each) == 2 for each in history
    )
    texts = [*(text for pair in history for text in pair), asked] if is_pairs else [asked]
    texts += as_list(None if (answer := dig(record, "output", "response")) is None else as_text(answer))
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
    read = dict.fromkeys(("output", "response", "context", *(["history"] if is_pairs else [])))
    return {"messages": messages, "field": "instruction"} | read


def message(item: Fields) -> dict[str, Any] | None:
    if "from" not in item:
        return None
    role, value = item.take("from"), item.take("value", "content", "text")
    if role == "function_call":
        return {"role": "assistant", "tool_calls": value}
    others = {key: item.take(key) for key in ("name", "tool_calls", "tool_call_id", "reasoning_content")}
    return {"role": role, "content": value} | others
