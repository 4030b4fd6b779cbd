"""First-use downloads. Each is asked for once, and a slow one holds up nothing else."""

import threading
from contextlib import AbstractContextManager, nullcontext

import streamlit as st

from core import catalog
from core.catalog import tokenizer_files
from core.jobs.workers import RunningJob

from ..shell import running

_under_way: dict[str, RunningJob] = {}  # Of all visitors.
_lock = threading.Lock()
_IN_BULK = threading.Semaphore(4)


def of_session() -> dict[str, RunningJob]:
    """This session's downloads. One that failed stays here until the user asks for it again."""
    return st.session_state.setdefault("compare.downloads", {})


def start(id_: str, *, in_bulk: bool = False) -> None:
    """Download a catalog tokenizer, or join the download that is under way."""
    entry = catalog.tokenizers()[id_]
    turn: AbstractContextManager[object] = _IN_BULK if in_bulk else nullcontext()

    def download(progress: object) -> None:
        with turn:
            tokenizer_files.blueprint(entry)

    with _lock:
        if id_ not in _under_way or not _under_way[id_].running:
            _under_way[id_] = running.start_here(download)
        of_session()[id_] = _under_way[id_]
