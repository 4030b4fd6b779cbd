"""Charts with a bar for each tokenizer, best at the top."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.analysis.units import Unit

from .. import chart_parts, figures, text

_ROW = 21


def bars(
    table: pd.DataFrame,
    values: pd.Series,
    labels: Sequence[str],
    title: str,
    axis: str,
    corpus: str,
    interval: tuple[pd.Series, pd.Series] | None = None,
) -> go.Figure:
    """`table` has tokenizer, name, rank, fidelity, note and mark. A click opens evidence on `corpus`.

    An unranked row keeps its place and says why, but has no bar: its length would read as a result.
    """
    ranked = table["rank"].notna().to_numpy()
    ids, names, marks = (table[column].tolist() for column in ("tokenizer", "name", "mark"))
    lengths = np.where(ranked, values.to_numpy(float, na_value=0), 0)
    low, high = (np.where(end.isna(), lengths, end) for end in interval) if interval else (lengths, lengths)
    ends = [
        label + " ≈" * (kind == "rewrites") if kept else text.shorten(mark, 32)
        for label, mark, kept, kind in zip(labels, marks, ranked, table["fidelity"].tolist(), strict=True)
    ]
    hover = [
        "<br>".join([f"<b>{text.plotly(name)}</b>", *(text.plotly(line) for line in lines if line)])
        for name, *lines in zip(
            names, np.where(ranked, labels, ""), marks, table["note"].fillna("").tolist(), strict=True
        )
    ]
    bar = {
        "type": "bar",
        "orientation": "h",
        "x": lengths.tolist(),
        "marker": {"color": [figures.colour(id_) for id_ in ids], "line": {"width": 0}},
        "customdata": [[id_, corpus] for id_ in ids],
        "hovertext": hover,
        "hoverinfo": "text",
    }
    if interval:
        whiskers = {"array": (high - lengths).tolist(), "arrayminus": (lengths - low).tolist()}
        bar["error_x"] = whiskers | {"color": figures.MUTED, "thickness": 2, "width": 0}
    left, right = low.min(initial=0), high.max(initial=0)
    layout = rows_layout(names, title, axis, [left * 1.05, max(right, -left) or 1])
    layout["margin"]["r"] = chart_parts.label_margin(labels)
    return opening_evidence(
        go.Figure([bar, chart_parts.end_labels(np.maximum(high, 0).tolist(), ends)], layout)
    )


def opening_evidence(figure: go.Figure) -> go.Figure:
    """A click on a point whose customdata is [tokenizer, corpus] opens its evidence, and fetches nothing."""
    return figures.on_click(figure, ["t", "on"], view="evidence", documents="0")


def rows_layout(names: Sequence[str], title: str, axis: str, span: Sequence[float]) -> dict[str, Any]:
    """Named rows under an axis."""
    return {
        "title": chart_parts.title(title),
        "height": 90 + _ROW * max(len(names), 3),
        "margin": {"t": 80, "b": 10, "l": chart_parts.name_margin(names), "r": 4},
        "bargap": 0.3,
        "showlegend": False,
        "xaxis": {
            "title": {"text": text.plotly(axis), "standoff": 6},
            "side": "top",
            "range": span,
            "showgrid": True,
            "zeroline": True,
            "tickangle": 0,
            "nticks": 4,
            "automargin": False,
            "fixedrange": True,
        },
        "yaxis": chart_parts.name_axis(names),
    }


def unit_chart(table: pd.DataFrame, values: pd.Series, unit: Unit, subject: str, corpus: str) -> go.Figure:
    labels = [f"{value:.{2 if unit.higher_is_better else 3}f}" for value in values]
    return bars(table, values, labels, subject, f"{unit.label}, {unit.direction}", corpus)


def mix_chart(table: pd.DataFrame, baseline: str | None, corpus: str) -> go.Figure:
    """Tokens against the named baseline with their intervals, or with none, bytes per token."""
    if baseline is None:
        labels = [f"{value:.2f}" for value in table["bytes_per_token"]]
        axis = "Bytes per token, higher is better"
        return bars(table, table["bytes_per_token"], labels, "Your mix", axis, corpus)
    change = table["change"] * 100
    # A byte-level tokenizer at +300% would squeeze the contenders into a few pixels.
    limit = max(60.0, float(change.quantile(0.75)) * 1.5)
    labels = [
        f"{value:+.1f}%" + (" =" if ties else "") + (" ▸" if value > limit else "")
        for value, ties in zip(change, table["ties"], strict=True)
    ]
    title = f"Tokens against {text.shorten(baseline, 30)}"
    low, high = ((table[end] * 100).where(change <= limit) for end in ("change_low", "change_high"))
    axis = "% more tokens, lower is better"
    return bars(table, change.clip(upper=limit), labels, title, axis, corpus, (low, high))
