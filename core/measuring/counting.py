"""One tokenizer on one batch: its fast engine for the documents that it takes, the reference for the rest."""

import os
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pyarrow as pa

from ..errors import Cancelled, TokenloupeError
from ..formats import Tokenizer
from ..formats.ranks import RankTokenizer
from ..readers.limits import BATCH_BYTES
from . import seams
from .engines import Engine
from .reference import Counted, Reference, added_up
from .text import Text, text_of

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# The reference libraries take about a hundred times the text's size in memory, and can't be interrupted.
REFERENCE_BYTES = (128 << 10) * min(CORES, 16)
LONG_BYTES = 512 << 10  # A longer document is counted in parts.
_ONE_LONG_PART = threading.Lock()  # A part that could not be cut may take most of the memory that we allow.


class DocumentRefused(TokenloupeError):
    def __init__(self, message: str, index: int) -> None:
        super().__init__(message)
        self.index = index  # In its batch.


class Counting:
    def __init__(
        self,
        tokenizer: Tokenizer,
        engine: Engine | None,
        stop: threading.Event,
        *,
        spare_cores: bool = False,
        special: bool = False,
    ) -> None:
        self._reference, self._engine = Reference(tokenizer, special=special), engine
        self._stop, self._spare_cores = stop, spare_cores
        self._seams = cache(partial(seams.safe_split_points, tokenizer))
        # The other libraries spread a batch over the cores themselves.
        self._threads = min(CORES, 8) if spare_cores and isinstance(tokenizer, RankTokenizer) else 1

    def count(self, text: Text) -> Counted:
        long = text.sizes > LONG_BYTES
        if not long.any():
            return self._uncut(text)
        counts = [self._uncut(text.where(~long))] if not long.all() else []
        for index in np.flatnonzero(long):
            try:
                counts.append(self._in_parts(text.data[text.offsets[index] : text.offsets[index + 1]]))
            except TokenloupeError as error:
                raise DocumentRefused(error.message, int(index)) from error
        return _interleave(counts, long)

    def _in_parts(self, document: memoryview) -> Counted:
        tokenizer = self._reference.tokenizer
        if (points := self._seams()) and self._reference.special:
            points = replace(points, literals={*points.literals, *tokenizer.special_tokens})
        parts = list(seams.parts(document, points, tokenizer))  # A refusal comes before any counting.
        batches = Text(text_of(parts).documents.view(pa.large_string())).slices(BATCH_BYTES)
        total = _concatenate(list(map(self._some_parts, batches)))
        has_unknown = tokenizer.unk_id in np.flatnonzero(total.histogram).tolist()
        garbled = bool(total.garbled) and not has_unknown
        return Counted(
            total.lengths.sum(keepdims=True),
            total.histogram,
            int(total.exact == len(parts)),
            total.shortfall,
            int(total.fast == len(parts)),
            int(garbled),
            total.garbled_characters if garbled else Counter(),
        )

    def _some_parts(self, parts: Text) -> Counted:
        if self._stop.is_set():
            raise Cancelled
        with _ONE_LONG_PART if parts.sizes.max() > LONG_BYTES else nullcontext():
            return self._uncut(parts)

    def _uncut(self, text: Text) -> Counted:
        if self._engine is None or (refused := self._engine.refuses(text)).all():
            return self._slowly(text)
        taken = text.where(~refused) if refused.any() else text
        fast, handed_back = self._engine.count(taken, self._reference, spare_cores=self._spare_cores)
        refused[~refused] = handed_back
        return _interleave([fast, self._slowly(text.where(refused))], refused) if refused.any() else fast

    def _slowly(self, text: Text) -> Counted:
        slices = list(text.slices(REFERENCE_BYTES))
        if self._threads == 1 or len(slices) == 1:
            return _concatenate(list(map(self._slice, slices)))
        with ThreadPoolExecutor(self._threads) as pool:
            return _concatenate(list(pool.map(self._slice, slices)))

    def _slice(self, text: Text) -> Counted:
        if self._stop.is_set():
            raise Cancelled
        return self._reference.count(text)


def _interleave(counts: Sequence[Counted], later: np.ndarray) -> Counted:
    """Put the documents back in order, where those marked in `later` were counted after the others."""
    total = _concatenate(counts)
    total.lengths[np.argsort(later, kind="stable")] = total.lengths.copy()
    return total


def _concatenate(counts: Sequence[Counted]) -> Counted:
    histogram = np.zeros(max(len(counted.histogram) for counted in counts), np.int64)
    for counted in counts:
        histogram[: len(counted.histogram)] += counted.histogram
    return Counted(
        np.concatenate([counted.lengths for counted in counts]),
        histogram,
        sum(counted.exact for counted in counts),
        added_up(counted.shortfall for counted in counts),
        sum(counted.fast for counted in counts),
        sum(counted.garbled for counted in counts),
        added_up(counted.garbled_characters for counted in counts),
    )
