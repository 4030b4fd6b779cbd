"""What the engines for byte-level BPE ask of a tokenizer, and of a document.

They get the vocabulary, the merges and the split pattern. Documents that a normalizer would change
or an added token would match are refused. What is left is cut into pieces that cover it, and each
byte has a token, so it comes back whole with no need to decode.
"""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...formats.tokenizer_json import CHARACTER_OF_BYTE, JsonTokenizer
from ..text import Text
from .base import UTF8_BYTES, contains_any, with_long_run

# gigatoken follows a later Unicode than the references' 16, so only older characters are trusted.
SETTLED = unicodedata if int(unicodedata.unidata_version.split(".")[0]) <= 16 else unicodedata.ucd_3_2_0
RECLASSIFIED = "\u0295"  # Lower case until Unicode 17.
_IN_TEXT = {CHARACTER_OF_BYTE[byte] for byte in UTF8_BYTES}


@dataclass(frozen=True)
class Screen:
    """The tests that a document must pass."""

    form: str | None  # The Unicode form that it must already be in.
    literals: Collection[str] = ()
    missing_bytes: frozenset[int] = frozenset()  # Those with no token, which the reference drops.

    def refuses(self, text: Text) -> np.ndarray:
        characters = list(filter(is_disputed, text.characters))
        if self.missing_bytes:
            characters += [c for c in text.characters if not self.missing_bytes.isdisjoint(c.encode())]
        refused = contains_any(text, characters, self.literals) | with_long_run(text)
        return refused | text.not_in_form(self.form) if self.form else refused


def screen_for(tokenizer: JsonTokenizer, matched: Collection[str] = ()) -> Screen | None:
    """Make the screen of a plain byte-level BPE, or give None. `matched` are the engine's added tokens."""
    backend, stages = tokenizer.backend, tokenizer.stages
    forms = [step["type"] for step in stages["normalizer"]]
    if (
        tokenizer.algorithm != "BPE"
        or forms not in ([], ["NFC"], ["NFKC"])
        or [step["type"] for step in stages["decoder"]] != ["ByteLevel"]
        or any((tokenizer.prefix, tokenizer.suffix, tokenizer.byte_fallback, tokenizer.unk_id is not None))
    ):
        return None
    literals = set()
    for token_id, added in backend.get_added_tokens_decoder().items():
        piece = backend.model.id_to_token(token_id)
        mergeable = piece is not None and _IN_TEXT.issuperset(piece)
        if mergeable and not (piece == added.content and piece.isascii()):
            return None  # Merges could reach this id, and it would decode as other text.
        spellings = {
            added.content,
            backend.normalizer.normalize_str(added.content) if forms else added.content,
        }
        # A special token is read as text, but hides any other that it overlaps.
        hides = bool(matched) and any(map(str.isspace, "".join(spellings)))
        if added.content not in matched and (hides or not added.special):
            literals |= spellings
    missing = frozenset(
        byte for byte in UTF8_BYTES if backend.model.token_to_id(CHARACTER_OF_BYTE[byte]) is None
    )
    return Screen(forms[0] if forms else None, literals, missing)


@lru_cache(maxsize=1 << 16)
def is_disputed(character: str) -> bool:
    """Whether the libraries may put it in different classes, as they follow different versions of Unicode."""
    return SETTLED.category(character) == "Cn" or character in RECLASSIFIED
