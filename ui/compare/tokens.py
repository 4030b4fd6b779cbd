"""The aligned and side-by-side views: switches, the tokens of one page, and the tables below them."""

from collections.abc import Sequence

import streamlit as st

from core.compare import agreement, paging
from core.formats import Tokenizer

from .. import links, page, tables
from . import chosen, editor, overlap, token_tables, token_view
from .chosen import Row

KEYS = ("show", "bos", "special", "page", "table")
SHOW = {"text": "Text", "ids": "Ids", "bytes": "Bytes"}


def switches() -> tuple[bool, bool]:
    """Whether to add BOS and EOS, and whether to read special tokens."""
    return (
        links.toggle("BOS/EOS", "bos", help="Add the tokens that the maker's loader puts around a document."),
        links.toggle(
            "Special tokens",
            "special",
            help="Read text such as `<|endoftext|>` as that one token, not as ordinary characters.",
        ),
    )


def render(text: str, tokenizers: list[Tokenizer], layout: str, point: str) -> None:
    head, controls = st.columns([11, 9], vertical_alignment="center")
    with controls.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        show = links.segmented("Show", "show", SHOW, label_visibility="collapsed")
        bos_eos, special = switches()
    with head:
        headline = st.empty()
        rows = chosen.rows(text, tokenizers, special)
    if not rows:
        return
    with headline:
        if text:
            page.answer(_answer(rows, bos_eos), point or _agreement(rows))
        else:
            page.answer("Type or paste a text, or pick an example.")

    pages = paging.page_count(text)
    with st.container(horizontal=True, vertical_alignment="center", key="compare-pager"):
        number = _pager(pages)
    shown = paging.page(text, [row.cut for row in rows], number - 1)
    lines = overlap.lines([row.tokenizer for row in rows]) if layout == "side" else [""] * len(rows)
    data = token_view.describe(rows, shown, layout=layout, show=show, bos_eos=bos_eos, overlap=lines)
    with st.container(gap="xxsmall", key="compare-view"):
        token_view.draw(data)
        with tables.download_row("tokens", ""):
            tables.download_button("HTML", lambda: token_view.as_html(data), "tokens.html", "text/html")

    editor.await_pause()
    if text and layout == "aligned" and len(rows) > 1:
        token_tables.differences(text, rows)
    elif text:
        token_tables.listing(rows, shown, bos_eos)


def _pager(pages: int) -> int:
    if pages == 1:
        return 1
    # A page past the end is what deleting text leaves behind, and no fault of the link.
    number = min(links.read("page", _page_number, 1), pages)
    binding = links.bound("page", number, lambda new: {"page": new})
    st.number_input("Page", 1, pages, label_visibility="collapsed", width=140, **binding)
    st.caption(f"Page {number:,} of {pages:,}. The counts are those of the whole text.")
    return number


def _page_number(raw: str) -> int:
    if not (raw.isascii() and raw.isdigit() and len(raw) < 9 and int(raw)):
        raise ValueError("not a page number")
    return int(raw)


def _agreement(rows: Sequence[Row]) -> str:
    by_all, by_any = agreement.shared_boundaries(*(row.cut for row in rows))
    if len(rows) == 1 or not by_any:
        return ""
    return f"{'Both' if len(rows) == 2 else 'All'} agree on {by_all:,} of the {by_any:,} boundaries drawn."


def _answer(rows: Sequence[Row], bos_eos: bool) -> str:
    counts = {
        tokenizer.name: len(cut) + bos_eos * tokenizer.bos_eos
        for tokenizer, cut in rows
        if cut.fidelity != "loses"
    }
    if not counts:
        return f"{rows[0].tokenizer.name if len(rows) == 1 else 'Each of these'} loses part of this text."
    fewest, most = min(counts.values()), max(counts.values())
    best = [name for name, count in counts.items() if count == fewest]
    tokens = f"{fewest:,} token{'s' * (fewest != 1)}"
    who = best[0] if len(best) == 1 else " and ".join(best) if len(best) == 2 else f"{len(best)} tokenizers"
    needs = f"{who} need{'s' * (len(best) == 1)} {tokens}"
    if fewest == most:
        return f"{needs}."
    return f"{needs}; {max(counts, key=counts.__getitem__)} needs {most:,}."
