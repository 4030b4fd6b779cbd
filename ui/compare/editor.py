"""A text box that reports while you type, and keeps its text in the link.

The box owns its text. The server replaces it only when the link or an example names another, with
a new `serial`, so a slow answer can never undo keys typed since.
"""

import secrets
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from core.compare.cut import MAX_BYTES
from core.formats import repaired

from .. import links
from ..link_values import Value

_HERE = Path(__file__).parent
_CSS, _JS = ((_HERE / f"editor.{kind}").read_text(encoding="utf-8") for kind in ("css", "js"))
_KEY = "compare-editor"
_PAUSE_SECONDS = 0.4


@dataclass
class _Box:
    text: str | None = None
    serial: str = ""
    edit: int = 0
    typed_at: float = 0.0
    outdated: deque[int] = field(default_factory=lambda: deque(maxlen=100))  # Hashes of texts typed over.


def draw(default: str) -> str:
    box = _box()
    linked = links.read("text", str, default)
    if linked != box.text:
        if hash(linked) in box.outdated:  # A click sent the link before the last keys had reached it.
            links.update(text=box.text)
        else:
            _put(linked)
    text = box.text or ""
    st.components.v2.component("tokenloupe_editor", css=_CSS, js=_JS)(
        key=_KEY,
        data={"text": text, "serial": box.serial, "limit": MAX_BYTES, "fits": links.fits(text)},
        on_typed_change=_typed,
    )
    return text


def replace(text: str, **also: Value) -> None:
    """From a callback, put another text in the box. With `also`, it is one step for the Back button."""
    _put(text)
    links.update(text=text, **also)


def last_edit() -> int:
    """The browser's count of edits when it sent this text. With a higher one, it knows a view to be stale."""
    return _box().edit


def yield_to_typing() -> None:
    """End this run here if newer keys have arrived. Streamlit checks whenever session state is read."""
    st.session_state.get(_KEY)


def await_pause() -> None:
    """Call before what is costly to draw and can lag: the browser then paints the tokens first."""
    time.sleep(max(0.0, _box().typed_at + _PAUSE_SECONDS - time.monotonic()))
    yield_to_typing()


def _box() -> _Box:
    # A new page starts from its link alone.
    if _KEY not in st.session_state and "compare.box" in st.session_state:
        st.session_state["compare.box"].outdated.clear()
    return st.session_state.setdefault("compare.box", _Box())


def _put(text: str) -> None:
    box = _box()
    box.text, box.serial = text, secrets.token_hex(8)
    box.outdated.clear()


def _typed() -> None:
    box, typed = _box(), st.session_state[_KEY].get("typed")
    if typed and typed["serial"] == box.serial:
        box.outdated.append(hash(box.text))
        box.text, box.edit, box.typed_at = repaired(typed["text"]), typed["edit"], time.monotonic()
        links.update(text=box.text)
