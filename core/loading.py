"""From whatever names a tokenizer to the loaded tokenizer, through a bounded cache."""

import os
import re
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import catalog, catalog_files, formats, locating
from .errors import TokenloupeError
from .formats import Blueprint, Settings, Tokenizer

if TYPE_CHECKING:
    from .workspace import Workspace

CACHED_TOKENIZERS = 10
HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
FILE_SUFFIXES = (".json", ".model", ".txt", ".tiktoken", ".gguf", ".proto")


@dataclass(frozen=True)
class Located:
    """A tokenizer's files and where they came from, before the cost of loading them."""

    name: str
    blueprint: Blueprint
    entry: catalog.Entry | None = None
    revision: str | None = None
    source: str | None = None


_cache: OrderedDict[tuple[str, str], Tokenizer] = OrderedDict()
_loading: dict[tuple[str, str], threading.Lock] = {}
_lock = threading.Lock()


def load(tokenizer: str | os.PathLike[str], **settings: Any) -> Tokenizer:
    """Load a catalog id, a model's name, a saved tokenizer, a Hub id, a file or a folder.

    Keyword arguments say what a file leaves open: `pattern` and `special_tokens` for a rank file,
    `lowercase` for a vocab.txt, `pre_tokenizer` for a GGUF model.
    """
    return build(locate(tokenizer, Settings(**settings)))


def locate(spec: str | os.PathLike[str], settings: Settings | None = None) -> Located:
    name, settings = os.fspath(spec), settings or Settings()
    if isinstance(spec, str) and (entry := catalog.find_tokenizer(name)):
        return from_catalog(entry)
    path = Path(os.path.expanduser(name))
    if name.strip() and os.path.exists(path):
        return Located(name, locating.from_path(path, settings))
    from .workspace import Workspace

    workspace = Workspace()
    saved = workspace.tokenizer_names()
    if name in saved:
        return workspace.locate(name)
    if isinstance(spec, str) and HUB_ID.fullmatch(name) and not name.endswith(FILE_SUFFIXES):
        try:
            return from_hub(name, settings)
        except TokenloupeError as error:
            repos = [model.hub for entry in catalog.tokenizers().values() for model in entry.models]
            error.args = (f"{error}{catalog.suggestion(name, repos, cutoff=0.85)}",)
            raise
    raise TokenloupeError(
        f"No tokenizer, file or folder is called {name!r}."
        f"{catalog.suggestion(name, [*catalog.tokenizer_names(), *saved])} `tokenloupe list` shows them."
    )


def origin(tokenizer: Tokenizer) -> Located:
    """The origin of a tokenizer that is already loaded."""
    entry = catalog.tokenizers().get(tokenizer.name)
    return from_catalog(entry) if entry else Located(tokenizer.name, tokenizer.blueprint)


def from_catalog(entry: catalog.Entry) -> Located:
    blueprint, revision = catalog_files.blueprint(entry)
    return Located(entry.id, blueprint, entry, revision, entry.source)


def from_hub(repo: str, settings: Settings) -> Located:
    blueprint, revision = locating.from_hub(repo, settings)
    return Located(repo, blueprint, None, revision, f"https://huggingface.co/{repo}")


def locate_known(name: str, workspace: "Workspace") -> Located:
    entry = catalog.tokenizers().get(name)
    return from_catalog(entry) if entry else workspace.locate(name)


def load_known(name: str, workspace: "Workspace", *, keep: bool = True) -> Tokenizer:
    """Load a catalog id or a saved name, and nothing else: safe for a name that came in a link."""
    if entry := catalog.tokenizers().get(name):
        return _cached(("catalog", name), lambda: _built(from_catalog(entry)), keep)
    return build(workspace.locate(name), keep=keep)


def build(located: Located, *, keep: bool = True) -> Tokenizer:
    """`keep=False` is for a pass over many tokenizers, which would push everyone else's out of the cache."""
    key = ("catalog", located.name) if located.entry else (located.blueprint.fingerprint, located.name)
    return _cached(key, lambda: _built(located), keep)


def forget(fingerprint: str) -> None:
    with _lock:
        for key in [key for key in _cache if key[0] == fingerprint]:
            del _cache[key]


def _built(located: Located) -> Tokenizer:
    tokenizer = formats.build(located.blueprint)
    tokenizer.name = located.name
    if entry := located.entry:
        tokenizer.notes += [entry.note] if entry.note else []
        if not entry.pinned:
            tokenizer.notes.append(
                f"Unpinned: taken from the main branch of {entry.hub}, at {located.revision}."
            )
    return tokenizer


def _cached(key: tuple[str, str], make: Callable[[], Tokenizer], keep: bool) -> Tokenizer:
    with _lock:
        gate = _loading.setdefault(key, threading.Lock())
    try:
        with gate:  # Visitors who want the same tokenizer wait for one load; others don't wait.
            with _lock:
                if key in _cache:
                    _cache.move_to_end(key)
                    return _cache[key]
            tokenizer = make()
            with _lock:
                if keep:
                    _cache[key] = tokenizer
                while len(_cache) > CACHED_TOKENIZERS:
                    _cache.popitem(last=False)
            return tokenizer
    finally:
        with _lock:
            _loading.pop(key, None)
