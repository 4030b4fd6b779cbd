"""What every page begins with, and how it reports a failure."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.errors import TokenloupeError
from core.text import markup
from core.text.messages import listed

from ..url import address, links
from . import notices, owner, session, sidebar, streamlit_words, visitors
from .language import local, tr

_ASSETS = Path(__file__).parent
LOGO = (_ASSETS / "loupe.svg").read_text(encoding="utf-8")
_STYLE = (_ASSETS / "page.css").read_text(encoding="utf-8")
_SCRIPT = "".join((_ASSETS / name).read_text(encoding="utf-8") for name in ("streamlit_words.js", "page.js"))
_SHELL = "page-shell"


class NothingToShow(TokenloupeError):
    """The settings leave a view empty. That is no fault, so it is not drawn as one."""


def setup(title: str, lead: str) -> None:
    """Call first on every page: draws the title, a one-line lead, and what the link got wrong.

    `title` is in English, and names the page's link keys in ui/url/keys.py.
    Your own CSS can use --tl-accent, --tl-muted, --tl-border, --tl-panel and light-dark().
    """
    code = sidebar.choose_language()
    st.set_page_config(
        page_title=title if title == "Tokenloupe" else f"{local(title)} · Tokenloupe",
        page_icon=LOGO,
        layout="wide",
    )
    st.logo(LOGO, size="large")
    sidebar.show(code)
    st.html(f"<style>{_STYLE}</style>")
    with st.container(key="page-head"):
        st.title(local(title), anchor=False)
        st.html(f'<p class="tl-lead">{markup.html(local(lead))}</p>')
        has_work = session.has_passing_work()
        st.components.v2.component("tokenloupe_shell", js=_SCRIPT)(
            key=_SHELL,
            data={
                "cookies": [visitors.cookie(has_work=has_work), *sidebar.cookies()],
                "lang": code.replace("_", "-"),
                "words": streamlit_words.pairs(),
            },
            on_follow_change=lambda: links.update(**st.session_state[_SHELL]["follow"] or {}),
            on_reconnect_change=lambda: None,
        )
        address.keep_in(visitors.get_or_make("long values", address.KeptValues))
        links.begin("Home" if title == "Tokenloupe" else title.replace(" ", "_"), local)
        links.read(sidebar.KEY, sidebar.parse_language, code)  # Names a language that is not offered.
        _take_passing_work(title)
        lost = visitors.current().lost_work and not has_work
        if lost and st.session_state.setdefault("page.told_on", title) == title:
            gone = tr(
                "The work that you saved here has gone. This server deletes it when it restarts, or once you "
                "have been disconnected for {seconds:,} seconds. Add it again in Your Data.",
                seconds=visitors.grace_seconds(),
            )
            st.warning(gone, icon=":material/delete_history:")


def lock_notice() -> None:
    """Say, before any save, that a visit without the owner's secret is locked, and how to unlock it."""
    if session.is_shared() and not owner.shares_every_visit():
        notice = tr(
            "This visit is locked. To see and keep your own work, open the link in the server's terminal."
        )
        st.info(notice, icon=":material/lock:")


def _take_passing_work(title: str) -> None:
    """Move a locked visit's work to the owner's store, and say so until they leave the page."""
    with guard():
        if names := session.take_passing_work():
            st.session_state["page.unlocked"] = title, names
    told_on, names = st.session_state.get("page.unlocked", ("", []))
    if told_on == title:
        message = tr("Unlocked. Moved to your own store: {names}.", names=listed(names, 8))
        notices.success(message, "lock_open")
    else:
        st.session_state.pop("page.unlocked", None)


@contextmanager
def guard(subject: str = "") -> Iterator[None]:
    """Show a TokenloupeError as a message, after `subject` if given, and go on below the block."""
    try:
        yield
    except NothingToShow as reason:
        notices.info(reason.message, "filter_alt_off")
    except TokenloupeError as failure:
        notices.error(failure.message, subject)


def problems(messages: Iterable[str]) -> None:
    """Warn of each store that could not be read: `page.problems(snapshot.problems)`."""
    for message in messages:
        notices.warning(message, "database_off")


def answer(sentence: str, *details: str) -> None:
    """Draw a view's result, with quieter lines below it. All of it is plain text."""
    lines = "".join(f"<p>{markup.html(local(line))}</p>" for line in (sentence, *details) if line)
    st.html(f'<div class="tl-answer" role="status">{lines}</div>')


def row(align: Literal["top", "center", "bottom"] = "bottom", **options: Any) -> DeltaGenerator:
    """Start a line of controls that wraps on a narrow screen."""
    return st.container(horizontal=True, vertical_alignment=align, **options)
