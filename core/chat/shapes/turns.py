"""A list of messages, in OpenAI's shape or in one that is rewritten to it."""

import marshal
import threading
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from cachetools import LRUCache, cached

from ...errors import TokenloupeError
from ...formats import repair
from ...text.messages import say
from ..requests import ROLES, ToolCall, Turn, unknown_role
from . import anthropic, bedrock, datasets, gemini, langchain, responses, telemetry, vercel
from .fields import (
    Fields,
    Gaps,
    Piece,
    Thought,
    ToolOutput,
    as_list,
    as_objects,
    as_text,
    dig,
    parse,
    take_call,
)

MESSAGE_SHAPES = (datasets.message, langchain.message, responses.message)
PART_SHAPES = (anthropic.part, vercel.part, telemetry.part, responses.part, gemini.part, bedrock.part)
ROLE_NAMES = {role: role for role in ROLES} | {
    "developer": "system",
    "human": "user",
    **dict.fromkeys(("gpt", "chatgpt", "model", "bot", "chatbot", "bing", "bard", "ai"), "assistant"),
    **dict.fromkeys(("function", "observation", "function_response", "ipython"), "tool"),
}
TEXT_PARTS = ("", "text", "input_text", "output_text", "refusal")
CONTENT = ("parts", "content", "contents", "value", "text", "message", "refusal")
REASONING = ("reasoning", "reasoning_content", "thinking")
KEPT_BYTES = 16 << 20  # Of the items that were read last.
UNTYPED_PARTS = {"text", "json", "image", "document", "video"}  # Bedrock's, in a tool's result.


def read_turns(items: list[Any], path: str, gaps: Gaps) -> list[Turn]:
    turns: list[Turn] = []
    is_open = False  # Whether the last turn was begun by an item that is not a message.
    hidden = ""  # The field with reasoning that only the host can read.
    for number, item in enumerate(items, 1):
        try:
            new, rewritten = ([plain], {}) if (plain := _plain(item)) else _read_once(item, path, gaps)
        except TokenloupeError as error:
            raise TokenloupeError(say("Message {number}: {cause}", number=number, cause=error)) from None
        continues = bool(rewritten.get("continues"))
        if new and turns and turns[-1].role == new[0].role == "assistant" and (continues or is_open):
            new[0] = _merge(turns.pop(), new[0])
        turns += new
        is_open = continues and not turns[-1].calls
        if new and new[-1].role == "user":  # Hosts drop earlier reasoning at the next question.
            hidden = ""
        elif rewritten.get("hidden"):
            hidden = "reasoning"
        elif path == "contents" and gemini.hides_reasoning(item):
            hidden = "parts.thoughtSignature"
    if hidden:
        gaps.add(path, hidden)
    return turns


def _plain(item: Any) -> Turn | None:
    """Read the commonest messages at once, since a long log has millions."""
    match item:
        case {
            "role": "assistant",
            "content": str() | None,
            "tool_calls": [
                {
                    "id": str(id_),
                    "type": "function",
                    "function": {"name": str(name), "arguments": str(text)} as function,
                } as call
            ],
        } if (len(item), len(call), len(function)) == (3, 3, 2) and name and text:
            return Turn("assistant", as_text(item["content"]), (ToolCall(*map(repair, (name, text, id_))),))
    if not isinstance(item, dict) or not isinstance(content := item.get("content"), str):
        return None
    if len(item) == 2 and item.get("role") in ROLES:
        return Turn(item["role"], repair(content))
    if len(item) == 3 and item.get("role") == "tool" and "tool_call_id" in item:
        return Turn("tool", repair(content), call_id=as_text(item["tool_call_id"]))
    return None


def _read_once(item: Any, path: str, gaps: Gaps) -> tuple[list[Turn], dict[str, Any]]:
    """Read an item once: each request of a conversation repeats the earlier ones' messages."""
    try:
        data = marshal.dumps(item, 2)
    except ValueError:  # A program passed an object that is not JSON's.
        return _read_item(item, path, gaps)
    turns, rewritten, own, _ = _read_packed(data, path)
    gaps.text |= own.text
    gaps.media |= own.media
    return list(turns), rewritten


@cached(LRUCache(KEPT_BYTES, itemgetter(3)), lambda *key: key, lock=threading.Lock())
def _read_packed(data: bytes, path: str) -> tuple[list[Turn], dict[str, Any], Gaps, int]:
    turns, rewritten = _read_item(marshal.loads(data), path, gaps := Gaps())
    gaps.add_unread()
    gaps.opened.clear()
    return turns, rewritten, gaps, len(data) + 500


