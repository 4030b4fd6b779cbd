"""Search many vocabularies at once."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd
import streamlit as st

from core.formats import repair
from core.store.snapshot import Snapshot
from core.text import markup
from core.text.columns import Column
from core.text.messages import listed, say, say_count
from core.text.scripts import OTHER, SCRIPTS, script_label
from core.text.spelling import spell
from core.vocab import probing, search

from ..parts import cache, pickers, table_pages, tables
from ..parts.pickers import Pick
from ..shell import page
from ..shell.language import tr, tr_count
from ..url import links, widgets
from . import chips, choices, listing
from .vocabularies import STARTERS, Vocabularies

LONGEST = 40  # The end of the length slider, which stands for "or longer".
_COLUMNS = ("model", *listing.USUAL, "score")
_MODES = {
    "contains": say("Contains"),
    "exact": say("Is exactly"),
    "starts": say("Starts with"),
    "ends": say("Ends with"),
    "regex": say("Regular expression"),
    "bytes": say("Bytes, in hex"),
    "id": say("Id or range of ids"),
}
_PLACEHOLDERS = {"regex": r"^ ?\d{4}$", "bytes": "e8 8c", "id": "100-200"}
_FILTERS = ("script", "kind", "length")
_find = cache.keep(search.find)  # A table's name is its fingerprint.


def show(snapshot: Snapshot) -> None:
    vocabularies, top = Vocabularies(snapshot), st.container()
    wanted = _controls()
    with page.row():
        picks = widen(vocabularies, pickers.models(tr("In"), choices.usual(vocabularies), "in"))
    vocabularies.offer_missing()
    with top:
        found = vocabularies.tables([pick.tokenizer for pick in picks])
    if not picks:
        top.info(tr("Choose a model to search in."))
    if not found:
        return
    if by := tables.order("tokens", _COLUMNS):
        wanted = replace(
            wanted, sort="tokenizer" if by.column == "model" else by.column, descending=by.descending
        )
        if by.column == "model":  # A search sorts vocabularies by their places among its tables.
            found = dict(sorted(found.items(), key=lambda each: vocabularies.names[each[0]].casefold()))
    try:
        result = _find(found, wanted, table_pages.ROWS, (table_pages.number_asked() - 1) * table_pages.ROWS)
    except search.BadQuery as error:  # It may be half typed, or meant for another way of matching.
        with top:
            page.answer(tr("Nothing to search for yet."), error.message)
        return
    if (listed_page := table_pages.current(result.total)).number != table_pages.number_asked():
        result = _find(found, wanted, table_pages.ROWS, listed_page.rows.start)
    literal = wanted.text if wanted.mode in search.TEXT_MODES else ""
    with top:
        _answer(vocabularies, result, literal, wanted.ignore_case)

    left, right = (
        st.columns([5, 3], gap="medium") if literal or len(found) > 1 else (st.container(), st.empty())
    )
    with left:
        if result.total:
            _results(vocabularies, found, wanted, result, listed_page)
        else:
            st.info(tr("No token matches. Try a shorter text, ignore case, or clear a filter."))
        vocabularies.show_notes(found)
    with right:
        if literal:
            _holders(vocabularies, result, literal, wanted.ignore_case)
        elif len(found) > 1:
            _counts(vocabularies, result)


def widen(vocabularies: Vocabularies, few: list[Pick]) -> list[Pick]:
    """Draw the switch that searches all vocabularies, and return those to search."""
    vocabularies.name_as(few)
    return choices.all_or(
        vocabularies, "everywhere", few, tr("Each is read once, which takes a few seconds.")
    )


def _controls() -> search.Search:
    with page.row():
        first = st.container(width="stretch")
        mode = widgets.select(tr("Match"), "mode", _MODES, width=175)
        with first:
            query = widgets.text(
                tr("Search (spaces count)"),
                "q",
                "" if any(map(links.has, ("in", "mode", *_FILTERS))) else " strawberry",
                limit=search.MAX_QUERY_CHARS,
                placeholder=_PLACEHOLDERS.get(mode, tr("Leave it empty to list every token")),
                icon=":material/search:",
                live="300ms",
            )
        if query and not links.has("q"):  # Or the first filter to be set would clear it.
            links.set_typed(q=query, page=links.read("page", str, None))
        with links.popover(_filters_label(), "filters", ":material/tune:"):
            labels = {script: script_label(script) for script in (*SCRIPTS, OTHER)}
            scripts = widgets.multiselect(
                tr("Has a character of"), "script", labels, placeholder=tr("Any script")
            )
            labels = {kind: listing.KINDS[kind] for kind in search.KINDS}
            kinds = widgets.multiselect(tr("Kind"), "kind", labels, placeholder=tr("Any kind"))
            low, high = widgets.span(
                tr("Length in code points ({most} is {most} or more)", most=LONGEST), "length", 0, LONGEST
            )
        ignore_case = widgets.toggle(tr("Ignore case"), "nocase")
    bounds = (low or None, high if high < LONGEST else None)
    return search.Search(
        query, mode, ignore_case, tuple(scripts), tuple(kinds), *bounds, "length" if query else "id"
    )


def _filters_label() -> str:
    active = sum(links.read(key, str, "") not in ("", f"0..{LONGEST}") for key in _FILTERS)
    return tr("Filters ({count})", count=active) if active else tr("Filters")


def _answer(vocabularies: Vocabularies, result: search.Found, literal: str, ignore_case: bool) -> None:
    searched, first = len(result.counts), next(iter(result.counts))

    def among(count: int) -> str:
        if searched == 1:
            return vocabularies.names[first]
        return say("{count} of {searched} vocabularies", count=count, searched=searched)

    where = among(sum(map(bool, result.counts.values())))
    matches = tr_count(
        "{count:,} token matches, in {where}.",
        "{count:,} tokens match, in {where}.",
        result.total,
        where=where,
    )
    if not literal:
        page.answer(matches, tr("Open a row for the token's own page."))
        return
    text = f"“{markup.shorten(spell(repair(literal).encode()), 40)}”"
    subject = say("Ignoring case, {text}", text=text) if ignore_case else text
    direct = len(result.holders) - len(result.indirect)
    if direct or searched > 1:
        others = listed([vocabularies.names[id_] for id_ in result.holders if id_ in result.indirect], 3)
        also = others and tr(
            "It is also in the vocabulary of {names}, where its text encodes to other tokens.", names=others
        )
        page.answer(tr("{text} is one token in {where}.", text=subject, where=among(direct)), also, matches)
    elif result.indirect:
        cut = vocabularies.ask(first, ("cut", literal), lambda tokenizer: probing.cut(tokenizer, literal))
        tokens = say_count("{count} other token", "{count} tokens", len(cut))
        page.answer(
            tr(
                "{subject} is in the vocabulary of {where}, but {text} encodes to {tokens}.",
                subject=subject,
                where=where,
                text=text,
                tokens=tokens,
            ),
            matches,
        )
    else:
        page.answer(tr("{text} is not a token in {where}.", text=subject, where=where), matches)


def _results(
    vocabularies: Vocabularies,
    found: Mapping[str, Path],
    wanted: search.Search,
    result: search.Found,
    listed_page: table_pages.TablePage,
) -> None:
    several, most = len(found) > 1, search.MAX_EXPORT_ROWS
    names = [vocabularies.typed_name(id_) for id_ in found] if len(found) <= 2 else []
    listing.show(
        vocabularies,
        result.rows,
        lambda: search.find(found, wanted, most).rows,
        listed_page,
        "tokens",
        tr("Tokens that match"),
        _COLUMNS if several else _COLUMNS[1:],
        file="-".join([*names, "tokens", wanted.text, *wanted.scripts, *wanted.kinds]),
        optional=("piece", "bytes", "score") if several or wanted.text else ("score",),
        caption=tr("Downloads hold the first {count:,}.", count=most) if result.total > most else "",
    )


def _counts(vocabularies: Vocabularies, result: search.Found) -> None:
    rows = [(vocabularies.marked_name(id_), count) for id_, count in result.counts.items()]
    counts = pd.DataFrame(rows, columns=["model", "matches"]).sort_values(
        "matches", ascending=False, kind="stable"
    )
    columns = {"model": None, "matches": Column(say("Matches"), ",.0f")}
    tables.show(counts, "matches", columns, title=tr("Matches in each vocabulary"), height=520)


def _holders(vocabularies: Vocabularies, result: search.Found, literal: str, ignore_case: bool) -> None:
    direct = {id_: token_id for id_, token_id in result.holders.items() if id_ not in result.indirect}
    if direct:
        st.subheader(
            tr("Who has it, in any case") if ignore_case else tr("Who has it as one token"), anchor=False
        )
        chips.draw_holders(vocabularies, direct)
    if result.indirect:
        st.subheader(tr("Who has it, but encodes it otherwise"), anchor=False)
        chips.draw_holders(vocabularies, {id_: at for id_, at in result.holders.items() if id_ not in direct})
    if others := [id_ for id_ in result.counts if id_ not in direct]:
        st.subheader(tr("How the others cut it") if direct else tr("How it is cut"), anchor=False)
        cut_by = _cuts(vocabularies, others, literal)
        pair = [vocabularies.typed_name(id_) for id_ in (*list(direct)[:1], *cut_by[:3])]
        links.page_link("Compare", tr("Open in Compare"), text=literal, t=pair)


def _cuts(vocabularies: Vocabularies, others: list[str], literal: str) -> list[str]:
    """Draw how tokenizers cut a text. The tables can't say, so this loads a few, or on request all."""
    few, said = others[: len(STARTERS) + 2], tr("Each is loaded in turn, which can take a minute.")
    everyone = others != few and widgets.toggle(tr("Show all {count}", count=len(others)), "cut", help=said)
    cuts = vocabularies.ask_each(
        others if everyone else few, ("cut", literal), lambda t: probing.cut(t, literal)
    )
    cuts = dict(sorted(cuts.items(), key=lambda cut: len(cut[1])))
    lines = (
        f"<span>{markup.html(vocabularies.marked_name(id_))}</span><span>{len(tokens)}</span>"
        f'<span class="vx-chips">{chips.of_tokens(vocabularies.typed_name(id_), tokens)}</span>'
        for id_, tokens in cuts.items()
    )
    chips.draw("".join(lines), "vx-cuts")
    rows = [
        (vocabularies.typed_name(id_), id_, len(cut), [t.id for t in cut], [t.piece for t in cut])
        for id_, cut in cuts.items()
    ]
    with tables.download_row("cuts", tr("With no dummy leading space.")):
        tables.csv_button(
            lambda: pd.DataFrame(rows, columns=["model", "tokenizer", "count", "ids", "pieces"]), "cuts"
        )
    return list(cuts)
