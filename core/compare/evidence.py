"""The documents behind a figure: where a tokenizer does worst, and which characters it loses."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..formats import Tokenizer
from ..progress import Progress, silent
from ..text import fidelity
from ..text.messages import say

SHOWN = 50
MIN_TOKENS = 10
"""Shorter documents make extreme ratios that cost nothing, so they come after all the others."""
_BATCH = 250
_CONTEXT = 40


@dataclass(frozen=True)
class Evidence:
    worst: pd.DataFrame
    """`document` (counted from 1), `tokens`, `baseline_tokens`, `ratio` and `text`."""
    lost: pd.DataFrame
    """`character`, `code_point`, `name`, `lost` (how often), and `example`, a passage that has it."""


def examine(
    documents: Sequence[str], tokenizer: Tokenizer, baseline: Tokenizer, progress: Progress = silent
) -> Evidence:
    counts: list[tuple[int, int]] = []
    shortfall: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for start in range(0, len(documents), _BATCH):
        batch = documents[start : start + _BATCH]
        encoded = tokenizer.encode_batch(batch)
        counts += zip(map(len, encoded), map(len, baseline.encode_batch(batch)), strict=True)
        for text, ids in zip(batch, encoded, strict=True):
            folded = fidelity.fold_counts(fidelity.count_shortfall(text.encode(), tokenizer.kept_bytes(ids)))
            shortfall.update(folded)
            examples |= {char: _passage(text, char) for char in +folded if char not in examples}
        progress(say("Encoding"), start + len(batch), len(documents))
    return Evidence(_worst(documents, counts), _lost(+shortfall, examples))


def _worst(documents: Sequence[str], counts: list[tuple[int, int]]) -> pd.DataFrame:
    table = pd.DataFrame(counts, columns=["tokens", "baseline_tokens"], dtype=int)
    table.insert(0, "document", table.index + 1)
    table = table.assign(
        ratio=table["tokens"] / table["baseline_tokens"].replace(0, np.nan), text=list(documents)
    )
    table = table.dropna(subset="ratio").drop_duplicates("text")
    order = np.lexsort((-table["tokens"], -table["ratio"], table["baseline_tokens"] < MIN_TOKENS))
    return table.iloc[order[:SHOWN]].reset_index(drop=True)


def _lost(lost: Counter[str], examples: dict[str, str]) -> pd.DataFrame:
    controls = {"\n": "LINE FEED", "\t": "TAB"}
    rows = [
        (char, f"U+{ord(char):04X}", unicodedata.name(char, controls.get(char, "")), count, examples[char])
        for char, count in lost.most_common()
    ]
    return pd.DataFrame(rows, columns=["character", "code_point", "name", "lost", "example"])


def _passage(text: str, folded: str) -> str:
    """The text around the first character that holds this one, as "é" holds the acute accent."""
    at = next(at for at, char in enumerate(text) if folded in fidelity.fold(char))
    return text[max(at - _CONTEXT, 0) : at + _CONTEXT]
