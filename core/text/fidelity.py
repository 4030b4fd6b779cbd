"""Whether a tokenizer gives a text back, and which characters it loses.

BERT uncased turns "Café" into "cafe": the case is folded away before comparing, and the accent is
one lost character of five. DeepSeek Coder's ids keep all of "für", but its decoder writes U+FFFD for
the "ü": nothing is lost, and the text is garbled.
"""

import codecs
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

LOSES_ABOVE = 0.01
REPLACEMENT = "\ufffd"
EXAMPLE_CHARACTERS = 5
_UNCOUNTED = {"Zs", "Zl", "Zp", "Cf", "Cc"}
_STEP_BYTES = 1 << 16  # Small enough that the widened code points stay in the processor's cache.


class Fidelity(NamedTuple):
    exact: bool
    lost_share: float | None  # None where the text has no character that counts.
    lost: Counter[str]  # Folded characters.
    decoded: str
    garbled: bool = False
    garbled_example: str = ""  # A few of the characters that were garbled.

    @property
    def label(self) -> str:
        return label(self.lost_share, self.exact)


@lru_cache(maxsize=1 << 16)
def fold(character: str) -> str:
    """Fold a character for counting losses: NFKD, case-folded, without spaces, formats or controls."""
    parts = unicodedata.normalize("NFKD", character).casefold()
    return "".join(part for part in parts if part in "\n\t" or unicodedata.category(part) not in _UNCOUNTED)


def fold_counts(counts: Mapping[str, int]) -> Counter[str]:
    """Fold counts of characters. They may be negative."""
    result: Counter[str] = Counter()
    for character, count in counts.items():
        for part in fold(character):
            result[part] += count
    return result


def lost_share(shortfall: Mapping[str, int], text_counts: Mapping[str, int]) -> float | None:
    """Give the share lost. `shortfall` is each character's count in the input less that in the tokens."""
    total = sum(len(fold(character)) * count for character, count in text_counts.items())
    return (+fold_counts(shortfall)).total() / total if total else None


def label(share: float | None, all_exact: bool) -> str:
    if share is not None and share > LOSES_ABOVE:
        return "loses"
    return "exact" if all_exact else "rewrites"


def count_characters(data: bytes | memoryview) -> Counter[str]:
    """Count the characters of UTF-8. Bytes that make no whole character count as none."""
    if len(data) < _STEP_BYTES // 16:
        return Counter(str(data, "utf-8", "ignore"))
    import numpy as np

    counts, decoder = np.zeros(0x10000, np.int64), codecs.getincrementaldecoder("utf-8")("ignore")
    for start in range(0, len(data), _STEP_BYTES):
        step = decoder.decode(data[start : start + _STEP_BYTES])
        found = np.bincount(np.frombuffer(step.encode("utf-32-le"), np.uint32))
        if len(found) > len(counts):
            counts = np.pad(counts, (0, len(found) - len(counts)))
        counts[: len(found)] += found
    seen = np.flatnonzero(counts)
    return Counter(dict(zip(map(chr, seen.tolist()), counts[seen].tolist(), strict=True)))


def count_shortfall(text: bytes | memoryview, kept: bytes | memoryview) -> Counter[str]:
    """Count each character in a text less its count in the tokens' bytes. Every loss is found this way."""
    if len(text) == len(kept) and bytes(text) == bytes(kept):
        return Counter()
    difference = count_characters(text)
    difference.subtract(count_characters(kept))
    return difference


def gains_replacements(text: str, decoded: str) -> bool:
    """Whether the decoding has more U+FFFD than the text. With no unknown token, that is garbling."""
    return REPLACEMENT in decoded and decoded.count(REPLACEMENT) > text.count(REPLACEMENT)


def count_garbled(kept: bytes, decoded: str) -> Counter[str]:
    """Count the characters that a garbled text's tokens hold and their decoding doesn't."""
    missing = count_characters(kept) - Counter(decoded)
    return Counter({character: count for character, count in missing.items() if not character.isascii()})


def garbled_example(garbled: Mapping[str, int]) -> str:
    """The few characters that were garbled most often, such as "üöä"."""
    commonest = sorted(garbled, key=lambda character: (-garbled[character], character))
    return "".join(commonest[:EXAMPLE_CHARACTERS])


def check(text: str, kept: bytes, decoded: str, *, has_unknown: bool = False) -> Fidelity:
    """Judge one text, given its tokens' bytes, what they decode to, and whether one is the unknown token."""
    data = text.encode()
    shortfall = count_shortfall(data, kept)
    garbled = not has_unknown and gains_replacements(text, decoded)
    return Fidelity(
        decoded == text,
        lost_share(shortfall, count_characters(data)),
        +fold_counts(shortfall),
        decoded,
        garbled,
        garbled_example(count_garbled(kept, decoded)) if garbled else "",
    )
