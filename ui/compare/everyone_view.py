"""The count of every tokenizer on this machine, for this text."""

import hashlib
import time
from collections.abc import Collection, Sequence
from functools import partial

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core import catalog, catalog_files
from core.compare import counts
from core.compare.cut import check_size
from core.errors import TokenloupeError
from core.formats import Tokenizer

from .. import figures, page, session, tables
from .. import text as literal
from . import editor, tokens

KEYS = ("bos", "special")
_PREVIEW_SECONDS = 2
_FETCH = "compare-fetch"


def render(text: str, tokenizers: list[Tokenizer]) -> None:
    check_size(len(text.encode()))
    head, controls = st.columns([13, 7], vertical_alignment="center")
    with controls.container(horizontal=True, horizontal_alignment="right"):
        bos_eos, special = tokens.switches()
    if not text:
        with head:
            page.answer("Type or paste a text, or pick an example.")
        return
    chosen = [tokenizer.name for tokenizer in tokenizers]
    names = list(dict.fromkeys([*chosen, *session.snapshot().tokenizers.tokenizer]))
    failures = _fetch(_missing(names)) if st.session_state.get(_FETCH) else []
    if missing := _missing(names):
        said = "Downloads their files from the makers, once. Gated ones need a Hugging Face token."
        st.button(f"Fetch the other {len(missing)}", icon=":material/download:", help=said, key=_FETCH)
    editor.await_pause()
    slot = st.empty()
    here = [name for name in names if session.is_here(name)]
    frame = _count(text, here, chosen, bos_eos, special, slot, failures)
    with slot.container():
        if failures:
            with st.expander(f"{len(failures)} could not be fetched or counted", icon=":material/error:"):
                st.markdown("\n\n".join(map(literal.markdown, failures)))
        if frame.empty:
            return
        figures.show(chart(frame, chosen), "everyone", caption="Your chosen tokenizers are in colour.")
        for row in frame[frame.note != ""].itertuples():
            st.caption(f"\\* **{literal.markdown(row.tokenizer)}**: {literal.markdown(row.note)}")
        with st.expander("As a table"):
            tables.show(frame, "everyone")
    with head:
        page.answer(*_answer(frame))


def chart(frame: pd.DataFrame, chosen: Collection[str]) -> go.Figure:
    loses = frame.fidelity == "loses"
    labels = [
        literal.plotly(name) + " *" * bool(note)
        for name, note in zip(frame.tokenizer, frame.note, strict=True)
    ]
    marks = {"exact": "", "rewrites": " · rewrites", "loses": " · loses {:.0%} of the text, unranked"}
    bars = go.Bar(
        x=frame.tokens,
        y=[
            f"<b>{label}</b>" if name in chosen else label
            for name, label in zip(frame.tokenizer, labels, strict=True)
        ],
        orientation="h",
        text=[f"{row.tokens:,}{marks[row.fidelity].format(row.lost_share)}" for row in frame.itertuples()],
        textposition="outside",
        cliponaxis=False,
        marker={
            "color": [figures.colour(name) if name in chosen else figures.MUTED for name in frame.tokenizer],
            "opacity": [1 if name in chosen else 0.6 for name in frame.tokenizer],
            "pattern": {"shape": ["/" if lost else "" for lost in loses]},
        },
        hovertemplate="%{y}: %{text}<extra></extra>",
    )
    return go.Figure(bars).update_layout(
        title="Tokens for this text, fewer is better",
        height=130 + 21 * len(frame),
        bargap=0.25,
        xaxis={"title": "tokens", "range": [0, 1.15 * max(frame.tokens.max(), 1)]},
        yaxis={"autorange": "reversed", "type": "category", "dtick": 1},
    )


def _missing(names: Sequence[str]) -> list[str]:
    return [name for name in names if not session.is_here(name)]


def _fetch(missing: Sequence[str]) -> list[str]:
    """Returns what went wrong."""
    failures = []
    bar = st.progress(0.0)
    for done, name in enumerate(missing):
        bar.progress(done / len(missing), f"Fetching {literal.markdown(name)}…")
        try:
            catalog_files.blueprint(catalog.tokenizers()[name])
        except TokenloupeError as error:
            failures.append(str(error))
    bar.empty()
    return failures


def _count(
    text: str,
    names: Sequence[str],
    chosen: Collection[str],
    bos_eos: bool,
    special: bool,
    slot: st.delta_generator.DeltaGenerator,
    failures: list[str],
) -> pd.DataFrame:
    """Loading them all takes a while, so the chart grows in `slot` meanwhile."""
    digest = hashlib.sha256(text.encode()).hexdigest()
    found: dict[str, counts.Count] = {}
    with slot.container():
        bar, preview = st.empty(), st.empty()
    drawn = time.monotonic() - _PREVIEW_SECONDS + 0.3
    for done, name in enumerate(names):
        bar.progress(
            done / len(names), f"Counting with {literal.markdown(name)}, {done + 1} of {len(names)}…"
        )
        try:
            known = name in catalog.tokenizers()
            identity = name if known else session.workspace().locate(name).blueprint.fingerprint
            load = partial(session.tokenizer, name, keep=False)
            found[name] = counts.count(identity, load, text, digest, special)
        except TokenloupeError as error:
            failures.append(f"{name}: {error}")
        if found and time.monotonic() - drawn > _PREVIEW_SECONDS:
            preview.plotly_chart(
                chart(_frame(found, bos_eos), chosen), config={"staticPlot": True}, key=f"so-far-{done}"
            )
            drawn = time.monotonic()
    return _frame(found, bos_eos)


def _frame(found: dict[str, counts.Count], bos_eos: bool) -> pd.DataFrame:
    rows = [
        (name, count.tokens + bos_eos * count.bos_eos, count.fidelity, count.lost_share, count.note)
        for name, count in found.items()
    ]
    rows.sort(key=lambda row: (row[2] == "loses", row[1]))
    return pd.DataFrame(rows, columns=["tokenizer", "tokens", "fidelity", "lost_share", "note"])


def _answer(frame: pd.DataFrame) -> tuple[str, str]:
    ranked = frame[frame.fidelity != "loses"]
    if ranked.empty:
        return "Every tokenizer here loses part of this text.", ""
    best = ranked.tokenizer[ranked.tokens == ranked.tokens.min()].tolist()
    who = f"{best[0]} needs" if len(best) == 1 else f"{best[0]} and {len(best) - 1} more need"
    lost = len(frame) - len(ranked)
    return (
        f"{who} the fewest tokens: {ranked.tokens.min():,}.",
        f"Of the {len(frame)} tokenizers on this machine. The median is {ranked.tokens.median():,.0f}."
        + f" Unranked for losing part of the text: {lost}." * bool(lost),
    )
