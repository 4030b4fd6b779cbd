"""The Copy link button. Its script also keeps the tab's copy of what was typed, for a reload."""

import secrets
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from core.text.messages import say

from . import address

_CSS, _JS = (Path(__file__).with_suffix(kind).read_text(encoding="utf-8") for kind in (".css", ".js"))
_KEY = "copy-link"
_WORDS = {
    "copy": say("Copy link"),
    "help": say("A link to this page as you see it, with what you typed."),
    "copied": say("Copied"),
    "partly": say("Copied, without the text: it is too long for a link"),
    "byHand": say("Copy this link:"),
    "failed": say("The server did not answer. Try again"),
}


def restore_edits() -> None:
    """Take back the edits that the tab saved before a reload or a restart of the server."""
    if saved := st.session_state.get(_KEY, {}).get("restore"):
        st.session_state["address.edits"] = saved | address.edits()
        st.session_state["sharing.restored"] = True


def button(shareable: Callable[[], address.Query], local: Callable[[str], str]) -> None:
    """Draw Copy link. The browser numbers its clicks, and copies the link that answers the latest."""
    data = {
        "session": st.session_state.setdefault("sharing.session", secrets.token_hex(8)),
        "restored": st.session_state.get("sharing.restored", False),
        "edits": address.edits(),
        "words": {name: local(words) for name, words in _WORDS.items()},
    }
    if click := st.session_state.get(_KEY, {}).get("click"):
        query = shareable()
        data |= {"click": click, "query": address.spell(query), "partly": bool(address.left_out(query))}
    st.components.v2.component("tokenloupe_sharing", css=_CSS, js=_JS)(
        key=_KEY, data=data, width="content", on_click_change=lambda: None, on_restore_change=restore_edits
    )
