"""What a log keeps beside a request: the reply, the model, the time, and whether the call was billed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from dateutil import parser

from ..requests import Turn
from .fields import Gaps, as_number, as_text, dig, parse
from .turns import read_turns

RESPONSES = ("response", "response_body", "output", "outputs", "reply", "completion", "choices", "candidates")
# What leads from a response to its messages.
INSIDE = (
    *("body", "output_body_json", "choices", "candidates", "generations", "output", "message", "messages"),
    *("response", "result"),
)
MODELS = (
    *("model", "model_id", "model_name", "model_version", "provided_model_name"),
    *("llm_output.model_name", "kwargs.response_metadata.model_name"),
)
TIMES = (
    *("timestamp", "start_time", "start_time_unix_nano", "request_time", "created_at", "created"),
    *("create_time", "time", "ts", "@timestamp", "datetime", "date", "started_at", "request_created_at"),
)
DAY = re.compile(r"\d{4}-\d\d-\d\d")
ISO_TIME = re.compile(rf"{DAY.pattern}([T ]\d\d:[\d:.,]+(Z|[+-][\d:]+)?)?")
DATED_CLOCK = re.compile(r"(?=.*20\d\d)(?=.*\d:\d\d).{12,64}")  # dateutil would fill in today's date.
NAME_AFTER_OFFSET = re.compile(r"(?<=[+-]\d{4}) [A-Z]+.*")  # As Go writes a time.
ERRORS = (
    *("error.type", "error.code", "error.status", "status_code", "error_information.error_code"),
    *("error_information.error_class", "status_message", "error"),
)
# What a host answers in place of running the model. Clients then send the request again.
BUSY = re.compile(
    r"overload|rate.?limit|resource.?exhausted|throttl|unavailable|^(429|50[23]|529)$", re.IGNORECASE
)
RESPONSE_IDS = ("kwargs.response_metadata.id", "response_metadata.id", "response_id", "id")
MIN_ID_CHARS = 20  # A shorter id may recur by chance: Ollama draws its own, as chatcmpl-42, from 999.


def response_layers(value: Any) -> Iterator[dict[str, Any]]:
    """Go through a response and the objects inside it, the outermost first."""
    value = parse(value)
    if isinstance(value, list):
        for each in value:
            yield from response_layers(each)
    elif isinstance(value, dict):
        yield value
        yield from response_layers(dig(value, *INSIDE))


def read_reply(response: Any) -> tuple[Turn, ...]:
    """Give the assistant's turns, of every choice."""
    turns = read_turns(list(_reply_items(response)), "response", Gaps())
    asked = max((at for at, turn in enumerate(turns) if turn.role == "user"), default=-1)
    return tuple(turn for turn in turns[asked + 1 :] if turn.role == "assistant")


def _reply_items(given: Any) -> Iterator[Any]:
    value = parse(given)
    if isinstance(value, list) and all(isinstance(each, dict | list) for each in value):
        items = [item for each in value for item in _reply_items(each)]
    elif not isinstance(value, dict):
        items = []
    elif value.keys() & {"role", "lc"} or value.get("type") in ("ai", "reasoning", "function_call"):
        items = [{"content": None} | value]
    elif (inner := dig(value, *INSIDE)) is not None:
        items = list(_reply_items(inner))
    elif isinstance(content := value.get("content"), dict):  # A candidate of Gemini's.
        items = [{"role": "assistant", "parts": content.get("parts")}]
    else:
        said = {key: value[key] for key in ("content", "text", "tool_calls", "toolCalls") if value.get(key)}
        items = [{"role": "assistant"} | said] if said else []
    is_text = isinstance(given, str) and given and not items and dig(value, "error", "usage") is None
    yield from [{"role": "assistant", "content": given}] if is_text else items


def read_model(layers: Sequence[dict[str, Any]]) -> str | None:
    """Read the model's name. Gemini and Bedrock have it in the address."""
    for layer in layers:
        if isinstance(name := dig(layer, *MODELS), str) and name.strip():
            return as_text(name.strip())
        if match := re.search(r"/models/([^/:]+):|/model/([^/]+)/converse", str(layer.get("url"))):
            return as_text(match[1] or match[2])
    return None


def read_response_id(body: dict[str, Any], responses: Sequence[dict[str, Any]]) -> str | None:
    """Read the id that the host gave its response. The record's own `id` may be a session's or a user's."""
    ids = (dig(body, "response_id"), *(dig(layer, *RESPONSE_IDS) for layer in responses))
    return next((as_text(own) for own in ids if isinstance(own, str) and len(own) >= MIN_ID_CHARS), None)


def reached_model(layers: Sequence[dict[str, Any]], *, is_answered: bool) -> bool:
    """Tell whether the model got the request. A busy host turns it away, and LiteLLM's cache may answer."""
    if is_answered:
        return not any(str(layer.get("cache_hit")).lower() == "true" for layer in layers)
    failed = [layer for layer in layers if dig(layer, *ERRORS)]
    return not any(BUSY.search(str(dig(layer, path))) for layer in failed for path in ERRORS)


def read_time(layers: Sequence[dict[str, Any]]) -> datetime | None:
    """Read the first time of day, or else the first date. A time with no zone is UTC."""
    day = None
    for value in (dig(layer, key) for layer in layers if dig(layer, *TIMES) for key in TIMES):
        with suppress(ValueError, OverflowError, OSError):
            if value and (time := _parse_time(value)):
                if not DAY.fullmatch(str(value)):
                    return time
                day = day or time
    return day


def _parse_time(value: Any) -> datetime | None:
    """Read Unix time in seconds down to nanoseconds, or a date as text."""
    if (number := as_number(value)) is not None:
        while number > 1e11:
            number /= 1000
        return datetime.fromtimestamp(number, UTC) if number > 1e9 else None  # A smaller one is a duration.
    if ISO_TIME.fullmatch(text := str(value)):
        time = datetime.fromisoformat(text)  # The usual form, which dateutil would take much longer over.
    elif DATED_CLOCK.fullmatch(text):
        time = parser.parse(NAME_AFTER_OFFSET.sub("", text), tzinfos=lambda _, offset: offset or 0)
    else:
        return None
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
