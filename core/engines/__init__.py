"""Fast engines. Each takes only the tokenizers, and then only the documents, on which it is exact."""

import threading
from dataclasses import dataclass, field
from time import monotonic
from weakref import WeakKeyDictionary

from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..formats.base import refusing
from . import byte_bpe, byte_fallback, pieces
from .base import Engine

__all__ = ["Engine", "build", "engine_for"]

REPAID_AFTER_BYTES = 3 << 20  # The reference counts about this much while an engine is built.
KEPT_ENGINES = 6
SPARE_MEMORY_BYTES = 512 << 20


@dataclass
class _Record:
    engine: Engine | None = None
    tried: bool = False
    text_bytes: int = 0
    used_at: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


_records: WeakKeyDictionary[Tokenizer, _Record] = WeakKeyDictionary()
_lock = threading.Lock()


def build(tokenizer: Tokenizer) -> Engine | None:
    """None where no engine suits the tokenizer, or its library is absent or declines the vocabulary."""
    try:
        with refusing("No fast engine", "The reference counts instead."):
            return byte_bpe.build(tokenizer) or pieces.build(tokenizer) or byte_fallback.build(tokenizer)
    except TokenloupeError:
        return None


def engine_for(tokenizer: Tokenizer, text_bytes: int) -> Engine | None:
    """The tokenizer's engine, once this text and those before it are enough to repay building it."""
    with _lock:
        record = _records.setdefault(tokenizer, _Record())
        record.text_bytes += text_bytes
        record.used_at = monotonic()
    with record.lock:
        if not record.tried and record.text_bytes >= REPAID_AFTER_BYTES and _has_room():
            record.engine, record.tried = build(tokenizer), True
    with _lock:
        built = sorted((item for item in _records.items() if item[1].engine), key=lambda i: i[1].used_at)
        for stale, _ in built[:-KEPT_ENGINES]:
            del _records[stale]
    return record.engine


def _has_room() -> bool:
    import psutil

    return psutil.virtual_memory().available > SPARE_MEMORY_BYTES
