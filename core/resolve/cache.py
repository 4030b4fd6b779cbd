"""Building tokenizers, with the latest few kept in memory."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from .. import catalog
from ..catalog.tokenizer_files import TokenizerFiles, from_catalog
from ..formats import Tokenizer

if TYPE_CHECKING:
    from ..saved.workspace import Workspace

Key = tuple[str, ...]
_recent: LRUCache[Key, Tokenizer] = LRUCache(10)
_changing = threading.Condition()  # Visitors who want the same tokenizer wait for one load; others don't.


def build(files: TokenizerFiles, *, cache: bool = True) -> Tokenizer:
    """Build a tokenizer. `cache=False` is for a pass over many, which would push out everyone else's."""
    key = ("catalog" if files.entry else files.blueprint.fingerprint, files.name, *files.notes)
    return (_build_and_keep if cache else _build_once)(key, lambda: files)


def build_entry(entry: catalog.Entry, *, cache: bool = True) -> Tokenizer:
    """Build a catalog tokenizer. One that is in memory is returned without reading its file."""
    return (_build_and_keep if cache else _build_once)(("catalog", entry.id), lambda: from_catalog(entry))


def discard(workspace: "Workspace") -> None:
    """Remove a visitor's whole workspace, and drop its tokenizers from memory."""
    for fingerprint in workspace.fingerprints():
        forget(fingerprint)
    workspace.discard()


def forget(fingerprint: str) -> None:
    with _changing:
        for key in [key for key in _recent if key[0] == fingerprint]:
            del _recent[key]


@cached(_recent, lambda key, locate: key, condition=_changing)
def _build_and_keep(key: Key, locate: Callable[[], TokenizerFiles]) -> Tokenizer:
    return locate().build()


def _build_once(key: Key, locate: Callable[[], TokenizerFiles]) -> Tokenizer:
    with _changing:
        found = _recent.get(key)
    return found or locate().build()
