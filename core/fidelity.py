"""Whether a tokenizer gives a text back, and which characters it loses.

BERT uncased turns "Café" into "cafe": the case is folded away before comparing, and the accent is
one lost character of five.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from .formats import Tokenizer, repaired

LOSES_ABOVE = 0.01
_UNCOUNTED = {"Zs", "Zl", "Zp", "Cf", "Cc"}


class Fidelity(NamedTuple):
    exact: bool
    lost_share: float | None  # None where the text has no character that counts.
    lost: Counter[str]  # Folded characters.
    decoded: str

    @property
    def label(self) -> str:
        return label(self.lost_share, self.exact)


@lru_cache(maxsize=1 << 16)
def fold(character: str) -> str:
    """What counts of a character: NFKD, case-folded, without spaces or format and control characters."""
    parts = unicodedata.normalize("NFKD", character).casefold()
    return "".join(part for part in parts if part in "\n\t" or unicodedata.category(part) not in _UNCOUNTED)


def folded(counts: Mapping[str, int]) -> Counter[str]:
    """Fold counts of characters. They may be negative."""
    result: Counter[str] = Counter()
    for character, count in counts.items():
        for part in fold(character):
            result[part] += count
    return result


def lost_share(shortfall: Mapping[str, int], text_counts: Mapping[str, int]) -> float | None:
    """`shortfall` is each character's count in the input less its count in the tokens, unfolded."""
    total = sum(len(fold(character)) * count for character, count in text_counts.items())
    return (+folded(shortfall)).total() / total if total else None


def label(share: float | None, all_exact: bool) -> str:
    if share is not None and share > LOSES_ABOVE:
        return "loses"
    return "exact" if all_exact else "rewrites"


def kept_bytes(tokenizer: Tokenizer, ids: Iterable[int]) -> dict[int, bytes]:
    """What each id gives back. The unknown token gives nothing."""
    return {i: b"" if i == tokenizer.unk_id else tokenizer.token_bytes(i) for i in ids}


def check(tokenizer: Tokenizer, text: str, ids: Sequence[int]) -> Fidelity:
    """The fidelity of one text, given its ids without BOS or EOS."""
    text = repaired(text)
    kept = kept_bytes(tokenizer, set(ids))
    counts = Counter(text)
    shortfall = counts.copy()
    shortfall.subtract(Counter(b"".join(map(kept.__getitem__, ids)).decode(errors="ignore")))
    decoded = tokenizer.decode_batch([ids])[0]
    return Fidelity(decoded == text, lost_share(shortfall, counts), +folded(shortfall), decoded)
