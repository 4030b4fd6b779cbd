"""The aligned and side-by-side views: switches, the tokens of one page, and the tables below them."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from core.compare import paging, view
from core.compare.cut import Row

from ..parts import table_pages, tables
from ..shell import language, page
from ..shell.language import tr
from ..url import links, widgets
from . import live_tokens, overlap, selection, token_tables
from .live_tokens import ViewChoices
from .selection import LoadedPick


def switches() -> tuple[bool, bool]:
    """Ask whether to add BOS and EOS, and whether to read special tokens."""
    around = tr("Add the tokens that the maker's loader puts around a document.")
    special = tr("Read text such as `<|endoftext|>` as that one token, not as ordinary characters.")
    return widgets.toggle(tr("BOS/EOS"), "bos", help=around), widgets.toggle(
        tr("Special tokens"), "special", help=special
    )


def _show(text: str, loaded: Sequence[LoadedPick], layout: str) -> None:
    with page.row("center", key="compare-head"):
        headline = st.container(key="compare-headline").empty()
        spellings = {"text": tr("Text"), "ids": tr("Ids"), "bytes": tr("Bytes"), "table": tr("Table")}
        show = widgets.segmented(tr("Show"), "show", spellings, label_visibility="collapsed")
        bos_eos, special = switches()
    with page.row("center", key="compare-pager"):
        index = _pager(paging.page_count(text)) - 1
    with st.container(key="compare-status"):
        rows = selection.rows(text, loaded, special)
        shared = overlap.lines(loaded) if layout == "side" else {}
    choices = ViewChoices(loaded, view.Display(layout, show, bos_eos, language.current()), special, shared)
    with st.container(gap="xxsmall", key="compare-view"):
        if rows is None:
            live_tokens.draw(choices, live_tokens.provisional(choices, text, index), headline)
            return
        live_tokens.draw(choices, live_tokens.whole_page(choices, text, rows, index), headline)
        if not (text and rows):
            return
        if show != "table":
            _download(choices, text, rows, index)
    loaded = [each for each in loaded if any(row.name == each.pick.name for row in rows)]
    if show == "table" or layout == "side" or len(rows) == 1:
        token_tables.show_list(loaded, rows, bos_eos)
    else:
        token_tables.differences(text, loaded, rows)


show_aligned = partial(_show, layout="aligned")
show_side_by_side = partial(_show, layout="side")


def turn_to_edit(text: str, caret: int) -> None:
    if (number := paging.index_at(text, caret) + 1) != table_pages.number_asked():
        st.session_state["compare.turns"] = st.session_state.get("compare.turns", 0) + 1
        links.set_typed(page=number)


def _pager(pages: int) -> int:
    if pages == 1:
        return 1
    number = min(table_pages.number_asked(), pages)  # Deleting text can leave a page past the end.
    # A new widget after each turn: the browser may yet report the old one's page, as if the user chose it.
    name = f"page-{st.session_state.get('compare.turns', 0)}"
    binding = links.bind(name, number, lambda new: {"page": new})
    st.number_input(tr("Page"), 1, pages, label_visibility="collapsed", width=140, **binding)
    st.caption(
        tr(
            "Page {number:,} of {pages:,}. The counts are those of the whole text.",
            number=number,
            pages=pages,
        )
    )
    return number


def _download(choices: ViewChoices, text: str, rows: list[Row], index: int) -> None:
    def document() -> str:
        layout, show, bos_eos, visit = choices.display
        at = index * paging.PAGE_CHARACTERS
        data = view.describe_part(text, rows, at, layout=layout, show=show, bos_eos=bos_eos, language=visit)
        return view.document(choices.decorate(data, linked=False))

    limit = view.FILE_CHARACTERS
    part = tr("The file draws up to {limit:,} characters, with this page among them.", limit=limit)
    with tables.download_row("tokens", part if len(text) > limit else ""):
        tables.download_button("HTML", document, "tokens.html", "text/html")
