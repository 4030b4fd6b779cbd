"""The token view: what a browser needs to draw one page of tokens, in the app, a file or a notebook."""

import hashlib
import html
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from .. import catalog
from ..formats import Token, Tokenizer, repair
from ..text.messages import ENGLISH, Language, say, say_count, translate
from ..text.spelling import code_points, readable
from . import alignment, paging
from .cut import Row, check_size, cut
from .paging import Page

Data = dict[str, Any]
FILE_CHARACTERS = 60_000  # A browser takes seconds to draw more.
_MAX_DECODED = 12_000  # An unknown token can decode to far more characters than it stands for.
# What the script writes. It fills the fields that are left in braces.
_WORDS = {
    "title": say("Tokens"),
    "text": say("text"),
    "fewest": say("fewest"),
    "loses": say("loses {share} of the text", share="{share}"),
    "rewrites": say("rewrites the text"),
    "rewritesAndLoses": say("rewrites, loses {share}", share="{share}"),
    "garbles": say("Garbles “{text}”: the ids keep it, but decoding breaks it.", text="{text}"),
    "garblesText": say("Garbles the text: the ids keep it, but decoding breaks it."),
    "decodes": say("{name} decodes back to", name="{name}"),
    "decodesPart": say("{name} decodes the first {count} characters back to", name="{name}", count="{count}"),
    "same": say("all cut alike"),
    "differs": say("cut differently"),
    "disputed": say("a boundary that only some draw"),
    "several": say("tokens that share a character"),
    "lost": say("unknown or dropped"),
    "inspect": say("Hover or click to inspect a token"),
    "id": say("Id"),
    "token": say("Token"),
    "bytes": say("UTF-8 bytes"),
    "points": say("Code points"),
    "none": say("none"),
    "partial": say("part of a character"),
    "count": say("{count} tokens", count="{count}"),
    "more": say("and {count} more", count="{count}"),
    "unknown": say("“{character}” became the unknown token.", character="{character}"),
    "dropped": say("“{character}” was dropped.", character="{character}"),
    "changed": say("“{character}” came back changed.", character="{character}"),
    "open": say("Token {id} in Vocab Explorer", id="{id}"),
    "pinned": say("An id opens in Vocab Explorer"),
    "pin": say("Click to keep this open"),
}


class Display(NamedTuple):
    layout: str  # "aligned" or "side".
    show: str  # "text", "ids", "bytes" or "table".
    bos_eos: bool
    language: Language


def _assets(*names: str) -> str:
    return "\n".join((Path(__file__).parent / "assets" / name).read_text(encoding="utf-8") for name in names)


CHIP_STYLE = _assets("chips.css")
STYLE = _assets("chips.css", "view.css")
SCRIPT = _assets("aligned.js", "inspect.js", "view.js")
"""Defines `draw(element, data)`."""


@dataclass(frozen=True)
class Drawing:
    """HTML that a notebook draws. It needs no server, so it can be saved as a file too."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        return self.html


def to_html(
    text: str,
    tokenizers: Sequence[Tokenizer],
    *,
    names: Sequence[str] = (),
    special: bool = False,
    bos_eos: bool = False,
    layout: str = "aligned",
) -> str:
    """Draw how each tokenizer cuts a text, as HTML that needs no server and can share a page with others."""
    text = repair(text)
    check_size(len(text.encode()))
    named = zip(tokenizers, names or [""] * len(tokenizers), strict=True)
    rows = [Row(each, cut(each, text, special=special), name) for each, name in named]
    return fragment(describe_part(text, rows, layout=layout, bos_eos=bos_eos))


def describe(rows: Sequence[Row], page: Page, display: Display, *, counted: bool = True) -> Data:
    """Describe a page for the script. Without `counted`, the rows cut an excerpt and the cards are blank."""
    faces = {character: readable(character) for character in set(page.characters)}
    return {
        "layout": display.layout,
        "show": display.show,
        "language": display.language.locale.replace("_", "-"),
        "words": {name: translate(words, display.language) for name, words in _WORDS.items()},
        "characters": [faces[character] for character in page.characters],
        "rows": [
            _card(row, display.language)
            | (_totals(row, display) if counted else {})
            | _tokens(row, page, display.bos_eos)
            for row in rows
        ],
    }


def describe_part(
    text: str,
    rows: Sequence[Row],
    at: int = 0,
    *,
    layout: str,
    show: str = "text",
    bos_eos: bool,
    language: Language = ENGLISH,
) -> Data:
    """Describe a text for a file: all of it, or the part that holds character `at`."""
    page = paging.page(text, [row.cut for row in rows], at // FILE_CHARACTERS, FILE_CHARACTERS)
    data = describe(rows, page, Display(layout, show, bos_eos, language))
    if len(text) > FILE_CHARACTERS:
        first, last = (len(text.encode()[:offset].decode()) for offset in (page.start, page.end))
        part = say(
            "Characters {first:,} to {last:,} of {total:,} are drawn. The counts are of the whole text.",
            first=first + 1,
            last=last,
            total=len(text),
        )
        data["part"] = translate(part, language)
    return data


def fragment(data: Data) -> str:
    """Write an element that draws itself in a shadow root. Where scripts don't run, it states the counts."""
    payload = json.dumps(data).replace("<", "\\u003c")  # So that no text can close the script.
    counts = (
        f"{row['name']}: {row['count']:,} {row['unit']} {row['warning']}".strip() for row in data["rows"]
    )
    return Template(_assets("fragment.html")).substitute(
        id=hashlib.sha256(payload.encode()).hexdigest()[:16],
        counts=html.escape(" · ".join(counts)),
        script=SCRIPT,
        style=json.dumps(_assets("standalone.css") + STYLE),
        data=payload,
    )


