"""Count many requests as a model receives them, and say whose each token is."""

import marshal
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cachetools import LRUCache, cached

from ..errors import TokenloupeError
from ..formats import Tokenizer
from . import attribution
from .attribution import Place
from .chunks import PARTS, PartName, Prompt, Refusal
from .makers import ChatFormat
from .requests import ChatRequest, Tool, Turn
from .writing import write

# A definition is measured beside this one, so that what a format writes once for all tools is left out.
_OTHER_TOOL = {
    "type": "function",
    "function": {"name": "f70913", "description": "f", "parameters": {"type": "object", "properties": {}}},
}
Share = tuple[PartName, str]  # A part, and the tool if the tokens are its definition, calls or results.


class RequestCount(NamedTuple):
    prompt: Prompt
    tokens: int
    shares: Counter[Share]  # They add up to `tokens`.
    content: int  # The tokens that hold some of a message's text.
    last_answer: tuple[int, int] | None  # From its first token to just after its end token.
    altered: list[str]  # The messages' texts that the tokens don't hold letter for letter.


def count(
    tokenizer: Tokenizer, format_: ChatFormat, requests: Sequence[ChatRequest]
) -> list[RequestCount | Refusal]:
    counts: list[RequestCount | Refusal] = []
    for request, found in zip(requests, _locate(tokenizer, format_, requests), strict=True):
        if isinstance(found, Refusal):
            counts.append(found)
        elif found[0].owners:
            counts.append(_from_owners(request, found[0]))
        else:
            definitions = _definitions(tokenizer, format_, format_.tools_of(request))
            counts.append(_from_places(request, *found, definitions))
    return counts


def attribute(
    tokenizer: Tokenizer, format_: ChatFormat, requests: Sequence[ChatRequest]
) -> Iterator[tuple[Prompt, list[Place]]]:
    """Give each request's prompt, with the places of its messages' texts among the ids. A refusal raises."""
    for found in _locate(tokenizer, format_, requests):
        if isinstance(found, Refusal):
            raise TokenloupeError(found.reason)
        prompt, _, places = found
        yield prompt, attribution.in_tokens(places, prompt.chunks)


def _locate(
    tokenizer: Tokenizer, format_: ChatFormat, requests: Sequence[ChatRequest]
) -> Iterator[tuple[Prompt, bytes, list[Place]] | Refusal]:
    """Give each request's prompt, its bytes, and the places of its messages' texts in those."""
    prompts = write(tokenizer, format_, requests)
    written = {at: (prompt, prompt.data) for at, prompt in enumerate(prompts) if isinstance(prompt, Prompt)}
    places = {
        at: _owned_places(prompt) if prompt.owners else attribution.plain_places(requests[at].messages, data)
        for at, (prompt, data) in written.items()
    }
    unsure = [at for at, found in places.items() if found is None]
    masked = [attribution.with_placeholders(requests[at]) for at in unsure]
    for at, skeleton in zip(unsure, write(tokenizer, format_, masked, find_dropped=False), strict=True):
        outline = skeleton.data if isinstance(skeleton, Prompt) else b""
        places[at] = list(attribution.skeleton_places(requests[at].messages, written[at][1], outline))
    for at, prompt in enumerate(prompts):
        yield prompt if isinstance(prompt, Refusal) else (*written[at], places[at] or [])


def _owned_places(prompt: Prompt) -> list[Place]:
    places, at = [], 0
    for chunk, owner in zip(prompt.chunks, prompt.owners, strict=True):
        if owner.message is not None:
            places.append(Place(at, at + len(chunk.data), owner.message))
        at += len(chunk.data)
    return places


def _from_owners(request: ChatRequest, prompt: Prompt) -> RequestCount:
    shares, content, at, answer = Counter[Share](), 0, 0, None
    last, is_answering = _last_answer(request), False
    for chunk, (part, message, tool) in zip(prompt.chunks, prompt.owners, strict=True):
        size = chunk.tokens
        shares["format" if part == "tools" and not tool else part, tool or ""] += size
        content += 0 if message is None else len(chunk.ids)
        if part == "assistant" and size:
            answer = (answer[0] if answer and is_answering and message != last else at, at + size + 1)
        is_answering = part == "assistant" or (is_answering and part == "format")
        at += size
    is_said = last is not None and (request.messages[last].content or request.messages[last].calls)
    return RequestCount(prompt, at, shares, content, answer if is_said else None, [])


def _from_places(
    request: ChatRequest, prompt: Prompt, data: bytes, contents: list[Place], definitions: Counter[Share]
) -> RequestCount:
    messages, calls = request.messages, request.answered_calls()
    places = sorted([*contents, *attribution.other_places(request, data, contents)])
    shares, content, answer, last = Counter[Share](), 0, None, _last_answer(request)
    for start, end, index, kind, tool in attribution.in_tokens(places, prompt.chunks):
        role = "user" if kind == "document" else messages[index].role
        if role == "tool":
            tool = calls[index].name if index in calls else messages[index].name
        shares[PARTS[role], tool] += end - start
        content += end - start if kind == "content" else 0
        if index == last:
            answer = (answer[0] if answer else start, end + 1)
    tokens = prompt.tokens
    if "tools" not in prompt.dropped and shares.total() + definitions.total() <= tokens:
        shares.update(definitions)
    shares["format", ""] = tokens - shares.total()
    whole = {p.message for p in contents if data[p.start : p.end] == messages[p.message].content.encode()}
    altered = [message.content for n, message in enumerate(messages) if n not in whole and message.content]
    return RequestCount(prompt, tokens, shares, content, answer, altered)


def _last_answer(request: ChatRequest) -> int | None:
    turns = request.messages
    return next((n for n in reversed(range(len(turns))) if turns[n].role == "assistant"), None)


def _key(tokenizer: Tokenizer, format_: ChatFormat, tools: Any) -> tuple[str, str, bytes]:
    """Make a cache key of tools. marshal is far quicker than JSON."""
    return tokenizer.blueprint.fingerprint, format_.fingerprint, marshal.dumps(tools, 2)


@cached(LRUCache(64), _key, lock=threading.Lock())
def _definitions(tokenizer: Tokenizer, format_: ChatFormat, tools: Sequence[Tool]) -> Counter[Share]:
    shares = Counter[Share]()
    for tool in tools:
        shares["tools", tool["function"]["name"]] += _definition(tokenizer, format_, tool)
    return shares


@cached(LRUCache(4096), _key, lock=threading.Lock())
def _definition(tokenizer: Tokenizer, format_: ChatFormat, tool: Tool) -> int:
    """Count what one more tool adds to a prompt. Formats write definitions in too many ways to find them."""
    trials = [ChatRequest((Turn("user", "Go"),), tools) for tools in ((tool, _OTHER_TOOL), (_OTHER_TOOL,))]
    both, other = write(tokenizer, format_, trials, find_dropped=False)
    return max(0, both.tokens - other.tokens) if isinstance(both, Prompt) and isinstance(other, Prompt) else 0
