"""The answer, the curve of tokens saved, and the change on each text."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core.design import decision, report
from core.design.building import Row, held_out_lines
from core.design.designs import thin_text_warning
from core.design.outputs import HELD_OUT
from core.design.study import Rival, Study
from core.text import markup
from core.text.messages import say, say_count, sentences

from ..parts import figures, pickers, tables
from ..shell import notices, page
from ..shell.language import tr
from ..url import widgets
from .work import DesignStage, name_corpora

EXAMPLE = say("This is a worked example, on source code that comes with Python.")
RULE = say(
    "We advise adding tokens while each thousand saves {step:.1%}, if together they save {extend:.0%}. "
    "We advise a new tokenizer if it does {again:.0%} better.",
    step=decision.WORTH_PER_THOUSAND,
    extend=decision.WORTH_EXTENDING,
    again=decision.WORTH_STARTING_AGAIN,
)


def show(study: Study, stage: DesignStage, top: Any, *, is_example: bool) -> int:
    """Draw the answer in `top` and the rest here. Returns the number of tokens chosen."""
    with top:
        measured = sentences(EXAMPLE if is_example else "", _method(study))
        training = report.NEEDS_TRAINING if study.advice.choice != "keep" else ""
        page.answer(_answer(study), measured, _alternatives(study), training)
    if not study.tokens:
        _notes(study, stage)
        return 0
    left, right = st.columns(2, gap="medium")
    with right:
        with page.row():
            sizes = {str(size): tr("{number:,}", number=size) for size in study.curve if size}
            add = int(widgets.select(tr("Tokens to add"), "add", sizes, str(study.advice.add), width=130))
            width, tied = pickers.embedding()
        per_token = width * (1 if tied else 2)
        st.markdown(
            tr(
                "**{add:,} tokens** add **{millions:,.2f} million** embedding parameters.",
                add=add,
                millions=add * per_token / 1e6,
            )
        )
        changes(study.rows[add], "design-changes")
        if warning := thin_text_warning(study.tokens[:add]):
            notices.warning(warning)
        _notes(study, stage)
    with left:
        figures.show(_chart(study, add, per_token), "design-curve", caption=notices.plain(RULE))
    return add


def changes(rows: Sequence[Row], name: str) -> None:
    shown = pd.DataFrame(
        report.with_roles([row | {"corpus": name_corpora(row["corpus"])} for row in rows]), dtype=object
    )
    columns = [key for key in report.SHOWN if key in shown]
    tables.show(shown, name, columns, title=tr("Tokens before and after"), export=pd.DataFrame(rows))


def _notes(study: Study, stage: DesignStage) -> None:
    notices.caption(*map(stage.restore_names, study.notes))
    st.download_button(
        tr("Download the held-out text"),
        partial(held_out_lines, study.material),
        HELD_OUT,
        "application/jsonl",
        on_click="ignore",
        icon=":material/download:",
        help=tr("The documents that the headline is measured on, to count them yourself."),
    )


def _answer(study: Study) -> str:
    (choice, add), own = study.advice, study.material.own_texts
    text = name_corpora(own[0].name) if len(own) == 1 else say("these {count} texts", count=len(own))
    fields = {"base": study.base.name, "text": text, "add": add, "saved": -study.curve[add]["change"]}
    if choice == "start again" and study.fresh:
        fields |= {"size": study.fresh.size, "saved": _saved_by(study.fresh, study)}
        if study.base_loses:
            return say(
                "Start again with {size:,} tokens: {base} loses part of {text}, and a new tokenizer doesn't.",
                **fields,
            )
        return say(
            "Start again with {size:,} tokens: that needs {saved:z.1%} fewer than {base} for {text}.",
            **fields,
        )
    if choice == "extend":
        return say("Extend {base} by {add:,} tokens: it then needs {saved:z.1%} fewer for {text}.", **fields)
    if add:
        return say("Keep {base}: {add:,} new tokens would save only {saved:z.1%} on {text}.", **fields)
    if study.tokens:
        return say(
            "Keep {base}: no number of new tokens saves enough on {text} to pay for its rows.", **fields
        )
    return say("Keep {base}: it can't be extended on {text}.", **fields)


def _method(study: Study) -> str:
    choice, add = study.advice
    row = study.curve[add]
    measured = say_count(
        "Measured on {count:,} document that was not trained on.",
        "Measured on {count:,} documents that were not trained on.",
        row["documents"],
    )
    if choice == "start again" or not add or row["change_low"] is None:
        return measured
    interval = say(
        "The 95% interval is {low:z.1%} to {high:z.1%}.", low=-row["change_high"], high=-row["change_low"]
    )
    return sentences(measured, interval)


def _alternatives(study: Study) -> str:
    if study.base_loses:
        return say("{base} loses part of this text, so its counts are too low.", base=study.base.name)
    return sentences(_fresh(study), _rival(study))


def _saved_by(other: Rival, study: Study) -> float:
    return 1 - other.tokens / study.curve[0]["tokens_before"]


def _rival(study: Study) -> str:
    if not study.rivals:
        return ""
    best = study.rivals[0]
    saved = _saved_by(best, study)
    fields = {"count": len(study.rivals), "name": best.name, "saved": saved, "base": study.base.name}
    if saved > 0:
        return say(
            "Of {count} tried from the catalog, {name} does best, with {saved:.1%} fewer than {base}.",
            **fields,
        )
    return say("Of {count} tried from the catalog, none needs fewer than {base}.", **fields)


def _fresh(study: Study) -> str:
    if study.fresh is None or study.advice.choice == "start again":
        return ""
    saved = _saved_by(study.fresh, study)
    fields = {"size": study.fresh.size, "change": abs(saved), "base": study.base.name}
    if saved > 0:
        return say("Starting again with {size:,} tokens would need {change:.1%} fewer than {base}.", **fields)
    return say("Starting again with {size:,} tokens would need {change:.1%} more than {base}.", **fields)


def _chart(study: Study, add: int, per_token: int) -> go.Figure:
    curve, name = pd.DataFrame(study.curve.values(), index=list(study.curve)), study.base.name
    sizes, colour = curve.index.tolist(), figures.colour(name)
    figure = go.Figure()
    if curve.change_low.notna().all():
        figure.add_scatter(
            x=sizes + sizes[::-1],
            y=[*-curve.change_low, *-curve.change_high[::-1]],
            fill="toself",
            fillcolor=colour,
            opacity=0.18,
            mode="none",
            hoverinfo="skip",
            name=tr("95% interval"),
        )
    figure.add_scatter(
        x=sizes,
        y=(0 - curve.change).tolist(),
        mode="lines+markers",
        name=markup.plotly(tr("{base}, extended", base=markup.shorten(name, 30))),
        line={"color": colour, "width": 2.5},
        marker={"size": [14 if size == add else 6 for size in sizes], "opacity": 1},
        customdata=[[size or sizes[1]] for size in sizes],
        hovertext=[
            tr("{add:,} tokens save {saved:z.1%}", add=size, saved=-row["change"])
            for size, row in study.curve.items()
        ],
        hoverinfo="text",
    )
    lines = []
    if study.rivals:
        best = study.rivals[0]
        label = tr("{name}, the best of {count} from the catalog", name=best.name, count=len(study.rivals))
        lines.append((best, label, "dash"))
    if study.fresh:
        lines.append((study.fresh, tr("Trained afresh, {size:,} tokens", size=study.fresh.size), "dot"))
    for other, label, dash in lines:
        figure.add_scatter(
            x=[0, sizes[-1]],
            y=[_saved_by(other, study)] * 2,
            mode="lines",
            name=markup.plotly(label),
            line={"color": figures.MUTED, "dash": dash, "width": 2},
            hoverinfo="skip",
        )
    span = [0, sizes[-1] * 1.02]
    figure.add_scatter(x=[0], y=[0], xaxis="x2", mode="none", hoverinfo="skip", showlegend=False)
    figure.update_layout(
        title={"text": tr("Held-out tokens saved, by tokens added"), "yanchor": "top", "y": 0.98},
        height=430,
        margin={"t": 85},
        legend={"orientation": "h", "yanchor": "top", "y": -0.2},
        xaxis={"title": {"text": tr("Tokens added (click a point)")}, "range": span, "tickformat": ","},
        xaxis2={
            "title": {"text": tr("Embedding parameters added, in millions")},
            "range": [end * per_token / 1e6 for end in span],
            "overlaying": "x",
            "side": "top",
            "showgrid": False,
            "tickmode": "auto",
        },
        yaxis={"title": {"text": tr("Tokens saved")}, "tickformat": ".0%"},
    )
    return figures.on_click(figure, ["add"])