def _read_item(item: Any, path: str, gaps: Gaps) -> tuple[list[Turn], dict[str, Any]]:
    """Give an item's turns, and the message that it was rewritten to, if it was."""
    match item := parse(item):
        case [str(role), content]:  # LangChain's pairs.
            item = {"role": role, "content": content}
    if not isinstance(item, dict):
        raise TokenloupeError(say("It is not an object with a role and content."))
    message = Fields(item, path, gaps)
    for rewrite in MESSAGE_SHAPES:
        if (rewritten := rewrite(message)) is not None:
            return _read_message(Fields(rewritten, path, gaps)) if rewritten else [], rewritten
    if not item.keys() & {*CONTENT, *REASONING, "tool_calls", "toolCalls", "function_call", "audio"}:
        raise TokenloupeError(say("It has no `content` or `value`."))
    return _read_message(message), {}


def _read_message(message: Fields) -> list[Turn]:
    given = as_text(message.take("role")).strip().lower()
    calls = as_objects(message.take("tool_calls", "function_call"), "tool_calls")
    if given == "function_call":
        given, calls = "assistant", as_objects(message.take(*CONTENT), "function_call")
    if (role := ROLE_NAMES.get(given)) is None:
        raise unknown_role(given)
    key = "parts" if "parts" in message else "content"
    pieces = list(_pieces(message, key, message.take(*CONTENT), is_result=role == "tool"))
    if message.peek("content") == "".join(piece for piece in pieces if isinstance(piece, str)):
        message.take("content")  # Vercel's UI messages have their text twice.
    pieces += [take_call(message.child(call, "tool_calls")) for call in calls]
    if thought := _take_reasoning(message):
        pieces = [Thought(thought), *(piece for piece in pieces if piece != Thought(thought))]
    call_id, name = as_text(message.take("tool_call_id")), as_text(message.take("name", "tool_name"))
    return _gather(message, Turn(role, "", call_id=call_id, name=name), pieces)


def _take_reasoning(message: Fields) -> str:
    """Take a message's reasoning once. Gateways give it as text, and again as a list of blocks."""
    blocks = [*as_list(message.take("reasoning_details")), *as_list(message.take("thinking_blocks"))]
    texts = [dig(block, "text", "thinking", "summary") for block in blocks]
    if None in texts:
        message.gaps.add(message.path, "reasoning_details")
    return as_text(message.take(*REASONING) or "".join(map(as_text, texts)))


def _pieces(holder: Fields, key: str, content: Any, *, is_result: bool) -> Iterator[Piece]:
    """Read text or a list of parts. A tool's result may be any JSON."""
    if content is None or (is_result and not _is_parts(content)) or not isinstance(content, dict | list):
        yield from [] if content is None else [as_text(content)]
        return
    for part in as_list(content):
        if isinstance(part, dict):
            yield from _read_part(holder.child(part, key))
        else:
            yield as_text(part)


def _is_parts(content: Any) -> bool:
    def is_part(part: Any) -> bool:
        if not isinstance(part, dict):
            return False
        return "type" in part or (len(part) == 1 and bool(part.keys() & {*UNTYPED_PARTS, "functionResponse"}))

    return isinstance(content, list) and bool(content) and all(map(is_part, content))


def _read_part(part: Fields) -> list[Piece]:
    for read in PART_SHAPES:
        if (pieces := read(part)) is not None:
            return pieces
    if part.kind == "reasoning":
        return [Thought(as_text(part.take("text", "content", "reasoning")))]
    if part.kind not in TEXT_PARTS:
        part.leave_out(part.kind)
        return []
    text = part.take("text", "value", "content", "refusal")
    if isinstance(text, dict) and "value" in text:  # OpenAI's Assistants API.
        text = part.child(text, "text").take("value")
    return [] if text is None else [as_text(text)]


def _gather(message: Fields, blank: Turn, pieces: list[Piece]) -> list[Turn]:
    """Make turns of a message's pieces. Some shapes put tools' results in it, and each is a turn."""
    turns: list[Turn] = []
    turn = blank
    for piece in pieces:
        if not isinstance(piece, ToolOutput):
            turn = _with_piece(turn, piece)
            continue
        if turn.calls:
            turns, turn = [*turns, turn], blank
        result = Turn("tool", "", call_id=as_text(piece.call_id), name=as_text(piece.name))
        turns += _gather(message, result, list(_pieces(message, "content", piece.content, is_result=True)))
    return turns if turns and turn == blank else [*turns, turn]


def _with_piece(turn: Turn, piece: str | Thought | ToolCall) -> Turn:
    if isinstance(piece, Thought):
        return turn._replace(reasoning=turn.reasoning + piece.text)
    if isinstance(piece, ToolCall):  # LangChain lists a call in the content, and again beside it.
        is_repeat = piece.id and any(
            call.id == piece.id and call.parsed == piece.parsed for call in turn.calls
        )
        return turn if is_repeat else turn._replace(calls=(*turn.calls, piece))
    return turn._replace(content=f"{turn.content}\n{piece}" if turn.content else piece)


def _merge(first: Turn, second: Turn) -> Turn:
    return first._replace(
        content="\n".join(filter(None, (first.content, second.content))),
        calls=first.calls + second.calls,
        reasoning="\n".join(filter(None, (first.reasoning, second.reasoning))),
    )
