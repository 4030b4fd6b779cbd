"""A plain run of coloured tokens, as HTML for st.html."""

import codecs
import re
from collections.abc import Iterator, Sequence
from html import escape

import streamlit as st

from core.compare.view import CHIP_STYLE
from core.formats import Kind, Token
from core.text.spelling import in_reading_order, readable, token_text

from ..shell.language import tr

TINTS = 5
_WHITESPACE = re.compile(r"[^\S\n]|\n")
_MARKS = {" ": "sp", "\t": "tab", "\n": "nl"}


def load_style() -> None:
    st.html(f"<style>{CHIP_STYLE}</style>")


def chips(tokens: Sequence[Token], *, muted: bool = False) -> str:
    """Draw tokens as chips. Those that share a character are one chip, which shows their number.

    The result is inline, so runs can follow one another. Within an element of the class `tl-chips`,
    each line takes its own direction.
    """
    drawn = []
    for index, group in enumerate(_whole_characters(tokens)):
        text = token_text(b"".join(token.data for token in group)) or readable(group[0].piece)
        if group[0].implies_space and index:
            drawn.append(" ")
        tint = "muted" if muted else "special" if group[0].kind is Kind.SPECIAL else f"t{index % TINTS}"
        title = "&#10;".join(escape(f"{t.id} · {readable(t.piece)} · {t.data.hex(' ')}") for t in group)
        count = f' data-count="{len(group)}"' if len(group) > 1 else ""
        inner = mark_spaces(in_reading_order(text))
        drawn.append(f'<span class="tl-chip {tint}" title="{title}"{count}>{inner}</span>')
    return f'<span class="tl-run">{"".join(drawn)}</span>'


def apart(drawn: str) -> str:
    """A line of chips with a gap between them, so that a boundary doesn't rest on colour."""
    return f'<div class="tl-chips apart">{drawn}</div>'


def id_list(ids: Sequence[int], limit: int = 200) -> str:
    shown = ", ".join(map(str, ids[:limit]))
    if len(ids) > limit:
        shown = tr("{ids}, and {count:,} more", ids=shown, count=len(ids) - limit)
    return f'<span class="tl-ids">[{escape(shown)}]</span>'


def mark_spaces(text: str) -> str:
    """Escape a text, with a mark drawn over each whitespace character."""
    return _WHITESPACE.sub(
        lambda found: f'<i class="{_MARKS.get(found[0], "odd")}">{found[0]}</i>', escape(text)
    )


def _whole_characters(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    group: list[Token] = []
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    for token in tokens:
        continues = decoder.getstate()[0] and b"\x80" <= token.data[:1] < b"\xc0"
        if group and not continues:
            yield group
            group = []
        decoder.decode(token.data)
        group.append(token)
    if group:
        yield group
