"""The one interface that every format is behind."""

import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from functools import cached_property
from itertools import accumulate, repeat
from typing import NamedTuple, Self

from ..errors import Cancelled, TokenloupeError
from ..text import fidelity
from ..text.messages import listed, say, sentences
from .blueprint import Blueprint

END_OF_TEXT_NAMES = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>", "[EOS]", "<EOT>")
_DECODING_ADVICE = say("Check the tokenizer's decoder.")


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
    is_published = False  # It is the catalog's, so what is prepared from it may be kept in the cache.
    unk_id: int | None = None
    unmarked_eot_id: int | None = None  # An end-of-text token that the file doesn't call special.
    special_refusal: str | None = None  # Why its special tokens can't be trusted, where they can't.
    _encoding_advice: str = say("Cut it into smaller documents.")  # For a text that its library fails on.

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self.name = blueprint.file_name
        self.notes: list[str] = []  # What was inferred, to be shown to the user.
        self._known_bytes: dict[int, bytes] = {}

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name}: {self.format}, {self.vocab_size:,} ids>"

    def __copy__(self) -> Self:
        """Share the libraries' objects, for a tokenizer that only needs other labels."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), notes=list(self.notes))
        return twin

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
    def named_tokens(self) -> dict[str, str]:
        """The tokens that a chat template knows by name, such as "bos_token"."""
        return self.blueprint.named_tokens

    @cached_property
    def eot_id(self) -> int:
        """The end-of-text id. Raises where the tokenizer has none."""
        stated = (self.blueprint.settings.end_of_text, self.named_tokens.get("eos_token"))
        for name in (*stated, *END_OF_TEXT_NAMES):
            if name is not None and name in self.special_tokens:
                return self.special_tokens[name]
        if self.unmarked_eot_id is None:
            raise TokenloupeError(say("{name} has no end-of-text token.", name=self.name))
        return self.unmarked_eot_id

    def token(self, token_id: int) -> Token:
        if token_id not in self.ids:
            self._check([token_id])
        return self._token(token_id)

    def token_bytes(self, token_id: int) -> bytes:
        if (data := self._known_bytes.get(token_id)) is None:
            data = self._known_bytes[token_id] = self.token(token_id).data
        return data

    def kept_bytes(self, ids: Iterable[int]) -> bytes:
        """Join the bytes that these ids give back. The unknown token gives none."""
        return b"".join([self.token_bytes(token_id) for token_id in ids if token_id != self.unk_id])

    def round_trip(self, text: str, ids: Sequence[int]) -> fidelity.Fidelity:
        """Judge how a text comes back from its ids, given without BOS or EOS."""
        decoded = self.decode_batch([ids])[0]
        return fidelity.check(repair(text), self.kept_bytes(ids), decoded, has_unknown=self.unk_id in ids)

    def bytes_of(self, ids: Iterable[int]) -> list[bytes]:
        """Give the bytes of many ids that are known to exist, such as those from `encode_batch`."""
        return [self._token(token_id).data for token_id in ids]

    def tokens(self) -> Iterator[Token]:
        """The whole vocabulary, in order of id."""
        return map(self._token, self.ids)

    def encode(self, text: str, *, special: bool = False, bos_eos: bool = False) -> list[int]:
        """Turn a text into ids. `special` reads text such as "<|endoftext|>" as that token."""
        if not isinstance(text, str):
            raise TokenloupeError(
                say(
                    "encode takes one text, not {type}. For several, use encode_batch.",
                    type=type(text).__name__,
                )
            )
        if bos_eos and self.special_refusal:
            raise TokenloupeError(self.special_refusal)
        ids = self.encode_batch([text], special=special)[0]
        return [*self.around[0], *ids, *self.around[1]] if bos_eos else ids

    def encode_batch(self, texts: Iterable[str], *, special: bool = False) -> list[list[int]]:
        if special and self.special_refusal:
            raise TokenloupeError(self.special_refusal)
        checked = _checked_texts(texts)
        with wrap_errors(say("{name} could not encode this text", name=self.name), self._encoding_advice):
            return self._encode(checked, special)

    def decode(self, ids: Iterable[int]) -> str:
        """Turn ids into text. Special tokens are never skipped."""
        try:
            ids = list(map(operator.index, ids))
        except TypeError as error:
            raise TokenloupeError(
                say("decode takes one list of whole numbers ({cause}).", cause=error)
            ) from None
        self._check(ids)
        return self.decode_batch([ids])[0]

    def decode_batch(self, batch: Sequence[Sequence[int]]) -> list[str]:
        """Decode ids that are known to exist, such as those from `encode_batch`."""
        with wrap_errors(say("{name} could not decode these ids", name=self.name), _DECODING_ADVICE):
            return self._decode(batch)

    def spans(self, text: str, *, special: bool = False) -> list[Span]:
        """Give each token with its bytes of the input. The spans follow one another and cover all of it.

        Text that gave no token belongs to the next span, or to the last. A token that stands for no
        input, such as a dummy space, has an empty one. A text with no tokens has no spans.
        """
        ids, edges = self.ids_and_edges(text, special=special)
        return list(map(Span, ids, edges, edges[1:]))

    def ids_and_edges(self, text: str, *, special: bool = False) -> tuple[list[int], list[int]]:
        """Give `spans` as two arrays: token `i` runs from `edges[i]` to `edges[i + 1]`."""
        text = repair(text)
        ids = self.encode(text, special=special)
        return ids, self._edges(text, ids, special)

    def _edges(self, text: str, ids: list[int], special: bool) -> list[int]:
        data = text.encode()
        pieces = list(map(self.token_bytes, ids))
        joined = b"".join(pieces)
        if joined in (data, b" " + data):
            ends = list(accumulate(map(len, pieces), initial=len(data) - len(joined)))[1:]
        else:
            ends = self._ends(text, ids, special)
        inside = map(min, ends[:-1], repeat(len(data)))
        return [*accumulate(inside, max, initial=0), len(data)] if ids else [0]

    def _check(self, ids: Sequence[int]) -> None:
        if missing := [str(token_id) for token_id in dict.fromkeys(ids) if token_id not in self.ids]:
            first, last = min(self.ids), max(self.ids)
            fault = say("{name} has no id {ids}.", name=self.name, ids=listed(missing, 10, either=True))
            extent = (
                say("Its ids run from {first} to {last}, with gaps.", first=first, last=last)
                if len(self.ids) <= last - first
                else say("Its ids run from {first} to {last}.", first=first, last=last)
            )
            raise TokenloupeError(sentences(fault, extent))

    def _split_special(self, text: str) -> list[str]:
        """Cut a text at its special tokens, for a library that reads none itself."""
        return self._special_pattern.split(text) if self.special_tokens else [text]

    @cached_property
    def _special_pattern(self) -> re.Pattern[str]:
        longest_first = sorted(self.special_tokens, key=len, reverse=True)
        return re.compile(f"({'|'.join(map(re.escape, longest_first))})")

    def _encode_around_special(self, text: str) -> list[int]:
        parts = self._split_special(text)
        ids = self._encode(parts[:1], False)[0]
        for name, following in zip(parts[1::2], self._encode_after_special(parts[2::2]), strict=True):
            ids += [self.special_tokens[name], *following]
        return ids

    def _encode_after_special(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encode(texts, False)

    def _ends_around_special(self, text: str) -> list[int]:
        ends, offset = [], 0
        for index, part in enumerate(self._split_special(text)):
            size = len(part.encode())
            if index % 2:
                own = [size]
            else:
                ids = self._encode_after_special([part])[0] if index else self.encode(part)
                own = self._edges(part, ids, False)[1:]
            ends += [offset + end for end in own]
            offset += size
        return ends


def _checked_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise TokenloupeError(
            say("encode_batch takes a list of texts, and was given one. Use encode for that.")
        )
    if not isinstance(texts, Iterable) or hasattr(texts, "columns") or isinstance(texts, bytes | Mapping):
        raise TokenloupeError(
            say("encode_batch takes a list or a column of texts, not {type}.", type=type(texts).__name__)
        )
    items = list(texts)
    if not all(map(isinstance, items, repeat(str))):
        position, item = next(pair for pair in enumerate(items) if not isinstance(pair[1], str))
        raise TokenloupeError(
            say(
                "The item at position {position} is {item} ({type}), not text. "
                "Drop or fill missing values, as with Series.dropna(), and turn others into str.",
                position=position,
                item=repr(item)[:40],
                type=type(item).__name__,
            )
        )
    return list(map(repair, items))


def repair(text: str) -> str:
    """Replace each lone surrogate, which no library accepts, with U+FFFD."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


@contextmanager
def wrap_errors(what: str, way_out: str) -> Iterator[None]:
    """Turn a library's failure into a message. A Rust panic is not an `Exception`."""
    try:
        yield
    except (TokenloupeError, Cancelled, MemoryError):
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = str(error).strip()[:200] or type(error).__name__
        if isinstance(error, KeyError):
            cause = say("{key} is missing", key=cause)
        raise TokenloupeError(
            say("{fault} ({cause}). {advice}", fault=what, cause=cause, advice=way_out)
        ) from error


def by_fingerprint(*arguments: Hashable) -> tuple[Hashable, ...]:
    """Make a cache key that keeps no tokenizer alive."""
    return tuple(each.blueprint.fingerprint if isinstance(each, Tokenizer) else each for each in arguments)
