"""The settings of a request that change its prompt, under each API's names for them."""

from collections.abc import Mapping
from typing import Any

from ..requests import Ending, Turn
from .fields import as_text, dig, parse

REPLY_FORMATS = (
    *("response_format", "text.format", "output_config.format", "output_format"),
    "metadata.response_format",  # Langfuse's.
)


def read_options(body: Mapping[str, Any]) -> dict[str, Any]:
    """Gather the template's variables. Templates have two names for the switch that turns thinking off."""
    options: dict[str, Any] = {}
    if effort := dig(body, "reasoning_effort", "reasoning.effort"):
        options["reasoning_effort"] = effort
    switch = dig(body, "enable_thinking", "think", "thinking.type", "reasoning.enabled")
    if switch is not None or effort == "none":
        options |= dict.fromkeys(("enable_thinking", "thinking"), switch not in (None, False, "disabled"))
    given = parse(body.get("chat_template_kwargs"))
    return options | (given if isinstance(given, dict) else {})


def read_ending(body: Mapping[str, Any], item: Any, last: Turn, sent_to: str | None) -> Ending:
    """Decide how the prompt ends. A last answer closes a training example, unless a host replied to it."""
    if body.get("continue_final_message") in (True, "true", "True") or dig(item, "prefix", "partial") is True:
        return "prefill"
    if isinstance(asked := body.get("add_generation_prompt"), bool):
        return "reply" if asked else "closed"
    if last.role != "assistant":
        return "reply"
    return "closed" if sent_to is None else "prefill" if "claude" in sent_to else "reply"


def lacks_schema(body: Mapping[str, Any]) -> bool:
    """Tell whether the reply had to follow a schema that the log did not keep."""
    return dig(dig(body, *REPLY_FORMATS), "type") == "json_schema" and read_schema(body) is None


def read_schema(body: Mapping[str, Any]) -> dict[str, Any] | None:
    wanted = parse(dig(body, *REPLY_FORMATS))
    wanted = (
        dig(wanted, "json_schema") or wanted or dig(body, "output_config.text_format.structure.json_schema")
    )
    schema = parse(dig(wanted, "schema") or dig(body, "guided_json", "structured_outputs.json", "format"))
    if not isinstance(schema, dict):
        return None
    labels = {key: as_text(value) for key in ("name", "description") if (value := dig(wanted, key))}
    return labels | {"schema": schema}


def read_tool_choice(body: Mapping[str, Any]) -> str:
    given = dig(body, "tool_choice", "function_call", "tool_config.tool_choice")
    choice = dig(given, "function.name", "name", "tool.name", "tool_name", "mode", "type") or given
    if isinstance(choice, dict):  # Bedrock's is the only key.
        choice = next(iter(choice), None)
    return "required" if choice == "any" else as_text(choice or "auto")
