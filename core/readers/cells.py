"""What text a cell holds: a string as it is, and a conversation as the text of its messages."""

import ast
import json
import re
import warnings
from typing import Any

from ..errors import TokenloupeError
from ..text.messages import say

CHAT_NAMES = ("messages", "conversations", "conversation")
CONTENT_KEYS = ("content", "value", "text", "parts", "page_content")
WRAPPER_KEYS = ("data", "kwargs")  # LangChain puts a message's content in one of these.
_LITERAL_CHARS = 1 << 20  # Python's parser takes a hundred times the memory of its input.
_INTEGERS = re.compile(r"\s*\[[-\d\s,\[\]]*\d[\s\]]*\]\s*")


def fold_name(name: str) -> str:
    return name.strip().casefold()


def cell_text(value: Any, column: str) -> str:
    """Return a cell as a document, or refuse one that isn't text."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        if is_integers(value):
            raise TokenloupeError(
                say("{column!r} holds token ids or other numbers, not text.", column=column)
            )
        return "\n".join(filter(None, (_message_text(message, column) for message in value)))
    if isinstance(value, dict):
        if not is_message(value):
            raise TokenloupeError(say("{column!r} holds an object, not text.", column=column))
        return _message_text(value, column)
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise TokenloupeError(
                say("{column!r} holds bytes that are not UTF-8 text.", column=column)
            ) from None
    return str(value)


def is_message(value: Any) -> bool:
    if not isinstance(value, dict) or not ("role" in value or "from" in value):
        return False
    return not value.keys().isdisjoint((*CONTENT_KEYS, "tool_calls"))


def resembles_message(value: Any) -> bool:
    """Whether it is a message in any API's shape, and not a request that holds some."""
    if not isinstance(value, dict) or not value.keys().isdisjoint(CHAT_NAMES):
        return False
    is_typed = "type" in value and not value.keys().isdisjoint((*CONTENT_KEYS, *WRAPPER_KEYS))
    return is_typed or is_message(value)


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(is_message, value))


def is_integers(value: Any) -> bool:
    """Whether a cell is a list of whole numbers, or such a list written out."""
    if isinstance(value, str):
        return bool(_INTEGERS.fullmatch(value[:200] + "0]" if len(value) > 200 else value))
    return isinstance(value, list) and bool(value) and all(type(v) is int or _is_row(v) for v in value)


def parse_cell(cell: Any) -> Any:
    """Return the list or object that a cell holds as JSON or as pandas prints one, or else the cell."""
    if not isinstance(cell, str) or not (text := cell.strip()).startswith(("[", "{")):
        return cell
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        if len(text) > _LITERAL_CHARS or not re.match(r"\[?\{?['\"]", text):
            return cell
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(re.sub(r"(?<=[}'\"])\n +(?=[{'\"])", ",", text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell
    return value if isinstance(value, list | dict) else cell


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and is_integers(value)


def _message_text(message: Any, column: str) -> str:
    """Return the text of a chat message, or of one part of its content."""
    if not isinstance(message, dict):
        return cell_text(message, column)
    for key in CONTENT_KEYS:
        if message.get(key) is not None:
            return cell_text(message[key], column)
    for key in WRAPPER_KEYS:
        if isinstance(message.get(key), dict) and not message[key].keys().isdisjoint(CONTENT_KEYS):
            return _message_text(message[key], column)
    if message.keys() & {"type", "tool_calls", "function_call", *CONTENT_KEYS}:
        return ""
    raise TokenloupeError(say("{column!r} holds a message with no 'content'.", column=column))
