"""Changes that could make a log's requests cheaper. Each rewrites the requests, to be counted again.

An edit is given the requests in order, and returns the very request that it has nothing to change in.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

from cachetools import LRUCache

from ..chat import ChatRequest, Turn
from .records import LoggedRequest

REMEMBERED_CHARS = 32 << 20  # Of earlier requests, by each edit.
MAX_SENTENCES = 200_000
_SENTENCE = re.compile(r".*?(?:\n+|[.!?]\s+|[。！？]|\Z)", re.DOTALL)
_STRING_OR_SPACE = re.compile(r'("(?:[^"\\]++|\\.)*+")|[ \t\r\n]+')


class PrefixBreak(NamedTuple):
    """Two requests that would share a longer prefix but for one cause."""

    earlier: LoggedRequest
    later: LoggedRequest
    text: str = ""  # Of the later one's system prompt: what changes.
    message: int = 0  # Of the later one's history: the first that was rewritten, from 1.


class Edit:
    name: str
    first_break: PrefixBreak | None = None
    mends_prefix = False

    def __call__(self, request: ChatRequest, logged: LoggedRequest) -> ChatRequest:
        raise NotImplementedError


class DropTools(Edit):
    name = "unused_tools"

    def __init__(self, unused: Collection[str]) -> None:
        self._unused = set(unused)

    def __call__(self, request: ChatRequest, logged: LoggedRequest) -> ChatRequest:
        tools = tuple(tool for tool in request.tools if tool["function"]["name"] not in self._unused)
        return request if len(tools) == len(request.tools) else replace(request, tools=tools)


class MinifyResults(Edit):
    name = "minify_results"

    def __init__(self) -> None:
        self._known: LRUCache[str, str] = LRUCache(REMEMBERED_CHARS, lambda text: len(text) + 100)

    def __call__(self, request: ChatRequest, logged: LoggedRequest) -> ChatRequest:
        messages = tuple(
            turn._replace(content=self._minify(turn.content)) if turn.role == "tool" else turn
            for turn in request.messages
        )
        return request if messages == request.messages else replace(request, messages=messages)

    def _minify(self, text: str) -> str:
        """Take out only the spaces, so that each number stays as it was written."""
        if text not in self._known:
            try:
                is_json = isinstance(json.loads(text), dict | list)
            except (ValueError, RecursionError):
                is_json = False
            self._known[text] = _STRING_OR_SPACE.sub(r"\1", text) if is_json else text
        return self._known[text]


class OrderTools(Edit):
    """Send each set of tools in the order in which it was first sent."""

    name, mends_prefix = "tool_order", True

    def __init__(self) -> None:
        self._firsts: LRUCache[frozenset[str], LoggedRequest] = _memory()

    def __call__(self, request: ChatRequest, logged: LoggedRequest) -> ChatRequest:
        first = self._firsts.setdefault(frozenset(_tool_names(logged.request)), logged)
        if (order := _tool_names(first.request)) == _tool_names(logged.request):
            return request
        self.first_break = self.first_break or PrefixBreak(first, logged)
        tools = sorted(request.tools, key=lambda tool: order.index(tool["function"]["name"]))
        return replace(request, tools=tuple(tools))


class MoveChangingText(Edit):
    """Move the sentences of a system prompt that change, such as a timestamp, to the end of the request.

    A sentence changes if it is in fewer of the log's different system prompts than the commonest third of
    its own prompt is. So the prompts of different agents are left as they are.
    """

    name, mends_prefix = "system_prompt", True

    def __init__(self, spread: Counter[int]) -> None:
        self._spread = spread
        self._firsts: LRUCache[tuple[str, ...], LoggedRequest] = _memory()

    def __call__(self, request: ChatRequest, logged: LoggedRequest) -> ChatRequest:
        system = _system(request)
        cut = [_sentences(turn) for turn in system]
        spreads = sorted(((self._spread[hash(s)], len(s)) for own in cut for s in own), reverse=True)
        sizes = list(accumulate(size for _, size in spreads))
        least = next((n for (n, _), size in zip(spreads, sizes, strict=True) if 3 * size >= sizes[-1]), 0)
        moved = "".join(s for own in cut for s in own if self._spread[hash(s)] < least).strip()
        if not moved or len(system) == len(request.messages):
            return request
        kept = tuple("".join(s for s in own if self._spread[hash(s)] >= least) for own in cut)
        if _system((first := self._firsts.setdefault(kept, logged)).request) != system:
            self.first_break = self.first_break or PrefixBreak(first, logged, moved)
        stable = [turn._replace(content=text) for turn, text in zip(system, kept, strict=True) if text]
        turns = request.messages[len(system) :]
        edited = replace(request, messages=(*stable, *turns, Turn("user", moved)))
        # A message of its own keeps a tool's JSON whole, but would make a format strip earlier reasoning.
        return (
            edited if turns[-1].role == "tool" and not any(t.reasoning for t in turns) else join_last(edited)
        )


class _Conversation(NamedTuple):
    logged: LoggedRequest
    whole: tuple[Turn, ...]  # Its history, had nothing been rewritten.
    size: int


class KeepHistory(Edit):
    """Send earlier messages as they were first sent, where a later request shortens or drops them.

    A request goes on from an earlier one if it starts with all its messages, or else holds its last answer
    and what followed that.
    """

    name, mends_prefix = "history", True

    def __init__(self) -> None:
        self._by_history: LRUCache[int, _Conversation] = _memory()
        self._by_ending: LRUCache[int, _Conversation] = _memory()

    def __call__(self, request: ChatRequest, logged: LoggedRequest) -> ChatRequest:
        system = _system(request)
        if not (turns := request.messages[len(system) :]):
            return request
        chain = list(accumulate(turns, lambda before, turn: hash((before, turn)), initial=0))[1:]
        endings, whole = _endings(turns), turns
        for at in reversed(range(len(turns))):
            earlier = self._by_history.get(chain[at])
            if not earlier and at < len(turns) - 1 and (ending := endings[at]):
                earlier = self._find_rewrite(self._by_ending.get(ending[0]), logged, is_telling=ending[1])
            if earlier:
                whole = (*earlier.whole, *turns[at + 1 :])
                break
        size = logged.size + (0 if whole == turns else sum(len(turn.content) for turn in whole))
        self._by_history[chain[-1]] = conversation = _Conversation(logged, whole, size)
        if last := endings[-1]:
            self._by_ending[last[0]] = conversation
        return request if whole == turns else replace(request, messages=(*system, *whole))

    def _find_rewrite(
        self, earlier: _Conversation | None, logged: LoggedRequest, *, is_telling: bool
    ) -> _Conversation | None:
        """Confirm that `earlier` is this conversation. After a short answer, the first message must match."""
        skipped = len(_system(logged.request))
        turns = logged.request.messages[skipped:]
        if not earlier or not (is_telling or turns[0] in earlier.whole):
            return None
        pairs = enumerate(zip(earlier.whole, turns, strict=False), skipped + 1)
        differing = next((number for number, (old, new) in pairs if old != new), skipped + 1)
        self.first_break = self.first_break or PrefixBreak(earlier.logged, logged, message=differing)
        return earlier


def sentence_spread(requests: Iterable[ChatRequest]) -> Counter[int]:
    """Count, for the hash of each sentence, the different system prompts that have it."""
    spread, seen = Counter[int](), LRUCache[int, bool](MAX_SENTENCES)
    for request in requests:
        if (key := hash(system := _system(request))) not in seen:
            seen[key] = True
            spread.update({hash(sentence) for turn in system for sentence in _sentences(turn)})
        if len(spread) > MAX_SENTENCES:
            spread = Counter(dict(spread.most_common(MAX_SENTENCES // 2)))
    return spread


def new_edits(spread: Counter[int], unused: Collection[str]) -> list[Edit]:
    """List the edits in an order in which each can work on the result of those before it."""
    return [KeepHistory(), MinifyResults(), MoveChangingText(spread), OrderTools(), DropTools(unused)]


def join_last(request: ChatRequest) -> ChatRequest:
    """Join the last message's text to the one before. Mistral's format lets no user follow a tool."""
    if len(request.messages) < 2:
        return request
    *history, before, last = request.messages
    return replace(request, messages=(*history, before._replace(content=f"{before.content}\n{last.content}")))


def _endings(turns: Sequence[Turn]) -> list[tuple[int, bool] | None]:
    """Hash each message with the answer before it, and say if that answer is too long to be chance.

    A tool's result is left out, as the part that is most often shortened later.
    """
    endings: list[tuple[int, bool] | None] = []
    answer, since = None, 0
    for turn in turns:
        if turn.role == "assistant":
            answer, since = turn, 0
        since += 1
        if answer is None:
            endings.append(None)
            continue
        key = hash((answer.content, answer.calls, since, "" if turn.role == "tool" else turn.content))
        endings.append((key, len(answer.content) >= 100 or any(len(call.id) >= 16 for call in answer.calls)))
    return endings


def _memory() -> LRUCache[Any, Any]:
    return LRUCache(REMEMBERED_CHARS, lambda kept: min(kept.size + 1000, REMEMBERED_CHARS))


def _system(request: ChatRequest) -> tuple[Turn, ...]:
    return tuple(takewhile(lambda turn: turn.role == "system", request.messages))


def _sentences(turn: Turn) -> list[str]:
    return [sentence for sentence in _SENTENCE.findall(turn.content) if sentence]


def _tool_names(request: ChatRequest) -> list[str]:
    return [tool["function"]["name"] for tool in request.tools]
