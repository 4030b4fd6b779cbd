"""Divide sources into text to learn from and text to test on, which share no document."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any, Literal, NamedTuple

from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..measuring import sampling
from ..measuring.sources import Source, batches
from ..measuring.text import Text
from ..progress import Progress, silent, step
from ..readers import UnreadText, to_array
from ..text.messages import advise, listed, prefix, say, say_count
from .alphabet import Alphabet
from .splitting import WordSplitter
from .words import PASSAGE_BYTES, Words, count_words, total

HELD_OUT_ONE_IN = 10
AIMED_BLOCKS = 200
LARGEST_BLOCK_BYTES = 64 << 10
MAX_TEST_BYTES = 16 << 20  # Of each text that is tested on.
TASK_BYTES = 2 << 20
DOCUMENTS_AT_ONCE = 500

Role = Literal["held out", "test", "check"]
# Applies a function to items and gives the results in order: `map`, or the same on a cluster.
Mapper = Callable[[Callable[[Any], Words], Iterable[Any]], Iterable[Words]]


class Weighted(NamedTuple):
    source: Source
    weight: float | None = None


@dataclass(frozen=True)
class Inputs:
    sources: Sequence[Weighted] = ()
    tests: Sequence[Source] = ()  # With none, a tenth of each source is held out.
    checks: Sequence[Source] = ()
    sample: float | None = None
    seed: int = 0

    @property
    def all_sources(self) -> list[Source]:
        return [*(source for source, _ in self.sources), *self.tests, *self.checks]

    @property
    def paths(self) -> list[Path]:
        return [Path(file.path) for source in self.all_sources for file in source.files]


class Trial(NamedTuple):
    name: str
    role: Role
    documents: list[str]


@dataclass(frozen=True)
class Material:
    words: Words
    texts: list[Trial]
    training_bytes: int
    alphabet: Alphabet  # Of the sources and the checks.
    notes: list[str] = field(default_factory=list)

    @property
    def own_texts(self) -> list[Trial]:
        """The held-out and test texts, on which the gain is measured."""
        return [text for text in self.texts if text.role != "check"]


def gather(
    splitter: WordSplitter, inputs: Inputs, progress: Progress = silent, mapper: Mapper = map
) -> Material:
    """Read the sources twice: once to set text aside, and once to count the words of the rest."""
    notes: list[str] = [prefix(source.name, note) for source in inputs.all_sources for note in source.notes]
    progress(say("Setting text aside to test on"), 0, 1)
    tests = [_whole(source, "test", inputs.seed, notes) for source in inputs.tests]
    checks = [_whole(source, "check", inputs.seed, notes) for source in inputs.checks]
    readings = [_Blocks(source, inputs.sample, inputs.seed) for source, _ in inputs.sources]
    held = [] if tests else [reading.hold_out(step(progress, None, 0, 0, 1)) for reading in readings]

    barred = {document for text in tests for document in text.documents}
    unseen = {document for text in held + checks for document in text.documents}
    tables, size = [], sum(reading.source.size for reading in readings)
    for index, reading in enumerate(readings):
        before = sum(earlier.source.size for earlier in readings[:index])
        label = say("Counting the words of {text}", text=reading.source.name)
        watch = step(progress, label, before, reading.source.size, size)
        tasks = _tasks(reading.training_blocks(barred, unseen, watch), index << 40, splitter.dummy_space)
        tables.append(total(mapper(partial(_count, splitter), tasks)))
        reading.check_used(notes)

    sizes = [reading.trained_bytes for reading in readings]
    shares = byte_shares([weight for _, weight in inputs.sources], sizes)
    factors = [share * sum(sizes) / size for share, size in zip(shares, sizes, strict=True)]
    words = total(map(Words.scale_weight, tables, factors))
    if any(weight for _, weight in inputs.sources):
        each = (
            say("{text} {share:.0%}", text=r.source.name, share=s)
            for r, s in zip(readings, shares, strict=True)
        )
        notes.append(say("Shares of the training bytes: {shares}.", shares=listed(each)))
    if words.forgotten:
        notes.append(
            say(
                "The text has more distinct words than are kept, so only the commonest {words:,} count.",
                words=len(words),
            )
        )
    texts = [*tests, *filter(None, (_drop_trained(text, unseen, notes) for text in held + checks))]
    counts = [Counter("".join(text.documents)) for text in held + checks]
    alphabet = Alphabet.of([*counts, *map(Words.character_counts, tables)])
    return Material(words, texts, sum(sizes), alphabet, notes)


def encode_each(tokenizer: Tokenizer, documents: Sequence[str]) -> Iterator[list[Any]]:
    """Yield each document's ids, without holding those of all."""
    for start in range(0, len(documents), DOCUMENTS_AT_ONCE):
        yield from tokenizer.encode_batch(documents[start : start + DOCUMENTS_AT_ONCE])


