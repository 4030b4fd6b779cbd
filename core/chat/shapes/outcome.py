"""What a log keeps beside a request: the reply, the host's usage, the model and the time."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from ..requests import Turn, Usage
from .fields import Gaps, as_text, dig, parse
from .turns import read_turns

RESPONSES = ("response", "response_body", "output", "outputs", "reply", "completion", "choices", "candidates")
# What leads from a response to its messages.
INSIDE = (
    *("body", "output_body_json", "choices", "candidates", "generations", "output", "message", "messages"),
    *("response", "result"),
)
USAGES = (
    "usage_details",
    "usage",
    "usage_metadata",
    "token_usage",
    "llm_output.token_usage",
    "kwargs.usage_metadata",
)
INLINE_USAGE = {"prompt_tokens", "promptTokens", "input_tokens", "prompt_eval_count"}
MODELS = ("model", "model_id", "model_name", "model_version", "provided_model_name")
TIMES = (
    *("timestamp", "start_time", "start_time_unix_nano", "request_time", "created_at", "created"),
    *("create_time", "time", "ts", "@timestamp", "datetime", "date", "started_at", "request_created_at"),
)
RESPONSE_IDS = ("kwargs.response_metadata.id", "response_metadata.id", "response_id", "id")
MIN_ID_CHARS = 20  # A shorter id may recur by chance: Ollama draws its own, as chatcmpl-42, from 999.
INPUT = ("input_tokens", "input", "prompt_eval_count", "input_token_count")
OUTPUT = ("completion_tokens", "output_tokens", "output", "candidates_token_count", "eval_count")
# These are part of the input beside them.
CACHED = (
    *("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens", "cached_tokens"),
    *("input_token_details.cache_read", "input_token_details.cache_read_tokens", "cached_input_tokens"),
    *("prompt_cache_hit_tokens", "num_cached_tokens", "cached_content_token_count"),
)
WRITTEN = (
    *("prompt_tokens_details.cache_write_tokens", "input_tokens_details.cache_write_tokens"),
    *("input_token_details.cache_creation", "input_token_details.cache_write_tokens", "cache_write_tokens"),
)
REASONING = (
    *("completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens"),
    *("output_tokens_details.thinking_tokens", "output_token_details.reasoning", "reasoning_tokens"),
    "output_token_details.reasoning_tokens",
)
# Anthropic, Bedrock, Langfuse and Gemini list these apart.
CACHED_APART = ("cache_read_input_tokens", "input_cached_tokens", "input_cache_read")
WRITTEN_APART = ("cache_creation_input_tokens", "cache_write_input_tokens", "input_cache_creation")
REASONING_APART = ("thoughts_token_count", "output_reasoning_tokens", "output_reasoning")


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


def read_usage(layers: Sequence[dict[str, Any]]) -> Usage | None:
    """Read the host's usage. LiteLLM and Ollama keep its figures among a record's other fields."""
    found = [usage for layer in layers for key in USAGES if (usage := dig(layer, key))]
    found += [layer for layer in layers if layer.keys() & INLINE_USAGE]
    return next(filter(None, map(_usage, found)), None)


def _usage(given: Any) -> Usage | None:
    def count(*paths: str) -> int | None:
        values = (_number(value) for path in paths if (value := dig(given, path)) is not None)
        return max((int(value) for value in values if value is not None and value < 1 << 40), default=None)

    cached, written, reasoning = (
        count(*keys) or 0 for keys in (CACHED_APART, WRITTEN_APART, REASONING_APART)
    )
    whole, own, output = count("prompt_tokens", "prompt_token_count"), count(*INPUT), count(*OUTPUT)
    total = count("total_tokens", "total")
    if whole is None and own is not None:
        includes_cache = total == own + (output or 0) + reasoning and own >= cached + written
        whole = own if includes_cache else own + cached + written
    if whole is not None:  # What Gemini's own tools gave the model is input, and is listed apart.
        whole += count("tool_use_prompt_token_count") or 0
    if output is not None or reasoning:
        output = (output or 0) + reasoning
    reasoning = reasoning or count(*REASONING) or 0
    if whole is not None and output is not None and total is not None and total > whole + output:
        reasoning, output = max(reasoning, total - whole - output), total - whole  # As xAI reports it.
    if whole is None and output is None:
        return None
    return Usage(whole, count(*CACHED) or cached, count(*WRITTEN) or written, output, reasoning)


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


def read_time(layers: Sequence[dict[str, Any]]) -> datetime | None:
    """Read ISO 8601, or Unix time in seconds down to nanoseconds. A time with no zone is UTC."""
    for value in filter(None, (dig(layer, *TIMES) for layer in layers)):
        with suppress(ValueError, OverflowError, OSError):
            if (number := _number(value)) is None:
                time = datetime.fromisoformat(str(value))
                return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
            while number > 1e11:
                number /= 1000
            if number > 1e9:  # A smaller one is a duration.
                return datetime.fromtimestamp(number, UTC)
    return None


def _number(value: Any) -> float | None:
    """Read a number from 0, which spreadsheets and OTLP keep as text."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, int | float | str) and 0 <= (number := float(value)) < math.inf:
            return number
    return None
