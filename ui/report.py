"""One self-contained HTML file with a mix, its verdict, the charts and the method.

report.button(snapshot, rank_mix(snapshot, {"cc100/en": 1, corpus_of_mine: 3}))
"""

from datetime import UTC, datetime

import jinja2
import plotly.graph_objects as go
import streamlit as st
from plotly.offline import get_plotlyjs

from core.analysis import bootstrap, heatmap, sizing
from core.analysis.labels import corpus_labels, tokenizer_labels
from core.analysis.mix import Mix
from core.store.snapshot import Snapshot

from . import figures, page
from .compress import bar_charts, wording
from .compress.heatmap_chart import heatmap_chart
from .compress.size_chart import size_chart

_HIDDEN_SIZE = 4096


def button(snapshot: Snapshot, mix: Mix, bos_eos: bool = False) -> None:
    """The Report download. The file is made on the click."""
    st.download_button(
        "Report",
        lambda: html(snapshot, mix, bos_eos),
        "tokenloupe-report.html",
        "text/html",
        icon=":material/download:",
        help="One HTML file with the mix, the verdict, the charts and the method. It has none of your text.",
        on_click="ignore",
        type="primary",
    )


def html(snapshot: Snapshot, mix: Mix, bos_eos: bool = False) -> str:
    """The report on a result of `core.analysis.mix.rank_mix`. It opens with no network."""
    names, labels = tokenizer_labels(snapshot), corpus_labels(snapshot)
    table = wording.mix_table(snapshot, mix)
    corpora, shown = list(mix.shares), set(table["tokenizer"])
    charts: list[go.Figure] = []
    if len(table):
        cells = heatmap.relative(snapshot, corpora, bos_eos=bos_eos).only(shown)
        charts.append(bar_charts.mix_chart(table, names.get(mix.baseline or ""), corpora[0]))
        charts.append(heatmap_chart(cells, names, labels, None))
    if len(sized := mix.ranked.dropna(subset="vocab_size")):
        charts.append(size_chart(sizing.sized(sized, _HIDDEN_SIZE), corpora[0]))

    rows = snapshot.compression
    rows = rows[rows["corpus"].isin(corpora) & rows["tokenizer"].isin(shown)]
    hashes = dict(zip(rows["tokenizer"], rows["tokenizer_sha256"].fillna(""), strict=True))
    sources = snapshot.corpora.set_index("corpus").loc[corpora].assign(share=list(mix.shares.values()))
    verdict, *details = wording.mix_answer(snapshot, mix)
    source = (page.ASSETS / "report.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined).render(
        verdict=verdict,
        details=details,
        caution=wording.COST_NOT_QUALITY,
        date=datetime.now(UTC).date(),
        logo=page.LOGO,
        plotly=get_plotlyjs(),
        charts=[
            chart.to_html(include_plotlyjs=False, full_html=False, config=figures.CONFIG) for chart in charts
        ],
        corpora=sources.astype(object).where(sources.notna(), None).to_dict("index"),
        labels=labels,
        rows=table.astype(object).where(table.notna(), None).to_dict("records"),
        baseline=names.get(mix.baseline or ""),
        has_interval=mix.has_interval,
        bos_eos=bos_eos,
        resamples=bootstrap.RESAMPLES,
        hidden_size=_HIDDEN_SIZE,
        hashes=hashes,
        versions=sorted(set(rows["versions"].dropna())),
    )
