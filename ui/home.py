"""The parts of the home page: the findings, the tour of the pages, and the directory of tokenizers."""

import numpy as np
import pandas as pd
import streamlit as st

from core.analysis import ranking
from core.analysis.findings import Finding, findings
from core.analysis.labels import tokenizer_labels
from core.store.snapshot import Snapshot

from . import figures, links, page, tables, text
from .compress import grids, wording

KEYS = ("q", "measured")
_STYLE = (page.ASSETS / "home.css").read_text(encoding="utf-8")
_TOUR = {
    "Compare": ("Compare", "See how each tokenizer cuts your text, token by token."),
    "Compress_Rate": ("Compress Rate", "Find the cheapest for your languages, and how sure that is."),
    "Vocab_Explorer": ("Vocab Explorer", "Search a vocabulary, and find the odd tokens in it."),
    "Your_Data": ("Your Data", "Measure your own files, and add your own tokenizers."),
}
_COLUMNS = {
    "name": st.column_config.TextColumn("Tokenizer"),
    "maker": "Maker",
    "vocab_size": grids.COLUMNS["vocab_size"],
    "format": "Format",
    "status": st.column_config.TextColumn(
        "Status", help="One that is not measured yet loads on Compare, given a network."
    ),
    "link": st.column_config.LinkColumn("Source", display_text="Open ↗"),
    "tokenizer": "Id",
    "models": st.column_config.ListColumn("Models", width="large"),
}


def tour() -> None:
    st.html(f"<style>{_STYLE}</style>")
    with st.container(key="tour"):
        for name, (title, purpose) in _TOUR.items():
            with st.container(gap=None):
                links.page_link(name, title)
                st.caption(purpose)


def headlines(snapshot: Snapshot) -> None:
    rows = snapshot.compression[~snapshot.compression["mine"]]
    st.header(
        f"What {rows['tokenizer'].nunique()} tokenizers do to {rows['corpus'].nunique()} corpora",
        anchor=False,
    )
    found = findings(snapshot)
    if not found:
        st.info("There are no findings until the public corpora are measured. Run `tokenloupe build`.")
    with st.container(key="findings"):
        for at, finding in enumerate(found):
            with st.container(key=f"finding-{at}", border=True, gap="xsmall"):
                st.html(_card(finding, wording.note_on(snapshot, *(bar.tokenizer for bar in finding.bars))))
                links.page_link("Compress_Rate", "See the evidence", **finding.evidence)


def _card(finding: Finding, note: str) -> str:
    longest = max(bar.value for bar in finding.bars)
    bars = "".join(
        f'<div class="label"><span>{text.html(bar.label)}</span><b>{text.html(bar.shown)}</b></div>'
        f'<div class="bar" style="width: {bar.value / longest:.1%}; '
        f'background: {figures.colour(bar.tokenizer) if bar.tokenizer else figures.MUTED}"></div>'
        for bar in finding.bars
    )
    return (
        f'<article class="tl-finding"><div class="figure">{text.html(finding.figure)}</div>'
        f"<h3>{text.html(finding.headline)}</h3><p>{text.html(finding.detail)} {text.html(note)}</p>"
        f"<figure><figcaption>{text.html(finding.measure)}</figcaption>{bars}</figure></article>"
    )


def directory(snapshot: Snapshot) -> None:
    rows = snapshot.tokenizers
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Tokenizers", anchor=False, width="stretch")
        measured = links.toggle("Measured only", "measured")
        search = links.text(
            "Find a tokenizer",
            "q",
            placeholder="Name, model or maker",
            icon=":material/search:",
            label_visibility="collapsed",
            width=260,
        )
    shown = rows[rows["tokenizer"].isin(ranking.matching(rows, search)) & (rows["measured"] | (not measured))]
    if shown.empty:
        st.info("No tokenizer matches. Try fewer words, or add your own on Your Data.")
        return
    shown = shown.sort_values(["mine", "measured"], ascending=False, kind="stable")
    table = shown.assign(
        name=shown["tokenizer"].map(tokenizer_labels(snapshot)) + np.where(shown["note"].isna(), "", " *"),
        status=_status(shown),
        link=shown["source"].where(shown["source"].fillna("").str.startswith("https://")),
    )
    tables.show(
        table[list(_COLUMNS)],
        "tokenizers",
        export=shown,
        caption=f"{len(shown)} of {len(rows)}. Models that share a tokenizer are one row. "
        "An unpinned one comes from its repository's main branch, which can change.",
        column_config=_COLUMNS,
        row_height=grids.ROW_HEIGHT + 2,
        height=min(640, 37 + (grids.ROW_HEIGHT + 2) * len(table)),
    )
    for note in filter(None, map(wording.note, shown.to_dict("records"))):
        st.caption(text.markdown(f"* {note}"))


def _status(rows: pd.DataFrame) -> pd.Series:
    unpinned = ~(rows["pinned"].fillna(False) | rows["mine"])
    status = rows["measured"].map({True: "measured", False: "not measured yet"})
    return status.mask(unpinned, status + ", unpinned")