def byte_shares(weights: Sequence[float | None], sizes: Sequence[int]) -> list[float]:
    """Give each source its share. Unweighted ones divide by size what is left of 1, or else weigh 1."""
    left = 1 - sum(filter(None, weights))
    unweighted = sum(size for weight, size in zip(weights, sizes, strict=True) if weight is None)
    filled = [
        weight or (left * size / unweighted if left > 1e-9 else 1)
        for weight, size in zip(weights, sizes, strict=True)
    ]
    return [weight / sum(filled) for weight in filled]


class _Blocks:
    """A source as numbered blocks of neighbouring documents, the same on every pass."""

    def __init__(self, source: Source, sample: float | None = None, seed: int = 0) -> None:
        self.source, self._sample, self._seed = source, sample, seed
        self._block_bytes = min(_text_bytes(source) * (sample or 1) / AIMED_BLOCKS, LARGEST_BLOCK_BYTES)
        self._held: set[int] = set()
        self.trained_bytes = self._barred = 0
        self.cut_short = False
        self._left_out = UnreadText()  # By the last pass.

    def hold_out(self, progress: Progress) -> Trial:
        documents = self.choose(HELD_OUT_ONE_IN, progress)
        if not self._held:
            raise TokenloupeError(
                advise(
                    say("{text} has too few documents to hold a tenth of them out.", text=self.source.name),
                    say("Give more text, or other text with --test. --unit line cuts a text file finer."),
                    "--test",
                )
            )
        return Trial(self.source.name, "held out", documents)

    def choose(self, one_in: int, progress: Progress) -> list[str]:
        """Take one block of each run of `one_in`, and a random part of those if they are too much to keep."""
        random, size, turn = Random(self._seed), 0, 0
        chosen: list[tuple[float, int, int, list[str]]] = []
        for number, (documents, block_size) in enumerate(self._blocks(progress)):
            turn = turn if number % one_in else random.randrange(one_in)
            if number % one_in == turn:
                heapq.heappush(chosen, (random.random(), number, block_size, documents))
                size += block_size
            while size > MAX_TEST_BYTES and len(chosen) > 1:
                size -= heapq.heappop(chosen)[2]
                self.cut_short = True
        self._held = {number for _, number, _, _ in chosen}
        return [document for *_, documents in sorted(chosen, key=lambda c: c[1]) for document in documents]

    def training_blocks(self, barred: set[str], unseen: set[str], progress: Progress) -> Iterator[list[str]]:
        """Yield the other blocks, less any `barred` document, and take their documents out of `unseen`."""
        for number, (documents, _) in enumerate(self._blocks(progress)):
            if number not in self._held:
                kept = [document for document in documents if document.strip() and document not in barred]
                self._barred += sum(document in barred for document in documents if document.strip())
                self.trained_bytes += sum(len(document.encode()) for document in kept)
                unseen.difference_update(kept)
                yield kept

    def check_used(self, notes: list[str]) -> None:
        name = self.source.name
        notes += self.omissions()
        if not self.trained_bytes and self._barred:
            fact = say(
                "All of {text} is also in the text to test on, which would overstate the gain.", text=name
            )
            raise TokenloupeError(advise(fact, say("Give --test other text, or leave it out."), "--test"))
        if not self.trained_bytes:
            raise TokenloupeError(
                say("{text} leaves no text to learn from. Give a source with more documents.", text=name)
            )
        if self._barred:
            notes.append(
                say_count(
                    "{text}: {count:,} document was not trained on, as it is tested on too.",
                    "{text}: {count:,} documents were not trained on, as they are tested on too.",
                    self._barred,
                    text=name,
                )
            )

    def _blocks(self, progress: Progress) -> Iterator[tuple[list[str], int]]:
        expected = self.source.size * (self._sample or 1)
        block: list[str] = []
        size = done = 0
        strata = sampling.strata(self.source.parts, self._sample or 1, self._seed, progress)
        self._left_out = UnreadText()
        for batch in (batch for stratum in strata for part in stratum.chosen for batch in batches(part)):
            progress(say("Reading {text}", text=self.source.name), min(done, expected), expected)
            done += batch.consumed
            self._left_out += batch.left_out
            for document in batch.documents.to_pylist():
                block.append(document)
                size += len(document.encode())
                if size > self._block_bytes:
                    yield block, size
                    block, size = [], 0
        if block:
            yield block, size
        self._left_out = sum((stratum.left_out for stratum in strata), self._left_out)

    def omissions(self) -> list[str]:
        return [prefix(self.source.name, note) for note in self._left_out.notes()]


