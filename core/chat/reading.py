"""Read one record of a log, in any of the shapes."""

import json
from collections.abc import Mapping
from typing import Any

from ..errors import TokenloupeError
from ..text.messages import say
from .requests import ChatRequest, Tool, Turn
from .shapes import datasets, gemini, outcome, responses, settings, strays, streams, telemetry
from .shapes.fields import Gaps, as_list, dig, parse
from .shapes.tools import read_tools
from .shapes.turns import read_turns
from .shapes.usage import read_tier, read_usage

REQUEST_SHAPES = (gemini.request, datasets.request, responses.request, telemetry.request)
# What leads from a batch's line or a log's record to the request.
WRAPPERS = (
    *("body", "params", "request", "request_body", "input", "inputs", "input_body_json", "kwargs"),
    "proxy_server_request",
)
# Where gateways, tracing tools and SDKs keep a request's other fields.
SETTINGS = (
    "model_parameters",
    "optional_params",
    "invocation_params",
    "extra.invocation_params",
    "extra_body",
    "config",
)
# A flattened table has columns such as response.usage.prompt_tokens.
FLATTENED = ("request.", "request_body.", "body.", "response.", "response_body.", "usage.")
LISTS = ("messages", "conversations", "conversation")
SYSTEM = (
    *("system", "system_prompt", "system_message", "system_instruction", "system_instructions"),
    *("instructions", "preamble", "developer_message", "developer_prompt"),
)
TOOLS = ("tools", "functions", "tool_config.tools", "chat_template_kwargs.tools", "available_tools")
# Fields that add to what the model receives, and that no chat format is given.
UNCOUNTED = (
    *("previous_response_id", "mcp_servers", "web_search_options"),
    *("cached_content", "cachedContent", "cachedcontent"),
    *("context", "history", "chat_history", "promptVariables", "data_sources", "chat_template", "suffix"),
    *("chosen", "rejected", "preferred_output", "non_preferred_output"),
    *("image", "images", "audio", "audios", "video", "videos", "files", "attachments"),
)
RESPONSES_ONLY = ("conversation", "prompt")  # Elsewhere these repeat the messages.
# What LiteLLM and OpenInference log in place of a text that they hide, and inside one that they shorten.
HIDDEN, SHORTENED = ("redacted-by-litellm", "__REDACTED__"), "... (litellm_truncated"


def read_request(record: Any) -> ChatRequest:
    """Read one record: JSON text, an object that holds a request, or a list of messages."""
    try:
        return _read(_decode(record))
    except RecursionError:
        raise TokenloupeError(say("The request is nested too deeply.")) from None


def _decode(record: Any) -> Any:
    try:
        value = parse(json.loads(record)) if isinstance(record, str | bytes) else record
    except ValueError as error:
        raise TokenloupeError(say("The request is not JSON ({cause}).", cause=str(error)[:100])) from None
    if isinstance(value, dict) and (flat := [key for key in value if str(key).startswith(FLATTENED)]):
        nested = telemetry.nest({key: value[key] for key in flat if value[key] not in (None, "")})
        # Beside a whole `response`, a key such as response.status_code is the logger's own.
        value = {key: item for key, item in value.items() if not str(key).startswith(FLATTENED)}
        value |= {key: item for key, item in nested.items() if not value.get(key)}
    return {"messages": value} if isinstance(value, list) else value


def _read(record: Any) -> ChatRequest:
    gaps = Gaps()
    body, is_wrapped = _unwrap(record, gaps)
    telemetry.check_step(body)
    items, field = parse(body["messages"]), body["field"]
    match items:
        case [[dict(), *_] as batch]:  # LangChain logs a batch of one.
            items = batch
    items = items if isinstance(items, list) else []
    if not (messages := read_turns([item for item in items if not _is_definition(item)], field, gaps)):
        raise TokenloupeError(say("The request's messages are not a list with a message in it."))
    messages = [*_system(body, messages[0], gaps), *messages]
    tools = strays.read_strays(body, record if is_wrapped else None, _tools(body, items, gaps), gaps)
    options = settings.read_options(body)
    documents = parse(options.pop("documents", None) or body.get("documents") or None)

    batch_result = ("result.message",) if "custom_id" in body else ()
    response = streams.join(dig(body, *outcome.RESPONSES, *batch_result))
    layers = [body, record, *outcome.response_layers(response)]
    reply = _reply(response, messages[-1], gaps)
    usage, model = read_usage(layers), outcome.read_model(layers)
    sent_to = model if reply or (usage and is_wrapped) else None
    # A data set has no model and no response, and its `error` is about something else.
    is_answered = bool(reply or (usage and usage.input)) or not (model or response or is_wrapped)
    _add_other_fields(body, items, gaps)
    if any(map(_is_cut, messages)):
        gaps.add(field, "content")
    if any(SHORTENED in str(tool["function"].get("description")) for tool in tools):
        gaps.add("tools", "description")
    gaps.add_unread()
    return ChatRequest(
        tuple(messages),
        tools,
        settings.read_ending(body | options, items[-1], messages[-1], sent_to),
        schema=settings.read_schema(body),
        documents=tuple(as_list(documents)),
        options=options,
        tool_choice=settings.read_tool_choice(body),
        api="responses" if body["api"] == "chat" and responses.gave(layers) else body["api"],
        model=model,
        served_model=outcome.read_model([{"model": body.get("response_model")}, *layers[2:]]),
        tier=read_tier(layers),
        reached_model=outcome.reached_model(layers, is_answered=is_answered),
        time=outcome.read_time(layers),
        reply=reply,
        usage=usage,
        response_id=outcome.read_response_id(body, layers[2:]),
        uncounted=tuple(sorted(gaps.text)),
        media=tuple(sorted(gaps.media)),
    )


