"""One tokenizer on one batch: its fast engine for the documents that it takes, the reference for the rest."""

import os
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..engines import Engine
from ..errors import Cancelled
from ..formats import Tokenizer
from ..formats.ranks import RankTokenizer
from .reference import Counted, Reference
from .text import Text

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# The reference libraries take about a hundred times the text's size in memory, and can't be interrupted.
REFERENCE_BYTES = (128 << 10) * min(CORES, 16)


class Counting:
    def __init__(
        self, tokenizer: Tokenizer, engine: Engine | None, stop: threading.Event, *, spare_cores: bool = False
    ) -> None:
        self._reference, self._engine = Reference(tokenizer), engine
        self._stop, self._spare_cores = stop, spare_cores
        # The other libraries spread a batch over the cores themselves.
        self._threads = min(CORES, 8) if spare_cores and isinstance(tokenizer, RankTokenizer) else 1

    def count(self, text: Text) -> Counted:
        if self._engine is None or (refused := self._engine.refuses(text)).all():
            return self._slowly(text)
        taken = text.where(~refused) if refused.any() else text
        fast, handed_back = self._engine.count(taken, self._reference, spare_cores=self._spare_cores)
        refused[~refused] = handed_back
        if not refused.any():
            return fast
        both = _concatenated([fast, self._slowly(text.where(refused))])
        both.lengths[np.argsort(refused, kind="stable")] = both.lengths.copy()
        return both

    def _slowly(self, text: Text) -> Counted:
        slices = list(text.slices(REFERENCE_BYTES))
        if self._threads == 1 or len(slices) == 1:
            return _concatenated(list(map(self._slice, slices)))
        with ThreadPoolExecutor(self._threads) as pool:
            return _concatenated(list(pool.map(self._slice, slices)))

    def _slice(self, text: Text) -> Counted:
        if self._stop.is_set():
            raise Cancelled
        return self._reference.count(text)


def _concatenated(counts: Sequence[Counted]) -> Counted:
    histogram = np.zeros(max(len(counted.histogram) for counted in counts), np.int64)
    shortfall: Counter[str] = Counter()
    for counted in counts:
        histogram[: len(counted.histogram)] += counted.histogram
        shortfall.update(counted.shortfall)
    lengths = np.concatenate([counted.lengths for counted in counts])
    return Counted(lengths, histogram, sum(c.exact for c in counts), shortfall, sum(c.fast for c in counts))
