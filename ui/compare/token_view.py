"""The token view: what the browser needs to draw one page of tokens, in the app or in a downloaded file."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import streamlit as st

from core import catalog
from core.compare import alignment, loss
from core.compare.paging import Page
from core.compare.spelling import code_points, readable, token_text
from core.formats import Token

from .. import figures, links, session
from . import chips, editor
from .chosen import Row

_HERE = Path(__file__).parent
_CSS = chips.STYLE + (_HERE / "token_view.css").read_text(encoding="utf-8")
# One module in three files, as a component takes a single script.
_JS = "\n".join(
    (_HERE / f"{part}.js").read_text(encoding="utf-8") for part in ("aligned", "inspect", "token_view")
)
_MAX_DECODED = 12_000  # An unknown token can decode to far more characters than it stands for.
Data = dict[str, Any]


def describe(
    rows: Sequence[Row], page: Page, *, layout: str, show: str, bos_eos: bool, overlap: Sequence[str]
) -> Data:
    """`overlap` has a line for each row's card."""
    faces = {character: readable(character) for character in set(page.characters)}
    return {
        "layout": layout,
        "show": show,
        "characters": [faces[character] for character in page.characters],
        "rows": [
            _card(row, bos_eos) | _tokens(row, page, bos_eos) | {"overlap": line}
            for row, line in zip(rows, overlap, strict=True)
        ],
    }


def draw(data: Data) -> None:
    component = st.components.v2.component("tokenloupe_tokens", css=_CSS, js=_JS)
    component(key="compare-tokens", data={"view": data, "edit": editor.last_edit()})


def as_html(data: Data) -> str:
    """A file that needs no server and no network."""
    standalone = data | {"rows": [row | {"link": None} for row in data["rows"]]}
    template = (_HERE / "download.html").read_text(encoding="utf-8")
    payload = json.dumps(standalone).replace("<", "\\u003c")  # So that no text can close the script.
    script = f"{_JS}\ndraw(document.querySelector('main'), {payload});"
    return template.replace("/* style */", _CSS).replace("/* script */", script)


def _card(row: Row, bos_eos: bool) -> Data:
    tokenizer, cut = row
    entry = catalog.tokenizers().get(tokenizer.name)
    return {
        "name": tokenizer.name,
        "maker": entry.maker if entry else "yours",
        "vocabulary": tokenizer.vocab_size,
        "count": len(cut) + bos_eos * tokenizer.bos_eos,
        "colour": figures.colour(tokenizer.name),
        "fidelity": cut.fidelity,
        "lostShare": cut.lost_share,
        "notes": tokenizer.notes,
        "link": links.link("Vocab_Explorer", view="token", t=tokenizer.name),
        # A visitor's upload belongs to this tab's session, so its link can't open in another.
        "sameTab": entry is None and session.is_shared(),
    }


def _tokens(row: Row, page: Page, bos_eos: bool) -> Data:
    tokenizer, cut = row
    cells = alignment.cells(cut, page)
    grouped = [cut.ids[cell.tokens.start : cell.tokens.stop].tolist() for cell in cells]
    ids = [token_id for group in grouped for token_id in group]
    before = tokenizer.around[0] if bos_eos and page.start == 0 else []
    after = tokenizer.around[1] if bos_eos and page.end >= cut.edges[-1] else []
    text = "".join(page.characters)
    decoded = text if cut.fidelity == "exact" else tokenizer.decode_batch([ids])[0][:_MAX_DECODED]
    runs = [] if decoded == text else loss.differences(text, decoded)
    return {
        "cells": [[cell.start, cell.end, group] for cell, group in zip(cells, grouped, strict=True)],
        "before": before,
        "after": after,
        "tokens": {token_id: _token(tokenizer.token(token_id)) for token_id in {*ids, *before, *after}},
        "lost": loss.lost_characters(tokenizer, cut, page, cells),
        "decoded": [[readable(run), differs] for run, differs in runs],
    }


@lru_cache(maxsize=8192)  # A keystroke leaves nearly all of a page's tokens as they were.
def _token(token: Token) -> tuple[str, ...]:
    data = token.data
    return readable(token.piece), token_text(data), data.hex(" "), code_points(data), token.kind.value
