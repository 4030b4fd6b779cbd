"""Which column holds the text, and what text a cell holds."""

import re
from collections.abc import Sequence
from typing import Any

from .model import ColumnNeeded
from .notes import Notes, listed

SAMPLE_ROWS = 200
_CHAT_NAMES = ("messages", "conversations", "conversation")
_CONTENT_KEYS = ("content", "value", "text", "parts")
_LETTER = re.compile(r"[^\W\d_]")
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


def folded(name: str) -> str:
    return name.strip().casefold()


def choose_column(
    file: str, names: list[str], values: Sequence[Sequence[Any]], wanted: str | None, notes: Notes
) -> int:
    """The index of the text column, given a sample of the `values` of each."""
    index = _find(file, names, values, wanted)
    if any(_is_chat(value) for value in values[index]):
        notes.add(
            "Read each conversation in",
            file,
            f" (column {names[index]!r}) as one document: the text of its messages, joined by line "
            "breaks, without roles, images or tool calls.",
        )
    elif wanted is None and len(names) > 1:
        notes.add(f"Read the column {names[index]!r} of", file, "; --column chooses another.")
    return index


def cell_text(value: Any) -> str:
    """A cell as a document. Raises ValueError, with the reason, for one that isn't text."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return "\n".join(filter(None, map(_message_text, value)))
    if isinstance(value, dict):
        raise ValueError("holds an object, not text")
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise ValueError("holds bytes that are not UTF-8 text") from None
    return str(value)


def _message_text(message: Any) -> str:
    """The text of a chat message, or of one part of its content."""
    if not isinstance(message, dict):
        return cell_text(message)
    for key in _CONTENT_KEYS:
        if message.get(key) is not None:
            return cell_text(message[key])
    if message.keys() & {"type", "tool_calls", "function_call", *_CONTENT_KEYS}:
        return ""
    raise ValueError("holds a message with no 'content'")


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _find(file: str, names: list[str], values: Sequence[Sequence[Any]], wanted: str | None) -> int:
    def called(*targets: str) -> list[int]:
        return [index for index, name in enumerate(names) if folded(name) in targets]

    if wanted is not None:
        found = [index for index, name in enumerate(names) if name == wanted] or called(folded(wanted))
        problem = f"has {'several columns' if found else 'no column'} called {wanted!r}"
    else:
        found = (
            [index for index, name in enumerate(names) if name == "text"]
            or called("text")
            or [index for index in called(*_CHAT_NAMES) if any(map(_is_chat, values[index]))]
            or _free_text(values)
        )
        problem = f"has {'several columns' if found else 'no column'} that could be the text"
    if len(found) == 1:
        return found[0]
    choices = listed([repr(name[:60]) for name in names], 40)
    raise ColumnNeeded(f"{file} {problem}. Choose one with --column: {choices}.", names)


def _free_text(values: Sequence[Sequence[Any]]) -> list[int]:
    """The columns of phrases, or failing those, the columns with any letters."""
    if len(values) == 1:
        return [0]
    samples = [[text for text in map(_sample_text, column) if text.strip()] for column in values]
    phrases = [i for i, texts in enumerate(samples) if 4 * sum(map(_is_phrase, texts)) >= max(1, len(texts))]
    return phrases or [i for i, texts in enumerate(samples) if any(map(_LETTER.search, texts))]


def _sample_text(value: Any) -> str:
    try:
        return cell_text(value)[:500] if isinstance(value, str | list | bytes) else ""
    except (ValueError, RecursionError):
        return ""


def _is_phrase(text: str) -> bool:
    words = sum(1 for word in text.split() if _LETTER.search(word))
    return words >= 3 or len(_UNSPACED.findall(text)) >= 5
