"""The distinct words of a text, with how often and how widely each occurs."""

import sys
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..formats.base import wrap_errors
from ..measuring.text import Text, binary_array, offsets_of, taken
from ..readers import to_array
from ..text.messages import say
from .splitting import WordSplitter

# Past either bound the rarest words are forgotten, so that memory doesn't follow the size of the text.
MAX_WORDS = 3_000_000
MAX_WORD_BYTES = 48 << 20
PASSAGE_BYTES = 8 << 10
WORDS_AT_ONCE = 20_000
MANY = -1


@dataclass(frozen=True)
class Words:
    """Each array has an entry for each word.

    A passage is about 8 KB of neighbouring documents. A name can fill one passage and never return,
    so the passages that hold a word predict its use in new text better than its count does.
    """

    text: pa.LargeStringArray
    count: np.ndarray
    weight: np.ndarray  # The passages that hold it, times its source's weight.
    passage: np.ndarray  # The only passage that holds it, or MANY.
    document: np.ndarray  # A hash of the only document that holds it, or MANY. Copies of one are one.
    forgotten: bool = False

    def __len__(self) -> int:
        return len(self.count)

    def character_counts(self) -> dict[str, int]:
        counts = np.zeros(sys.maxunicode + 1)
        for start in range(0, len(self), WORDS_AT_ONCE):
            some = self.text.slice(start, WORDS_AT_ONCE).to_pylist()
            codes = np.frombuffer("".join(some).encode("utf-32-le"), np.uint32)
            found = np.bincount(codes, np.repeat(self.count[start : start + len(some)], list(map(len, some))))
            counts[: len(found)] += found
        return {chr(code): int(counts[code]) for code in np.flatnonzero(counts).tolist()}

    def scale_weight(self, factor: float) -> "Words":
        return replace(self, weight=self.weight * factor)


def count_words(splitter: WordSplitter, documents: pa.LargeStringArray, first_passage: int) -> Words:
    text = Text(documents)
    starts = splitter.run_starts(text)
    runs = binary_array(np.append(starts, len(text.data)), text.data).view(pa.large_string())
    distinct_runs, run_of = _distinct(runs)
    with wrap_errors(say("The tokenizer could not split this text"), say("Cut it into smaller documents.")):
        split, run = splitter.split(Text(distinct_runs))
    words, word_of = _distinct(split)

    # Spread the words of each distinct run over that run's occurrences.
    word_of = word_of[run.argsort(kind="stable")]
    edges = offsets_of(np.bincount(run, minlength=len(distinct_runs)))
    lengths = np.diff(edges)[run_of]
    word = word_of[np.repeat(edges[run_of] - offsets_of(lengths)[:-1], lengths) + np.arange(lengths.sum())]
    document = np.repeat(np.searchsorted(text.offsets, starts, "right") - 1, lengths)

    passage = (text.offsets // PASSAGE_BYTES)[document]
    passages = len(text.data) // PASSAGE_BYTES + 1
    pairs = np.sort(word * passages + passage)
    spread = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // passages, minlength=len(words))
    hashes = np.array([zlib.crc32(each.strip().encode()) for each in text.strings], np.int64)
    return Words(
        words,
        np.bincount(word, minlength=len(words)),
        spread.astype(float),
        _only(word, first_passage + passage, len(words)),
        _only(word, hashes[document], len(words)),
    )


def total(tables: Iterable[Words]) -> Words:
    """Add tables up as they arrive, a few at a time."""
    waiting: list[Words] = []
    for table in tables:
        waiting.append(table)
        if sum(each.text.nbytes for each in waiting[1:]) > MAX_WORD_BYTES // 2:
            waiting = [_keep_heaviest(_join(waiting))]
    return _keep_heaviest(_join(waiting))


def _join(tables: Sequence[Words]) -> Words:
    if len(tables) == 1:
        return tables[0]
    text, word = _distinct(pa.concat_arrays([to_array([]), *(t.text for t in tables)]))

    def column(name: str) -> np.ndarray:
        return np.concatenate([np.zeros(0, np.int64), *(getattr(table, name) for table in tables)])

    return Words(
        text,
        np.bincount(word, column("count"), len(text)).astype(np.int64),
        np.bincount(word, column("weight"), len(text)),
        _only(word, column("passage"), len(text)),
        _only(word, column("document"), len(text)),
        any(table.forgotten for table in tables),
    )


def _keep_heaviest(words: Words) -> Words:
    sizes = Text(words.text).sizes
    if len(words) <= MAX_WORDS and sizes.sum() <= MAX_WORD_BYTES:
        return words
    best = np.argsort(-words.weight, kind="stable")[:MAX_WORDS]
    kept = np.sort(best[np.cumsum(sizes[best]) <= MAX_WORD_BYTES])
    columns = (words.count, words.weight, words.passage, words.document)
    count, weight, passage, document = (column[kept] for column in columns)
    return Words(taken(words.text, kept), count, weight, passage, document, forgotten=True)


def _distinct(values: pa.LargeStringArray) -> tuple[pa.LargeStringArray, np.ndarray]:
    """The distinct values, and the place of each value among them."""
    encoded = values.dictionary_encode()
    return encoded.dictionary, np.from_dlpack(encoded.indices).astype(np.int64)


def _only(group: np.ndarray, values: np.ndarray, groups: int) -> np.ndarray:
    """Give each group's value, or MANY where it has several."""
    only = np.empty(groups, np.int64)
    only[group] = values
    only[group[only[group] != values]] = MANY
    return only
