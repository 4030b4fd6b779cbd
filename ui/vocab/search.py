"""Search every vocabulary at once."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import streamlit as st

from core.formats import repaired
from core.store.snapshot import Snapshot
from core.vocab import probing, search
from core.vocab.records import shown
from core.vocab.scripts import OTHER, SCRIPTS

from .. import links, page, pickers, session, tables, text
from . import chips, listing
from .shelf import STARTERS, Shelf, row

KEYS = ("q", "mode", "in", "nocase", "script", "kind", "length", "sort", "desc", "page", "cut")
LONGEST = 40  # The end of the length slider, which stands for "or longer".
_MODES = {
    "contains": "Contains",
    "exact": "Is exactly",
    "starts": "Starts with",
    "ends": "Ends with",
    "regex": "Regular expression",
    "bytes": "Bytes, in hex",
    "id": "Id or range of ids",
}
_PLACEHOLDERS = {"regex": r"^ ?\d{4}$", "bytes": "e8 8c", "id": "1234, or 100-200"}
_SORTS = {sort: sort.capitalize() for sort in search.SORTS} | {"piece": "Piece", "scripts": "Script"}


def show(snapshot: Snapshot) -> None:
    shelf, top = Shelf(snapshot), st.container()
    wanted, chosen = _controls()
    scope = chosen or shelf.everyone
    with top:
        shelf.index(chosen or [*shelf.mine, *STARTERS])
    with st.container():
        _offer(shelf, scope)
    found = shelf.ready(scope)
    if not found:
        return
    listing.first_page_when((wanted, scope))
    number = listing.page_number(1 << 40)
    result = search.find(found, wanted, listing.PAGE_ROWS, (number - 1) * listing.PAGE_ROWS)
    if number != (number := listing.page_number(result.total)):
        result = search.find(found, wanted, listing.PAGE_ROWS, (number - 1) * listing.PAGE_ROWS)
    literal = wanted.text if wanted.mode in search.TEXT_MODES else ""
    holders = result.holders
    with top:
        _answer(shelf, result, literal, holders)

    left, right = st.columns([5, 3], gap="medium")
    with left:
        if result.total:
            _results(shelf, found, wanted, result, number)
        else:
            st.info("No token matches. Try a shorter text, ignore case, or clear a filter.")
        shelf.show_notes(list(found))
    with right:
        if literal:
            cuts = st.container()
            if holders:
                st.subheader("Who has it as one token", anchor=False)
                chips.draw_holders(holders, shelf.marked)
            with cuts:
                _cuts(shelf, list(found), literal, holders)
        elif len(found) > 1:
            _counts(shelf, result)


def _controls() -> tuple[search.Search, list[str]]:
    with row():
        first = st.container(width="stretch")
        mode = links.select("Match", "mode", _MODES, width=175)
        with first:
            query = links.text(
                "Search (spaces count)",
                "q",
                "" if {"in", "mode", "script", "kind", "length"} & set(st.query_params) else " strawberry",
                limit=search.MAX_QUERY_CHARS,
                placeholder=_PLACEHOLDERS.get(mode, "Leave it empty to list every token"),
                icon=":material/search:",
            )
        if query and "q" not in st.query_params:  # Or the first filter to be set would clear it.
            links.update(q=query)
        chosen = pickers.tokenizers("In", [], "in", placeholder="All vocabularies", width=300)
        sort = links.select("Sort by", "sort", _SORTS, "length" if query else "id", width=130)
        active = sum(bool(st.query_params.get(key)) for key in ("script", "kind", "length"))
        with st.popover(
            f"Filters ({active})" if active else "Filters", icon=":material/tune:", key="filters"
        ):
            scripts = links.multiselect(
                "Has a character of", "script", [*SCRIPTS, OTHER], placeholder="Any script"
            )
            kinds = links.multiselect("Kind", "kind", list(search.KINDS), placeholder="Any kind")
            low, high = links.span(
                f"Length in code points ({LONGEST} is {LONGEST} or more)", "length", 0, LONGEST
            )
            ignore_case = links.toggle("Ignore case", "nocase")
            descending = links.toggle("Sort descending", "desc")
    bounds = (low or None, high if high < LONGEST else None)
    return search.Search(
        query, mode, ignore_case, tuple(scripts), tuple(kinds), *bounds, sort, descending
    ), chosen


def _offer(shelf: Shelf, scope: list[str]) -> None:
    """Name what is not searched, and offer to add it."""
    ready = shelf.ready(scope)
    waiting = [id_ for id_ in scope if id_ not in ready]
    for here, state, action in ((True, "Not read yet", "Read"), (False, "Not on this machine yet", "Fetch")):
        if ids := [id_ for id_ in waiting if session.is_here(id_) == here]:
            slot = st.empty()
            with slot.container(horizontal=True, vertical_alignment="center"):
                names = text.markdown(", ".join(shelf.names[id_] for id_ in ids))
                st.caption(f"**{state}, so not searched:** {names}.", width="stretch")
                pressed = st.button(
                    f"{action} these {len(ids)}", help="It takes a few seconds for each, once."
                )
            if pressed:
                slot.empty()
                shelf.index(ids)


def _answer(shelf: Shelf, result: search.Found, literal: str, holders: Mapping[str, int]) -> None:
    searched, having = len(result.counts), sum(map(bool, result.counts.values()))
    where = f"{having} of {searched} vocabularies" if searched > 1 else shelf.names[next(iter(result.counts))]
    matches = f"{result.total:,} {'token matches' if result.total == 1 else 'tokens match'}, in {where}."
    if not literal:
        page.answer(matches, "Open a row for the token's own page.")
        return
    quoted = f"“{text.shorten(shown(repaired(literal).encode()), 40)}”"
    if searched == 1:
        page.answer(f"{quoted} is {'one token' if holders else 'not a token'} in {where}.", matches)
    else:
        page.answer(f"{quoted} is one token in {len(holders)} of {searched} vocabularies.", matches)


def _results(
    shelf: Shelf, found: Mapping[str, Path], wanted: search.Search, result: search.Found, number: int
) -> None:
    rows = result.rows.to_pylist()
    columns = ["tokenizer"] * (len(found) > 1) + [
        "id",
        "token",
        "length",
        "scripts",
        "kind",
        "bytes",
        "piece",
    ]
    listing.show(
        rows,
        f"{next(iter(found))}-tokens" if len(found) == 1 else "tokens",
        columns + ["score"] * any(row["score"] is not None for row in rows),
        total=result.total,
        number=number,
        export=lambda: search.find(found, wanted, search.MAX_EXPORT_ROWS).rows,
        names={id_: shelf.marked(id_) for id_ in found},
        caption=f"Downloads hold the first {search.MAX_EXPORT_ROWS:,}."
        * (result.total > search.MAX_EXPORT_ROWS),
        most=17,
    )


def _counts(shelf: Shelf, result: search.Found) -> None:
    counts = pd.DataFrame(result.counts.items(), columns=["tokenizer", "matches"])
    counts = counts.sort_values("matches", ascending=False, kind="stable")
    bar = st.column_config.ProgressColumn(
        "Matches", format="localized", max_value=max(*result.counts.values(), 1)
    )
    tables.show(
        counts.assign(tokenizer=counts.tokenizer.map(shelf.marked)),
        "matches",
        export=counts,
        column_config={"tokenizer": "Tokenizer", "matches": bar},
        row_height=listing.ROW_HEIGHT,
        height=listing.height(len(counts), 17),
    )


def _cuts(shelf: Shelf, searched: list[str], literal: str, holders: Mapping[str, int]) -> None:
    """The tables can't say how a text is cut, so this loads tokenizers: a few, or on request all."""
    others = [id_ for id_ in searched if id_ not in holders]
    if not others:
        return
    st.subheader("How the others cut it" if holders else "How it is cut", anchor=False)
    few = sorted(others, key=lambda id_: id_ not in (*shelf.mine, *STARTERS))[: len(STARTERS)]
    help_ = "Each tokenizer is loaded in turn, which can take a minute."
    everyone = len(others) > len(few) and links.toggle(f"Show all {len(others)}", "cut", help=help_)
    cuts = shelf.ask_each(
        others if everyone else few, "Cutting it with", ("cut", literal), lambda t: probing.cut(t, literal)
    )
    cuts = dict(sorted(cuts.items(), key=lambda cut: len(cut[1])))
    lines = (
        f"<span>{text.html(shelf.marked(id_))}</span><span>{len(tokens)}</span>"
        f'<span class="vx-chips">{chips.of_tokens(id_, tokens) or "no tokens"}</span>'
        for id_, tokens in cuts.items()
    )
    chips.draw("".join(lines), "vx-cuts")
    rows = [(id_, len(cut), [t.id for t in cut], [t.piece for t in cut]) for id_, cut in cuts.items()]
    with tables.download_row("cuts", "With no dummy leading space."):
        listing.csv_button(
            lambda: pd.DataFrame(rows, columns=["tokenizer", "count", "ids", "pieces"]), "cuts"
        )
    links.page_link("Compare", "Open in Compare", text=literal, t=[*list(holders)[:1], *list(cuts)[:3]])
