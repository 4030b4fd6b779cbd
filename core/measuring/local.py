"""Measuring on this machine. The calling thread reads, and each tokenizer counts in threads of its own."""

import hashlib
import math
import threading
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import Literal, NamedTuple

import numpy as np

from .. import readers
from ..errors import Cancelled, TokenloupeError
from ..formats import Tokenizer
from ..progress import Progress, silent, step
from ..readers import Batch
from ..readers.streams import lines_before
from ..text.messages import prefix, say
from . import engines
from .counting import CORES, Counting, DocumentRefused
from .reference import Counted
from .results import Measurement, summarise
from .sources import Part, Source, batches
from .tally import Tally
from .text import Text

EngineChoice = Literal["auto", "reference"]
# Gives each part's tally in order, from the parts and their size in all. It reports that many bytes as done.
Runner = Callable[[Iterable[Part], int, Progress], Generator[Tally, None, None]]

WIDEST_LANE = 8
POLL_SECONDS = 0.2


def measure_source(
    source: Source,
    tokenizers: Sequence[Tokenizer],
    *,
    engine: EngineChoice = "auto",
    progress: Progress = silent,
) -> Measurement:
    """Read the source once for all tokenizers. `progress` counts the source's bytes."""
    with Local(tokenizers, engine) as runner:
        return measure_with(runner, source, tokenizers, progress)


def measure_with(
    runner: Runner, source: Source, tokenizers: Sequence[Tokenizer], progress: Progress
) -> Measurement:
    total = Tally(len(tokenizers))
    watch = step(progress, source.name, 0, source.size, source.size)
    with closing(runner(source.parts, source.size, watch)) as tallies:
        for tally in tallies:
            total.append(tally)
    return summarise(source, tokenizers, total)


class _Pending(NamedTuple):
    """A batch that is being counted, or with none, the end of a part."""

    tally: Tally
    start: int  # In bytes of the source.
    end: int
    batch: Batch | None = None
    counts: Sequence[Future[Counted]] = ()
    part: Part | None = None

    def place(self, index: int) -> str:
        """Name the file and the line of a document of the batch."""
        assert self.batch
        line = int(self.batch.lines[index])
        part = self.part
        if isinstance(part, readers.Part) and not part.places:  # Its lines count from its own start.
            line += lines_before(part)
        return say("{file}, line {line:,}", file=self.batch.files[index], line=line)


class Local:
    """A `Runner` for this machine. `expected_bytes` is the text to come, if it is more than one call's.

    `each` gets every batch in order, with each tokenizer's count of tokens in each of its documents.
    With `special`, special tokens in the text are read, which only the makers' libraries do.
    """

    def __init__(
        self,
        tokenizers: Sequence[Tokenizer],
        engine: EngineChoice,
        expected_bytes: int = 0,
        *,
        each: Callable[[Batch, list[np.ndarray]], None] | None = None,
        special: bool = False,
    ) -> None:
        self._stop, self._expected_bytes, self._each = threading.Event(), expected_bytes, each
        turns = threading.Semaphore(CORES + 1)  # Memory follows the number of cores, and not of tokenizers.
        width = min(math.ceil(CORES / max(len(tokenizers), 1)), WIDEST_LANE)
        self._batches_ahead = width + 2
        self._lanes = [
            _Lane(t, engine == "auto" and not special, special, width, turns, self._stop) for t in tokenizers
        ]

    def __enter__(self) -> "Local":
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        for lane in self._lanes:
            lane.close()

    def __call__(self, parts: Iterable[Part], size: int, progress: Progress) -> Generator[Tally, None, None]:
        expected, self._expected_bytes, done = max(size, self._expected_bytes), 0, 0
        for lane in self._lanes:
            lane.prepare(expected)
        ahead: deque[_Pending] = deque()
        for part in parts:
            tally = Tally(len(self._lanes))
            content, sizes = hashlib.sha256(), hashlib.sha256()
            for batch in batches(part):
                text = Text(batch.documents)
                tally.text.add(batch, text)
                content.update(text.data)
                sizes.update(text.sizes.astype("<i8").tobytes())
                counts = [lane.count(text) for lane in self._lanes if len(text)]
                ahead.append(_Pending(tally, done, done := done + batch.consumed, batch, counts, part))
                yield from self._catch_up(ahead, progress, size)
            tally.text.digest = content.digest() + sizes.digest()
            ahead.append(_Pending(tally, done, done))
            yield from self._catch_up(ahead, progress, size)
        while ahead:
            yield from self._collect(ahead.popleft(), progress, size)

    def _catch_up(
        self, ahead: deque[_Pending], progress: Progress, size: int
    ) -> Generator[Tally, None, None]:
        """Wait until only a few batches, and only a few parts, are in hand."""
        while max(Counter(step.batch is None for step in ahead).values()) > self._batches_ahead:
            yield from self._collect(ahead.popleft(), progress, size)

    def _collect(self, step: _Pending, progress: Progress, size: int) -> Generator[Tally, None, None]:
        while wait(step.counts, POLL_SECONDS).not_done:
            progress(say("Counting"), step.start, size)  # A chance to cancel.
        try:
            counts = [count.result() for count in step.counts]
        except DocumentRefused as error:
            raise TokenloupeError(prefix(step.place(error.index), error.message)) from error
        for tokens, counted in zip(step.tally.tokens, counts, strict=False):
            tokens.add(counted)
        if step.end > step.start:
            progress(say("Counting"), min(step.end, size), size)
        if step.batch is None:
            yield step.tally
        elif counts and self._each:
            self._each(step.batch, [counted.lengths for counted in counts])


class _Lane:
    """One tokenizer's threads, `width` of them, each of which counts a batch at a time."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        fast: bool,
        special: bool,
        width: int,
        turns: threading.Semaphore,
        stop: threading.Event,
    ) -> None:
        self._threads = ThreadPoolExecutor(width, "tokenloupe-count")
        self._tokenizer, self._turns, self._stop, self._spare = tokenizer, turns, stop, width > 1
        self._wants_engine = fast
        self._counting = Counting(tokenizer, None, stop, spare_cores=self._spare, special=special)

    def prepare(self, size: int) -> None:
        """Get an engine for the batches that follow, if that much text repays one."""
        self._prepared = self._threads.submit(self._prepare, size)

    def count(self, text: Text) -> Future[Counted]:
        return self._threads.submit(self._count, text, self._prepared)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _prepare(self, size: int) -> None:
        with self._turns:
            if not self._wants_engine or self._stop.is_set():
                return
            engine = engines.engine_for(self._tokenizer, size)
            self._wants_engine = engine is None
            if engine := engine or engines.for_small_text(self._tokenizer):
                self._counting = Counting(self._tokenizer, engine, self._stop, spare_cores=self._spare)

    def _count(self, text: Text, prepared: Future[None]) -> Counted:
        prepared.result()
        with self._turns:
            if self._stop.is_set():
                raise Cancelled
            return self._counting.count(text)
