"""The parts of the home page: the findings, the tour of the pages, and the directory of tokenizers."""

from collections import defaultdict
from pathlib import Path

import pandas as pd
import streamlit as st

from core import catalog
from core.analysis import ranking
from core.store.snapshot import Snapshot
from core.text import markup
from core.text.columns import Column
from core.text.messages import say

from ..parts import cache, figures, pickers, shortlist, tables
from ..parts.names import term_name
from ..parts.ranking import wording
from ..parts.shortlist import Shortlist
from ..shell import notices, page
from ..shell.language import local, tr
from ..url import links, widgets
from .findings import Card, findings

_STYLE = (Path(__file__).parent / "home.css").read_text(encoding="utf-8")
_TOUR = {
    "Compare": (say("Compare"), say("See how each tokenizer cuts your text.")),
    "Compress_Rate": (say("Compress Rate"), say("Find the cheapest for your languages.")),
    "Vocab_Explorer": (say("Vocab Explorer"), say("Search a vocabulary for odd tokens.")),
    "Your_Data": (say("Your Data"), say("Measure your own files and tokenizers.")),
    "Design": (say("Design"), say("Extend, prune or train a tokenizer.")),
    "Requests": (say("Requests"), say("See what your chat requests cost, and why.")),
}
_COLUMNS = {
    "name": Column(say("Tokenizer")),
    "maker": None,
    "vocab_size": None,
    "members": Column(say("Id")),
    "models": None,
    "link": Column(say("Source"), say("Open ↗"), kind="link"),
    "format": None,
    "status": None,
}


def tour() -> None:
    st.html(f"<style>{_STYLE}</style>")
    with st.container(key="tour"):
        for name, (title, purpose) in _TOUR.items():
            with st.container(gap=None):
                links.page_link(name, local(title))
                st.caption(local(purpose))


def headlines(snapshot: Snapshot) -> None:
    st.header(_scope(snapshot), anchor=False)
    if not (found := findings(snapshot)):
        st.info(tr("There are no findings until the public corpora are measured. Run `tokenloupe build`."))
    with st.container(key="findings"):
        for at, finding in enumerate(found):
            with st.container(key=f"finding-{at}", border=True, gap="xsmall"):
                st.html(_card(finding, local(wording.notes_on(snapshot, *(id_ for *_, id_ in finding.bars)))))
                links.page_link("Compress_Rate", tr("See the evidence"), **finding.evidence)


def directory(snapshot: Snapshot) -> None:
    with page.row("center"):
        st.header(tr("Tokenizers"), anchor=False, width="stretch")
        switch = st.container(width="content")
        measured = widgets.toggle(tr("Measured only"), "measured")
        search = widgets.text(
            tr("Find a tokenizer"),
            "q",
            placeholder=tr("Name, model or maker"),
            live=True,
            icon=":material/search:",
            label_visibility="collapsed",
            width=260,
        )
    if (listed := _shortlist(snapshot, search, measured, shortlist.wants_all())) is None:
        advice = say("No tokenizer matches. Try fewer words, or add your own on Your Data.")
        notices.info(catalog.why_unpublished(search) or advice)
        return
    with switch:
        listed.switch()
    rows = listed.rows
    tables.show(
        rows,
        "tokenizers",
        _COLUMNS,
        optional=["format", *(["status"] if (rows["measured"] & rows["pinned"]).all() else [])],
        title=tr("Tokenizers"),
        file=f"tokenizers {search}",
        export=snapshot.tokenizers,
        caption=tr(
            "Those of one size with the same figures on every corpus share a row, with the first one's "
            "source."
        ),
    )
    notices.caption(wording.notes_on(snapshot, *rows["members"].explode()))


@cache.keep
def _scope(snapshot: Snapshot) -> str:
    counts = snapshot.compression.loc[~snapshot.compression["mine"], ["tokenizer", "corpus"]].nunique()
    return tr("What {tokenizer} tokenizers do to {corpus} corpora", **counts.to_dict())


def _card(finding: Card, note: str) -> str:
    longest = max(value for _, value, *_ in finding.bars)
    bars = "".join(
        f'<div class="label"><span>{markup.html(label)}</span><b>{markup.html(shown)}</b></div>'
        f'<div class="bar" style="width: {value / longest:.1%}; '
        f'background: {figures.colour(tokenizer) if tokenizer else figures.MUTED}"></div>'
        for label, value, shown, tokenizer in finding.bars
    )
    return (
        f'<article class="tl-finding"><div class="figure">{markup.html(finding.figure)}</div>'
        f"<h3>{markup.html(finding.headline)}</h3><p>{markup.html(finding.detail)} {markup.html(note)}</p>"
        f"<figure><figcaption>{markup.html(finding.measure)}</figcaption>{bars}</figure></article>"
    )


@cache.keep
def _shortlist(snapshot: Snapshot, search: str, measured: bool, every: bool) -> Shortlist | None:
    """List the tokenizers that match any part of a search, with those that it names exactly first."""
    rows, parts = snapshot.tokenizers, [part.strip() for part in search.split(",") if part.strip()]
    found = set().union(*(ranking.filter_ids(rows, part) for part in parts or [""]))
    named = [each.tokenizer for each in map(pickers.pick, parts) if each]
    rows = rows[rows["tokenizer"].isin([*found, *named]) & (rows["measured"] | (not measured))]
    if rows.empty:
        return None
    rows = rows.assign(
        named=rows["tokenizer"].isin(named),
        pinned=rows["pinned"].fillna(False).astype(bool) | rows["mine"],
        link=rows["source"].where(rows["source"].fillna("").str.startswith("https://")),
        models=_models(rows),
        format=rows["format"].map(term_name),
    ).sort_values(["named", "mine", "measured"], ascending=False, kind="stable")
    rows["status"] = list(map(_status, rows["measured"], rows["pinned"]))
    return shortlist.of(snapshot, rows, alike=["vocab_size", "named"], keep=named, every=every)


def _models(rows: pd.DataFrame) -> list[list[str]]:
    """List the names that lead to each tokenizer, without their Hub ids."""
    names = defaultdict(list)
    for model in catalog.models():
        if "/" not in model.name and model.name != model.tokenizer:
            names[model.tokenizer].append(model.name)
    return [[] if mine else names[id_] for id_, mine in zip(rows["tokenizer"], rows["mine"], strict=True)]


def _status(measured: bool, pinned: bool) -> str:
    if pinned:
        return tr("measured") if measured else tr("not measured")
    return tr("measured; its file can change") if measured else tr("not measured; its file can change")
