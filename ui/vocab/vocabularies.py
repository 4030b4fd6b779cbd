"""The vocabularies that this visitor can see, their names, and their per-token tables."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from core.errors import TokenloupeError
from core.formats import Tokenizer
from core.progress import step
from core.store.snapshot import Snapshot
from core.text import markup
from core.text.messages import catalog_text, listed, prefix
from core.vocab.table import ensure_table, is_whole, table_path

from ..parts import cache, names
from ..parts.pickers import Pick
from ..shell import notices, page, running, session
from ..shell.language import local, tr
from ..url import links

T = TypeVar("T")
STARTERS = ("llama3", "llama4", "mistral-tekken", "mistral-v1")
"""These come with packages, so a view of many tokenizers has content with no network."""

# Of catalog entries that have been loaded: the store has no fingerprint for one that is not measured.
_FINGERPRINTS: dict[str, str] = {}
_TURNS = threading.BoundedSemaphore(2)
_KEPT_LOADED = 6  # A pass over more would push out the tokenizers that other visitors use.


class Vocabularies:
    """Its methods take a catalog id or a saved name."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.mine, self._notes, self._stored = _columns(snapshot)
        self.names = dict(names.tokenizer_labels(snapshot))
        self.missing: list[str] = []  # Those that a view of all has to leave out.
        self._picks: dict[str, list[Pick]] = {}

    @property
    def everyone(self) -> list[str]:
        """Those that are measured or saved."""
        return [id_ for id_, fingerprint in self._stored.items() if fingerprint or id_ in STARTERS]

    def name_as(self, picks: Iterable[Pick]) -> None:
        """Call these tokenizers by the names that were typed for them, from here on."""
        for pick in picks:
            if pick not in (same := self._picks.setdefault(pick.tokenizer, [])):
                same.append(pick)
            self.names[pick.tokenizer] = " / ".join(each.title for each in same)

    def typed_name(self, id_: str) -> str:
        """Return the name for a link or a file."""
        return self._picks[id_][0].name if id_ in self._picks else id_

    def marked_name(self, id_: str) -> str:
        """Return its name, with * where it has a note. `show_notes` then gives the note."""
        return self.names[id_] + self.mark(id_)

    def mark(self, id_: str) -> str:
        return " *" if self._notes[id_] else ""

    def note(self, id_: str) -> str:
        return self._notes[id_] and local(prefix(self.names[id_], catalog_text(self._notes[id_])))

    def show_notes(self, ids: Iterable[str]) -> None:
        notices.caption(*(f"* {self.note(id_)}" for id_ in dict.fromkeys(ids) if self._notes[id_]))

    def offer_missing(self) -> None:
        if not self.missing:
            return
        with page.row("center"):
            absent = listed([self.names[id_] for id_ in self.missing], 6)
            st.caption(
                markup.markdown(tr("Left out until they are fetched: {names}.", names=absent)),
                width="stretch",
            )
            pressed = st.button(
                tr("Fetch these {count}", count=len(self.missing)), icon=":material/download:"
            )
        if pressed and len(self.tables(self.missing)) == len(self.missing):
            links.update(skip=None)
            st.rerun()

    def tokenizer(self, id_: str) -> Tokenizer:
        with st.spinner(markup.markdown(tr("Loading {name}", name=self.names[id_]))):
            return self._load(id_)

    def ready(self, ids: Iterable[str]) -> dict[str, Path]:
        """Find the tables that exist already."""
        paths = {id_: table_path(self._fingerprint(id_)) for id_ in ids}
        return {id_: path for id_, path in paths.items() if is_whole(path)}

    def table(self, id_: str) -> Path:
        """Build it on first use, with progress. One that exists is found without loading its tokenizer."""
        if found := self.ready([id_]):
            return found[id_]
        label = tr("Reading the vocabulary of {name}. This is done once.", name=self.names[id_])
        with running.progress_bar() as report:
            report(label, 0, 1)
            return ensure_table(self._load(id_), step(report, label, 1, 4, 5))

    def tables(self, ids: Sequence[str]) -> dict[str, Path]:
        """Get several tables. One that fails is named and left out."""
        ready = self.ready(ids)
        missing = [id_ for id_ in dict.fromkeys(ids) if id_ not in ready]
        ready |= self._each(missing, lambda id_: in_turn(lambda: ensure_table(self._load(id_, keep=False))))
        return {id_: ready[id_] for id_ in ids if id_ in ready}

    def ask(
        self, id_: str, question: tuple[object, ...], work: Callable[[Tokenizer], T], keep: bool = True
    ) -> T:
        """Return the result of `work`. It is remembered, so only a new `question` loads the tokenizer."""
        fingerprint = self._fingerprint(id_) or self._load(id_).blueprint.fingerprint
        return _remember(fingerprint, question, lambda: work(self._load(id_, keep=keep)))

    def ask_each(
        self, ids: Sequence[str], question: tuple[object, ...], work: Callable[[Tokenizer], T]
    ) -> dict[str, T]:
        return self._each(ids, partial(self.ask, question=question, work=work, keep=len(ids) <= _KEPT_LOADED))

    def _each(self, ids: Sequence[str], work: Callable[[str], T]) -> dict[str, T]:
        results, failures = {}, {}
        with running.progress_bar() as report:
            for done, id_ in enumerate(ids):
                said = tr(
                    "Reading {name}, {number} of {count}",
                    name=self.names[id_],
                    number=done + 1,
                    count=len(ids),
                )
                report(said, done, len(ids))
                try:
                    results[id_] = work(id_)
                except TokenloupeError as error:
                    failures[self.names[id_]] = error.message
        if failures:
            said = tr(
                "Left out {names}. {cause}", names=listed(failures, 8), cause=next(iter(failures.values()))
            )
            notices.error(said)
        return results

    def _fingerprint(self, id_: str) -> str:
        return self._stored[id_] if id_ in self.mine else _FINGERPRINTS.get(id_) or self._stored[id_]

    def _load(self, id_: str, *, keep: bool = True) -> Tokenizer:
        tokenizer = session.tokenizer(id_, cache=keep)
        if id_ not in self.mine:
            _FINGERPRINTS[id_] = tokenizer.blueprint.fingerprint
        return tokenizer


def in_turn(work: Callable[[], T]) -> T:
    """Do work that holds hundreds of megabytes, so that memory doesn't grow with the visitors."""
    with _TURNS:
        return work()


@cache.keep
def _columns(snapshot: Snapshot) -> tuple[list[str], dict[str, str], dict[str, str]]:
    """Return the user's own ids, each tokenizer's note, and each one's fingerprint."""
    frame = snapshot.tokenizers.sort_values("mine", ascending=False, kind="stable").set_index("tokenizer")
    return (
        frame.index[frame.mine].tolist(),
        frame.note.fillna("").to_dict(),
        frame.fingerprint.fillna("").to_dict(),
    )


@st.cache_data(max_entries=800, show_spinner=False)
def _remember(fingerprint: str, question: tuple[object, ...], _work: Callable[[], Any]) -> Any:
    return in_turn(_work)
