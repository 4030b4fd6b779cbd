"""What a conversation costs: the maker's own chat format, with its tokens told apart from the messages'."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from ..errors import TokenloupeError
from ..explain.cache import Recent
from ..formats import Tokenizer, repaired
from . import attribution
from .makers import NoTemplate, chat_format
from .messages import ROLES, Message

__all__ = ["MAX_CHARS", "MAX_MESSAGES", "ROLES", "Chat", "Message", "NoTemplate", "encode"]

MAX_MESSAGES = 20
MAX_CHARS = 20_000


@dataclass(frozen=True)
class Chat:
    """A prompt that is ready for the assistant's next turn."""

    ids: tuple[int, ...]
    owners: tuple[int | None, ...]  # For each id, the index of its message; None for the template's.
    source: str
    notes: tuple[str, ...]

    @property
    def overhead(self) -> int:
        """The template's tokens. One that holds any of a message's text counts as content."""
        return self.owners.count(None)

    @property
    def content(self) -> int:
        return len(self.ids) - self.overhead

    def runs(self) -> list[tuple[int | None, list[int]]]:
        grouped = groupby(zip(self.owners, self.ids, strict=True), lambda pair: pair[0])
        return [(owner, [token_id for _, token_id in run]) for owner, run in grouped]


_chats: Recent[Chat | TokenloupeError] = Recent(32)


def encode(tokenizer: Tokenizer, messages: Sequence[Message]) -> Chat:
    """Raises NoTemplate where no chat format is known for the tokenizer."""
    if not 0 < len(messages) <= MAX_MESSAGES:
        raise TokenloupeError(f"A chat has 1 to {MAX_MESSAGES} messages, and this has {len(messages)}.")
    if (size := sum(len(message.content) for message in messages)) > MAX_CHARS:
        raise TokenloupeError(f"A chat may hold {MAX_CHARS:,} characters, and this has {size:,}. Shorten it.")
    if stray := [message.role for message in messages if message.role not in ROLES]:
        raise TokenloupeError(f"{stray[0]!r} is not a role. Use {', '.join(ROLES)}.")
    given = tuple(Message(role, repaired(content)) for role, content in messages)
    source, write = chat_format(tokenizer)

    def made() -> Chat | TokenloupeError:
        try:
            prompt, skeleton = write([given, attribution.placeholders(given)])
        except TokenloupeError as error:  # Kept, so that a template that hangs does so only once.
            return TokenloupeError(str(error))
        owners, notes = attribution.owners(tokenizer, given, prompt, skeleton.data)
        return Chat(tuple(prompt.ids), owners, source, notes)

    chat = _chats.get((tokenizer.blueprint.fingerprint, given), made)
    if isinstance(chat, TokenloupeError):
        raise TokenloupeError(str(chat))
    return chat
