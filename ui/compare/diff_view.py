"""Why two tokenizers differ: each stage in a sentence, with a text on which both were run."""

import re
import threading
from collections.abc import Sequence
from dataclasses import replace

import streamlit as st
from cachetools import LRUCache, cached

from core import catalog
from core.diff import Difference, DiffExample, Mode, Report, Stage, diff, diff_on
from core.formats import Tokenizer
from core.formats.base import by_fingerprint
from core.measuring import sources
from core.progress import step
from core.text.markup import html
from core.text.messages import say
from core.text.spelling import quote

from ..parts import pickers, tables
from ..parts.tokens import apart, chips, id_list
from ..shell import notices, page, running
from ..shell.language import local, tr, tr_count
from ..url import links
from . import drawing, selection
from .selection import LoadedPick

_STAGES = {
    Stage.NORMALIZER: (say("Normalizer"), say("rewrites the text first")),
    Stage.PRE_TOKENIZER: (say("Pre-tokenizer"), say("cuts it into pieces that no token may cross")),
    Stage.VOCABULARY: (say("Vocabulary"), say("the tokens and their ids")),
    Stage.MERGES: (say("Merges"), say("how the model chooses among tokens")),
    Stage.ADDED_TOKENS: (say("Added tokens"), say("matched whole, before the model runs")),
    Stage.BOS_EOS: (say("BOS and EOS"), say("what goes around a document")),
    Stage.UNKNOWN: (say("Unknowns"), say("characters with no token, and anything else")),
}
_CORPUS = (say("On the corpus"), say("the ids of both, document by document"))
_MODES = {Mode.SPECIAL: say("With special tokens read"), Mode.BOS_EOS: say("With BOS and EOS added")}
MAX_CHIPS = 40


def show(text: str, loaded: Sequence[LoadedPick]) -> None:
    if len(loaded) < 2:
        st.info(tr("Choose a second model above to see why the two differ."), icon=":material/arrow_upward:")
        return
    selection.show_notes(loaded)
    answer = st.container()
    with st.container(horizontal=True):
        a, b = _pick_pair(loaded)
        corpora = {"": tr("No corpus")} | pickers.corpus_labels(catalog_only=True)
        said = tr("Totals hide differences. This compares the ids of each document.")
        corpus = pickers.choose(tr("Also compare on"), "c", corpora, help=said)
    with answer:
        with st.spinner(tr("Comparing stage by stage, and running both on each example…")):
            report = diff(a.tokenizer, b.tokenizer)
        on_corpus = ""
        with page.guard():  # A corpus that can't be fetched leaves the stages to see.
            if corpus:
                report = _diff_on(a.tokenizer, b.tokenizer, corpus, corpora[corpus])
                on_corpus = _corpus_answer(report, corpora[corpus])
        _answer(report, a.pick.title, b.pick.title, on_corpus)
    corpus_first = sorted(report.differences, key=lambda difference: difference.stage in _STAGES)
    drawing.draw(_overview(report) + "".join(_stage(difference, a, b) for difference in corpus_first))
    if report.differences:
        with tables.download_row("diff", notices.plain(report.compared)):
            rows = [row | {"model_a": a.pick.name, "model_b": b.pick.name} for row in report.rows()]
            tables.csv_button(lambda: rows, f"diff-{a.pick.name}-{b.pick.name}")


def _pick_pair(loaded: Sequence[LoadedPick]) -> tuple[LoadedPick, LoadedPick]:
    """Draw the pickers of A and B. One that is not chosen, or was removed, becomes an unlike model."""
    linked_b = selection.from_link("b", loaded)
    a = selection.from_link("a", loaded) or next(each for each in loaded if each is not linked_b)
    b = linked_b or next(each for each in loaded if each is not a)
    pair = {"a": a.pick.name, "b": b.pick.name}
    selection.select("A", "a", loaded, a, pair)
    selection.select("B", "b", loaded, b, pair)
    return a, b


