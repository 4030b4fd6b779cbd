"""The tables below the token view."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import pandas as pd
import streamlit as st

from core.compare import agreement
from core.compare.cut import Row
from core.compare.token_table import token_table
from core.text import spelling
from core.text.columns import Column
from core.text.messages import say

from ..parts import cache, table_pages, tables
from ..shell.language import tr
from . import overlap, selection
from .selection import LoadedPick

_TOKENS = {
    "id": None,
    "token": Column(say("Token"), help=say("As the tokenizer's file spells it."), kind="token"),
    "text": Column(
        say("Text"), help=say("An escape stands for a byte that is no whole character."), kind="token"
    ),
    "bytes": Column(say("UTF-8 bytes")),
    "code_points": Column(say("Code points")),
}
_PAIRS = {
    "a": Column(say("Model A")),
    "b": Column(say("Model B")),
    "agreement": Column(say("Boundaries"), ".1%", say("Those that both draw, of those that either draws.")),
    "vocabulary": Column(say("Vocabulary"), ".1%", say("The share of A's ordinary tokens that B has too.")),
}
_SIDE_BY_SIDE = 4  # With more tokenizers, the table of words needs the whole width.


def differences(text: str, loaded: Sequence[LoadedPick], rows: Sequence[Row]) -> None:
    cuts = tuple(row.cut for row in rows)
    words = cache.latest(
        "compare.words", (text, cuts), lambda: agreement.differing_words(text, cuts, limit=10)
    )
    left, right = (
        st.columns(2, gap="medium") if len(rows) <= _SIDE_BY_SIDE else (st.container(), st.container())
    )
    with left:
        _words(words, loaded, rows)
    with right:
        st.subheader(title := tr("How far each pair agrees"), anchor=False)
        pairs = _pairs(loaded, rows)
        caption = tr("Boundaries that both draw in this text, and how much of A's vocabulary B has.")
        tables.show(pairs, "agreement", _PAIRS, title=title, export=pairs, caption=caption, height=380)


def show_list(loaded: Sequence[LoadedPick], rows: Sequence[Row], bos_eos: bool) -> None:
    st.subheader(title := tr("Token by token"), anchor=False)
    shown = selection.from_link("table", loaded) or loaded[0]
    label = tr("Tokenizer of the table")
    selection.select(label, "table", loaded, shown, {"rows": None}, label_visibility="collapsed", width=280)
    before, after = shown.tokenizer.around if bos_eos else ([], [])
    ids = [*before, *rows[loaded.index(shown)].cut.ids.tolist(), *after]
    everything = partial(token_table, shown.tokenizer, ids, exact=True)
    if by := tables.order("tokens", _TOKENS):
        ids = tables.sort(everything(), by)["id"].tolist()
    page = table_pages.current(len(ids), "rows")
    tables.show(
        token_table(shown.tokenizer, ids[page.rows]),
        "tokens",
        _TOKENS,
        title=title,
        file=f"tokens-{shown.pick.name}",
        caption=page.caption,
        all_rows=partial(token_table, shown.tokenizer, ids, exact=True),
        export=lambda: everything().assign(model=shown.pick.name, tokenizer=shown.pick.tokenizer),
        extra=page.draw_buttons,
        on_sort={"rows": None},
        height=420,
    )


def _words(words: Sequence[agreement.WordCounts], loaded: Sequence[LoadedPick], rows: Sequence[Row]) -> None:
    st.subheader(title := tr("Words where counts differ most"), anchor=False)
    if not words:
        st.caption(tr("Each word takes the same number of tokens in all of them."))
        return
    columns = {"word": Column(say("Word")), "times": Column(say("Times"))}
    for at, (each, row) in enumerate(zip(loaded, rows, strict=True), 1):
        name = each.pick.title
        columns[f"tokens_{at}"] = Column(
            say("{name} (loses)", name=name) if row.cut.fidelity == "loses" else name
        )
    cells = [(spelling.readable(word.text), word.times, *word.counts) for word in words]
    caption = tr("The tokens that reach into each word.")
    tables.show(pd.DataFrame(cells, columns=list(columns)), "words", columns, title=title, caption=caption)


def _pairs(loaded: Sequence[LoadedPick], rows: Sequence[Row]) -> pd.DataFrame:
    shares, found = overlap.shares(loaded), []
    for (a, row_a), (b, row_b) in combinations(zip((each.pick for each in loaded), rows, strict=True), 2):
        both, either = agreement.shared_boundaries(row_a.cut, row_b.cut)
        share = both / either if either else 1.0
        found.append((a.title, b.title, both, either, share, shares[a.tokenizer, b.tokenizer]))
    frame = pd.DataFrame(found, columns=["a", "b", "both_draw", "either_draws", "agreement", "vocabulary"])
    return frame.sort_values("agreement", ascending=False, kind="stable")
