"""First-use downloads. Each is asked for once, and a slow one holds up nothing else."""

import threading
from contextlib import AbstractContextManager, nullcontext

import streamlit as st

from core import catalog
from core.catalog import tokenizer_files

from . import background
from .background import Task

_running: dict[str, Task] = {}  # Of all visitors.
_lock = threading.Lock()
_IN_BULK = threading.Semaphore(4)


def asked() -> dict[str, Task]:
    """This session's downloads. One that failed stays here until the user asks for it again."""
    return st.session_state.setdefault("compare.downloads", {})


def start(name: str, *, in_bulk: bool = False) -> None:
    """Download a catalog tokenizer, or join the download that is under way."""
    entry = catalog.tokenizers()[name]
    turn: AbstractContextManager[object] = _IN_BULK if in_bulk else nullcontext()

    def download(task: Task) -> None:
        with turn:
            tokenizer_files.blueprint(entry)

    with _lock:
        if name not in _running or _running[name].done():
            _running[name] = background.start(download)
        task = _running[name]
    asked()[name] = task


def note_failure(name: str, error: Exception) -> None:
    """Remember a load that failed, which may have been the download of a damaged file."""
    asked()[name] = Task()
    asked()[name].set_exception(error)
