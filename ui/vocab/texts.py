"""The text that Audit encodes: a corpus of the catalog, pasted text, or one that comes with Python."""

import hashlib
from typing import NamedTuple

import streamlit as st

from core.catalog import corpus_files
from core.readers import paragraphs
from core.text.messages import say

from ..parts import pickers, text_box
from ..shell import notices
from ..shell.language import tr

_BUILT_IN, _PASTED = "python-reference", "pasted"


class AuditedText(NamedTuple):
    name: str
    key: str  # The same only for the same documents.
    documents: list[str]


def choose() -> AuditedText | None:
    """Return None while the visitor has yet to paste the text, or to fetch it."""
    own = {_PASTED: tr("Paste your own text"), _BUILT_IN: tr("Python's language reference")}
    labels = own | pickers.corpus_labels(catalog_only=True)
    choice = pickers.choose(tr("Text"), "c", labels, _BUILT_IN, width=320)
    if choice == _BUILT_IN:
        from pydoc_data.topics import topics

        return AuditedText(labels[choice], choice, paragraphs("\n\n".join(dict.fromkeys(topics.values()))))
    if choice == _PASTED:
        pasted = text_box.show(tr("Your text"), "text", placeholder=tr("Paste a text. It is one document."))
        key = hashlib.sha256(pasted.encode()).hexdigest()
        return AuditedText(say("your text"), key, [pasted]) if pasted else None
    if not corpus_files.is_here(choice):
        slot = st.empty()
        with slot.container():
            notices.info(tr("{name} is not on this machine yet.", name=labels[choice]))
            if not st.button(tr("Fetch it"), icon=":material/download:"):
                return None
        slot.empty()
    with st.spinner(tr("Reading the corpus")):
        return AuditedText(labels[choice], choice, corpus_files.documents(choice))
