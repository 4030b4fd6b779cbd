"""Measuring on this machine. The calling thread reads, and each tokenizer counts in a thread of its own."""

import hashlib
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import Literal, NamedTuple

from .. import engines
from ..formats import Tokenizer
from ..progress import Progress, silent
from .counting import CORES, Counting
from .results import Measurement, summarise
from .sources import Part, Source, batches
from .tally import Tally, TokenTally
from .text import Text

Engine = Literal["auto", "reference"]
# Called with the bytes done since the last call, also now and then with none. It may raise to stop the work.
Advance = Callable[[int], None]
# Gives each part's tally in order, from the parts, their size in all and an `Advance`.
Runner = Callable[[Iterable[Part], int, Advance], Generator[Tally, None, None]]

BATCHES_AHEAD = 3
POLL_SECONDS = 0.2


def measure_source(
    source: Source, tokenizers: Sequence[Tokenizer], *, engine: Engine = "auto", progress: Progress = silent
) -> Measurement:
    """Read the source once for all tokenizers. `progress` counts the source's bytes."""
    with Local(tokenizers, engine) as runner:
        return measure_with(runner, source, tokenizers, progress)


def measure_with(
    runner: Runner, source: Source, tokenizers: Sequence[Tokenizer], progress: Progress
) -> Measurement:
    total = Tally(len(tokenizers))
    with closing(runner(source.parts, source.size, advancing(progress, source.size))) as tallies:
        for tally in tallies:
            total.append(tally)
    return summarise(source, tokenizers, total)


def advancing(progress: Progress, size: int) -> Advance:
    done = 0

    def advance(consumed: int) -> None:
        nonlocal done
        done += consumed
        progress(min(done, size), size)

    return advance


class _Step(NamedTuple):
    counts: list[Future[None]]
    consumed: int
    finishes: Tally | None = None


class Local:
    """A `Runner` for this machine. `expected_bytes` is the text to come, if it is more than one call's."""

    def __init__(self, tokenizers: Sequence[Tokenizer], engine: Engine, expected_bytes: int = 0) -> None:
        self._stop, self._expected_bytes = threading.Event(), expected_bytes
        turns = threading.Semaphore(CORES + 1)  # Memory follows the number of cores, and not of tokenizers.
        spare_cores = len(tokenizers) < CORES
        self._lanes = [_Lane(t, engine == "auto", turns, self._stop, spare_cores) for t in tokenizers]

    def __enter__(self) -> "Local":
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        for lane in self._lanes:
            lane.thread.shutdown(wait=False, cancel_futures=True)

    def __call__(self, parts: Iterable[Part], size: int, advance: Advance) -> Generator[Tally, None, None]:
        size, self._expected_bytes = max(size, self._expected_bytes), 0
        ahead = deque([_Step([lane.thread.submit(lane.prepare, size) for lane in self._lanes], 0)])
        for part in parts:
            tally = Tally(len(self._lanes))
            content, sizes = hashlib.sha256(), hashlib.sha256()
            for batch in batches(part):
                text = Text(batch.documents)
                tally.text.add(batch, text)
                content.update(text.data)
                sizes.update(text.sizes.astype("<i8").tobytes())
                lanes = zip(self._lanes, tally.tokens, strict=True)
                counts = [lane.thread.submit(lane.add, text, tokens) for lane, tokens in lanes if len(text)]
                ahead.append(_Step(counts, batch.consumed))
                yield from _collect(ahead, BATCHES_AHEAD, advance)
            tally.text.digest = content.digest() + sizes.digest()
            ahead.append(_Step([], 0, tally))
        yield from _collect(ahead, 0, advance)


def _collect(ahead: deque[_Step], leave: int, advance: Advance) -> Generator[Tally, None, None]:
    while len(ahead) > leave:
        step = ahead.popleft()
        while wait(step.counts, POLL_SECONDS).not_done:
            advance(0)
        for count in step.counts:
            count.result()
        if step.consumed:
            advance(step.consumed)
        if step.finishes:
            yield step.finishes


class _Lane:
    """One tokenizer's thread, which takes batches in order."""

    def __init__(
        self, tokenizer: Tokenizer, fast: bool, turns: threading.Semaphore, stop: threading.Event, spare: bool
    ) -> None:
        self.thread = ThreadPoolExecutor(1, "tokenloupe-count")
        self._tokenizer, self._turns, self._stop, self._spare = tokenizer, turns, stop, spare
        self._wants_engine = fast
        self._counting = Counting(tokenizer, None, stop, spare_cores=spare)

    def prepare(self, size: int) -> None:
        with self._turns:
            wanted = self._wants_engine and not self._stop.is_set()
            if wanted and (engine := engines.engine_for(self._tokenizer, size)):
                self._counting = Counting(self._tokenizer, engine, self._stop, spare_cores=self._spare)
                self._wants_engine = False

    def add(self, text: Text, tokens: TokenTally) -> None:
        with self._turns:
            if not self._stop.is_set():
                tokens.add(self._counting.count(text))
