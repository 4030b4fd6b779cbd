"""The counts of the tokenizers in current use for this text, or of all that are on this machine."""

import hashlib
from collections.abc import Collection, Sequence
from functools import partial

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core.analysis.tokenizers import baselines, in_use
from core.compare import counts
from core.errors import TokenloupeError
from core.formats import Tokenizer
from core.text import markup
from core.text.columns import Column
from core.text.messages import listed, prefix, say, sentences

from ..parts import chart_parts, figures, names, tables
from ..parts.pickers import Pick
from ..parts.ranking import wording
from ..shell import notices, page, running, session
from ..shell.language import local, tr, tr_count
from ..url import links, widgets
from . import downloads, token_view
from .selection import LoadedPick

_COLUMNS = {
    "model": None,
    "tokens": None,
    "fidelity": None,
    "lost_share": None,
    "garbled": Column(say("Garbles"), help=say("Characters that decoding breaks.")),
}


def show(text: str, loaded: Sequence[LoadedPick]) -> None:
    snapshot, picks = session.snapshot(), [each.pick for each in loaded]
    labels, picked = names.tokenizer_labels(snapshot), {pick.tokenizer for pick in picks}
    with page.row("center", key="compare-head"):
        headline = st.container(key="compare-headline").empty()
        said = tr("The list opens on those in current use, your own, and those chosen above.")
        every = widgets.toggle(tr("Show all {count} tokenizers", count=len(labels)), "every", help=said)
        bos_eos, special = token_view.switches()
    if not text:
        with headline:
            page.answer(tr("Type or paste a text, or pick an example."))
        return
    others = [id_ for id_ in labels if id_ not in picked and (every or id_ in in_use(snapshot))]
    skipped = links.read_all("skip", str, [])
    missing = [id_ for id_ in others if id_ in skipped or not session.is_here(id_)]
    links.pin(skip=missing or None)
    failures = _offer_downloads(missing)
    everyone = [*picks, *(Pick(id_, id_, labels[id_]) for id_ in others if id_ not in missing)]
    frame = _frame(_count(text, everyone, picked, special, failures), bos_eos)
    if failures:
        title = tr("Could not be fetched or counted: {count}", count=len(failures))
        st.expander(title, icon=":material/error:").markdown("\n\n".join(map(markup.markdown, failures)))
    if frame.empty:
        return
    with headline:
        page.answer(*_answer(frame))
    rows = tables.in_order(frame, "everyone", _COLUMNS)
    figures.show(_chart(rows, picked), "everyone", caption=tr("Those chosen above are in colour."))
    for row in frame[frame.note != ""].itertuples():
        notices.caption("* " + local(prefix(row.title, row.note)))
    with st.expander(tr("As a table")):
        shown = rows.assign(fidelity=[local(wording.KINDS[each]) for each in rows.fidelity])
        tables.show(
            shown, "everyone", _COLUMNS, title=tr("Tokens for this text"), export=frame.drop(columns="title")
        )


def _chart(rows: pd.DataFrame, picked: Collection[str]) -> go.Figure:
    labels = [f"{title} *" if note else title for title, note in zip(rows.title, rows.note, strict=True)]
    results = [_result(row) for _, row in rows.iterrows()]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": rows.tokens.tolist(),
        "marker": {
            "color": [figures.colour(id_) if id_ in picked else figures.MUTED for id_ in rows.tokenizer],
            "opacity": [1 if id_ in picked else 0.55 for id_ in rows.tokenizer],
            "pattern": {"shape": ["/" if fidelity == "loses" else "" for fidelity in rows.fidelity]},
        },
        "hovertext": [
            markup.plotly(f"{label}: {result}") for label, result in zip(labels, results, strict=True)
        ],
        "hoverinfo": "text",
    }
    layout = {
        "title": chart_parts.title(tr("Tokens for this text, fewer is better")),
        "height": 100 + 21 * max(len(rows), 3),
        "margin": {
            "t": 40,
            "l": chart_parts.name_margin(labels),
            "r": min(chart_parts.label_margin(results), 110),
        },
        "bargap": 0.25,
        "showlegend": False,
        "xaxis": {"title": {"text": tr("Tokens")}, "range": [0, max(rows.tokens.max(), 1)]},
        "yaxis": chart_parts.name_axis(labels),
    }
    return go.Figure([bars, chart_parts.end_labels(rows.tokens.tolist(), results)], layout)