def document(data: Data) -> str:
    """Write a whole HTML file around `fragment`."""
    return Template(_assets("document.html")).substitute(
        fragment=fragment(data), title=html.escape(data["words"]["title"]), language=data["language"]
    )


def _card(row: Row, language: Language) -> Data:
    tokenizer = row.tokenizer
    entry, label = catalog.tokenizers().get(tokenizer.name), row.label or row.name or tokenizer.name
    return {
        "name": label,
        "typed": row.name,
        "tokenizer": tokenizer.name if entry and tokenizer.name != label else "",
        "maker": entry.maker if entry else "",
        "vocabulary": translate(say_count("{count:,} id", "{count:,} ids", tokenizer.vocab_size), language),
        "notes": [translate(note, language) for note in tokenizer.notes],
    }


def _totals(row: Row, display: Display) -> Data:
    count = row.total(display.bos_eos)
    return {
        "count": count,
        "unit": translate(say_count("token", "tokens", count), display.language),
        "warning": translate(say("(loses text)"), display.language) if row.cut.fidelity == "loses" else "",
        "fidelity": row.cut.fidelity,
        "lostShare": row.cut.lost_share,
        "garbled": row.cut.garbled and readable(row.cut.garbled),
    }


def _tokens(row: Row, page: Page, bos_eos: bool) -> Data:
    tokenizer, cut = row.tokenizer, row.cut
    cells = alignment.cells(cut, page)
    grouped = [cut.ids[cell.tokens.start : cell.tokens.stop].tolist() for cell in cells]
    before = tokenizer.around[0] if bos_eos and page.start == 0 else []
    after = tokenizer.around[1] if bos_eos and page.end >= cut.edges[-1] else []
    ids = {*before, *after, *(token_id for group in grouped for token_id in group)}
    return {
        "cells": [[cell.start, cell.end, group] for cell, group in zip(cells, grouped, strict=True)],
        "before": before,
        "after": after,
        "tokens": {token_id: _token(tokenizer.token(token_id)) for token_id in ids},
        "lost": alignment.lost_characters(tokenizer, cut, page, cells),
        **_decoded_page(row, page, cells),
    }


def _decoded_page(row: Row, page: Page, cells: Sequence[alignment.Cell]) -> Data:
    """Decode the page, unless it gives itself back. Of a file's long page, only the start is compared."""
    compared = [cell for cell in cells if cell.start < 2 * paging.PAGE_CHARACTERS]
    if row.cut.fidelity == "exact" or not compared:
        return {"decoded": []}
    text = "".join(page.characters[: compared[-1].end])
    ids = row.cut.ids[compared[0].tokens.start : compared[-1].tokens.stop].tolist()
    decoded = row.tokenizer.decode_batch([ids])[0][:_MAX_DECODED]
    runs = [] if decoded == text else alignment.differences(text, decoded)
    return {
        "decoded": [[readable(run), differs] for run, differs in runs],
        "decodedPart": len(text) if len(compared) < len(cells) else None,
    }


@lru_cache(maxsize=8192)  # A keystroke leaves nearly all of a page's tokens as they were.
def _token(token: Token) -> tuple[str, ...]:
    return readable(token.piece), token.data.hex(" "), code_points(token.data), token.kind.value