def _unwrap(record: Any, gaps: Gaps) -> tuple[dict[str, Any], bool]:
    """Gather the request's fields in OpenAI's shape, and say whether it stood inside another object."""
    outermost = record
    body: dict[str, Any] = {}
    while isinstance(record, dict):
        body = {key: value for key, value in body.items() if key not in WRAPPERS}
        for fields in (*(parse(dig(record, path)) for path in SETTINGS), record):
            if isinstance(fields, dict):
                body |= {key: value for key, value in fields.items() if value is not None}
        for rewrite in (_chat_request, *REQUEST_SHAPES):
            if (rewritten := rewrite(body)) is not None:
                return body | {"api": "chat", "field": "messages"} | rewritten, record is not outermost
        if "role" in record:
            raise TokenloupeError(
                say("The record is a single message. Put a request's messages in `messages`.")
            )
        inside = (parse(dig(record, key)) for key in WRAPPERS)
        match record := next((value for value in inside if isinstance(value, dict | list)), None):
            case [dict() | list(), *_]:
                record = {"messages": record}
            case dict() if body.pop("system", None) and "system" not in record:
                gaps.add("", "system")  # Outside a request, it may be a prompt or the name of a service.
    raise TokenloupeError(
        say(
            "The record has no `messages`, `conversations`, `contents`, `input`, `prompt` or `instruction` "
            "that holds a chat."
        )
    )


def _chat_request(body: Mapping[str, Any]) -> dict[str, Any] | None:
    """Find the list of messages. In the Responses API, `conversation` is an id and not one."""
    keys = LISTS[:-1] if body.get("input") else LISTS
    key = next((key for key in keys if body.get(key, {}) not in ({}, "{}")), None)  # LiteLLM's "not kept".
    return {"messages": body[key], "field": key} if key else None


def _system(body: Mapping[str, Any], first: Turn, gaps: Gaps) -> list[Turn]:
    """Read the instructions that stand beside the messages. Some data sets hold them in both places."""
    turns = []
    for key in SYSTEM:
        if given := dig(body, key):
            content = given.get("parts", given) if isinstance(given, dict) else given
            turns += read_turns([{"role": "system", "content": content}], key, gaps)
    return [turn for turn in dict.fromkeys(turns) if turn != first]


def _tools(body: Mapping[str, Any], items: list[Any], gaps: Gaps) -> tuple[Tool, ...]:
    """Read the tools. A list that the log holds in two places counts once."""
    lists = [value for path in TOOLS if (value := dig(body, path))]
    if definitions := [item["content"] for item in items if _is_definition(item)]:
        lists.append(definitions)
    return tuple(
        tool for at, each in enumerate(lists) if each not in lists[:at] for tool in read_tools(each, gaps)
    )


def _is_definition(item: Any) -> bool:
    """Tell whether a message is a tool's definition, as Langfuse logs those of LangChain."""
    match item:
        case {"role": "tool", "content": {"type": "function", "function": {"name": _}}}:
            return len(item) == 2
    return False


def _add_other_fields(body: Mapping[str, Any], items: list[Any], gaps: Gaps) -> None:
    """Report the fields that are known to add to a prompt, and any other that holds further messages."""
    for key in (*UNCOUNTED, *(RESPONSES_ONLY if body["field"] == "input" else ())):
        if body.get(key) or (key == "web_search_options" and body.get(key) == {}):
            gaps.add("", key)
    if settings.lacks_schema(body):
        gaps.add("", "response_format")
    for key in body.keys() - {"messages", body["field"], *outcome.RESPONSES}:
        if responses.holds_items(body[key]) and any(item not in items for item in body[key]):
            gaps.add("", key)


def _reply(response: Any, last: Turn, gaps: Gaps) -> tuple[Turn, ...]:
    """Read the reply, unless the log has cut it, or it only repeats the last message."""
    try:
        reply = outcome.read_reply(response)
    except TokenloupeError:
        gaps.add("", "response")
        return ()
    return () if reply[-1:] == (last,) or any(map(_is_cut, reply)) else reply


def _is_cut(turn: Turn) -> bool:
    """Tell whether the log keeps less of a message than the model got."""
    if turn.content in HIDDEN or SHORTENED in turn.content or SHORTENED in turn.reasoning:
        return True
    return bool(turn.calls) and any(SHORTENED in call.arguments for call in turn.calls)
