"""Cutting a long document only where its tokenizer is sure to, so that the parts add up to the whole.

The reference libraries take up to 440 times a document's size in memory. A seam follows a plain
letter or digit and comes before a space, a line end or a comma, with no added token near. Each
family of tokenizers has its own reason why no token, and no rule, reaches across one.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..errors import TokenloupeError
from ..formats import Kind, Tokenizer
from ..formats.ranks import RankTokenizer
from ..formats.sentence_piece import SPACE_MARK, SentencePieceTokenizer
from ..formats.tokenizer_json import JsonTokenizer
from ..text.messages import say
from .engines import byte_fallback, byte_level, marked_bpe, patterns, pieces, splitting

PART_BYTES = 128 << 10
WINDOW_BYTES = 32 << 10
TRIES_IN_A_WINDOW = 20
# The longest stretch with no seam that each library counts in under 2 GB.
UNCUT_BYTES = {"tokenizers": 4 << 20, "transformers": 4 << 20}
OTHERS_UNCUT_BYTES = 12 << 20

# A group is a space that the cut leaves out, since the tokenizer puts it back before the next part.
AFTER_A_WORD = re.compile(r"(?<=[^\W_])()(?=[ \n,，、。])")
BETWEEN_WORDS = re.compile(r"(?<=[^\W_])( )(?=[^\W_])")
BETWEEN_WORDS_OR_LINES = re.compile(r"(?<=[^\W_])( )(?=[^\W_])|(?<=[^\W_]|[.。])(?=\n)")


@dataclass(frozen=True)
class Seams:
    candidates: re.Pattern[str]
    is_cut: Callable[[str, str], bool] = lambda before, after: True  # Given a character on each side.
    literals: Collection[str] = ()
    normalize: Callable[[str], str] = str

    def first(self, window: str) -> tuple[int, int] | None:
        """Find the byte at which a part can end, and that at which the next would start."""
        reach = 4 * max(map(len, self.literals), default=0) + 1  # Normalizing can make four characters one.
        for found in islice(self.candidates.finditer(window, reach, len(window) - reach), TRIES_IN_A_WINDOW):
            at, near = found.start(), window[found.start() - reach : found.end() + reach]
            spellings = f"{near}\0{self.normalize(near)}"
            if (
                _is_plain(window[at - 1])
                and self.is_cut(window[at - 1], window[at])
                and not any(literal in spellings for literal in self.literals)
            ):
                end = len(window[:at].encode())
                return end, end + len(found[0])
        return None


def parts(document: memoryview, seams: Seams | None, tokenizer: Tokenizer) -> Iterator[memoryview]:
    """Cut a document into parts of about `PART_BYTES`. Raises where one would be too long to count."""
    longest, start, at = UNCUT_BYTES.get(tokenizer.library, OTHERS_UNCUT_BYTES), 0, PART_BYTES
    while seams and at < min(len(document), start + longest):
        while document[at] & 0xC0 == 0x80:  # Inside a character.
            at -= 1
        window = str(document[at : min(at + WINDOW_BYTES, start + longest)], "utf-8", "ignore")
        if seam := seams.first(window):
            yield document[start : at + seam[0]]
            start = at + seam[1]
        at = start + PART_BYTES if seam else at + WINDOW_BYTES
    if len(document) - start > longest:
        raise TokenloupeError(
            say(
                "A document runs for over {limit} MiB with no place where {name} is sure to cut, and "
                "counting that at once could take over 2 GB of memory. Cut it into smaller documents.",
                limit=longest >> 20,
                name=tokenizer.name,
            )
        )
    yield document[start:]


def safe_split_points(tokenizer: Tokenizer) -> Seams | None:
    """Return the rule for where this tokenizer is sure to cut, or None where none is known."""
    match tokenizer:
        case RankTokenizer():
            return Seams(AFTER_A_WORD) if patterns.ends_words(tokenizer.pattern) else None
        case SentencePieceTokenizer():
            return _sentencepiece_seams(tokenizer)
        case JsonTokenizer():
            return _json_seams(tokenizer)
    return Seams(AFTER_A_WORD) if tokenizer.algorithm in ("bytes", "characters") else None


def _sentencepiece_seams(tokenizer: SentencePieceTokenizer) -> Seams | None:
    if tokenizer.algorithm != "BPE" or not byte_fallback.is_lossless(tokenizer):
        return None
    # llama.cpp starts afresh after a user-defined token.
    added = [token.piece for token in tokenizer.tokens() if token.kind is Kind.ADDED and token.piece.strip()]
    tokens = [piece.piece for piece in tokenizer.model.pieces]
    return _between_tokens(tokens, tokenizer.model.normalizer_spec.add_dummy_prefix, added)


def _json_seams(tokenizer: JsonTokenizer) -> Seams | None:
    backend = tokenizer.backend
    normalize = backend.normalizer.normalize_str if backend.normalizer else str
    added = backend.get_added_tokens_decoder().values()
    # A run of whitespace starts after the seam, so it is found there all the same.
    contents = [t.content for t in added if t.content.strip() or t.content == " " or t.single_word]
    literals = {*contents, *(normalize(content).removeprefix(SPACE_MARK) or " " for content in contents)}

    def split(text: str) -> list[Any]:
        return [piece for piece, _ in backend.pre_tokenizer.pre_tokenize_str(normalize(text))]

    def is_cut(before: str, after: str) -> bool:
        return split(before + after + before) == split(before) + split(after + before)

    if normalizers := marked_bpe.normalizers_of(tokenizer):
        tokens = backend.get_vocab(with_added_tokens=False)
        return _between_tokens(tokens, marked_bpe.PREPEND in normalizers, literals, normalize)
    if pieces.suits(tokenizer):  # They cut at all whitespace, drop it, and decode a space between words.
        return Seams(BETWEEN_WORDS_OR_LINES, is_cut, literals, normalize)
    if byte_level.screen_for(tokenizer) and splitting.is_local(tokenizer.stages["pre_tokenizer"]):
        return Seams(AFTER_A_WORD, is_cut, literals, normalize)
    return None


def _between_tokens(
    tokens: Collection[str], prefixed: bool, literals: Collection[str], normalize: Callable[[str], str] = str
) -> Seams:
    """Find where BPE can be cut: between two characters that no token has side by side."""
    spelled = "\0".join(tokens).replace(SPACE_MARK, " ")
    candidates = BETWEEN_WORDS if prefixed else AFTER_A_WORD
    return Seams(candidates, lambda before, after: before + after not in spelled, literals, normalize)


def _is_plain(character: str) -> bool:
    """Whether it is a letter or digit in every version of Unicode and every normal form, or a full stop."""
    kinds = {tables.category(character) for tables in (unicodedata, unicodedata.ucd_3_2_0)}
    is_letter = kinds <= {"Lu", "Ll", "Lo"} and unicodedata.is_normalized("NFKC", character)
    return is_letter or character in "0123456789.。"
