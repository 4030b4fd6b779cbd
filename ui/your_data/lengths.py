"""How long the documents are, and what a context window would cut off."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core.measuring.results import Row, report_row, with_bos_eos
from core.text import markup
from core.text.lengths import Lengths
from core.text.messages import say, say_count, sentences

from ..parts import chart_parts, figures, tables
from ..parts.ranking.wording import kind_names
from ..shell import page
from ..shell.language import tr
from ..url import widgets

MOST_LINES = 8
MOST_POINTS = 400
DASHES = ("solid", "dash", "dot", "dashdot")
COLUMNS = [
    "model",
    "p50_tokens",
    "p95_tokens",
    "max_tokens",
    "over_window",
    "tokens_over",
    "p99_tokens",
    "fidelity",
]


def count_documents(count: int, unit: str | None) -> str:
    """Write a number of documents with their unit, since a book's lines fit a window that it does not."""
    return {
        "line": say_count("{count:,} line", "{count:,} lines", count),
        "paragraph": say_count("{count:,} paragraph", "{count:,} paragraphs", count),
        "document": say_count("{count:,} whole file", "{count:,} whole files", count),
        "record": say_count("{count:,} record", "{count:,} records", count),
    }.get(unit or "") or say_count("{count:,} document", "{count:,} documents", count)


def show(rows: Sequence[Row]) -> None:
    """Draw the lengths of one corpus, from a row for each model with its distribution and `bos_eos`."""
    rows = [with_bos_eos(row, row["bos_eos"], in_totals=False) for row in rows]
    rows.sort(key=lambda row: (row["fidelity"] == "loses", row["tokens"]))
    top = st.container()
    size = widgets.number(tr("Context window, tokens"), "window", 8192, 1, 10**9, step=1024, width=190)
    table = pd.DataFrame([report_row(row, window=size) for row in rows])
    kept = table[table.fidelity != "loses"]
    with top:
        page.answer(
            _overflow(kept) if len(kept) else tr("Every one of these tokenizers loses some of the text."),
            sentences(
                say("Lengths include BOS and EOS.") if table.bos_eos.any() else "",
                say("Tokenizers that lose text are left out of this sentence.")
                if 0 < len(kept) < len(table)
                else "",
            ),
        )
    shown = tables.in_order(
        table.assign(
            fidelity=kind_names(table), model_detail=table.tokenizer.mask(table.tokenizer == table.model)
        ),
        "lengths",
        COLUMNS,
    )
    caption = tr("The first {count} rows of the table.", count=MOST_LINES) if len(rows) > MOST_LINES else ""
    figures.show(
        _chart([rows[index] for index in shown.index[:MOST_LINES]], size), "lengths", caption=caption
    )
    title = tr("Lengths in tokens, for a window of {window:,}", window=size)
    tables.show(shown, "lengths", COLUMNS, optional=["p99_tokens"], title=title, export=table)


def _overflow(table: pd.DataFrame) -> str:
    best, worst = table.loc[table.over_window.idxmin()], table.loc[table.over_window.idxmax()]
    window, documents = int(best.window), count_documents(int(best.documents), best.unit)
    if not worst.over_window:
        return tr(
            "None of {documents} is too long for {window:,} tokens. The longest has {longest:,}.",
            documents=documents,
            window=window,
            longest=int(table.max_tokens.max()),
        )
    if best.over_window == worst.over_window:
        return tr(
            "Too long for {window:,} tokens: {most:,} of {documents}.",
            window=window,
            most=int(worst.over_window),
            documents=documents,
        )
    return tr(
        "Too long for {window:,} tokens: from {fewest:,} of {documents} with {best} to {most:,} "
        "with {worst}.",
        window=window,
        fewest=int(best.over_window),
        documents=documents,
        best=best.model,
        most=int(worst.over_window),
        worst=worst.model,
    )


def _chart(rows: Sequence[Row], size: int) -> go.Figure:
    """Draw a falling line for each row. Its height at the window is the share that doesn't fit."""
    figure, used, ends = go.Figure(), Counter[str](), [size]
    for row in rows:
        lengths, longer = _longer_than(Lengths.from_row(row), size)
        colour = figures.MUTED if row["fidelity"] == "loses" else figures.colour(row["tokenizer"])
        name = markup.plotly(
            tr("{name} (loses text)", name=row["model"]) if row["fidelity"] == "loses" else row["model"]
        )
        figure.add_scatter(
            x=lengths,
            y=longer / row["documents"],
            customdata=longer,
            name=name,
            mode="lines",
            line={"shape": "hv", "color": colour, "width": 2, "dash": DASHES[used[colour] % len(DASHES)]},
            hovertemplate=tr(
                "{name}: {count} ({share}) over {length} tokens",
                name=name,
                count="%{customdata:,}",
                share="%{y:.1%}",
                length="%{x:,}",
            )
            + "<extra></extra>",
        )
        used[colour] += 1
        ends += [lengths[0], lengths[-1]]
    low, high = np.log10(min(ends)) - 0.05, np.log10(max(ends)) + 0.1
    figure.add_vline(size, line={"color": figures.MUTED, "width": 2, "dash": "dash"})
    figure.add_annotation(
        x=np.log10(size),
        y=1,
        yref="paper",
        text=tr("Window: {window:,}", window=size),
        showarrow=False,
        xanchor="right" if np.log10(size) > (low + high) / 2 else "left",
        yanchor="bottom",
    )
    steps = (1, 2, 5) if high - low < 3 else (1,)
    ticks = [step * 10**power for power in range(11) for step in steps]
    return figure.update_layout(
        title=chart_parts.title(tr("Documents that are longer than each length")),
        xaxis={
            "title": tr("Length in tokens"),
            "type": "log",
            "range": [low, high],
            "tickvals": ticks,
            "tickformat": ",d",
        },
        yaxis={"title": tr("Share that is longer"), "tickformat": ".0%", "range": [-0.02, 1.02]},
        legend=chart_parts.LEGEND_BELOW,
        showlegend=True,
        height=380,
    )


def _longer_than(lengths: Lengths, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Some lengths from 1, the window among them, and how many documents exceed each."""
    distinct = np.array(sorted(lengths.documents))
    so_far = np.cumsum([0, *(lengths.documents[length] for length in distinct)])
    places = np.linspace(0, len(distinct) - 1, MOST_POINTS).round().astype(int)
    points = np.unique(np.maximum([distinct[0] - 1, *distinct[places], size], 1))
    return points, so_far[-1] - so_far[np.searchsorted(distinct, points, side="right")]
