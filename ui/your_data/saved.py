"""The user's saved corpora and tokenizers, to open, rename and delete."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from core import catalog, own_work

from .. import links, page, session, text


def names(kind: str) -> list[str]:
    snapshot = session.snapshot()
    frame = snapshot.corpora if kind == "corpus" else snapshot.tokenizers
    return list(frame[kind][frame.mine])


def show(start: Callable[[Callable[..., Any]], None], busy: bool) -> None:
    """`start` runs a measurement."""
    snapshot = session.snapshot()
    corpora, tokenizers, measured = snapshot.corpora, snapshot.tokenizers, snapshot.compression
    st.subheader("Saved", anchor=False)
    if not (corpora.mine.any() or tokenizers.mine.any()):
        st.caption(
            "Nothing yet. What you measure above is listed here"
            + ("." if session.is_shared() else ", with what `tokenloupe measure --save` keeps.")
        )
    for row in corpora[corpora.mine].itertuples():
        count = int((measured.corpus == row.corpus).sum())
        facts = (
            f"Corpus · {_counted(row.documents, 'document')} · {row.bytes:,} bytes · "
            f"{_counted(count, 'tokenizer')}"
        )
        with _card(row.corpus, facts):
            links.page_link("Compress_Rate", "Leaderboard", c=row.corpus)
            _actions("corpus", row.corpus)
    for row in tokenizers[tokenizers.mine].itertuples():
        done = measured.corpus[measured.tokenizer == row.tokenizer]
        shipped = int(done.isin(catalog.corpora()).sum())
        facts = (
            f"Tokenizer · {row.algorithm} · {row.vocab_size:,} ids · {shipped} of "
            f"{len(catalog.corpora())} shipped corpora"
        )
        with _card(row.tokenizer, facts):
            links.page_link("Compare", "Compare", t=[row.tokenizer, "llama3"])
            if shipped < len(catalog.corpora()) and st.button(
                "Measure the rest", f"rest-{row.tokenizer}", disabled=busy
            ):
                workspace = session.workspace()
                located = workspace.locate(row.tokenizer)
                start(partial(own_work.add_tokenizer, workspace, located, list(catalog.corpora())))
            _actions("tokenizer", row.tokenizer, disabled=busy)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def _card(name: str, facts: str) -> Any:
    card = st.container(border=True, horizontal=True, vertical_alignment="center")
    card.html(
        f'<div style="min-width:14rem;overflow-wrap:anywhere">'
        f'<strong dir="auto">{text.html(name)}</strong><br>'
        f'<small style="color:var(--tl-muted)">{text.html(facts)}</small></div>'
    )
    return card


def _actions(kind: str, name: str, *, disabled: bool = False) -> None:
    if st.button("Rename", f"rename-{kind}-{name}", disabled=disabled):
        _rename(kind, name)
    if st.button("Delete", f"delete-{kind}-{name}", disabled=disabled):
        _delete(kind, name)


@st.dialog("Rename")
def _rename(kind: str, name: str) -> None:
    with st.form("rename", border=False):
        new = st.text_input("New name", name).strip()
        pressed = st.form_submit_button("Save the name", type="primary")
    with page.guard():
        if pressed:
            session.workspace().rename(kind, name, new)
            st.rerun()


@st.dialog("Delete for good?")
def _delete(kind: str, name: str) -> None:
    st.markdown(
        f"The {kind} **{text.markdown(name)}** and all its measurements will be deleted. This can't "
        "be undone."
    )
    with st.container(horizontal=True):
        confirmed = st.button("Delete it", type="primary")
        if st.button("Keep it"):
            st.rerun()
    with page.guard():
        if confirmed:
            session.workspace().delete(kind, name)
            st.rerun()
