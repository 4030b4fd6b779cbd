"""Rank files, run by tiktoken: one "base64 rank" pair a line, and no word of how to split text."""

import binascii
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from ..errors import TokenloupeError
from ..text.messages import advise, say
from .base import Kind, Token, Tokenizer, wrap_errors
from .blueprint import Blueprint
from .disk_cache import read_or_make
from .lines import vocabulary_lines
from .offsets import ends_before_rewriting
from .packed_ranks import PackedRanks

if TYPE_CHECKING:
    import tiktoken

MAX_RANK = 2**31


def recognises(data: bytes) -> bool:
    head = data[:200].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe\r\n")
    return bool(
        re.match(rb"([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2}[ \t]+\d+[ \t]*(\r?\n|$)", head)
    )


def build(blueprint: Blueprint) -> Tokenizer:
    ranks = parse(blueprint.data, blueprint.file_name)
    if blueprint.settings.pattern is None:
        fact = say(
            "{file} is a rank file, which doesn't say how to split text, and a wrong pattern changes the "
            "ids.",
            file=blueprint.file_name,
        )
        advice = say(
            "Give --pattern a regular expression, or the id of a catalog tokenizer whose pattern it shares, "
            "such as cl100k."
        )
        raise TokenloupeError(advise(fact, advice, "--pattern"))
    return RankTokenizer(blueprint, ranks, blueprint.settings.pattern, blueprint.settings.special_tokens)


def build_published(blueprint: Blueprint, pattern: str) -> Tokenizer:
    """Build a catalog's rank file, which is parsed once and then read from the cache."""

    def pack() -> bytes:
        return bytes(PackedRanks.of(parse(blueprint.data, blueprint.file_name)))

    packed = PackedRanks.from_bytes(read_or_make(f"ranks-1-{sys.byteorder}-{blueprint.sha256}", pack))
    return RankTokenizer(blueprint, packed, pattern, blueprint.settings.special_tokens)


def parse(data: bytes, file_name: str) -> dict[bytes, int]:
    """Read the ranks, refusing what would make tiktoken panic."""
    ranks: dict[bytes, int] = {}
    taken: set[int] = set()
    for number, line in enumerate(vocabulary_lines(data, file_name), 1):
        if not (fields := line.split()):
            continue
        try:
            encoded, digits = fields
            token, rank = binascii.a2b_base64(encoded, strict_mode=True), int(digits)
        except ValueError:
            fault = say("this is not base64, a space and a rank")
        else:
            if rank not in taken and token not in ranks and 0 <= rank < MAX_RANK:
                ranks[token] = rank
                taken.add(rank)
                continue
            if token in ranks:
                fault = say("the token {token} is listed twice", token=encoded[:40])
            elif rank in taken:
                fault = say("the rank {rank} is used twice", rank=rank)
            else:
                fault = say("the rank {rank} is out of range", rank=rank)
        raise TokenloupeError(
            say(
                "{file}, line {line}: {fault}. Repair the line or get the file again.",
                file=file_name,
                line=number,
                fault=fault,
            )
        )
    if missing := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise TokenloupeError(
            say(
                "{file} lacks {count} of the 256 single bytes, starting with {byte}, so some text could not "
                "be encoded. Check that the file is whole.",
                file=file_name,
                count=len(missing),
                byte=f"0x{missing[0]:02x}",
            )
        )
    return ranks


class RankTokenizer(Tokenizer):
    algorithm = "BPE"
    library = "tiktoken"
    _encoding_advice = say(
        "A run of like characters can be too long for tiktoken's pattern. "
        "Cut the text into smaller documents."
    )

    def __init__(
        self,
        blueprint: Blueprint,
        ranks: dict[bytes, int] | PackedRanks,
        pattern: str,
        special_tokens: Mapping[str, int],
    ) -> None:
        super().__init__(blueprint)
        self._given = ranks
        self.pattern = pattern
        self.special_tokens = dict(special_tokens)
        self.base_size = len(ranks)
        self._special_names = {token_id: name for name, token_id in special_tokens.items()}
        if clash := self._special_names.keys() & ranks.values():
            raise TokenloupeError(
                say(
                    "The special token {token!r} has the id {id}, which {file} already uses. "
                    "Give it a free id.",
                    token=self._special_names[min(clash)],
                    id=min(clash),
                    file=blueprint.file_name,
                )
            )

    @cached_property
    def ranks(self) -> dict[bytes, int]:
        """A token's rank is its id."""
        return self._given.unpack() if isinstance(self._given, PackedRanks) else self._given

    @cached_property
    def packed(self) -> PackedRanks:
        return self._given if isinstance(self._given, PackedRanks) else PackedRanks.of(self._given)

    @property
    def is_set_up(self) -> bool:
        """Whether tiktoken has been given the vocabulary."""
        return "backend" in vars(self)

    @cached_property
    def backend(self) -> "tiktoken.Encoding":
        import tiktoken

        fault = say("tiktoken refuses the pattern of {name}", name=self.name)
        with wrap_errors(fault, say("Check the regular expression.")):
            return tiktoken.Encoding(
                self.name,
                pat_str=self.pattern,
                mergeable_ranks=self.ranks,
                special_tokens=self.special_tokens,
            )

    @cached_property
    def ids(self) -> dict[int, bytes]:  # type: ignore[override]
        data = {rank: token for token, rank in self.ranks.items()}
        data |= {token_id: name.encode() for token_id, name in self._special_names.items()}
        return dict(sorted(data.items()))

    def normalize(self, text: str) -> str:
        form = self.blueprint.settings.normalize
        return unicodedata.normalize(form, text) if form else text  # type: ignore[arg-type]

    def _token(self, token_id: int) -> Token:
        data = self.ids[token_id]
        kind = Kind.SPECIAL if token_id in self._special_names else Kind.ORDINARY
        return Token(token_id, data.decode(errors="backslashreplace"), data, kind)

    def bytes_of(self, ids: Iterable[int]) -> list[bytes]:
        if "ids" in vars(self):
            return list(map(self.ids.__getitem__, ids))
        special = self._special_names
        return [special[i].encode() if i in special else self.packed.token(i) for i in ids]

    def _encode(self, texts: Sequence[str], special: bool) -> list[list[int]]:
        if special:
            return [self.backend.encode(self.normalize(text), allowed_special="all") for text in texts]
        return [self.backend.encode_ordinary(self.normalize(text)) for text in texts]

    def _decode(self, batch: Sequence[Sequence[int]]) -> list[str]:
        return [self.backend.decode(ids) for ids in batch]

    def _ends(self, text: str, ids: list[int], special: bool) -> list[int]:
        import regex

        pieces = [self.ids[token_id] for token_id in ids]
        normal = self.normalize(text).encode()
        ends = list(accumulate(map(len, pieces)))
        if b"".join(pieces) != normal:  # The pattern skips some text.
            ends, end = [], 0
            for piece in pieces:
                ends.append(end := max(normal.find(piece, end), end) + len(piece))
        return ends_before_rewriting([(c, self.normalize(c)) for c in regex.findall(r"\X", text)], ends)
