"""Write prompts with a Jinja template, as transformers' apply_chat_template does."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

from cachetools import LRUCache, cached

from .. import formats
from ..formats import Tokenizer
from ..formats.base import by_fingerprint
from ..text.messages import say
from . import sandbox
from .chunks import Prompt, Refusal, encode_chunks
from .hosted.typescript import as_schema
from .makers import ChatFormat
from .requests import ChatRequest, Turn

PREFILL_MARK = "CONTINUE_FINAL_MESSAGE_TAG "  # As transformers finds the end of an open turn.
Context = dict[str, Any]


def write(
    tokenizer: Tokenizer, format_: ChatFormat, requests: Sequence[ChatRequest]
) -> list[Prompt | Refusal]:
    """Render, then encode the text with special tokens read and none added."""
    tokenizer = tokenizer_for(tokenizer, format_)
    # The requests of one conversation repeat its turns.
    as_message = cache(partial(Turn.as_openai, parse_arguments=True))
    contexts = [
        _context(format_, tokenizer.named_tokens, request, list(map(as_message, request.messages)))
        for request in requests
    ]
    texts = _render(format_, contexts)
    for respell in (_with_defaults, _with_text_arguments, _with_one_thought):
        refused = [at for at, text in enumerate(texts) if isinstance(text, Refusal)]
        again = {at: new for at in refused if (new := respell(contexts[at], requests[at])) != contexts[at]}
        for at, text in zip(again, _render(format_, list(again.values())), strict=True):
            if isinstance(text, str) or respell is _with_defaults:  # Its refusal is nearer the cause.
                texts[at] = text
    texts = [
        _left_open(text) if each.ending == "prefill" else text
        for each, text in zip(requests, texts, strict=True)
    ]
    prompts = _encode(tokenizer, format_, [text for text in texts if isinstance(text, str)])
    return [text if isinstance(text, Refusal) else next(prompts) for text in texts]


def tokenizer_for(tokenizer: Tokenizer, format_: ChatFormat) -> Tokenizer:
    """Add the special tokens that a model has beyond the tokenizer that it shares."""
    return _with_special(tokenizer, *format_.special_tokens.items()) if format_.special_tokens else tokenizer


@cached(LRUCache(1), by_fingerprint, condition=threading.Condition())
def _with_special(tokenizer: Tokenizer, *added: tuple[str, int]) -> Tokenizer:
    settings = tokenizer.blueprint.settings
    by_id = {token_id: name for name, token_id in (*settings.special_tokens.items(), *added)}
    settings = replace(settings, special_tokens={name: token_id for token_id, name in by_id.items()})
    return formats.build(replace(tokenizer.blueprint, settings=settings))


def _render(format_: ChatFormat, contexts: Sequence[Context]) -> list[str | Refusal]:
    chosen = [(context["tools"] and format_.tools_template) or format_.template for context in contexts]
    groups: dict[str, list[Context]] = {template: [] for template in chosen}
    for context, template in zip(contexts, chosen, strict=True):
        groups[template].append(context)
    texts = {template: iter(sandbox.render(template, own)) for template, own in groups.items()}
    return [next(texts[template]) for template in chosen]


def _context(
    format_: ChatFormat, named_tokens: Mapping[str, str], request: ChatRequest, messages: list[Context]
) -> Context:
    if request.ending == "prefill":
        messages[-1] = messages[-1] | {"content": messages[-1]["content"] + PREFILL_MARK}
    effort = format_.efforts.get(str(request.options.get("reasoning_effort")))
    return {
        **format_.variables,
        **named_tokens,
        **({"response_format": request.schema["schema"]} if request.schema else {}),
        **request.options,
        **({"reasoning_effort": effort} if effort else {}),
        "messages": messages,
        "tools": list(request.tools) or None,
        "documents": list(request.documents) or None,
        "add_generation_prompt": request.ending == "reply",
        "strftime_now": str(request.date),  # The child makes the function of it.
    }


# Other ways to write the same request, for a template that refuses the usual one.


def _with_defaults(context: Context, request: ChatRequest) -> Context:
    """Fill in what the APIs allow to be absent: a tool's description and parameters, a result's name."""

    def with_description(value: Any) -> Context:
        return {**as_schema(value), "description": as_schema(value).get("description") or ""}

    tools = []
    for tool in request.tools:
        function = with_description(tool["function"])
        schema = given if isinstance(given := function.get("parameters"), dict) else {"type": "object"}
        properties = {key: with_description(own) for key, own in as_schema(schema.get("properties")).items()}
        schema = {"required": [], **schema, "properties": properties}
        tools.append({**tool, "function": function | {"parameters": schema}})
    messages = [{"name": ""} | given if given["role"] == "tool" else given for given in context["messages"]]
    return context | {"tools": tools or None, "messages": messages}


def _with_text_arguments(context: Context, request: ChatRequest) -> Context:
    """Give calls' arguments as text. Servers give an object, which a few templates refuse."""
    pairs = zip(context["messages"], request.messages, strict=True)
    messages = [turn.as_openai() | {"content": given["content"]} for given, turn in pairs]
    return _with_defaults(context, request) | {"messages": messages}


def _with_one_thought(context: Context, request: ChatRequest) -> Context:
    """Join the text and the reasoning beside a call. gpt-oss's template takes one, and writes both alike."""
    messages = list(context["messages"])
    for at, turn in enumerate(request.messages):
        if turn.calls and turn.reasoning and turn.content:
            joined = turn._replace(content=f"{turn.reasoning}\n{messages[at]['content']}", reasoning="")
            messages[at] = joined.as_openai(parse_arguments=True)
    return _with_defaults(context, request) | {"messages": messages}


def _left_open(text: str | Refusal) -> str | Refusal:
    if isinstance(text, Refusal):
        return text
    before, mark, after = text.rpartition(PREFILL_MARK.strip())
    if not mark:
        return Refusal(say("The chat template leaves out the last message, so it can't be continued."))
    return before if after.startswith(" ") else before.rstrip()


def _encode(tokenizer: Tokenizer, format_: ChatFormat, texts: list[str]) -> Iterator[Prompt]:
    starts = _turn_starts(tokenizer, format_.template)
    cut = [_cut(text, starts) if starts else [text] for text in texts]
    known = encode_chunks(tokenizer, (turn for turns in cut for turn in turns), special=True)
    return (Prompt(tuple(map(known.__getitem__, turns))) for turns in cut)


def _cut(text: str, starts: re.Pattern[str]) -> list[str]:
    edges = [0, *(match.start() for match in starts.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(edges) if start < end]


@cached(LRUCache(64), by_fingerprint, condition=threading.Condition())
def _turn_starts(tokenizer: Tokenizer, template: str) -> re.Pattern[str] | None:
    """Match where a prompt can be cut with no change of ids: before the special tokens of its template.

    Libraries cut there first, unless the token takes the spaces before it, matches only as a word, or is
    part of a longer one. Each token is tried for that.
    """
    clean = [
        name
        for name in tokenizer.special_tokens
        if name in template
        and not any(name in other[1:] for other in tokenizer.special_tokens)
        and all(_cuts_cleanly(tokenizer, before, f"{name}a") for before in ("a", "a ", "a\n"))
    ]
    return re.compile("|".join(map(re.escape, clean))) if clean else None


def _cuts_cleanly(tokenizer: Tokenizer, before: str, after: str) -> bool:
    whole, first, second = tokenizer.encode_batch([before + after, before, after], special=True)
    return whole == first + second
