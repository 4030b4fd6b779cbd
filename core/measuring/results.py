"""From tallies to the figures that are stored and reported."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import regex

from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..formats.disk_cache import read_or_make
from ..readers.notes import skipped_blanks
from ..text import fidelity
from ..text.lengths import DISTRIBUTION, PERCENTILES, Lengths
from ..text.messages import listed, prefix, say
from .sources import Source
from .tally import Tally, TextTally, TokenTally

RENYI_ALPHA = 2.5
MANY_IDS = 20_000  # Looking at more takes long enough to be worth a file in the cache.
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
    tokenizer_notes: list[str] = field(default_factory=list)
    bos_eos: list[int] = field(default_factory=list)  # For each row, the tokens that go around a document.

    @property
    def name(self) -> str:
        return self.corpus["corpus"]

    def report(self) -> list[Row]:
        return [report_row(row) for row in self.figures()]

    def figures(self) -> list[Row]:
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
                "fidelity": self._fidelity(row),
                "fertility": _ratio(row["tokens"], corpus["words"]),
                "fragment_share": _ratio(row["fragments"], row["tokens"]),
                "renyi_efficiency": row["renyi_efficiency"],
                "garbled_documents": row["garbled_documents"],
                "garbled_example": row["garbled_example"],
            }
            # A sample is drawn by size and may miss the longest, so its lengths are not the source's.
            | {name: None if estimate else row[name] for name in (*PERCENTILES, *DISTRIBUTION)}
            | estimate
            for row, estimate in zip(self.rows, self.estimates or [{}] * len(self.rows), strict=True)
        ]

    def _fidelity(self, row: Row) -> str | None:
        """Label the fidelity. A sample can show a rewrite or a loss, but never that there is none."""
        label = fidelity.label(row["lost_share"], row["exact_documents"] == self.corpus["documents"])
        return None if self.estimates and label == "exact" else label

    def note_garbling(self) -> list[str]:
        """A sentence on each tokenizer whose decoder garbles some of the text."""
        return [
            say(
                "{tokenizer} garbles {count:,} of {documents:,} documents: the ids keep the text, but "
                "decoding writes \ufffd for {characters}.",
                tokenizer=row["tokenizer"],
                count=row["garbled_documents"],
                documents=self.corpus["documents"],
                characters=listed(row["garbled_example"] or [say("some of it")]),
            )
            for row in self.rows
            if row["garbled_documents"]
        ]


def report_row(row: Mapping[str, Any], **terms: Any) -> Row:
    """Turn a row of stored figures into the row that users get.

    A `window` in tokens adds what it would cut off, and a `price` for a million tokens adds the cost.
    With None for either, the columns are there and empty.
    """
    shown = {name: value for name, value in row.items() if name not in (*DISTRIBUTION, "sha256", "left_out")}
    if "window" in terms:
        window, unknown = terms["window"], dict.fromkeys(("over_window", "tokens_over"))
        shown |= {"window": window} | (unknown if window is None else Lengths.from_row(row).overflow(window))
    if "price" in terms:
        price = terms["price"]
        is_priced = price is not None and (row["documents"] or not row.get("refused"))
        shown |= {"price": price, "cost": row["tokens"] * price / 1e6 if is_priced else None}
    return shown


def with_bos_eos(row: Row, around: int, *, in_totals: bool) -> Row:
    """Add the tokens that go around each document to the lengths, and if asked to the tokens too."""
    lengths = Lengths({length + around: count for length, count in Lengths.from_row(row).documents.items()})
    changed = row | lengths.columns()
    if in_totals and (tokens := row["tokens"] + around * row["documents"]) != row["tokens"]:
        growth = _ratio(tokens, row["tokens"])
        changed |= {
            "tokens": tokens,
            "bytes_per_token": row["bytes"] / tokens,
            "fertility": row["fertility"] and growth and row["fertility"] * growth,
            "fragment_share": row["fragment_share"] and growth and row["fragment_share"] / growth,
        }
    return changed


def join_turns(turns: Sequence[Measurement]) -> Measurement:
    """Join the measurements of one source with different tokenizers."""
    first = turns[0]
    if any(turn.corpus != first.corpus for turn in turns):
        raise TokenloupeError(
            say("{source} changed while it was being measured. Measure it again.", source=first.name)
        )
    return replace(
        first,
        rows=[row for turn in turns for row in turn.rows],
        estimates=[row for turn in turns for row in turn.estimates],
        tokenizer_notes=[note for turn in turns for note in turn.tokenizer_notes],
        bos_eos=[count for turn in turns for count in turn.bos_eos],
    )


def summarise(source: Source, tokenizers: Sequence[Tokenizer], tally: Tally) -> Measurement:
    text, entry = tally.text, source.corpus
    corpus = {
        "corpus": source.name,
        "name": entry.name if entry else source.name,
        "licence": entry.licence if entry else None,
        "rule": entry.documents if entry else None,
        "sha256": entry.sha256 if entry else text.digest.hex(),
        "text_digest": text.identity(),
        "unit": source.units[0] if len(source.units) == 1 else None,
        "documents": text.documents,
        "bytes": text.bytes,
        "chars": text.characters.total(),
        "words": text.words if has_spaces(text.characters) else None,
        "block_bytes": text.blocks.totals(),
    }
    notes = source.notes + text.left_out.notes()
    if text.skipped:
        notes.append(skipped_blanks(text.skipped))
    if text.repaired:
        notes.append(
            say("Replaced lone surrogates with U+FFFD in {count:,} of the documents.", count=text.repaired)
        )
    rows = [_row(source.name, t, text, tokens) for t, tokens in zip(tokenizers, tally.tokens, strict=True)]
    remarks: list[str] = [
        prefix(tokenizer.name, note) for tokenizer in tokenizers for note in tokenizer.notes
    ]
    return Measurement(
        corpus, rows, notes, tokenizer_notes=remarks, bos_eos=[each.bos_eos for each in tokenizers]
    )


def has_spaces(characters: Mapping[str, int]) -> bool:
    """Tell whether words have spaces between them: not where a third of the letters' scripts put none."""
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
    return {
        "tokenizer": tokenizer.name,
        "corpus": corpus,
        "tokens": int(tokens.histogram.sum()),
        "exact_documents": tokens.exact,
        "lost_share": fidelity.lost_share(tokens.shortfall, text.characters),
        "fragments": _count_fragments(tokenizer, tokens.histogram),
        "renyi_efficiency": renyi_efficiency(tokens.histogram),
        "block_tokens": tokens.blocks.totals(),
        "versions": _versions(tokenizer.library),
        "garbled_documents": tokens.garbled,
        "garbled_example": fidelity.garbled_example(tokens.garbled_characters) or None,
    } | tokens.lengths.columns()


def _count_fragments(tokenizer: Tokenizer, histogram: np.ndarray) -> int:
    """Count the uses of tokens that are not whole characters."""

    def among(ids: list[int]) -> bytes:
        found = [i for i, data in zip(ids, tokenizer.bytes_of(ids), strict=True) if not _is_whole(data)]
        return np.array(found, "<i8").tobytes()

    seen = np.flatnonzero(histogram)
    if tokenizer.is_published and len(seen) > MANY_IDS:
        fragments = read_or_make(
            f"fragments-{tokenizer.blueprint.fingerprint}", lambda: among(list(tokenizer.ids))
        )
    else:
        fragments = among(seen.tolist())
    return int(histogram[np.intersect1d(seen, np.frombuffer(fragments, "<i8"), assume_unique=True)].sum())


def _is_whole(data: bytes) -> bool:
    return data.isascii() or data.decode(errors="ignore").encode() == data


@cache
def _versions(library: str) -> str:
    from importlib.metadata import version

    return "built in" if library == "tokenloupe" else f"{library} {version(library)}"


def _ratio(amount: int, divisor: int | None) -> float | None:
    return amount / divisor if divisor else None
