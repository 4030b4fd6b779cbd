"""One request's prompt, token by token, with the template's tokens told apart from the messages'."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from ..catalog.names import SharedVocabulary
from ..errors import TokenloupeError
from ..formats import Kind, Token, Tokenizer, repair
from ..text.messages import say, sentences
from . import counting, templates
from .makers import ChatFormat, NoTemplate, own_format
from .requests import ROLES, ChatRequest, Turn, unknown_role

MAX_MESSAGES = 200
MAX_CHARS = 200_000


@dataclass(frozen=True)
class Chat:
    tokens: tuple[Token, ...]
    owners: tuple[int | None, ...]  # For each token, the index of its message; None for the template's.
    unseen: int  # Tokens that a hosted model adds, whose ids are not published.
    format: ChatFormat
    notes: tuple[str, ...]

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(token.id for token in self.tokens)

    @property
    def total(self) -> int:
        return len(self.tokens) + self.unseen

    @property
    def overhead(self) -> int:
        """The template's tokens. One that holds any of a message's text counts as content."""
        return self.owners.count(None) + self.unseen

    @property
    def content(self) -> int:
        return self.total - self.overhead

    def runs(self) -> list[tuple[int | None, list[Token]]]:
        grouped = groupby(zip(self.owners, self.tokens, strict=True), lambda pair: pair[0])
        return [(owner, [token for _, token in run]) for owner, run in grouped]


def format_of(tokenizer: Tokenizer) -> ChatFormat:
    """Find a loaded tokenizer's own chat format, or raise NoTemplate."""
    if shared := next((note for note in tokenizer.notes if isinstance(note, SharedVocabulary)), None):
        raise NoTemplate(sentences(shared, say("For chats, give the model's name or its own files.")))
    return own_format(tokenizer.name, tokenizer.blueprint)


def encode(
    tokenizer: Tokenizer, request: ChatRequest | Sequence[Turn], format_: ChatFormat | None = None
) -> Chat:
    """Write one prompt. Bare messages are followed by the opening of the assistant's reply."""
    if not isinstance(request, ChatRequest):
        request = ChatRequest(tuple(message._replace(content=repair(message.content)) for message in request))
    _check_size(request)
    if stray := [message.role for message in request.messages if message.role not in ROLES]:
        raise unknown_role(stray[0])
    format_ = format_ or format_of(tokenizer)
    [(prompt, places)] = counting.attribute(tokenizer, format_, [request])
    owners: list[int | None] = [None] * len(prompt.ids)
    for start, end, index, *_ in places:
        owners[start:end] = [index] * (end - start)
    reader = templates.tokenizer_for(tokenizer, format_)
    by_id = {token_id: reader.token(token_id) for token_id in set(prompt.ids)}
    tokens = tuple(map(by_id.__getitem__, prompt.ids))
    notes = [*request.notes, *prompt.notes]
    shown = {place.message for place in places}
    notes += [
        say(
            "Message {number} is not in the prompt as written: the template drops or rewrites it.",
            number=n + 1,
        )
        for n, message in enumerate(request.messages)
        if n not in shown and message.content.strip()
    ]
    said = (token for place in places for token in tokens[place.start : place.end])
    if special := next((t for t in said if t.kind is Kind.SPECIAL and t.id != reader.unk_id), None):
        notes.append(
            say(
                "{token} in a message is read as that special token, so a message can pose as a turn.",
                token=special.piece,
            )
        )
    return Chat(tokens, tuple(owners), prompt.unseen, format_, tuple(notes))


def _check_size(request: ChatRequest) -> None:
    """Refuse a request too large to hold as token objects. `write` and `count` have no such limit."""
    if not 0 < (count := len(request.messages)) <= MAX_MESSAGES:
        raise TokenloupeError(
            say("A chat has 1 to {limit} messages, and this has {count:,}.", limit=MAX_MESSAGES, count=count)
        )
    if (size := sum(len(message.content) for message in request.messages)) > MAX_CHARS:
        raise TokenloupeError(
            say(
                "A chat may hold {limit:,} characters, and this has {size:,}. Shorten it.",
                limit=MAX_CHARS,
                size=size,
            )
        )
