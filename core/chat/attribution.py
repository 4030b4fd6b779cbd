"""Which tokens of a prompt are the messages', and which the template's.

The prompt is made a second time with a placeholder for each message. What lies around the
placeholders is the template's text, so a message that says "user" isn't mistaken for its header.
"""

import re
from collections.abc import Iterator

from ..formats import Kind, Tokenizer
from .messages import Conversation, Message, Prompt

_PLACEHOLDER = re.compile(rb"70913(\d\d)31907")  # Digits, which survive a change of case and any escaping.


def placeholders(messages: Conversation) -> list[Message]:
    """An empty message stays empty, since templates treat it apart."""
    return [Message(role, content and f"70913{n:02}31907") for n, (role, content) in enumerate(messages)]


def owners(
    tokenizer: Tokenizer, messages: Conversation, prompt: Prompt, skeleton: bytes
) -> tuple[tuple[int | None, ...], tuple[str, ...]]:
    """Each token's message, and what a reader should know of the result."""
    places = list(_places(messages, prompt.data, skeleton))
    found = tuple(
        next((n for n, first, last in places if max(start, first) < min(end, last)), None)
        for start, end in zip([0, *prompt.ends], prompt.ends, strict=False)
    )
    notes = [
        f"Message {n + 1} is not in the prompt as written: the template leaves it out or rewrites it."
        for n, message in enumerate(messages)
        if message.content.strip() and n not in found
    ]
    inside = {token_id for token_id, owner in zip(prompt.ids, found, strict=True) if owner is not None}
    tokens = map(tokenizer.token, sorted(inside - {tokenizer.unk_id}))
    if special := [token.piece for token in tokens if token.kind is Kind.SPECIAL]:
        notes.append(
            f"{special[0]} in a message is read as that special token, so a message can pose as a turn."
        )
    return found, tuple(notes)


def _places(messages: Conversation, data: bytes, skeleton: bytes) -> Iterator[tuple[int, int, int]]:
    """Each message's index, start and end in the prompt."""
    parts, at = _PLACEHOLDER.split(skeleton), 0
    for before, number, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        if (index := int(number)) >= len(messages):
            continue
        text = messages[index].content
        forms = [form.encode() for form in (text, text.lstrip(), text.rstrip(), text.strip())]
        if not data.startswith(before, at):  # The template's own text depends on what was said.
            start = data.find(forms[-1], at)
            end = start + len(forms[-1])
        else:
            start = at + len(before)
            fitting = (start + len(form) for form in forms if data.startswith(form + after, start))
            end = next(fitting, data.find(after, start) if after else len(data))
        if 0 <= start <= end:
            yield index, start, end
            at = end
