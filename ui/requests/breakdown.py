"""Where the tokens go, what to change, what overflows, and each tool's share."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from core.billing.logs import CHANGES_TRIED_ON
from core.billing.report import TRAINING_COLUMNS, Row
from core.text import markup
from core.text.columns import Column
from core.text.messages import say

from ..parts import chart_parts, figures, tables
from ..shell.language import local, tr, tr_count
from ..url import widgets
from . import prompts
from .shown_log import PageTerms, ShownLog, frame

PARTS = {
    "system": say("System prompt"),
    "tools": say("Tool definitions"),
    "user": say("User"),
    "assistant": say("Assistant"),
    "tool_results": say("Tool results"),
    "format": say("Format"),
}
PATTERNS = "/x.-|+\\"  # For the bars of models that share a tokenizer, and so a colour.
CHANGE_COLUMNS: dict[str, Column | None] = {
    "advice": None,
    "monthly_saving_cached": Column(say("Saves a month with caching, $"), ",.2f"),
    "monthly_saving": Column(say("Without caching, $"), ",.2f"),
    **dict.fromkeys(("saved_uncached_tokens", "saved_tokens", "changed")),
}
TOOL_COLUMNS = ("tool", "definition_tokens", "call_tokens", "result_tokens", "share", "sent_in", "called_in")


def parts(shown: ShownLog) -> None:
    st.subheader(tr("Where the tokens go"), anchor=False)
    if rows := [row for row in shown.rows(by="part") if row["tokens"] is not None]:
        figures.show(parts_chart(rows), "parts")
    else:
        st.caption(_why_not(shown))


def parts_chart(rows: Sequence[Row]) -> go.Figure:
    """Draw a row for each part, with a bar for each model, so that no part is told by colour alone."""
    figure, models = go.Figure(), list(dict.fromkeys(row["model"] for row in rows))
    labels = [local(label) for label in PARTS.values()]
    for at, model in enumerate(models):
        own = [row for row in rows if row["model"] == model]
        is_first = all(row["tokenizer"] != own[0]["tokenizer"] for row in rows[: at * len(PARTS)])
        name = model if own[0]["complete"] else tr("{model} (incomplete)", model=model)
        figure.add_bar(
            x=[row["tokens"] for row in own],
            y=list(range(len(own))),
            text=[
                f"{row['share']:.0%}" if row["share"] >= 0.005 or not row["share"] else "<1%" for row in own
            ],
            name=markup.plotly(name),
            orientation="h",
            marker={
                "color": figures.colour(own[0]["tokenizer"]),
                "pattern_shape": "" if is_first else PATTERNS[(at - 1) % len(PATTERNS)],
            },
            textposition="outside",
            cliponaxis=False,
            hovertemplate=f"{markup.plotly(name)}: %{{x:,}} (%{{text}})<extra></extra>",
        )
    return figure.update_layout(
        title=chart_parts.title(tr("Input tokens by part")),
        xaxis={"title": tr("Tokens"), "range": [0, 1.15 * max(row["tokens"] for row in rows)]},
        yaxis=chart_parts.name_axis(labels),
        margin={"l": chart_parts.name_margin(labels), "t": 36},
        legend=chart_parts.LEGEND_BELOW,
        uniformtext={"minsize": 11, "mode": "show"},
        showlegend=True,
        height=150 + len(PARTS) * (14 + 14 * len(models)),
    )


def changes(shown: ShownLog, terms: PageTerms) -> str | None:
    """Return the model that the changes, and then the tools, are shown for."""
    st.subheader(tr("What to change"), anchor=False)
    bill = sorted(shown.rows(terms), key=lambda row: (not row["rank"], row["rank"] or 0))
    if not (names := [row["model"] for row in bill if row["cacheable_tokens"] is not None]):
        st.caption(_why_not(shown))
        return None
    model = (
        widgets.segmented(tr("Model"), "m", names, label_visibility="collapsed", wrap=True)
        if names[1:]
        else names[0]
    )
    full: list[Row] = [
        row | {"advice": shown.restore_names(row["advice"])}
        for row in shown.rows(terms, "change")
        if row["model"] == model and row["documents"]
    ]
    own = next(row for row in bill if row["model"] == model)
    if not full:
        if own["complete"] or own["rank"]:
            count = min(shown.log.models[0].records, CHANGES_TRIED_ON)
            st.caption(
                tr_count(
                    "Nothing found in {count:,} request: no unused tool or JSON to minify.",
                    "Nothing found in the first {count:,} records: no broken prefix, unused tool or "
                    "JSON to minify.",
                    count,
                )
            )
        else:
            st.caption(tr("This model's count is incomplete, so no saving is shown."))
        return model
    counted = full[0]["documents"]
    rows = [row | _monthly_savings(row, terms.monthly / counted) for row in full]
    columns = {
        key: column for key, column in CHANGE_COLUMNS.items() if any(row[key] is not None for row in rows)
    }
    if counted < own["documents"]:
        caption = tr("We made each change and counted the first {count:,} requests again.", count=counted)
    else:
        caption = tr("We made each change and counted again.")
    hidden = ["saved_tokens", "changed"]
    if "monthly_saving_cached" in columns:
        hidden.append("saved_uncached_tokens")
    title = tr("What to change on {model}", model=model)
    tables.show(
        frame(rows), "changes", columns, optional=hidden, title=title, caption=caption, export=frame(full)
    )
    prompts.break_button(shown, model)
    return model


def windows(shown: ShownLog, terms: PageTerms) -> None:
    rows = [row for row in shown.rows(terms) if row["max_tokens"] is not None]
    if not rows:
        return
    st.subheader(tr("What fits"), anchor=False)
    training = [name for name in TRAINING_COLUMNS if any(row[name] is not None for row in rows)]
    lengths = ["p50_tokens", "p95_tokens", "max_tokens"]
    columns = ["model", "window", *lengths, "over_window", "tokens_over", *training]
    caption = ""
    if unknown := sum(row["window"] is None for row in rows):
        caption = tr_count(
            "{count:,} model has no listed window. Enter it above, with the prices.",
            "{count:,} models have no listed window. Enter them above, with the prices.",
            unknown,
        )
    optional = ["p50_tokens", "p95_tokens"] if training else []
    tables.show(
        frame(rows), "windows", columns, optional=optional, title=tr("Requests and windows"), caption=caption
    )
    if not shown.is_pasted:
        prompts.longest_button(shown)


def tools(shown: ShownLog, model: str | None) -> None:
    if rows := [row for row in shown.rows(by="tool") if row["model"] == model]:
        title = tr("Tokens by tool on {model}", model=model)
        st.subheader(markup.markdown(title), anchor=False)
        tables.show(frame(rows), "tools", TOOL_COLUMNS, title=title, export=frame(rows))


def _monthly_savings(row: Row, scale: float) -> Row:
    saved = {"monthly_saving": row["saved_cost"], "monthly_saving_cached": row["saved_cost_cached"]}
    is_loss = (row["saved_cost_cached"] or 0) < 0
    marks = {"monthly_saving_cached_detail": say("costs more") if is_loss else None}
    return {name: None if cost is None else cost * scale for name, cost in saved.items()} | marks


def _why_not(shown: ShownLog) -> str:
    if any(counts.ledger.requests for counts in shown.log.models):
        return tr("This log was saved by an earlier version. Upload it again to see this.")
    return tr("This needs a model whose tokenizer is published.")
