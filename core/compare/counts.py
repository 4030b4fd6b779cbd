"""Count one text with many tokenizers, loading each at most once for it."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

from .. import fidelity
from ..formats import Tokenizer

_REMEMBERED = 4000


class Count(NamedTuple):
    tokens: int
    bos_eos: int
    fidelity: str
    lost_share: float
    note: str


_counts: OrderedDict[tuple[str, str, bool], Count] = OrderedDict()
_lock = threading.Lock()
_one_at_a_time = threading.Lock()  # A tokenizer takes up to hundreds of megabytes, however many ask.


def count(identity: str, load: Callable[[], Tokenizer], text: str, digest: str, special: bool) -> Count:
    """`identity` is a catalog id or a fingerprint, and `digest` the text's hash. No text is kept."""
    key = (identity, digest, special)
    if (known := _recall(key)) is not None:
        return known
    with _one_at_a_time:
        found = _recall(key) or _count(load(), text, special)
        with _lock:
            _counts[key] = found
            if len(_counts) > _REMEMBERED:
                _counts.popitem(last=False)
    return found


def _recall(key: tuple[str, str, bool]) -> Count | None:
    with _lock:
        return _counts.get(key)


def _count(tokenizer: Tokenizer, text: str, special: bool) -> Count:
    ids = tokenizer.encode(text, special=special)
    found = fidelity.check(tokenizer, text, ids)
    return Count(len(ids), tokenizer.bos_eos, found.label, found.lost_share or 0.0, " ".join(tokenizer.notes))
