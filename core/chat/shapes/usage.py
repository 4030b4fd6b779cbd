"""The usage that a host logged, and the tier of service that it billed."""

import re
from collections.abc import Sequence
from typing import Any

from ..requests import Usage
from . import vercel
from .fields import as_list, as_number, dig

USAGES = (
    "usage_details",
    "usage",
    "usage_metadata",
    "token_usage",
    "llm_output.token_usage",
    "kwargs.usage_metadata",
)
INLINE_USAGE = {"prompt_tokens", "promptTokens", "input_tokens", "prompt_eval_count"}
INPUT = ("input_tokens", "input", "prompt_eval_count", "input_token_count")
OUTPUT = ("completion_tokens", "output_tokens", "output", "candidates_token_count", "eval_count")
# These are part of the input beside them.
CACHED = (
    *("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens", "cached_tokens"),
    *("input_token_details.cache_read", "input_token_details.cache_read_tokens", "cached_input_tokens"),
    *("prompt_cache_hit_tokens", "num_cached_tokens", "cached_content_token_count", "cache_read_tokens"),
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
# Anthropic's writes by how long they are kept, as it, LiteLLM and LangChain list them.
WRITE_DETAILS = (
    "cache_creation",
    "prompt_tokens_details.cache_creation_token_details",
    "input_token_details",
)
# What has prices of its own: audio and drawn images, as OpenAI and then Gemini list them, and hosted tools.
MEDIA_TOKENS = (
    *("prompt_tokens_details.audio_tokens", "completion_tokens_details.audio_tokens"),
    "completion_tokens_details.image_tokens",
)
MODALITIES = {"prompt_tokens_details": ("AUDIO",), "candidates_tokens_details": ("AUDIO", "IMAGE")}
HOSTED_CALLS = ("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call")
GEMINI_BATCH_LINE = {"key", "request", "response", "error"}
TIERS = ("batch", "flex", "priority", "fast", "ultrafast", "scale")  # Any other is the standard one.


def read_usage(layers: Sequence[dict[str, Any]]) -> Usage | None:
    """Read the host's usage. LiteLLM and Ollama keep its figures among a record's other fields."""
    found = [usage for layer in layers if (usage := vercel.anthropic_usage(layer))]
    found += [usage for layer in layers for key in USAGES if (usage := dig(layer, key))]
    found += [layer for layer in layers if layer.keys() & INLINE_USAGE]
    if not (usage := next(filter(None, map(_usage, found)), None)):
        return None
    return usage._replace(
        has_other_charges=any(map(_lists_media, found)) or any(map(_is_hosted_call, layers)),
        hides_reasoning=not usage.reasoning and _has_signed_thinking(layers),
    )


def _usage(given: Any) -> Usage | None:
    def count(*paths: str) -> int | None:
        values = (_as_count(value) for path in paths if (value := dig(given, path)) is not None)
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
    short, long = (
        count(*(f"{at}.ephemeral_{t}_input_tokens" for at in WRITE_DETAILS)) or 0 for t in ("5m", "1h")
    )
    cached, written = count(*CACHED) or cached, max(count(*WRITTEN) or written, short + long)
    # An input below either can't include them. Their sum proves nothing, as a token can be written and read.
    if whole is not None and max(cached, written) > whole:
        whole += cached + written
    return Usage(
        whole, cached, written, output, reasoning, long, count("server_tool_use.web_search_requests") or 0
    )


def _as_count(value: Any) -> float | None:
    """Read a number of tokens. It is whole, so a mark before three digits can only group them."""
    is_grouped = isinstance(value, str) and re.fullmatch(r"\d{1,3}([,.'\s]\d{3})+", value.strip())
    return as_number(re.sub(r"\D", "", value) if is_grouped else value)


def read_tier(layers: Sequence[dict[str, Any]]) -> str | None:
    """Read the tier of service, unless it is the standard one. The response overrules the request."""
    if any(map(_is_batch_line, layers)):
        return "batch"
    for paths in (("usage.speed", "speed"), ("usage.service_tier", "service_tier")):
        if (tier := next(filter(None, (dig(layer, *paths) for layer in reversed(layers))), None)) in TIERS:
            return str(tier)
    return None


def _is_batch_line(layer: dict[str, Any]) -> bool:
    """Gemini's line has nothing but its own fields, since a gateway's `key` is an API key's name."""
    is_geminis = "key" in layer and layer.keys() <= GEMINI_BATCH_LINE and dig(layer, "request.contents")
    return bool(layer.get("custom_id") or is_geminis)


def _lists_media(usage: Any) -> bool:
    return any(as_number(dig(usage, path)) for path in MEDIA_TOKENS) or any(
        dig(each, "modality") in kinds
        for key, kinds in MODALITIES.items()
        for each in as_list(dig(usage, key))
    )


def _is_hosted_call(layer: dict[str, Any]) -> bool:
    return layer.get("type") in HOSTED_CALLS or bool(dig(layer, "grounding_metadata.web_search_queries"))


def _has_signed_thinking(layers: Sequence[dict[str, Any]]) -> bool:
    """Tell whether the reply has Claude's thinking, of which it shows a summary at most."""
    blocks = (block for layer in layers for block in as_list(dig(layer, "thinking_blocks", "content")))
    return any(
        isinstance(block, dict) and (block.get("type") == "redacted_thinking" or "signature" in block)
        for block in blocks
    )