def _text_bytes(source: Source) -> int:
    """Measure the text's bytes, however it was saved. Past the largest blocks, it is an estimate."""
    size = 0
    for batch in chain.from_iterable(map(batches, source.parts)):
        size += len(Text(batch.documents).data)
        if size >= AIMED_BLOCKS * LARGEST_BLOCK_BYTES:
            return max(size, source.size)
    return size


def _whole(source: Source, role: Role, seed: int, notes: list[str]) -> Trial:
    reading = _Blocks(source, seed=seed)
    documents = reading.choose(1, silent)
    if not any(map(str.strip, documents)):
        raise TokenloupeError(
            say("{text} has no text to test on: every line or cell is blank.", text=source.name)
        )
    notes += reading.omissions()
    if reading.cut_short:
        notes.append(
            say(
                "{text}: a seeded {size} MiB of it was tested on.",
                text=source.name,
                size=MAX_TEST_BYTES >> 20,
            )
        )
    return Trial(source.name, role, documents)


def _drop_trained(text: Trial, unseen: set[str], notes: list[str]) -> Trial | None:
    kept = [document for document in text.documents if document in unseen]
    if not any(map(str.strip, kept)):
        notes.append(
            say(
                "{text} has no row, as every document to test on is in the training text too.", text=text.name
            )
        )
        return None
    if copies := len(text.documents) - len(kept):
        notes.append(
            say_count(
                "{text}: {count:,} document was not tested on, as the training text has it too.",
                "{text}: {count:,} documents were not tested on, as the training text has them too.",
                copies,
                text=text.name,
            )
        )
    return text._replace(documents=kept)


def _tasks(blocks: Iterable[list[str]], first_passage: int, dummy_space: bool) -> Iterator[tuple[Any, int]]:
    waiting: list[str] = []
    size = 0
    for block in chain(blocks, [None]):
        waiting += [" " + document if dummy_space else document for document in block or ()]
        size += sum(map(len, block or ()))
        if waiting and (block is None or size > TASK_BYTES):
            documents = to_array(waiting)
            yield documents, first_passage
            first_passage += documents.nbytes // PASSAGE_BYTES + 1
            waiting, size = [], 0


def _count(splitter: WordSplitter, task: tuple[Any, int]) -> Words:
    return count_words(splitter, *task)
