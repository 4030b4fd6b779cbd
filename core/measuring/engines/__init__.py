"""Fast engines. Each takes only the tokenizers, and then only the documents, on which it is exact."""

import threading
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary, finalize

from cachetools import LRUCache

from ...errors import TokenloupeError
from ...formats import Tokenizer
from ...formats.base import wrap_errors
from . import any_pattern, byte_bpe, byte_fallback, few_ranks, marked_bpe, pieces
from .base import Engine

__all__ = ["Engine", "build", "engine_for", "for_small_text"]

REPAID_AFTER_BYTES = 3 << 20  # The reference counts about this much while an engine is built.
KEPT_ENGINES = 6
SPARE_MEMORY_BYTES = 512 << 20


@dataclass
class _Record:
    declined: bool = False
    small: Engine = field(default_factory=few_ranks.FewRanks)
    text_bytes: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


_records: WeakKeyDictionary[Tokenizer, _Record] = WeakKeyDictionary()
_engines: LRUCache[int, Engine] = LRUCache(KEPT_ENGINES)  # By the identity of a record.
_lock = threading.Lock()


def build(tokenizer: Tokenizer) -> Engine | None:
    """Build the fastest engine that suits the tokenizer and is installed, or give None."""
    try:
        with wrap_errors("No fast engine", "The reference counts instead."):
            quickest_first = (byte_bpe, any_pattern, marked_bpe, pieces, byte_fallback)
            return next(filter(None, (module.build(tokenizer) for module in quickest_first)), None)
    except TokenloupeError:
        return None


def engine_for(tokenizer: Tokenizer, text_bytes: int) -> Engine | None:
    """The tokenizer's engine, once this text and those before it are enough to repay building it."""
    with _lock:
        record = _records.setdefault(tokenizer, _Record())
        record.text_bytes += text_bytes
    with record.lock:
        with _lock:
            engine = _engines.get(id(record))
        if engine or record.declined or record.text_bytes < REPAID_AFTER_BYTES or not _has_room():
            return engine
        engine = build(tokenizer)
        record.declined = engine is None
        if engine:
            with _lock:
                _engines[id(record)] = engine
            finalize(record, _engines.pop, id(record), None).atexit = False  # It goes with its tokenizer.
        return engine


def for_small_text(tokenizer: Tokenizer) -> Engine | None:
    """An engine that takes no time to build. It counts one batch in the tokenizer's life."""
    with _lock:
        return _records.setdefault(tokenizer, _Record()).small if few_ranks.suits(tokenizer) else None


def _has_room() -> bool:
    import psutil

    return psutil.virtual_memory().available > SPARE_MEMORY_BYTES