@cached(LRUCache(64), by_fingerprint, lock=threading.Lock())
def _diff_on(a: Tokenizer, b: Tokenizer, corpus: str, name: str) -> Report:
    with running.progress_bar() as report:
        report(label := tr("Comparing the ids of each document…"), 0, 1)
        source = replace(sources.from_catalog(catalog.corpora()[corpus]), name=name)
        return diff_on(a, b, source, progress=step(report, label, 0, 1, 1))


def _corpus_answer(report: Report, corpus: str) -> str:
    if documents := sum(difference.documents or 0 for difference in report.differences):
        return tr_count(
            "Their ids differ on {count:,} document of {corpus}.",
            "Their ids differ on {count:,} documents of {corpus}.",
            documents,
            corpus=corpus,
        )
    return tr("Their ids are the same on every document of {corpus}.", corpus=corpus)


def _answer(report: Report, a: str, b: str, on_corpus: str) -> None:
    if stages := sum(difference.stage in _STAGES for difference in report.differences):
        page.answer(
            tr(
                "{a} (A) and {b} (B) differ in {count} of {stages} stages.",
                a=a,
                b=b,
                count=stages,
                stages=len(_STAGES),
            ),
            on_corpus
            or tr("This is about the tokenizers, whatever your text. Both were run on every example."),
        )
    elif report.differences:
        page.answer(tr("{a} (A) and {b} (B) differ, though no stage shows why.", a=a, b=b), on_corpus)
    else:
        page.answer(tr("No difference found between {a} and {b}.", a=a, b=b), on_corpus, report.compared)


def _overview(report: Report) -> str:
    differing = {difference.stage for difference in report.differences}
    titles = {stage: html(local(title)) for stage, (title, _) in _STAGES.items()}
    items = (
        f'<li class="differs">≠ {title}</li>' if stage in differing else f"<li>= {title}</li>"
        for stage, title in titles.items()
    )
    return f'<ol class="stages" aria-label="{html(tr("Stages, in order"))}">{"".join(items)}</ol>'


def _stage(difference: Difference, a: LoadedPick, b: LoadedPick) -> str:
    title, meaning = (html(local(words)) for words in _STAGES.get(difference.stage, _CORPUS))
    findings = "".join(
        f'<div class="finding"><p>{_sentence(local(finding.claim))}</p>'
        f"<div>{_example(finding.example, a, b)}</div></div>"
        for finding in difference.findings
    )
    return (
        f'<section class="card stage" data-stage="{difference.stage}">'
        f'<header><h3>{title}</h3><span class="quiet">{meaning}</span></header>{findings}</section>'
    )


def _sentence(claim: str) -> str:
    """Write a claim as HTML in which quoted text keeps its spaces and its own direction."""
    return re.sub("“(.*?”*)”", r"“<bdi>\1</bdi>”", html(claim))


def _example(example: DiffExample | None, a: LoadedPick, b: LoadedPick) -> str:
    if example is None:
        return f'<p class="quiet">{html(tr("No text turned up on which this changes the ids."))}</p>'
    rows = ""
    for letter, (pick, tokenizer), ids in (("A", a, example.ids_a), ("B", b, example.ids_b)):
        tokens = [drawing.with_mark(tokenizer.token(i)) for i in ids[:MAX_CHIPS] if i in tokenizer.ids]
        drawn = apart(chips(tokens) + ("…" if len(ids) > MAX_CHIPS else ""))
        rows += (
            f'<div class="side"><span class="letter" title="{html(pick.title)}">{letter}</span>'
            f"{drawn}{id_list(ids, MAX_CHIPS)}</div>"
        )
    if example.mode in _MODES:
        return f'{rows}<p class="quiet">{html(local(_MODES[example.mode]))}</p>'
    address = html(links.link("Compare", text=example.text, t=[a.pick.name, b.pick.name]))
    opening = f'<a href="{address}">{html(tr("Open this text"))}</a>'
    return f'{rows}<p class="quiet">{_sentence(quote(example.text))} · {opening}</p>'
