"""The text box. It reports while you type, and its text stays out of the address.

The box owns its text. The server replaces it only when the link or an example names another, with
a new `serial`, so a slow answer can never undo keys typed since.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypedDict

import streamlit as st

from core.formats import repair
from core.text.messages import say, say_count

from ..shell.language import tr
from ..url import address, links

_CSS, _JS = (Path(__file__).with_suffix(kind).read_text(encoding="utf-8") for kind in (".css", ".js"))


class Typed(TypedDict):
    """What the browser reports. Positions count code points."""

    text: str
    whole: bool  # If not, `text` is the part around the caret, after `skipped` characters.
    skipped: int
    caret: int | None  # Where the last edit was.
    serial: str
    edit: int  # It grows with each edit.


@dataclass
class _Box:
    text: str | None = None
    serial: str = ""
    edit: int = 0
    on_edit: Callable[[str, int], None] | None = None


def show(
    label: str,
    key: str,
    default: str = "",
    *,
    placeholder: str = "",
    limit: int = 2_000_000,
    lines: int = 4,
    code: bool = False,
    hint: str = "",
    on_edit: Callable[[str, int], None] | None = None,
) -> str:
    """Draw the box of a link key, and return its text. It takes up to `limit` bytes.

    `hint` follows the refusal of a longer text. `on_edit` gets each new text, and the place of the edit.
    """
    box, state = _box(key), f"box-{key}"
    box.on_edit = on_edit
    links.watch(state, lambda: accept(key, st.session_state.get(state, {}).get("typed")))
    text = links.read(key, partial(_within, limit), default)
    if text != box.text or state not in st.session_state:
        box.text, box.serial, box.edit = text, secrets.token_hex(8), 0
    size = tr(
        "{characters} · {size}",
        characters=say_count("{count:,} character", "{count:,} characters", len(text)),
        size=say_count("{count:,} byte", "{count:,} bytes", len(text.encode())),
    )
    refusal = tr(
        "Not counted: {size} bytes, and the limit is {limit:g} MB.", size="{size}", limit=limit / 1e6
    )
    data = {"key": key, "slot": address.slot(key), "text": text, "limit": limit, "lines": lines, "code": code}
    words = {"label": label, "placeholder": placeholder, "size": size, "refusal": f"{refusal} {hint}"}
    st.components.v2.component("tokenloupe_text_box", css=_CSS, js=_JS)(
        key=state, data=data | words | stamp(key), on_typed_change=links.apply_edits
    )
    return text


def is_new(key: str, typed: Typed) -> bool:
    """Tell whether a report is still the latest: no later one or other text has overtaken it."""
    box = _box(key)
    return typed["serial"] == box.serial and typed["edit"] > box.edit


def accept(key: str, typed: Typed | None) -> None:
    """Take a whole text from the browser."""
    if not (typed and is_new(key, typed)):
        return
    box, text = _box(key), repair(typed["text"])
    if text != box.text:
        links.set_typed(**{key: text})
        if box.on_edit:
            box.on_edit(text, typed["caret"] or 0)
    box.text, box.edit = text, typed["edit"]


def stamp(key: str) -> dict[str, object]:
    """Name the server's state of the box, by which the browser knows an outdated answer."""
    return {"serial": _box(key).serial, "edit": _box(key).edit}


def _within(limit: int, text: str) -> str:
    text = repair(text)
    if len(text.encode()) > limit:
        raise ValueError(say("longer than {limit:,} bytes", limit=limit))
    return text


def _box(key: str) -> _Box:
    return st.session_state.setdefault(f"text_box.{key}", _Box())
