"""From tallies to the figures that are stored and reported."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import regex

from .. import fidelity
from ..formats import Tokenizer
from .sources import Source
from .tally import Tally, TextTally, TokenTally

RENYI_ALPHA = 2.5
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")

Row = dict[str, Any]


@dataclass(frozen=True)
class Measurement:
    """A row of the store's `corpora` table, and a row of `measurements` for each tokenizer."""

    corpus: Row
    rows: list[Row]
    notes: list[str]
    # For an estimate, the columns that each row gains. The store has no place for them.
    estimates: list[Row] = field(default_factory=list)

    def report(self) -> list[Row]:
        """The rows with the columns of the `compression` view."""
        corpus = self.corpus
        return [
            {
                "tokenizer": row["tokenizer"],
                "corpus": corpus["corpus"],
                "documents": corpus["documents"],
                "bytes": corpus["bytes"],
                "chars": corpus["chars"],
                "tokens": row["tokens"],
                "bytes_per_token": _ratio(corpus["bytes"], row["tokens"]),
                "exact_documents": row["exact_documents"],
                "lost_share": row["lost_share"],
                "fidelity": fidelity.label(row["lost_share"], row["exact_documents"] == corpus["documents"]),
                "fertility": _ratio(row["tokens"], corpus["words"]),
                "fragment_share": _ratio(row["fragments"], row["tokens"]),
                "renyi_efficiency": row["renyi_efficiency"],
            }
            | estimate
            for row, estimate in zip(self.rows, self.estimates or [{}] * len(self.rows), strict=True)
        ]


def summarise(source: Source, tokenizers: Sequence[Tokenizer], tally: Tally) -> Measurement:
    text, listed = tally.text, source.corpus
    corpus = {
        "corpus": source.name,
        "name": listed.name if listed else source.name,
        "licence": listed.licence if listed else None,
        "rule": listed.documents if listed else None,
        "sha256": listed.sha256 if listed else text.digest.hex(),
        "documents": text.documents,
        "bytes": text.bytes,
        "chars": text.characters.total(),
        "words": text.words if has_spaces(text.characters) else None,
        "block_bytes": text.blocks.totals(),
    }
    notes = source.notes + text.overlong.notes()
    if text.skipped:
        notes.append(f"Skipped {text.skipped:,} blank lines or empty cells.")
    if text.repaired:
        notes.append(f"Replaced lone surrogates with U+FFFD in {text.repaired:,} of the documents.")
    rows = [_row(source.name, t, text, tokens) for t, tokens in zip(tokenizers, tally.tokens, strict=True)]
    return Measurement(corpus, rows, notes)


def has_spaces(characters: Mapping[str, int]) -> bool:
    """False where a third of the letters are of scripts that put no spaces between words."""
    letters = {character: count for character, count in characters.items() if character.isalpha()}
    return 3 * sum(n for letter, n in letters.items() if UNSPACED.match(letter)) <= sum(letters.values())


def renyi_efficiency(counts: np.ndarray) -> float | None:
    """Rényi entropy of the ids' frequencies over its greatest possible value: 1 where all are equal."""
    seen = counts[counts > 0]
    if len(seen) < 2:
        return None
    entropy = math.log(np.sum((seen / seen.sum()) ** RENYI_ALPHA)) / (1 - RENYI_ALPHA)
    return entropy / math.log(len(seen))


def _row(corpus: str, tokenizer: Tokenizer, text: TextTally, tokens: TokenTally) -> Row:
    seen = np.flatnonzero(tokens.histogram).tolist()
    fragments = [i for i, data in zip(seen, tokenizer.bytes_of(seen), strict=True) if not _is_whole(data)]
    return {
        "tokenizer": tokenizer.name,
        "corpus": corpus,
        "tokens": int(tokens.histogram.sum()),
        "exact_documents": tokens.exact,
        "lost_share": fidelity.lost_share(tokens.shortfall, text.characters),
        "fragments": int(tokens.histogram[fragments].sum()),
        "renyi_efficiency": renyi_efficiency(tokens.histogram),
        "block_tokens": tokens.blocks.totals(),
        "versions": _versions(tokenizer.library),
    }


def _is_whole(data: bytes) -> bool:
    return data.isascii() or data.decode(errors="ignore").encode() == data


@cache
def _versions(library: str) -> str:
    return "built in" if library == "tokenloupe" else f"{library} {version(library)}"


def _ratio(amount: int, divisor: int | None) -> float | None:
    return amount / divisor if divisor else None
