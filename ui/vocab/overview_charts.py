"""Charts with a row for each tokenizer."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.analysis.labels import apart_from_brackets
from core.analysis.tokenizers import join_names
from core.text import markup
from core.text.scripts import SCRIPTS, script_name
from core.vocab.charsets import BANDS
from core.vocab.families import Clusters

from ..parts import figures
from ..parts.chart_parts import LEGEND_BELOW, end_labels, label_margin, name_axis, name_margin, title
from ..parts.pickers import Pick
from ..shell.language import local, tr
from .vocabularies import Vocabularies

# Light throughout, so that dark figures can be read on every cell in either theme.
_TEALS = [[0, "#f1f6f6"], [0.5, "#9bd8d4"], [1, "#2fb0b0"]]
_INK = "#0f1a20"
_BAND_COLOURS = ("#17929a", "#4c7fdb", "#a38a1f", "#d1761c", "#d65a4a", figures.MUTED)


def row_labels(vocabularies: Vocabularies, rows: pd.DataFrame, picks: Sequence[Pick]) -> list[str]:
    """Name each row of a shortlist: all its twins, after any other name that was typed for one of them."""
    labels = []
    for label, members in zip(rows.label, rows.members, strict=True):
        typed = dict.fromkeys(pick.label for pick in picks if pick.detail and pick.tokenizer in members)
        label = tr("{name} ({detail})", name=join_names(list(typed)), detail=label) if typed else label
        labels.append(label + max(map(vocabularies.mark, members)))
    return labels


def bars(table: pd.DataFrame, column: str, heading: str, chosen: Collection[str]) -> go.Figure:
    """Draw a bar for each row of a shortlist. Those that are `chosen` stand out."""
    values, names = table[column].to_numpy(float, na_value=np.nan), table.name.tolist()
    labels = ["–" if np.isnan(value) else f"{value:,.10g}" for value in values]
    lengths = np.nan_to_num(values).tolist()
    colours = [
        figures.ACCENT if set(members).isdisjoint(chosen) else figures.PALETTE[1] for members in table.members
    ]
    bar = {
        "type": "bar",
        "orientation": "h",
        "x": lengths,
        "marker": {"color": colours},
        "customdata": [[id_] for id_ in table.tokenizer],
        "hovertext": [markup.plotly(f"{name}: {label}") for name, label in zip(names, labels, strict=True)],
        "hoverinfo": "text",
    }
    layout = {
        "title": title(heading),
        "height": 40 + 20 * max(len(table), 3),
        "margin": {"t": 36, "b": 2, "l": name_margin(names), "r": label_margin(labels), "pad": 0},
        "showlegend": False,
        "bargap": 0.3,
        "xaxis": {"range": [0, max(*lengths, 1)], "visible": False},  # Each bar has its figure.
        "yaxis": name_axis(names),
    }
    return figures.on_click(go.Figure([bar, end_labels(lengths, labels)], layout), ["t"], view="makeup")


def script_shares(table: pd.DataFrame) -> go.Figure:
    scripts = SCRIPTS[:10]
    counts = table[[f"{script.lower()}_count" for script in scripts]].to_numpy(float)
    shares = 100 * counts / table.vocab_size.to_numpy(float)[:, None]
    heatmap = {
        "type": "heatmap",
        "x": [local(script_name(script)) for script in scripts],
        "z": np.sqrt(shares),  # Or Latin alone would have any colour.
        "zmin": 0,
        "zmax": 10,
        "text": [
            ["" if not share else "<0.1" if share < 0.1 else f"{share:.1f}" for share in row]
            for row in shares
        ],
        "texttemplate": "%{text}",
        "textfont": {"color": _INK, "size": 11},
        "colorscale": _TEALS,
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "customdata": [
            [[id_, int(n)] for n in row] for id_, row in zip(table.tokenizer, counts, strict=True)
        ],
        "hovertemplate": "<b>%{y}</b><br>%{x}: %{customdata[1]:,}<extra></extra>",
    }
    layout = {
        "title": title(tr("Tokens with a character of each script, %")),
        "height": 120 + 19 * max(len(table), 3),
        "margin": {"t": 100, "b": 10, "l": name_margin(table.name.tolist())},
        "xaxis": {"side": "top", "tickangle": -45, "fixedrange": True},
        "yaxis": name_axis(table.name.tolist()),
    }
    return figures.on_click(go.Figure([heatmap], layout), ["t"], view="makeup")


def costs(table: pd.DataFrame, heading: str) -> go.Figure:
    """Draw a stacked bar for each row of `charsets.summary`, under the row's `title`."""
    total = table[list(BANDS)].sum(axis=1)
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": local(BANDS[band]),
            "x": (table[band] / total).tolist(),
            "marker": {"color": colour, "pattern": {"shape": "/" if band in ("unknown", "lost") else ""}},
            "customdata": table[band].tolist(),
            "hovertemplate": "<b>%{y}</b><br>%{customdata:,} (%{x:.1%})",
        }
        for band, colour in zip(BANDS, _BAND_COLOURS, strict=True)
        if table[band].any()
    ]
    means = [
        tr("unranked") if pd.isna(rank) else f"{mean:.2f}"
        for rank, mean in zip(table["rank"], table["mean"], strict=True)
    ]
    layout = {
        "title": title(heading),
        "barmode": "stack",
        "barcornerradius": 0,
        "bargap": 0.25,
        "height": 160 + (19 if len(table) > 12 else 28) * len(table),
        "margin": {"t": 40, "l": name_margin(table.title.tolist()), "r": 65},
        "showlegend": True,
        "legend": LEGEND_BELOW,
        "xaxis": {"tickformat": ".0%", "range": [0, 1], "title": {"text": tr("Share of the set")}},
        "yaxis": name_axis(table.title.tolist()),
    }
    return go.Figure([*traces, end_labels([1] * len(table), means)], layout)


