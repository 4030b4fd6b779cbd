"""One tokenizer's premium in many languages."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.analysis.labels import apart_from_brackets
from core.text import markup

from ..parts import chart_parts, figures
from ..parts.pickers import Pick
from ..parts.ranking.bar_charts import opening_evidence
from ..shell.language import tr

_MAX_BARS = 45


def premium_chart(table: pd.DataFrame, model: Pick, reference: str) -> go.Figure | None:
    """Draw a bar for each language while they fit, and else, on FLORES, a row of dots for each script."""
    if (kept := table[table["premium"].notna()]).empty:
        return None
    points = {
        "x": kept["premium"].tolist(),
        "customdata": [[model.name, corpus] for corpus in kept["corpus"]],
        "hovertext": [markup.plotly(language) for language in kept["language"]],
        "hovertemplate": "<b>%{hovertext}</b><br>%{x:.2f}×<extra></extra>",
        "cliponaxis": False,
    }
    colour = figures.colour(model.tokenizer)
    if len(kept) <= _MAX_BARS or kept["script"].isna().any():
        rows = kept["language"].tolist()
        bar = {"type": "bar", "orientation": "h", "texttemplate": "%{x:.2f}×", "textposition": "outside"}
        traces = [points | bar | {"marker": {"color": colour}}]
    else:
        groups = kept.groupby("script")["premium"]
        # A script stands where its first language does in the table.
        scripts = pd.Index(kept["script"].unique())
        sizes = groups.size()
        rows = [f"{script} ({sizes[script]})" for script in scripts]
        # Spread a crowded row evenly, so that its dots don't hide one another.
        spread = ((groups.cumcount() * 0.618 + 0.5) % 1 - 0.5) * np.where(
            kept["script"].map(sizes) > 3, 0.7, 0
        )
        dearest = kept.loc[groups.idxmax()]
        labels = [
            f" {apart_from_brackets(row.language)[0]} {row.premium:.1f}×" for row in dearest.itertuples()
        ]
        traces = [
            points
            | {
                "y": (scripts.get_indexer(kept["script"]) + spread).tolist(),
                "mode": "markers",
                "marker": {"color": colour, "size": 8, "opacity": 0.75},
            },
            chart_parts.end_labels(dearest["premium"].tolist(), labels)
            | {"y": scripts.get_indexer(dearest["script"]).tolist()},
        ]
    axis = tr("Tokens as a multiple of {name}", name=markup.shorten(reference, 20))
    layout = {
        "title": chart_parts.title(tr("Premiums of {name}", name=markup.shorten(model.title, 30))),
        "height": 86 + 22 * max(len(rows), 3),
        "margin": {"t": 36, "b": 50, "l": chart_parts.name_margin(rows), "r": 60, "autoexpand": False},
        "bargap": 0.3,
        "showlegend": False,
        "xaxis": chart_parts.value_axis(axis, [0, max(kept["premium"].max(), 1) * 1.15])
        | {"ticksuffix": "×"},
        "yaxis": chart_parts.name_axis(rows),
    }
    even = {"type": "line", "x0": 1, "x1": 1, "y0": 0, "y1": 1, "yref": "paper"}
    shapes = [even | {"line": {"color": figures.MUTED, "width": 1, "dash": "dot"}}]
    return opening_evidence(go.Figure(traces, layout | {"shapes": shapes}))
