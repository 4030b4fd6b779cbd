"""What a chat format makes of a request: chunks of tokens, which the requests of a log share."""

import threading
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from cachetools import LRUCache

from ..formats import Tokenizer, repair
from ..text.messages import Message, omission, say

PartName = Literal["system", "tools", "user", "assistant", "tool_results", "format"]
PARTS: dict[str, PartName] = {
    "system": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool_results",
}
KEPT_TOKENS = 5_000_000  # In the chunks that are kept between calls: about 150 MB.


@dataclass(frozen=True, eq=False)
class Chunk:
    """A run of tokens. Equal runs are mostly one object, so work on a chunk can be cached by it."""

    ids: Sequence[int] = ()
    pieces: tuple[bytes, ...] = ()  # Each token's bytes.
    data: bytes = b""  # The pieces, joined.
    unseen: int = 0  # Tokens that a hosted model adds, whose ids are not published.

    @classmethod
    def of(cls, tokenizer: Tokenizer, ids: Iterable[int]) -> "Chunk":
        ids = array("I", ids)
        pieces = tuple(map(tokenizer.token_bytes, ids))
        return cls(ids, pieces, b"".join(pieces))

    @staticmethod
    @cache
    def of_unseen(count: int) -> "Chunk":
        return Chunk(unseen=count)

    @property
    def tokens(self) -> int:
        return len(self.ids) + self.unseen

    @cached_property
    def edges(self) -> Sequence[int]:
        """The byte at which each token starts, and last the length of `data`."""
        return array("I", accumulate(map(len, self.pieces), initial=0))

    @cached_property
    def packed(self) -> bytes:
        """The ids as 32-bit numbers, after one that no vocabulary has for each unseen token."""
        return b"\xff" * 4 * self.unseen + array("I", self.ids).tobytes()


_kept: LRUCache[tuple[str, bool, str], Chunk] = LRUCache(KEPT_TOKENS, lambda chunk: len(chunk.ids) + 30)
_lock = threading.Lock()


def encode_chunks(tokenizer: Tokenizer, texts: Iterable[str], *, special: bool) -> dict[str, Chunk]:
    """Encode each distinct text once: a log repeats its system prompt, its tools and its earlier turns."""
    own = tokenizer.blueprint.fingerprint, special
    distinct = dict.fromkeys(texts)
    with _lock:
        chunks = {text: chunk for text in distinct if (chunk := _kept.get((*own, text)))}
    new = [text for text in distinct if text not in chunks]
    for text, ids in zip(new, tokenizer.encode_batch(map(repair, new), special=special), strict=True):
        chunks[text] = Chunk.of(tokenizer, ids)
    with _lock:
        _kept.update({(*own, text): chunks[text] for text in new if len(chunks[text].ids) < KEPT_TOKENS // 4})
    return chunks


class ChunkOwner(NamedTuple):
    """Whose a chunk of a hosted model's prompt is."""

    part: PartName
    message: int | None = None  # The message's index, where the chunk is that message's content.
    tool: str | None = None  # Where the chunk is a tool's definition, call or result.


FORMAT = ChunkOwner("format")


class Stretch(NamedTuple):
    """A stretch of a hosted model's prompt: text to encode, or the names of constants to add up."""

    owner: ChunkOwner
    text: str = ""
    constants: tuple[str, ...] = ()


@cache
def unseen(*constants: str) -> Stretch:
    return Stretch(FORMAT, "", constants)


class Prompt(NamedTuple):
    chunks: tuple[Chunk, ...]
    owners: tuple[ChunkOwner, ...] = ()  # One for each chunk of an estimate. Other formats can't tell.
    dropped: tuple[str, ...] = ()  # The fields that the format leaves out, or messages' roles.

    @property
    def tokens(self) -> int:
        return sum(chunk.tokens for chunk in self.chunks)

    @property
    def unseen(self) -> int:
        return sum(chunk.unseen for chunk in self.chunks)

    @property
    def ids(self) -> list[int]:
        return [token_id for chunk in self.chunks for token_id in chunk.ids]

    @property
    def data(self) -> bytes:
        return b"".join(chunk.data for chunk in self.chunks)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(omission(_dropped_note(field)) for field in self.dropped)


def _dropped_note(field: str) -> Message:
    if field in PARTS:
        return say("The chat format drops a message whose role is `{role}`.", role=field)
    return say("The chat format drops `{field}`.", field=field)


class Refusal(NamedTuple):
    """Why a chat format doesn't take one request."""

    reason: str
