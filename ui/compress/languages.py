"""What the same sentences cost in each language: by tokenizer, by language, and as a fairness ranking."""

from typing import Any

import pandas as pd
import streamlit as st

from core.analysis import languages
from core.analysis.labels import tokenizer_labels
from core.analysis.units import listed
from core.errors import TokenloupeError
from core.store.snapshot import Snapshot

from .. import figures, links, page, pickers
from . import bar_charts, controls, grids, wording
from .language_charts import premium_chart

KEYS = ("by", "t", "lang", "langs", "script")
_MODES = {"tokenizer": "One tokenizer", "language": "One language", "gini": "Fairness"}
_PREMIUM = st.column_config.NumberColumn(
    "Premium", format="%.3f", help="Tokens for this language ÷ tokens for the same sentences in English."
)
_WHY_FLORES = (
    "Why FLORES? It has the same sentences, translated by people, in every language. Web corpora can't "
    "compare languages: they say different things, and a script's letters take from 1 to 4 bytes each."
)


def show(snapshot: Snapshot) -> None:
    known = languages.languages(snapshot)
    known = known[known["corpus"].isin(snapshot.compression["corpus"].unique())]
    if languages.ENGLISH not in known["corpus"].tolist():
        raise TokenloupeError("FLORES English has not been measured. Run `tokenloupe build`.")
    top, settings = st.container(), controls.row()
    st.caption(_WHY_FLORES)
    with settings:
        mode = links.segmented("Compare", "by", _MODES)
    draw = {"tokenizer": _one_tokenizer, "language": _one_language, "gini": _fairness}[mode]
    draw(snapshot, known, top, settings)


def _subset(known: pd.DataFrame) -> list[str]:
    """The languages named, together with all those of the scripts named."""
    scripts = dict(sorted(zip(known["script_code"], known["script"], strict=True), key=lambda pair: pair[1]))
    codes = links.multiselect("Scripts", "script", scripts, placeholder="All")
    names = links.multiselect("Languages", "langs", _options(known), placeholder=f"All {len(known)}")
    if codes or names:
        known = known[known["script_code"].isin(codes) | known["corpus"].isin(names)]
    return known["corpus"].tolist()


def _options(known: pd.DataFrame) -> dict[str, str]:
    return dict(zip(known["corpus"].tolist(), known["language"].tolist(), strict=True))


def _one_tokenizer(snapshot: Snapshot, known: pd.DataFrame, top: Any, settings: Any) -> None:
    names = tokenizer_labels(snapshot)
    with settings:
        tokenizer = pickers.tokenizer("Tokenizer", "o200k", measured=True, width=260)
        chosen = _subset(known)
    table = languages.across_languages(snapshot, tokenizer)
    table = table[table["corpus"].isin(chosen)]
    name, kept = names[tokenizer], table[table["premium"].notna()]
    if table.empty:
        raise TokenloupeError(f"{name} is not measured on these languages. Measure it on Your Data.")
    lost = int((table["fidelity"] == "loses").sum())
    losses = f"It loses text in {lost} of {len(table)} languages, which have no premium." * (lost > 0)
    with top:
        if kept.empty:
            why = "A premium needs both the language and English measured, with no text lost."
            page.answer(
                f"{name} has no premium here.", f"{why} {losses}", wording.note_on(snapshot, tokenizer)
            )
        else:
            dearest = kept.iloc[0]
            page.answer(
                f"With {name}, the same sentences take {dearest['premium']:.1f}× as many tokens in "
                f"{dearest['language']} as in English.",
                f"The median of {len(kept)} languages is {kept['premium'].median():.2f}×. " * (len(kept) > 1)
                + losses,
                wording.note_on(snapshot, tokenizer),
            )
    table = table.assign(mark=wording.fidelity(snapshot, table, name_corpora=False))
    columns = {"language": "Language", "script": "Script", "premium": _PREMIUM, "tokens": None, "mark": None}
    left, right = grids.halves(wide_chart=True)
    height = 600
    if not kept.empty:
        chart = premium_chart(table, tokenizer, name)
        height = max(chart.layout.height, 300)
        with left:
            figures.show(
                chart, "premiums", caption="The dotted line is English. Click a language for its evidence."
            )
    with right:
        grids.show(table, "premiums", columns, lambda row: {"t": tokenizer, "on": row["corpus"]}, height)


