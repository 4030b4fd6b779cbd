"""Tokens drawn as chips, each a link to its own page."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import streamlit as st

from core.formats import Token
from core.text import markup
from core.text.spelling import spell

from ..url import links
from .vocabularies import Vocabularies

_STYLE = Path(__file__).with_name("vocab.css").read_text(encoding="utf-8")
_SCRIPT = Path(__file__).with_name("vocab.js").read_text(encoding="utf-8")


def install() -> None:
    with st.container(key="vocab-assets"):
        st.html(f"<style>{_STYLE}</style>")
        st.html(f"<script>{_SCRIPT}</script>", unsafe_allow_javascript=True)


def anchor(inner: str, style: str, /, **params: str | int) -> str:
    """A link within this page, around HTML."""
    address = markup.html(links.link("Vocab_Explorer", **params))
    return f'<a class="{style}" data-vocab href="{address}">{inner}</a>'


def chip(tokenizer: str, token_id: int, label: str, detail: str = "") -> str:
    small = f"<small>{markup.html(detail)}</small>" if detail else ""
    inner = f"<bdi>{markup.html(markup.shorten(label, 60))}</bdi>{small}"
    return anchor(inner, "vx-chip", view="token", t=tokenizer, id=token_id)


def of_tokens(tokenizer: str, tokens: Iterable[Token]) -> str:
    return "".join(chip(tokenizer, token.id, spell(token.data, token.piece)) for token in tokens)


def draw_holders(vocabularies: Vocabularies, holders: Mapping[str, int]) -> None:
    """Draw a chip for each tokenizer, with its id for one token."""
    each = (
        chip(vocabularies.typed_name(id_), at, vocabularies.marked_name(id_), str(at))
        for id_, at in holders.items()
    )
    draw("".join(each), "vx-chips vx-names")


def draw(inner: str, style: str = "vx-chips") -> None:
    st.html(f'<div class="{style}">{inner}</div>')
