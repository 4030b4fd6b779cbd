"""The chosen tokenizers, and their cuts of the text."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

import streamlit as st

from core.compare.cut import Cut, check_size, cut
from core.formats import Tokenizer

from .. import page, session
from .. import text as literal
from . import editor

T = TypeVar("T")
MAX_TOKENIZERS = 8


class Row(NamedTuple):
    tokenizer: Tokenizer
    cut: Cut


def load(names: Sequence[str]) -> list[Tokenizer]:
    """Those that load. Each of the others gets a message."""
    loaded = []
    with st.spinner("Loading…" if all(map(session.is_here, names)) else "Downloading…"):
        for name in names:
            with page.guard(name):
                loaded.append(session.tokenizer(name))
    return loaded


def notes(tokenizers: Sequence[Tokenizer]) -> None:
    for tokenizer in tokenizers:
        if tokenizer.notes:
            said = literal.markdown(" ".join(tokenizer.notes))
            st.caption(f":material/info: **{literal.markdown(tokenizer.name)}**: {said}")


def rows(text: str, tokenizers: Sequence[Tokenizer], special: bool) -> list[Row]:
    """The cuts are kept for this visitor until the text changes, so that turning a page counts nothing."""
    check_size(len(text.encode()))
    kept: dict[str, Cut] = remembered("cuts", (text, special), dict)
    for fingerprint in kept.keys() - {tokenizer.blueprint.fingerprint for tokenizer in tokenizers}:
        del kept[fingerprint]
    found = []
    with st.spinner("Counting…"):
        for tokenizer in tokenizers:
            fingerprint = tokenizer.blueprint.fingerprint
            with page.guard(tokenizer.name):
                if fingerprint not in kept:
                    editor.yield_to_typing()
                    kept[fingerprint] = cut(tokenizer, text, special=special)
                found.append(Row(tokenizer, kept[fingerprint]))
    return found


def remembered(name: str, inputs: Hashable, make: Callable[[], T]) -> T:
    """This visitor's last result of `make`, while `inputs` stay the same."""
    key = f"compare.{name}"
    if key not in st.session_state or st.session_state[key][0] != inputs:
        st.session_state[key] = (inputs, make())
    return st.session_state[key][1]
