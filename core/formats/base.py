"""The one interface that every format is behind."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from functools import cached_property
from itertools import accumulate, repeat
from typing import NamedTuple

from ..errors import Cancelled, TokenloupeError
from .blueprint import Blueprint

END_OF_TEXT_NAMES = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>", "[EOS]", "<EOT>")


class Kind(StrEnum):
    ORDINARY = "ordinary"
    ADDED = "added"  # Matched in the text before the model runs.
    SPECIAL = "special"
    BYTE = "byte"  # A byte-fallback token, such as <0x0A>.


class Token(NamedTuple):
    id: int
    piece: str  # As the file spells it: "Ġcat", "▁cat", "##cat".
    data: bytes  # What it stands for: b" cat", b" cat", b"cat".
    kind: Kind = Kind.ORDINARY
    score: float | None = None
    implies_space: bool = False  # WordPiece marks the start of a word by the lack of "##".

    @property
    def key(self) -> bytes:
        """The bytes by which tokens compare across formats: one that starts a word has a space."""
        return b" " + self.data if self.implies_space else self.data


class Span(NamedTuple):
    """A token and the UTF-8 bytes of the input that it covers."""

    id: int
    start: int
    end: int


class Tokenizer(ABC):
    """A loaded tokenizer. It adds no BOS or EOS and reads no special token unless asked to.

    A format implements the abstract members and sets the attributes below.
    """

    algorithm: str  # "BPE", "Unigram", "WordPiece", "bytes", "characters" and so on.
    library: str  # The distribution whose ids these are.
    ids: Collection[int]  # Every id that exists, in order. There may be gaps.
    base_size: int
    special_tokens: dict[str, int]
    unk_id: int | None = None
    unmarked_eot_id: int | None = None  # An end-of-text token that the file doesn't call special.

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self.name = blueprint.file_name
        self.notes: list[str] = []  # What was inferred, to be shown to the user.
        self._known_bytes: dict[int, bytes] = {}

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name}: {self.format}, {self.vocab_size:,} ids>"

    @abstractmethod
    def _token(self, token_id: int) -> Token: ...

    @abstractmethod
    def _encode(self, texts: Sequence[str], special: bool) -> list[list[int]]: ...

    @abstractmethod
    def _decode(self, batch: Sequence[Sequence[int]]) -> list[str]: ...

    @abstractmethod
    def _ends(self, text: str, ids: list[int], special: bool) -> list[int]:
        """The byte offset at which each token ends, for a text that the tokenizer rewrote."""

    def _around(self) -> tuple[list[int], list[int]]:
        """The ids that the file itself puts before and after a document."""
        return [], []

    def encode_bare(self, texts: Sequence[str]) -> list[list[int]]:
        """Encode with any dummy leading space switched off."""
        return self.encode_batch(texts)

    @property
    def format(self) -> str:
        return self.blueprint.format

    @property
    def vocab_size(self) -> int:
        return len(self.ids)

    @cached_property
    def around(self) -> tuple[list[int], list[int]]:
        """The ids that the maker's loader puts before a document, and those after it."""
        settings = self.blueprint.settings
        before, after = self._around()
        return (
            before if settings.bos is None else [self.special_tokens[name] for name in settings.bos],
            after if settings.eos is None else [self.special_tokens[name] for name in settings.eos],
        )

    @property
    def bos_eos(self) -> int:
        return sum(map(len, self.around))

    @cached_property
    def eot_id(self) -> int:
        """The end-of-text id. Raises where the tokenizer has none."""
        stated = (self.blueprint.settings.end_of_text, self.blueprint.configured_token("eos"))
        for name in (*stated, *END_OF_TEXT_NAMES):
            if name is not None and name in self.special_tokens:
                return self.special_tokens[name]
        if self.unmarked_eot_id is None:
            raise TokenloupeError(f"{self.name} has no end-of-text token.")
        return self.unmarked_eot_id

    def token(self, token_id: int) -> Token:
        if token_id not in self.ids:
            self._check([token_id])
        return self._token(token_id)

    def token_bytes(self, token_id: int) -> bytes:
        if (data := self._known_bytes.get(token_id)) is None:
            data = self._known_bytes[token_id] = self.token(token_id).data
        return data

    def bytes_of(self, ids: Iterable[int]) -> list[bytes]:
        """`token_bytes` for many ids that are known to exist, such as those from `encode_batch`."""
        return [self._token(token_id).data for token_id in ids]

    def tokens(self) -> Iterator[Token]:
        """The whole vocabulary, in order of id."""
        return map(self._token, self.ids)

    def encode(self, text: str, *, special: bool = False, bos_eos: bool = False) -> list[int]:
        """`special` reads text such as "<|endoftext|>" as that token."""
        ids = self.encode_batch([text], special=special)[0]
        return [*self.around[0], *ids, *self.around[1]] if bos_eos else ids

    def encode_batch(self, texts: Sequence[str], *, special: bool = False) -> list[list[int]]:
        with refusing(f"{self.name} could not encode this text", "Cut it into smaller documents."):
            return self._encode([repaired(text) for text in texts], special)

    def decode(self, ids: Sequence[int]) -> str:
        """Special tokens are never skipped."""
        self._check(ids)
        return self.decode_batch([ids])[0]

    def decode_batch(self, batch: Sequence[Sequence[int]]) -> list[str]:
        """Decode ids that are known to exist, such as those from `encode_batch`."""
        with refusing(f"{self.name} could not decode these ids", "Check the tokenizer's decoder."):
            return self._decode(batch)

    def spans(self, text: str, *, special: bool = False) -> list[Span]:
        """Each token with its bytes of the input. The spans follow one another and cover all of it.

        Text that gave no token belongs to the next span, or to the last. A token that stands for no
        input, such as a dummy space, has an empty one. A text with no tokens has no spans.
        """
        ids, edges = self.ids_and_edges(text, special=special)
        return list(map(Span, ids, edges, edges[1:]))

    def ids_and_edges(self, text: str, *, special: bool = False) -> tuple[list[int], list[int]]:
        """`spans` with no object for each token: token `i` runs from `edges[i]` to `edges[i + 1]`."""
        text = repaired(text)
        data = text.encode()
        ids = self.encode(text, special=special)
        pieces = list(map(self.token_bytes, ids))
        joined = b"".join(pieces)
        if joined in (data, b" " + data):
            ends = list(accumulate(map(len, pieces), initial=len(data) - len(joined)))[1:]
        else:
            ends = self._ends(text, ids, special)
        inside = map(min, ends[:-1], repeat(len(data)))
        return ids, [*accumulate(inside, max, initial=0), len(data)] if ids else [0]

    def _check(self, ids: Sequence[int]) -> None:
        if missing := [str(token_id) for token_id in dict.fromkeys(ids) if token_id not in self.ids]:
            shown = ", ".join(missing[:10]) + (" and more" if len(missing) > 10 else "")
            raise TokenloupeError(
                f"{self.name} has no id {shown}. Its ids run from {min(self.ids)} to {max(self.ids)}"
                + (", with gaps." if len(self.ids) <= max(self.ids) - min(self.ids) else ".")
            )

    def _split_special(self, text: str) -> list[str]:
        """Ordinary text and special tokens by turns, for a library that reads none itself."""
        return self._special_pattern.split(text) if self.special_tokens else [text]

    @cached_property
    def _special_pattern(self) -> re.Pattern[str]:
        longest_first = sorted(self.special_tokens, key=len, reverse=True)
        return re.compile(f"({'|'.join(map(re.escape, longest_first))})")

    def _encode_around_special(self, text: str) -> list[int]:
        parts = self._split_special(text)
        ordinary = self._encode(parts[::2], False)
        ids = ordinary[0]
        for name, following in zip(parts[1::2], ordinary[1:], strict=True):
            ids += [self.special_tokens[name], *following]
        return ids

    def _ends_around_special(self, text: str) -> list[int]:
        ends, offset = [], 0
        for index, part in enumerate(self._split_special(text)):
            size = len(part.encode())
            own = [size] if index % 2 else self.ids_and_edges(part)[1][1:]
            ends += [offset + end for end in own]
            offset += size
        return ends


def repaired(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which no library accepts."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


@contextmanager
def refusing(what: str, way_out: str) -> Iterator[None]:
    """Turn a library's failure into a message. A Rust panic is not an `Exception`."""
    try:
        yield
    except (TokenloupeError, Cancelled, MemoryError):
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).strip()[:200]
        if "StackOverflow" in cause or "BacktrackLimit" in cause:
            cause = "it has a run of like characters that is too long for the library's pattern"
        raise TokenloupeError(f"{what} ({cause or type(error).__name__}). {way_out}") from error
