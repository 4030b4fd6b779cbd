"""The menu of pages, and the choice of language: the link's, else the last one chosen, else the browser's."""

from contextlib import suppress

import streamlit as st
from streamlit.errors import StreamlitPageNotFoundError

from core.text.messages import listed, say

from ..url import address
from ..url.keys import PAGES
from . import language
from .language import local, tr

KEY = "locale"
_CHOSEN, _SWITCH = "sidebar.chosen", "language-switch"
_COOKIE = "tokenloupe-locale"
_COOKIE_SECONDS = 400 * 24 * 3600
_TITLES = {
    "Home": say("Home"),
    "Compare": say("Compare"),
    "Compress_Rate": say("Compress Rate"),
    "Vocab_Explorer": say("Vocab Explorer"),
    "Your_Data": say("Your Data"),
    "Design": say("Design"),
    "Requests": say("Requests"),
}


def choose_language() -> str:
    """Set the language of this run, and return its code."""
    asked = st.query_params.get(KEY), st.session_state.get(_CHOSEN), st.context.cookies.get(_COOKIE)
    chosen = next(filter(None, (language.nearest(str(tag)) for tag in asked if tag)), None)
    st.session_state[_CHOSEN] = chosen
    code = chosen or language.nearest(st.context.locale or "") or "en"
    language.use(code)
    return code


def parse_language(tag: str) -> str:
    if code := language.nearest(tag):
        return code
    raise ValueError(say("the languages are {codes}", codes=listed(language.names())))


def cookies() -> list[str]:
    """Give the cookies that make a choice of language outlast a reload."""
    chosen = st.session_state[_CHOSEN]
    return [f"{_COOKIE}={chosen}; max-age={_COOKIE_SECONDS}"] if chosen else []


def show(code: str) -> None:
    with st.sidebar:
        with st.container(key="menu"), suppress(StreamlitPageNotFoundError):  # A page run alone has no menu.
            for name, title in _TITLES.items():
                st.page_link(PAGES[name].script, label=local(title), width="stretch")
        if st.session_state.get(_SWITCH) != code:
            st.session_state[_SWITCH] = code
        st.segmented_control(
            tr("Language of the pages"),
            list(language.names()),
            format_func=language.names().__getitem__,
            required=True,
            key=_SWITCH,
            on_change=lambda: address.write({KEY: st.session_state[_SWITCH]}),
            label_visibility="collapsed",
            wrap=True,
        )
