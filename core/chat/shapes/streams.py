"""A response that was logged as it streamed: a list of events, JSON lines, or server-sent events."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .fields import as_list, as_text, dig, parse

HOLDERS = ("body", "chunks", "events", "stream")
KEPT = (
    *("id", "response_id", "model", "model_version", "created", "created_at", "service_tier", "error"),
    *("prompt_eval_count", "eval_count"),
)
_DATA = re.compile(r"^data: ?(\{.*)$", re.MULTILINE)
_JSON_LINES = re.compile(r"\{.*\}\r?\n\s*\{")
_OPENING = re.compile(r"\s*(data|event|id|retry)?:")


class _Delta(NamedTuple):
    """A piece of the reply. Those of one `call` join to its name and its arguments."""

    field: str  # "content", "reasoning", "name" or "arguments".
    text: Any
    choice: Any = None
    call: Any = None


def join(response: Any) -> Any:
    """Give the response that a stream adds up to. Anything else is returned as it is."""
    if not (events := _events(dig(response, *HOLDERS) or response)):
        return response
    if states := [event["response"] for event in events if isinstance(event.get("response"), dict)]:
        return states[-1] | {"output": states[-1].get("output") or _messages(list(_of_responses(events)))}
    joined: dict[str, Any] = {}
    usage: dict[str, Any] = {}
    for event in events:
        is_opening = event.get("type") == "message_start"
        holder = event.get("message") if is_opening else event
        joined |= {key: value for key in KEPT if (value := dig(holder, key))}
        if isinstance(own := dig(holder, "usage", "usage_metadata", "metadata.usage"), dict):
            # The figures are running totals, and the output in Anthropic's opening event is not the reply's.
            usage |= {k: v for k, v in own.items() if v is not None and not (is_opening and "output" in k)}
    deltas = [delta for at, event in enumerate(events) for delta in _deltas(event, at)]
    return joined | {
        "usage": usage,
        "choices": [{"message": message} for message in _messages(deltas)],
        "thinking_blocks": [event.get("delta") or event.get("content_block") for event in events],
    }


def _events(value: Any) -> list[dict[str, Any]]:
    if isinstance(value, str) and _OPENING.match(value):
        value = _DATA.findall(value)
    elif isinstance(value, str) and _JSON_LINES.match(value):
        value = value.split("\n")
    items = map(parse, value) if isinstance(value := parse(value), list) else ()
    events = [item for item in items if isinstance(item, dict)]
    return events if any(map(_is_event, events)) else []


def _is_event(item: dict[str, Any]) -> bool:
    """Tell an event from a message, and from JSON that a model wrote."""
    match item:
        case {"choices": [{"delta": dict()}, *_]} | {"candidates": [{"content": {"parts": _}}, *_]}:
            return True
        case {"contentBlockDelta": _} | {"done": bool(), "model": str(), "created_at": _}:
            return True
    return item.get("type") in (
        "message_start",
        "content_block_delta",
        "response.created",
        "response.completed",
    )


def _of_responses(events: Sequence[dict[str, Any]]) -> Iterator[_Delta]:
    """Read a stream of OpenAI's Responses API that ends before its whole response."""
    for event in events:
        call = event.get("output_index")
        match event.get("type"):
            case "response.output_text.delta":
                yield _Delta("content", event.get("delta"))
            case "response.output_item.added":
                yield _Delta("name", dig(event, "item.name"), call=call)
            case "response.function_call_arguments.delta":
                yield _Delta("arguments", event.get("delta"), call=call)


def _deltas(event: dict[str, Any], at: int) -> Iterator[_Delta]:
    for choice in as_list(event.get("choices")):  # Chat Completions.
        index = dig(choice, "index")
        yield _Delta("content", dig(choice, "delta.content", "delta.refusal"), index)
        yield _Delta("reasoning", dig(choice, "delta.reasoning_content", "delta.reasoning"), index)
        for call in as_list(dig(choice, "delta.tool_calls")):
            number = dig(call, "index", "id")
            yield _Delta("name", dig(call, "function.name"), index, number)
            yield _Delta("arguments", dig(call, "function.arguments"), index, number)
    for candidate in as_list(event.get("candidates")):  # Gemini, whose calls come whole.
        index = dig(candidate, "index") or 0
        for number, part in enumerate(as_list(dig(candidate, "content.parts"))):
            yield _Delta("reasoning" if dig(part, "thought") else "content", dig(part, "text"), index)
            yield from _whole_call(dig(part, "function_call"), index, (at, number))
    if "done" in event:  # Ollama, whose calls do too.
        yield _Delta("content", dig(event, "message.content", "response"))
        yield _Delta("reasoning", dig(event, "message.thinking", "thinking"))
        for number, call in enumerate(as_list(dig(event, "message.tool_calls"))):
            yield from _whole_call(dig(call, "function"), None, (at, number))
    block = dig(event, "content_block_start", "content_block_delta") or event  # Bedrock, or else Anthropic.
    number = dig(block, "content_block_index", "index")
    yield _Delta("content", dig(block, "delta.text"))
    yield _Delta("reasoning", dig(block, "delta.thinking", "delta.reasoning_content.text"))
    yield _Delta("name", dig(block, "content_block.name", "start.tool_use.name"), call=number)
    yield _Delta("arguments", dig(block, "delta.partial_json", "delta.tool_use.input"), call=number)


def _whole_call(function: Any, choice: Any, call: Any) -> Iterator[_Delta]:
    yield _Delta("name", dig(function, "name"), choice, call)
    yield _Delta("arguments", dig(function, "args", "arguments"), choice, call)


def _messages(deltas: Sequence[_Delta]) -> list[dict[str, Any]]:
    """Join the pieces into a message for each choice, in the shape of Chat Completions."""
    choices: dict[str, dict[str | None, dict[str, list[str]]]] = {}
    for field, text, choice, call in deltas:
        if text:
            holder = str(call) if field in ("name", "arguments") else None
            choices.setdefault(str(choice), {}).setdefault(holder, {}).setdefault(field, []).append(
                as_text(text)
            )
    messages = []
    for holders in choices.values():
        texts = {key: {field: "".join(own[field]) for field in own} for key, own in holders.items()}
        said = texts.pop(None, {})
        calls = [{"function": function} for function in texts.values() if "name" in function]
        messages.append({"role": "assistant", "content": "", "tool_calls": calls} | said)
    return messages
