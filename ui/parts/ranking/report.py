"""One self-contained HTML file with a mix, its verdict, the charts and the method."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import streamlit as st
from plotly.offline import get_plotlyjs

from core.analysis import bootstrap, heatmap, sizing
from core.analysis.mix import Mix
from core.store.snapshot import Snapshot
from core.text.columns import COLUMNS, Column, Columns
from core.text.messages import say
from core.text.tables import records, text_columns

from ...shell import language, page
from ...shell.language import local, tr
from .. import figures, names
from . import board, wording
from .filters import NO_FILTERS, Filters
from .heatmap_chart import heatmap_chart
from .size_chart import size_chart

_HIDDEN_SIZE = 4096


def button(snapshot: Snapshot, mix: Mix, filters: Filters = NO_FILTERS) -> None:
    """Draw the Report download. The file is made on the click."""
    st.download_button(
        tr("Report"),
        language.carry(lambda: html(snapshot, mix, filters)),
        "tokenloupe-report.html",
        "text/html",
        icon=":material/download:",
        help=tr(
            "One HTML file with the mix, the verdict, the charts and the method. It has none of your text."
        ),
        on_click="ignore",
        type="primary",
    )


def html(snapshot: Snapshot, mix: Mix, filters: Filters = NO_FILTERS) -> str:
    """Write the report on a result of `core.analysis.mix.rank_mix`. It opens with no network."""
    mix = replace(mix, table=filters.apply(snapshot, mix.table))
    ranking, corpora = board.of_mix(snapshot, mix, filters, None), list(mix.shares)
    rows, labels = board.arrange(ranking, every=True).rows, names.corpus_labels(snapshot)
    cells = heatmap.relative(snapshot, corpora, bos_eos=filters.bos_eos, hide_rewrites=filters.hide_rewrites)
    charts = [
        ranking.chart(rows),
        heatmap_chart(cells, rows, names.short_corpus_labels(snapshot, corpora), None),
        size_chart(sizing.add_sizes(rows, _HIDDEN_SIZE), corpora[0]),
    ]
    sources = snapshot.corpora.set_index("corpus").loc[corpora]
    sources = sources.assign(corpus=[labels[id_] for id_ in corpora], share=list(mix.shares.values()))
    sources["licence"] = sources["licence"].map(names.from_catalog)
    measured = snapshot.compression[snapshot.compression["corpus"].isin(corpora)]
    measured = mix.table[["tokenizer", "name"]].merge(measured, on="tokenizer")
    files = pd.DataFrame(
        {
            "name": [*sources["corpus"], *measured["name"]],
            "sha256": [*sources["sha256"], *measured["tokenizer_sha256"]],
        }
    )
    share = Column(say("Share of bytes"), ".1%")
    shown = {key: column for key, column in ranking.columns.items() if key not in ("rank", "maker", "models")}
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined).render(
        locale=language.current().locale.replace("_", "-"),
        title=tr("Which tokenizer?"),
        logo=page.LOGO,
        answer=[*wording.mix_answer(snapshot, mix, filters), local(wording.COST_NOT_QUALITY)],
        mix=_table(
            tr("The mix"),
            sources,
            {"corpus": None, "share": share} | dict.fromkeys(["documents", "bytes", "licence"]),
        ),
        plotly=get_plotlyjs(),
        charts=[
            chart.to_html(include_plotlyjs=False, full_html=False, config=figures.CONFIG)
            for chart in charts
            if chart
        ],
        ranking=_table(ranking.title, rows, shown),
        method={"title": tr("Method"), "lines": _method(mix, filters)},
        files=_table(tr("Files and libraries"), files.drop_duplicates(), ["name", "sha256"]),
        versions=sorted(set(map(names.term_name, measured["versions"].dropna()))),
        footer=tr(
            "Made with Tokenloupe on {date}. This file holds statistics and names, and none of the text.",
            date=str(datetime.now(UTC).date()),
        ),
    )


def _table(title: str, frame: pd.DataFrame, columns: Columns) -> dict[str, Any]:
    return {"title": title, "columns": text_columns(records(frame), columns, language.current())}


def _method(mix: Mix, filters: Filters) -> list[str]:
    return [
        tr("Each document is encoded on its own, with BOS and EOS, and with special-token parsing off.")
        if filters.bos_eos
        else tr(
            "Each document is encoded on its own, without BOS and EOS, and with special-token parsing off."
        ),
        tr("A tokenizer's cost is the sum over the corpora of share × tokens ÷ bytes."),
        local(COLUMNS["fidelity"].help),
        tr("Dropping text saves tokens, so a tokenizer that loses text has no rank."),
        tr(
            "Two tokenizers tie where the 95% percentile interval of their difference includes 0. It comes "
            "from a paired, seeded bootstrap: {resamples:,} resamples of up to 100 blocks of neighbouring "
            "documents, each corpus on its own. It does not cover how far your real text differs from these "
            "corpora. Rank is 1 + the number of rows that are significantly better.",
            resamples=bootstrap.RESAMPLES,
        )
        if mix.has_interval
        else tr("A corpus has too few documents for an interval, so rank follows the cost alone."),
        tr("Embedding parameters are for a hidden size of {size:,}, tied.", size=_HIDDEN_SIZE),
    ]