def _one_language(snapshot: Snapshot, known: pd.DataFrame, top: Any, settings: Any) -> None:
    options = _options(known)
    with settings:
        corpus = links.select("Language", "lang", options, "flores/hin_Deva")
        filters = controls.filters(snapshot, with_bos_eos=False)
    table = filters.apply(languages.across_tokenizers(snapshot, corpus, hide_rewrites=filters.hide_rewrites))
    table = table.assign(mark=wording.fidelity(snapshot, table, name_corpora=False))
    ranked, language = table[table["rank"].notna()], options[corpus]
    with top:
        if ranked.empty:
            page.answer(f"Every tokenizer shown loses text in {language} or in English.")
        else:
            low, high, fewest = ranked.iloc[0], ranked.iloc[-1], ranked.loc[ranked["tokens"].idxmin()]
            page.answer(
                f"{language} takes from {low['premium']:.2f}× the tokens of English with {low['name']} "
                f"to {high['premium']:.2f}× with {high['name']}.",
                f"A low premium can also mean dear English: {fewest['name']} needs the fewest tokens for "
                f"{language}, {fewest['tokens']:,}. {wording.unranked(table)}",
                wording.note_on(snapshot, low["tokenizer"], high["tokenizer"], fewest["tokenizer"]),
            )
    labels = [f"{value:.2f}×" for value in table["premium"]]
    axis = "× English tokens, lower is fairer"
    chart = bar_charts.bars(table, table["premium"], labels, f"The premium for {language}", axis, corpus)
    english = st.column_config.NumberColumn("English tokens", format="localized")
    columns = {"premium": _PREMIUM, "tokens": None, "english_tokens": english}
    _draw(chart, table, "language", columns, corpus)


def _fairness(snapshot: Snapshot, known: pd.DataFrame, top: Any, settings: Any) -> None:
    with settings:
        chosen = _subset(known)
        filters = controls.filters(snapshot, with_bos_eos=False)
    if len(chosen) < 2:
        raise TokenloupeError("Fairness compares languages. Choose two or more, or none for all.")
    table = filters.apply(languages.fairness(snapshot, chosen, hide_rewrites=filters.hide_rewrites))
    marks = pd.Series(wording.fidelity(snapshot, table, name_corpora=False), table.index)
    counted = "✕ loses " + table["languages_lost"].astype(str) + f" of {len(chosen)}"
    table = table.assign(mark=marks.where(table["languages_lost"] == 0, counted))
    ranked = table[table["rank"].notna()]
    with top:
        if ranked.empty:
            page.answer("Every tokenizer shown loses text in at least one of these languages.")
        else:
            best = ranked[ranked["rank"] == ranked["rank"].min()]
            fewest = ranked.loc[ranked["tokens"].idxmin()]
            page.answer(
                f"{listed(best['name'].tolist(), 2)} {'is' if len(best) == 1 else 'are'} the most even "
                f"across {len(chosen)} languages, with a Gini of {best['gini'].iloc[0]:.3f}.",
                f"0 would be the same count in every language. {fewest['name']} needs "
                f"the fewest tokens in all. {wording.unranked(table)} "
                + wording.not_measured(snapshot, chosen),
                wording.note_on(snapshot, *best["tokenizer"], fewest["tokenizer"]),
            )
    labels = [f"{value:.3f}" for value in table["gini"]]
    title = f"Inequality across {len(chosen)} languages"
    chart = bar_charts.bars(table, table["gini"], labels, title, "Gini, lower is fairer", chosen[0])
    gini = st.column_config.NumberColumn(
        "Gini", format="%.3f", help="Mean absolute difference of the token totals ÷ twice their mean."
    )
    _draw(chart, table, "fairness", {"gini": gini, "tokens": None}, chosen[0])


def _draw(chart: Any, table: pd.DataFrame, name: str, values: dict[str, Any], corpus: str) -> None:
    left, right = grids.halves()
    with left:
        figures.show(chart, name, caption="≈ rewrites text. ✕ loses text, and has no bar.")
    with right:
        columns = {"rank": None, "name": None} | values | dict.fromkeys(["mark", "vocab_size", "note"])
        grids.show(table, name, columns, lambda row: grids.pair(row, corpus), chart.layout.height)
