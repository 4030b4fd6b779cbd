"""What one vocabulary is made of."""

from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core.store.snapshot import Snapshot
from core.text.messages import listed, say
from core.vocab import makeup

from ..parts import cache, figures
from ..parts.pickers import Pick
from ..shell import page
from ..shell.language import tr
from ..url import links
from . import choices, listing, makeup_charts
from .vocabularies import Vocabularies

_longest = cache.keep(makeup.longest)  # A table's name is its fingerprint.


@cache.keep
def _frames(table: Path) -> dict[str, pd.DataFrame]:
    return {
        "scripts": makeup.by_script(table),
        "kinds": makeup.by_kind(table),
        "along-ids": makeup.along_ids(table),
        "lengths": makeup.lengths(table),
        "han": makeup.han(table),
    }


@cache.keep
def _charts(table: Path, name: str) -> dict[str, go.Figure]:
    frames = _frames(table)
    return {
        "along-ids": makeup_charts.along_ids(
            frames["along-ids"], tr("Script along the ids of {name}", name=name)
        ),
        "scripts": makeup_charts.shares(frames["scripts"], tr("{name}, by script", name=name)),
        "kinds": makeup_charts.shares(frames["kinds"], tr("{name}, by kind", name=name)),
        "lengths": makeup_charts.lengths(frames["lengths"], tr("{name}, by length", name=name)),
        "han": makeup_charts.han(frames["han"], tr("Han tokens of {name}", name=name)),
    }


def show(snapshot: Snapshot) -> None:
    vocabularies, top = Vocabularies(snapshot), st.container()
    with page.row():
        pick = choices.pick_one(vocabularies)
        whole = {"in": pick.name, "t": pick.name, "q": ""}
        links.page_link("Vocab_Explorer", tr("List or download its tokens"), view="search", **whole)
    table = vocabularies.table(pick.tokenizer)
    with top:
        with st.spinner(tr("Counting tokens")):
            frames, charts = _frames(table), _charts(table, pick.title)
        _answer(pick, frames["scripts"], frames["lengths"], vocabularies.note(pick.tokenizer))

    def draw(part: str, caption: str = "") -> None:
        file = f"{pick.name}-{part}"
        figures.show(charts[part], part, file=file, caption=caption, rows=frames[part])

    draw(
        "along-ids", tr("Tokens that were appended to a vocabulary show as a change of colour at the right.")
    )
    left, right = st.columns(2, gap="large")
    with left:
        draw("scripts", tr("Han with kana counts as Kana."))
        draw("lengths", tr("A leading space counts."))
    with right:
        draw("kinds")
        if frames["han"].characters.any() or frames["han"].words.any():
            draw("han", tr("A word has two or more characters."))
        else:
            st.caption(tr("This vocabulary has no Han tokens."))
    st.subheader(tr("The longest tokens"), anchor=False)
    title = tr("The longest tokens of {name}", name=pick.title)
    columns = ["id", "length", "token", "scripts", "kind"]
    listing.of_ids(vocabularies, pick.tokenizer, _longest(table), "longest", title, columns, height=380)


def _answer(pick: Pick, scripts: pd.DataFrame, lengths: pd.DataFrame, note: str) -> None:
    real = scripts[~scripts.script.isin([makeup.NO_SCRIPT, makeup.MIXED, makeup.BYTES, makeup.SPECIAL])].head(
        3
    )
    shares = listed(
        say("{share:.1%} {script}", share=row.share, script=makeup.group_name(row.script))
        for row in real.itertuples()
    )
    fields = {"name": pick.title, "count": scripts.tokens.sum(), "shares": shares}
    length = len(lengths) and tr(
        "Those that are text have {mean:.1f} code points on average. The longest has {longest:,}.",
        mean=(lengths.length * lengths.tokens).sum() / lengths.tokens.sum(),
        longest=lengths.length.max(),
    )
    page.answer(
        tr("{name} has {count:,} tokens: {shares}.", **fields)
        if shares
        else tr("{name} has {count:,} tokens.", **fields),
        length or "",
        note,
    )