def _result(row: pd.Series) -> str:
    if row.fidelity == "loses":
        return tr("{tokens:,} · loses {share:.0%}, unranked", tokens=row.tokens, share=row.lost_share)
    if row.garbled:
        return tr("{tokens:,} · garbles “{text}”", tokens=row.tokens, text=row.garbled)
    return tr("{tokens:,} · rewrites", tokens=row.tokens) if row.fidelity == "rewrites" else f"{row.tokens:,}"


def _offer_downloads(missing: Sequence[str]) -> list[str]:
    """Draw a button that fetches those that are not here, or its progress. Return what went wrong."""
    jobs = [downloads.of_session()[id_] for id_ in missing if id_ in downloads.of_session()]
    if under_way := [job for job in jobs if job.running]:
        running.rerun_after(
            under_way, lambda done: tr("Fetching: {done} of {count} done.", done=done, count=len(under_way))
        )
    elif missing:
        st.button(
            tr("Fetch the other {count}", count=len(missing)),
            icon=":material/download:",
            help=tr("Downloads their files from the makers, once. Gated ones need a Hugging Face token."),
            on_click=_fetch,
            args=(missing,),
        )
    return [local(job.error.message) for job in jobs if job.error]


def _fetch(ids: Sequence[str]) -> None:
    links.update(skip=None)
    for id_ in ids:
        if not session.is_here(id_):
            downloads.start(id_, in_bulk=True)


def _count(
    text: str, everyone: Sequence[Pick], picked: Collection[str], special: bool, failures: list[str]
) -> dict[Pick, counts.TextCount]:
    digest, found, total = hashlib.sha256(text.encode()).hexdigest(), {}, len(everyone)

    def load(pick: Pick, done: int) -> Tokenizer:
        said = tr("Counting with {name}, {number} of {count}…", name=pick.title, number=done + 1, count=total)
        report(said, done, total)
        return session.tokenizer(pick.tokenizer, cache=pick.tokenizer in picked)

    with running.progress_bar() as report:
        for done, pick in enumerate(everyone):
            try:
                if not session.catalog_entry(identity := pick.tokenizer):
                    identity = session.resolver().locate(identity).blueprint.fingerprint
                found[pick] = counts.count(identity, partial(load, pick, done), text, digest, special)
            except TokenloupeError as error:
                failures.append(local(prefix(pick.title, error.message)))
    return found


def _frame(found: dict[Pick, counts.TextCount], bos_eos: bool) -> pd.DataFrame:
    rows = [
        {
            "model": pick.label,
            "model_detail": pick.detail,
            "tokenizer": pick.tokenizer,
            "title": pick.title,
            "tokens": count.tokens + (count.bos_eos if bos_eos else 0),
            "fidelity": count.fidelity,
            "lost_share": count.lost_share,
            "garbled": None if count.garbled is None else count.garbled or "\ufffd",
            "note": local(sentences(*count.notes)),
        }
        for pick, count in found.items()
    ]
    frame = pd.DataFrame(sorted(rows, key=lambda row: (row["fidelity"] == "loses", row["tokens"])))
    if rows:
        ranks = frame.tokens.where(frame.fidelity != "loses").rank(method="min").astype("Int64")
        frame = frame.assign(rank=ranks, garbled=frame.garbled.fillna(""))
    return frame


def _answer(frame: pd.DataFrame) -> tuple[str, ...]:
    lost = int((frame.fidelity == "loses").sum())
    unranked = tr("Unranked for losing part of the text: {count}.", count=lost) if lost else ""
    ranked = frame[frame.fidelity != "loses"]
    contenders = ranked[~ranked.tokenizer.isin(baselines())]
    if contenders.empty:
        return tr("No tokenizer shown keeps this text, apart from any baseline."), unranked
    fewest = int(contenders.tokens.min())
    headline = tr_count(
        "Fewest of the {shown} shown: {count:,} token, in {names}.",
        "Fewest of the {shown} shown: {count:,} tokens, in {names}.",
        fewest,
        shown=len(frame),
        names=listed(contenders.title[contenders.tokens == fewest], 3),
    )
    median = tr("The median is {median:,.10g}.", median=ranked.tokens.median())
    aside = tr("That leaves out the baselines.") if ranked.tokens.min() < fewest else ""
    return headline, sentences(aside, median, unranked)