def families(
    similar: pd.DataFrame, shared: pd.DataFrame, clusters: Clusters, labels: Mapping[str, str], heading: str
) -> go.Figure:
    order = clusters.order
    counts = shared.loc[order, order].fillna(0).to_numpy(int).tolist()
    heatmap = {
        "type": "heatmap",
        "z": similar.loc[order, order].to_numpy(),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, "rgba(23, 146, 154, 0.05)"], [1, "rgba(23, 146, 154, 1)"]],  # For both themes.
        "colorbar": {
            "tickformat": ".0%",
            "thickness": 10,
            "len": 0.3,
            "y": 1,
            "yanchor": "top",
            "outlinewidth": 0,
        },
        "xgap": 1,
        "ygap": 1,
        "customdata": [[[a, b, counts[y][x]] for x, b in enumerate(order)] for y, a in enumerate(order)],
        "hovertemplate": "%{y}<br>%{x}<br><b>%{customdata[2]:,} (%{z:.1%})</b><extra></extra>",
    }
    edges = [(order.index(family[0]) - 0.5, order.index(family[-1]) + 0.5) for family in clusters.families]
    line = {"color": "#d1761c", "width": 2}
    axis = name_axis([labels[id_] for id_ in order], 11)
    axis["automargin"] = True
    # The rows name all twins.
    firsts = [apart_from_brackets(label.partition(" / ")[0])[0] for label in axis["ticktext"]]
    layout = {
        "title": title(heading),
        "height": 200 + min(max(len(order), 12) * 26, max(520, 13 * len(order))),
        "margin": {"t": 40},
        "shapes": [{"type": "rect", "x0": a, "y0": a, "x1": b, "y1": b, "line": line} for a, b in edges],
        "xaxis": axis | {"range": axis["range"][::-1], "tickangle": -90, "ticktext": firsts},
        "yaxis": axis,
    }
    return figures.on_click(go.Figure([heatmap], layout), ["t", "b"])
