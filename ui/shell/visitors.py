"""What the server keeps for one browser, across reloads and dropped connections.

Streamlit's session ends with a reload, and its caches with the first dropped connection. A visitor
is known by a random token in a cookie, and is forgotten once none of their tabs has been connected
for `server.disconnectedSessionTTL` seconds.
"""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

T = TypeVar("T")
_WITH_WORK = ".saved"
_SWEEP_SECONDS = 1


@dataclass
class Visitor:
    lost_work: bool  # They had saved something, which went with the visitor that they were before.
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    sessions: set[str] = field(default_factory=set)
    last_seen: float = field(default_factory=time.monotonic)
    kept: dict[str, Any] = field(default_factory=dict)
    leaving: ExitStack = field(default_factory=ExitStack)


_known: dict[str, Visitor] = {}
_lock = threading.RLock()


def current() -> Visitor:
    """The visitor of this run."""
    cookie = str(st.context.cookies.get(_cookie_name(), ""))
    token, context = st.session_state.get("visitor", ""), get_script_run_ctx(suppress_warning=True)
    with _lock:
        visitor = _known.get(token) or _known.get(cookie.removesuffix(_WITH_WORK))
        if visitor is None:
            visitor = Visitor(lost_work=cookie.endswith(_WITH_WORK))
            _known[visitor.token] = visitor
        if context:
            visitor.sessions.add(context.session_id)
    if visitor.token != token:
        st.session_state["visitor"] = visitor.token
        _start_sweeping()
    return visitor


def get_or_make(name: str, make: Callable[[], T], on_leave: Callable[[T], object] | None = None) -> T:
    """This visitor's object of that name, made on first use. The last one made is the first to leave."""
    visitor = current()
    with _lock:
        if name not in visitor.kept:
            visitor.kept[name] = make()
            if on_leave:
                visitor.leaving.callback(on_leave, visitor.kept[name])
        return visitor.kept[name]


def cookie(*, has_work: bool) -> str:
    """Give the visitor's cookie. It notes saved work, so that even a restarted server can report a loss."""
    return f"{_cookie_name()}={current().token}{_WITH_WORK if has_work else ''}"


def grace_seconds() -> int:
    return st.get_option("server.disconnectedSessionTTL")


def _cookie_name() -> str:
    return f"tokenloupe-{st.get_option('server.port')}"  # Browsers share cookies among a host's ports.


@st.cache_resource(show_spinner=False)
def _start_sweeping() -> None:
    threading.Thread(target=_sweep, name="visitors", daemon=True).start()


def _sweep() -> None:
    while True:
        time.sleep(_SWEEP_SECONDS)
        with _lock:
            gone = [_known.pop(token) for token, visitor in list(_known.items()) if _has_left(visitor)]
        for visitor in gone:  # In a thread each, so that one that is slow or fails holds up no other.
            threading.Thread(target=visitor.leaving.close, daemon=True).start()


def _has_left(visitor: Visitor) -> bool:
    if runtime.exists() and any(map(runtime.get_instance().is_active_session, visitor.sessions)):
        visitor.last_seen = time.monotonic()
    return time.monotonic() - visitor.last_seen > grace_seconds()
