"""Gemini's generateContent, over REST or as its SDKs write it."""

import re
from typing import Any

from .fields import Fields, Piece, Thought, ToolOutput, as_list, as_text, dig, parse, take_call
from .tools import drop_unset

MAX_PLACEHOLDER_CHARS = 64
CHOICES = {"ANY": "required", "NONE": "none"}


def request(body: dict[str, Any]) -> dict[str, Any] | None:
    if not (contents := as_list(parse(body.get("contents")))):
        return None
    is_content = [isinstance(each, dict) and "parts" in each for each in contents]
    turns = contents if all(is_content) else [{"parts": contents}]  # The SDKs take bare parts.
    settings = dig(body, "generation_config") or body
    schema = dig(settings, "response_json_schema", "response_schema")
    return {
        "messages": [turn | {"role": turn.get("role") or "user"} for turn in turns],
        "field": "contents",
        "api": "vertex" if _is_vertex(body) else "gemini",
        "response_format": schema and {"schema": drop_unset(schema)},
        "tool_choice": CHOICES.get(str(dig(body, "tool_config.function_calling_config.mode"))),
    }


def hides_reasoning(item: Any) -> bool:
    """Tell whether a signature stands for reasoning that the host restores. A short one is a placeholder."""
    parts = as_list(dig(item, "parts"))
    return any(len(str(dig(part, "thought_signature"))) > MAX_PLACEHOLDER_CHARS for part in parts)


def _is_vertex(body: dict[str, Any]) -> bool:
    hints = (str(body.get(key)) for key in ("host", "url", "model", "provider", "custom_llm_provider"))
    return any(re.search("aiplatform|vertex|^projects/", hint) for hint in hints)


def part(given: Fields) -> list[Piece] | None:
    if "function_call" in given:
        return [take_call(given.inside("function_call"))]
    if "function_response" in given:
        answer = given.inside("function_response")
        return [ToolOutput(as_text(answer.take("response")), answer.take("id"), answer.take("name"))]
    if "executable_code" in given:
        return [as_text(given.inside("executable_code").take("code"))]
    if "code_execution_result" in given:
        result = given.inside("code_execution_result")
        result.take("outcome")
        return [as_text(result.take("output"))]
    if given.peek("thought") is True:
        return [Thought(as_text(given.take("text")))]
    return None
