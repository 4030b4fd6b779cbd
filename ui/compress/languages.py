"""What the same sentences cost in each language: by tokenizer, by language, and as a fairness ranking."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core.analysis import languages, tokenizers
from core.analysis.languages import Parallel
from core.errors import TokenloupeError
from core.store.snapshot import Snapshot
from core.text.columns import COLUMNS, Column
from core.text.messages import listed, say, say_count, sentences

from ..parts import cache, figures, names, pickers, tables
from ..parts.pickers import Pick
from ..parts.ranking import bar_charts, board, filters, wording
from ..parts.ranking.board import Board
from ..parts.ranking.filters import Filters
from ..shell import page
from ..shell.language import tr
from ..url import links, widgets
from . import controls
from .language_charts import premium_chart

_PREMIUMS = {"language": None, "premium": None, "tokens": None, "mark": COLUMNS["fidelity"], "script": None}


def show(snapshot: Snapshot) -> None:
    top, settings = st.container(), page.row("top")
    with settings:
        modes = {"tokenizer": tr("One model"), "language": tr("One language"), "gini": tr("Fairness")}
        mode = widgets.segmented(tr("Compare"), "by", modes)
        group = _parallel(snapshot)
    if mode == "tokenizer":
        _one_model(snapshot, group, top, settings)
    else:
        with settings:
            corpora = _subset(group) if mode == "gini" else [_language(group)]
        with page.row("top"):
            chosen = filters.choose(snapshot, with_bos_eos=False)
        drawn = (
            _fairness(snapshot, corpora, chosen)
            if mode == "gini"
            else _one_language(snapshot, group, corpora[0], chosen)
        )
        board.show(drawn, top)
    st.caption(tr("These are the same sentences in each language. Add your own translations on Your Data."))


def _parallel(snapshot: Snapshot) -> Parallel:
    options = {"": "FLORES"} | {
        name: tr("{name} (yours)", name=name) for name in languages.own_parallels(snapshot)
    }
    if len(options) == 1:
        return languages.parallel(snapshot)
    afresh = dict.fromkeys(["lang", "langs", "script"])
    return languages.parallel(
        snapshot, widgets.select(tr("Text"), "parallel", options, also=afresh, width=200) or None
    )


def _language(group: Parallel) -> str:
    others = [corpus for corpus in group.names if corpus != group.reference] or [group.reference]
    usual = "flores/hin_Deva" if "flores/hin_Deva" in others else others[0]
    return pickers.choose(tr("Language"), "lang", names.language_labels(group), usual)


def _subset(group: Parallel) -> list[str]:
    """Return the languages named, together with all those of the scripts named."""
    scripts = _scripts(group)
    codes = pickers.choose_many(tr("Scripts"), "script", scripts, placeholder=tr("All")) if scripts else []
    named = pickers.choose_many(tr("Languages"), "langs", names.language_labels(group), placeholder=tr("All"))
    rows = zip(group.names, group.languages["script_code"].tolist(), strict=True)
    return [corpus for corpus, code in rows if corpus in named or code in codes or not (codes or named)]


@cache.keep
def _scripts(group: Parallel) -> dict[str, str]:
    scripts = {code: names.script_name(code) for code in group.languages["script_code"].dropna().unique()}
    return dict(sorted(scripts.items(), key=lambda script: script[1]))


def _one_model(snapshot: Snapshot, group: Parallel, top: Any, settings: Any) -> None:
    with settings:
        usual = controls.usual_baseline(snapshot, [group.reference], ["o200k"])
        model = pickers.model(tr("Model"), usual, measured=True)
    with page.row("top"):
        corpora = _subset(group)
    answer, rows, chart = _premiums(snapshot, group, model, corpora, tables.order("premiums", _PREMIUMS))
    with top:
        page.answer(*answer)
    file = " ".join(
        ["premiums", model.name, *links.read_all("script", str, []), *links.read_all("langs", str, [])]
    )
    if chart:
        figures.show(chart, "premiums", file=file, caption=tr("The dotted line is 1×. Click for evidence."))
    reference = names.language_labels(group)[group.reference]
    tables.show(
        rows,
        "premiums",
        _PREMIUMS,
        optional=[] if rows["script"].notna().any() else ["script"],
        title=tr("{name}: tokens as a multiple of {reference}", name=model.title, reference=reference),
        file=file,
        export=lambda: languages.across_languages(snapshot, model.tokenizer, group).assign(model=model.name),
        on_row=lambda at: links.update(
            view="evidence", documents=None, t=model.name, on=rows["corpus"].iloc[at]
        ),
        height=600,
    )


@cache.keep
def _premiums(
    snapshot: Snapshot, group: Parallel, model: Pick, corpora: list[str], order: tables.Order | None
) -> tuple[list[str], pd.DataFrame, go.Figure | None]:
    table = languages.across_languages(snapshot, model.tokenizer, group)
    if (table := table[table["corpus"].isin(corpora)]).empty:
        raise TokenloupeError(
            say("{name} is not measured on these languages. Measure it on Your Data.", name=model.title)
        )
    labels = names.language_labels(group)
    table = table.assign(
        mark=wording.marks(table),
        language=table["corpus"].map(labels),
        script=table["script_code"].map(_scripts(group)),
    )
    answer = [
        *wording.premiums_answer(table, model.title, group),
        wording.notes_on(snapshot, model.tokenizer),
    ]
    rows = tables.sort(table, order)
    return answer, rows, premium_chart(rows, model, labels[group.reference])


@cache.keep
def _one_language(snapshot: Snapshot, group: Parallel, corpus: str, chosen: Filters) -> Board:
    everyone = languages.across_tokenizers(
        snapshot, corpus, group.reference, hide_rewrites=chosen.hide_rewrites
    )
    table, labels = chosen.apply(snapshot, everyone), names.language_labels(group)
    ranked = table[table["rank"].notna()]
    pair = {"language": labels[corpus], "reference": labels[group.reference]}

    def claim(rows: pd.DataFrame) -> str:
        first, last = rows.iloc[0], rows.iloc[-1]
        fields = pair | {
            "low": first["premium"],
            "first": first["name"],
            "high": last["premium"],
            "last": last["name"],
        }
        if first["premium"] == last["premium"]:
            return say("{language} takes {low:.2f}× the tokens of {reference} with {first}.", **fields)
        return say(
            "{language} takes from {low:.2f}× the tokens of {reference} with {first} to {high:.2f}× with "
            "{last}.",
            **fields,
        )

    def chart(rows: pd.DataFrame) -> go.Figure:
        values = [tr("{number:.2f}×", number=value) for value in rows["premium"]]
        return bar_charts.bars(rows, rows["premium"], values, title, tr("Premium, lower is fairer"), corpus)

    title, named = tr("Tokens for {language} as a multiple of {reference}", **pair), []
    lines: list[str] = [
        say("Every tokenizer shown loses text in {language} or in {reference}.", **pair),
        chosen.scope,
    ]
    if len(ranked):
        fewest = ranked.loc[ranked["tokens"].idxmin()]
        named = [*tokenizers.contenders(ranked)["tokenizer"].iloc[[0, -1]], fewest["tokenizer"]]
        aside = say(
            "A low premium can also mean that {reference} is dear: of those shown, {name} needs the fewest "
            "tokens for {language} ({tokens:,}).",
            name=fewest["name"],
            tokens=fewest["tokens"],
            **pair,
        )
        rewriting = wording.note_rewriting(ranked[ranked["tokenizer"].isin(named)])
        details = sentences(
            chosen.scope, aside, rewriting, wording.left_out(snapshot, table, [corpus], chosen)
        )
        lines = [wording.headline(claim, ranked, chosen), details]
    return Board(
        "language",
        title,
        snapshot,
        chosen,
        table.assign(mark=wording.marks(table)),
        everyone,
        {
            "premium": None,
            "tokens": None,
            "reference_tokens": Column(say("Tokens for {reference}", **pair), ",.0f"),
        },
        alike=["tokens", "reference_tokens"],
        named=named,
        chart=chart,
        corpus=corpus,
        answer=[*lines, wording.notes_on(snapshot, *named)],
        subject=[labels[corpus]],
    )


@cache.keep
def _fairness(snapshot: Snapshot, corpora: list[str], chosen: Filters) -> Board:
    if (count := len(corpora)) < 2:
        raise page.NothingToShow(say("Fairness compares languages. Choose two or more, or none for all."))
    everyone = languages.fairness(snapshot, corpora, hide_rewrites=chosen.hide_rewrites)
    table = chosen.apply(snapshot, everyone)
    marks = [
        tr("✕ loses {lost} of {count}", lost=lost, count=count) if lost else mark
        for mark, lost in zip(wording.marks(table), table["languages_lost"], strict=True)
    ]
    ranked = table[table["rank"].notna()]

    def claim(rows: pd.DataFrame) -> str:
        best = rows[rows["rank"] == rows["rank"].min()]
        return say_count(
            "{names} is the most even across {languages} languages, with a Gini of {gini:.3f}.",
            "{names} are the most even across {languages} languages, with a Gini of {gini:.3f}.",
            len(best),
            names=listed(best["name"], 2),
            languages=count,
            gini=best["gini"].iloc[0],
        )

    def chart(rows: pd.DataFrame) -> go.Figure:
        values = [tr("{number:.3f}", number=value) for value in rows["gini"]]
        return bar_charts.bars(rows, rows["gini"], values, title, tr("Gini, lower is fairer"), corpora[0])

    title, named = tr("Gini of the tokens for {count} languages", count=count), []
    lines: list[str] = [
        say("Every tokenizer shown loses text in at least one of these languages."),
        chosen.scope,
    ]
    if len(ranked):
        leading, fewest = wording.leaders(ranked), ranked.loc[ranked["tokens"].idxmin()]
        named, others = [*leading["tokenizer"], fewest["tokenizer"]], ranked.drop(leading.index)
        close = others.loc[others["gini"].round(3).isin(leading["gini"].round(3)), "name"].tolist()
        details = sentences(
            chosen.scope,
            say("To three decimals, it is the same for {names}.", names=listed(close, 3)) if close else "",
            say("A Gini of 0 would be the same count in every language."),
            say("Of those shown, {name} needs the fewest tokens in all.", name=fewest["name"]),
            wording.note_rewriting(leading),
            wording.left_out(snapshot, table, corpora, chosen),
        )
        lines = [wording.headline(claim, ranked, chosen), details]
    return Board(
        "fairness",
        title,
        snapshot,
        chosen,
        table.assign(mark=marks),
        everyone,
        {"gini": None, "tokens": None},
        alike=["tokens", "gini"],
        named=named,
        chart=chart,
        corpus=corpora[0],
        answer=[*lines, wording.notes_on(snapshot, *named)],
        subject=[f"{count} languages"],
    )
