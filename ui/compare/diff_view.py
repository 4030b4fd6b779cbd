"""Why two tokenizers differ: each stage in a sentence, with a text on which both were run."""

import re

import pandas as pd
import streamlit as st

from core.diff import Difference, Example, Mode, Report, Stage, diff
from core.diff.wording import quoted
from core.export import to_csv
from core.formats import Tokenizer

from .. import links, page, tables
from ..text import html
from . import explain_parts as parts
from .chips import chips

KEYS: tuple[str, ...] = ("a", "b")
STAGES = {
    Stage.NORMALIZER: ("Normalizer", "rewrites the text first"),
    Stage.PRE_TOKENIZER: ("Pre-tokenizer", "cuts it into pieces that no token may cross"),
    Stage.VOCABULARY: ("Vocabulary", "the tokens and their ids"),
    Stage.MERGES: ("Merges", "how the model chooses among tokens"),
    Stage.ADDED_TOKENS: ("Added tokens", "matched whole, before the model runs"),
    Stage.BOS_EOS: ("BOS and EOS", "what goes around a document"),
    Stage.UNKNOWN: ("Unknowns", "characters with no token, and anything else"),
}
MODES = {Mode.SPECIAL: "With special tokens read", Mode.BOS_EOS: "With BOS and EOS added"}
MAX_CHIPS = 40


def render(text: str, tokenizers: list[Tokenizer]) -> None:
    if len(tokenizers) < 2:
        st.info("Choose a second tokenizer above to see why the two differ.", icon=":material/arrow_upward:")
        return
    parts.load_style()
    named = {tokenizer.name: tokenizer for tokenizer in tokenizers}
    answer, first, second = st.columns([13, 4, 4], vertical_alignment="center")
    with first:
        a = named[links.select("A", "a", list(named))]
    with second:
        b = named[links.select("B", "b", list(named), next(name for name in named if name != a.name))]
    with answer, st.spinner("Comparing stage by stage, and running both on each example…"):
        report = diff(a, b)
    with answer:
        _answer(report, a, b)
    parts.draw(_overview(report) + "".join(_stage(difference, a, b) for difference in report.differences))
    if report.differences:
        with tables.download_row("diff", report.compared):
            rows = pd.DataFrame(report.rows(), dtype=object)
            name = tables.file_stem(f"diff-{a.name}-{b.name}")
            tables.download_button("CSV", lambda: to_csv(rows).encode("utf-8-sig"), f"{name}.csv", "text/csv")


def _answer(report: Report, a: Tokenizer, b: Tokenizer) -> None:
    if report.differences:
        page.answer(
            f"{a.name} (A) and {b.name} (B) differ in {len(report.differences)} of {len(STAGES)} stages.",
            "This is about the tokenizers, whatever your text. Both were run on every example.",
        )
    else:
        page.answer(f"No difference found between {a.name} and {b.name}.", report.compared)


def _overview(report: Report) -> str:
    differing = {difference.stage for difference in report.differences}
    items = (
        f'<li class="differs">≠ {title}</li>' if stage in differing else f"<li>= {title}</li>"
        for stage, (title, _) in STAGES.items()
    )
    return f'<ol class="stages" aria-label="Stages, in order">{"".join(items)}</ol>'


def _stage(difference: Difference, a: Tokenizer, b: Tokenizer) -> str:
    title, meaning = STAGES[difference.stage]
    findings = "".join(
        f'<div class="finding"><p>{_sentence(finding.claim)}</p>'
        f"<div>{_example(finding.example, a, b)}</div></div>"
        for finding in difference.findings
    )
    return (
        f'<section class="card stage" data-stage="{difference.stage}">'
        f'<header><h3>{title}</h3><span class="quiet">{meaning}</span></header>{findings}</section>'
    )


def _sentence(claim: str) -> str:
    """Quoted text keeps its spaces and its own direction."""
    return re.sub("“(.*?”*)”", r"“<bdi>\1</bdi>”", html(claim))


def _example(example: Example | None, a: Tokenizer, b: Tokenizer) -> str:
    if example is None:
        return '<p class="quiet">No text turned up on which this changes the ids.</p>'
    rows = ""
    for letter, tokenizer, ids in (("A", a, example.ids_a), ("B", b, example.ids_b)):
        tokens = [parts.spelled(tokenizer.token(i)) for i in ids[:MAX_CHIPS] if i in tokenizer.ids]
        rows += (
            f'<div class="side"><span class="letter" title="{html(tokenizer.name)}">{letter}</span>'
            f"{parts.line(chips(tokens) + '…' * (len(ids) > MAX_CHIPS))}{parts.id_list(ids, MAX_CHIPS)}</div>"
        )
    if example.mode in MODES:
        return f'{rows}<p class="quiet">{MODES[example.mode]}</p>'
    address = html(links.link("Compare", text=example.text, t=[a.name, b.name]))
    shown = _sentence(quoted(example.text))
    return f'{rows}<p class="quiet">On {shown} · <a href="{address}">Open this text</a></p>'
