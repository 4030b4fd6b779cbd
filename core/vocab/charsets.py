"""Sets of characters to price, and the summary of what they cost."""

import sys
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
import pandas as pd
import regex

from ..errors import TokenloupeError
from ..formats import repair
from ..text.fidelity import LOSES_ABOVE
from ..text.messages import say
from ..text.scripts import CLASSES, SCRIPTS, script_label
from .probing import LOST, UNKNOWN, in_words

MAX_PASTED = 20_000
# By the ids that links and files use.
BANDS = {
    "1 token": say("1 token"),
    "2 tokens": say("2 tokens"),
    "3 tokens": say("3 tokens"),
    "4 or more": say("4 or more"),
    "unknown": say("Unknown"),
    "lost": say("Lost"),
}
# Each standard's name, Python's codec for it, and the two-byte codes of its ideographs or syllables.
_STANDARDS = {
    "gb2312": (say("GB 2312 (Simplified Chinese)"), "gb2312", [(0xB0A1, 0xF7FE)]),
    "gb2312-1": (say("GB 2312 level 1 (the commonest)"), "gb2312", [(0xB0A1, 0xD7F9)]),
    "big5": (say("Big5 (Traditional Chinese)"), "big5", [(0xA440, 0xC67E), (0xC940, 0xF9D5)]),
    "big5-1": (say("Big5 level 1 (the commonest)"), "big5", [(0xA440, 0xC67E)]),
    "jis0208": (say("JIS X 0208 kanji (Japanese)"), "euc_jp", [(0xB0A1, 0xF4A6)]),
    "ksx1001": (say("KS X 1001 Hangul (Korean)"), "euc_kr", [(0xB0A1, 0xC8FE)]),
}
_PROPERTIES = {
    "ascii": (say("Printable ASCII"), "[!-~]"),
    "emoji": (say("Emoji of one code point"), r"\p{Emoji_Presentation}"),
    **{
        script.lower(): (say("Script: {script}", script=script_label(script)), CLASSES[script])
        for script in SCRIPTS
    },
}
NAMES = {id_: entry[0] for id_, entry in (_STANDARDS | _PROPERTIES).items()}


@lru_cache(maxsize=len(NAMES))
def characters(set_id: str) -> str:
    if set_id in _PROPERTIES:
        return "".join(regex.findall(_PROPERTIES[set_id][1], "".join(map(chr, range(sys.maxunicode + 1)))))
    _, codec, ranges = _STANDARDS[set_id]
    codes = (code.to_bytes(2) for low, high in ranges for code in range(low, high + 1))
    decoded = (code.decode(codec, errors="ignore") for code in codes)
    return "".join(dict.fromkeys(text for text in decoded if not text.isascii()))


def distinct(text: str) -> str:
    """The distinct characters of a text, in order, without whitespace."""
    distinct = "".join(character for character in dict.fromkeys(repair(text)) if not character.isspace())
    if not distinct:
        raise TokenloupeError(say("There are no characters to price. Paste some, or choose a set."))
    if len(distinct) > MAX_PASTED:
        raise TokenloupeError(
            say("This text has over {limit:,} distinct characters. Paste fewer.", limit=MAX_PASTED)
        )
    return distinct


def bands(cost: np.ndarray) -> dict[str, np.ndarray]:
    """Flag the characters that fall in each band."""
    tests = (cost == 1, cost == 2, cost == 3, cost >= 4, cost == UNKNOWN, cost == LOST)
    return dict(zip(BANDS, tests, strict=True))


def summary(costs: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A row for each tokenizer, cheapest first. `mean` is over the characters that come back.

    One that fails on more than 1% of the set has no rank, as its mean leaves out the hard ones.
    """
    rows = []
    for name, cost in costs.items():
        mean = cost[cost > 0].mean() if (cost > 0).any() else np.nan
        counts = {band: int(test.sum()) for band, test in bands(cost).items()}
        rows.append({"tokenizer": name, "mean": mean, **counts, "failed_share": (cost < 0).mean()})
    frame = pd.DataFrame(rows)
    frame.insert(0, "rank", frame["mean"].where(frame.failed_share <= LOSES_ABOVE).rank(method="min"))
    return frame.astype({"rank": "Int64"}).sort_values(["rank", "failed_share"], ignore_index=True)


def itemise(text: Iterable[str], costs: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A row for each character, with a column for each tokenizer: its tokens, "unknown" or "lost"."""
    rows = [(c, f"U+{ord(c):04X}", unicodedata.name(c, "")) for c in text]
    return pd.concat(
        [pd.DataFrame(rows, columns=["character", "code_point", "name"]), in_words(costs)], axis=1
    )
