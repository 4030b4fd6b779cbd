"""Charts with a bar for each tokenizer, best at the top."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from core.analysis.units import Unit

from .. import figures, text

_ROW = 21
_LABEL_CHARS = 26


def bars(
    table: pd.DataFrame, values: pd.Series, labels: Sequence[str], title: str, axis: str, corpus: str
) -> go.Figure:
    """`table` has tokenizer, name, rank, fidelity, note and mark. A click opens evidence on `corpus`.

    An unranked row keeps its place and says why, but has no bar: its length would read as a result.
    """
    ranked = table["rank"].notna().tolist()
    ids, names, marks = (table[column].tolist() for column in ("tokenizer", "name", "mark"))
    rewrites = (table["fidelity"] == "rewrites").tolist()
    lengths = values.astype(float).where(ranked).fillna(0)
    ends = [
        label + " ≈" * rewritten if kept else text.shorten(mark, 30)
        for label, mark, kept, rewritten in zip(labels, marks, ranked, rewrites, strict=True)
    ]
    hover = [
        "<br>".join([f"<b>{text.plotly(name)}</b>", *(text.plotly(line) for line in lines if line)])
        for name, *lines in zip(names, labels, marks, table["note"].fillna(""), strict=True)
    ]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": lengths.tolist(),
        "marker": {"color": [figures.colour(id_) for id_ in ids]},
        "text": [text.plotly(end) for end in ends],
        "textposition": "outside",
        "textfont": {"size": 12},
        "constraintext": "none",
        "cliponaxis": False,
        "customdata": [[id_, corpus] for id_ in ids],
        "hovertext": hover,
        "hoverinfo": "text",
    }
    low, high = min(lengths.min(), 0), max(lengths.max(), 0)
    room = 0.2 * (high - low) or 1
    layout = {
        "title": {"text": text.plotly(title), "y": 1, "yref": "container", "yanchor": "top", "pad": {"t": 8}},
        "height": 90 + _ROW * max(len(table), 3),
        "margin": {"t": 80, "b": 10},
        "bargap": 0.28,
        "xaxis": {
            "title": {"text": text.plotly(axis), "standoff": 6},
            "side": "top",
            "range": [low - room * (low < 0), high + room],
            "showgrid": True,
            "fixedrange": True,
        },
        "yaxis": name_axis(names),
    }
    return figures.on_click(go.Figure(trace, layout), ["t", "on"], view="evidence")


def name_axis(names: Sequence[str]) -> dict[str, object]:
    """Rows by position, so that names which look like numbers, or are cut to the same text, stay apart."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [text.plotly(_fitted(name)) for name in names],
        "range": [max(len(names), 3) - 0.5, -0.5],
        "tickfont": {"size": 12},
        "ticks": "",
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }


def _fitted(name: str) -> str:
    """A long name loses its brackets before it is cut, unless they say that it is the user's."""
    head, _, tail = name.partition(" (")
    return text.shorten(name if len(name) <= _LABEL_CHARS or tail.endswith("yours)") else head, _LABEL_CHARS)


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
    limit = max(60.0, change.quantile(0.75) * 1.5)
    labels = [f"{value:+.1f}%" + " ▸" * (value > limit) for value in change]
    title = f"Tokens against {text.shorten(baseline, 30)}"
    figure = bars(table, change.clip(upper=limit), labels, title, "% more tokens, lower is better", corpus)
    drawn = change <= limit
    whiskers = {
        "array": ((table["change_high"] * 100 - change).where(drawn)).tolist(),
        "arrayminus": ((change - table["change_low"] * 100).where(drawn)).tolist(),
        "color": figures.MUTED,
        "thickness": 1.5,
        "width": 0,
    }
    # The figures stand clear of the whiskers, on the side of zero where there is always room.
    bar = figure.data[0]
    reach = (table["change_high"] * 100).fillna(change).where(drawn, change.clip(upper=limit))
    figure.add_scatter(
        x=reach.clip(lower=0).fillna(0).tolist(),
        text=[f" {end}" for end in bar.text],
        mode="text",
        textposition="middle right",
        textfont={"size": 12},
        cliponaxis=False,
        hoverinfo="skip",
    )
    bar.update(error_x=whiskers, text=None)
    low = min(table["change_low"].min() * 100, change.min(), 0, key=lambda x: x if x == x else 0)
    high = max(reach.max(), 10) if reach.notna().any() else 10
    return figure.update_layout(
        showlegend=False, xaxis={"range": [low * 1.05, high + 0.3 * (high - low)], "zeroline": True}
    )
