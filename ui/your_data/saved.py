"""What the user has saved, to open, rename and delete."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from core import catalog
from core.jobs.add_tokenizer import AddTokenizerJob
from core.store.snapshot import Snapshot
from core.text import markup
from core.text.messages import say, say_count

from ..parts import managing
from ..parts.names import term_name
from ..shell import running, session
from ..shell.language import local, tr
from ..url import links
from .lengths import count_documents

OUTDATED = say("measured with an older loader, so measure it again")
SCROLL = "your_data.scroll"  # Set in the session to bring the top of the page into view.


def names(kind: str) -> list[str]:
    """The names of what is saved, of one of the `KINDS`."""
    snapshot = session.snapshot()
    corpora, tokenizers = snapshot.corpora, snapshot.tokenizers
    saved = {
        "corpus": corpora.corpus[corpora.mine],
        "parallel": corpora.parallel.dropna(),
        "tokenizer": tokenizers.tokenizer[tokenizers.mine],
    }
    return list(dict.fromkeys(saved[kind]))


def measured_with(kind: str, name: str) -> list[str]:
    """List the tokenizers that a saved corpus, or any language of a parallel one, has figures for."""
    snapshot = session.snapshot()
    corpora = {"corpus": [name], "parallel": snapshot.corpora.corpus[snapshot.corpora.parallel == name]}
    rows = snapshot.compression
    return sorted(set(rows.tokenizer[rows.corpus.isin(corpora.get(kind, []))]))


def job_slot() -> running.JobSlot:
    return running.slot("your data")


def link(kind: str, name: str) -> None:
    """Lead to the pages that show it."""
    if kind == "corpus":
        links.page_link("Compress_Rate", tr("Open in the leaderboard"), c=name)
    elif kind == "parallel":
        links.page_link("Compress_Rate", tr("Open in Languages"), view="languages", parallel=name)
    else:
        links.page_link("Compare", tr("Compare"), t=[name, "llama3"])
        links.page_link("Vocab_Explorer", tr("Audit its vocabulary"), view="audit", t=name)


def close() -> None:
    """Take what was opened out of the link."""
    links.update(corpus=None)


def show(start: Callable[[AddTokenizerJob], None], busy: bool) -> None:
    """List the saved work. `start` runs a measurement."""
    snapshot = session.snapshot()
    st.subheader(tr("Saved"), anchor=False)
    if not any(map(names, ("corpus", "parallel", "tokenizer"))):
        st.caption(tr("Nothing yet. What you measure above is listed here."))
    _corpora(snapshot, busy)
    _tokenizers(snapshot, start, busy)


def _corpora(snapshot: Snapshot, busy: bool) -> None:
    own, figures = snapshot.corpora[snapshot.corpora.mine], snapshot.compression
    for row in own[own.parallel.isna()].itertuples():
        size = (
            count_documents(row.documents, row.unit),
            say_count("{count:,} byte", "{count:,} bytes", row.bytes),
        )
        with _card("corpus", row.corpus, say("Corpus"), *size, *_tokenizer_facts(figures, [row.corpus])):
            st.button(
                tr("Lengths"), f"open-corpus-{row.corpus}", on_click=_open, args=(row.corpus,), disabled=busy
            )
            managing.buttons("corpus", row.corpus, after=close)
    for name, rows in own.groupby("parallel", sort=False):
        extent = (
            say_count("{count:,} language", "{count:,} languages", len(rows)),
            count_documents(int(rows.documents.max()), "line"),
        )
        with _card(
            "parallel",
            str(name),
            say("Parallel corpus"),
            *extent,
            *_tokenizer_facts(figures, list(rows.corpus)),
        ):
            managing.buttons("parallel", str(name), after=close)


def _tokenizer_facts(figures: pd.DataFrame, corpora: list[str]) -> list[str]:
    """Count the tokenizers that all of these corpora have."""
    rows = figures[figures.corpus.isin(corpora)]
    count = int((rows.tokenizer.value_counts() == len(corpora)).sum())
    return [
        say_count("{count:,} tokenizer", "{count:,} tokenizers", count),
        *[OUTDATED] * bool(rows.outdated.any()),
    ]


def _tokenizers(snapshot: Snapshot, start: Callable[[AddTokenizerJob], None], busy: bool) -> None:
    figures, corpora = snapshot.compression, catalog.corpora()
    for row in snapshot.tokenizers[snapshot.tokenizers.mine].itertuples():
        own = figures[(figures.tokenizer == row.tokenizer) & figures.corpus.isin(corpora)]
        outdated = int(own.outdated.sum())
        facts = [
            say("Tokenizer"),
            term_name(row.algorithm),
            say_count("{count:,} id", "{count:,} ids", int(row.vocab_size)),
            say("{count} of {total} shipped corpora", count=len(own), total=len(corpora)),
            *[OUTDATED] * bool(outdated),
        ]
        with _card("tokenizer", row.tokenizer, *facts):
            label = tr("Measure again") if outdated else tr("Measure the rest")
            if len(own) - outdated < len(corpora) and st.button(
                label, f"rest-{row.tokenizer}", disabled=busy
            ):
                start(AddTokenizerJob(session.workspace().locate(row.tokenizer), list(corpora)))
            managing.buttons("tokenizer", row.tokenizer, disabled=busy, after=close)


def _open(corpus: str) -> None:
    links.update(corpus=corpus)
    st.session_state[SCROLL] = True


def _card(kind: str, name: str, *facts: str) -> Any:
    card = st.container(border=True, horizontal=True, vertical_alignment="center")
    card.html(
        f'<div style="min-width:14rem;overflow-wrap:anywhere">'
        f'<strong dir="auto">{markup.html(name)}</strong><br>'
        f'<small style="color:var(--tl-muted)">{markup.html(" · ".join(map(local, facts)))}</small></div>'
    )
    with card:
        link(kind, name)
    return card
