"""What the last measurement gave, or the lengths of something that was saved earlier."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from core import catalog
from core.analysis import languages
from core.analysis.mix import rank_mix, usual_baseline
from core.jobs.job import JobResult
from core.measuring.results import Row
from core.text import markup
from core.text.messages import listed, say, say_count, sentences
from core.text.tables import records

from ..parts import names, tables
from ..parts.ranking import board, filters, report, wording
from ..shell import notices, page, session
from ..shell.language import tr
from ..shell.running import JobSlot
from ..url import link_values, links
from . import lengths, saved
from .starting import JobPurpose

YARDSTICK = "o200k"  # What a new tokenizer is compared with: it is in wide use, and loses no text.


def show(slot: JobSlot) -> None:
    """Draw what the link opens, or else how the job ended."""
    if name := links.read("corpus", partial(link_values.choice, options=saved.names("corpus")), None):
        with st.container(border=True, key="result"):
            _show_saved(name, slot.clear)
        return
    if (job := slot.job) is None:
        return
    if job.cancelled:
        st.info(tr("Cancelled. Nothing was saved."))
    elif job.error:
        notices.error(slot.about.restore_names(job.error.message))
    elif job.result.saved_as is None or slot.about.name in saved.names(slot.about.kind):
        with st.container(border=True, key="result"):
            _outcome(slot.about, job.result, slot.clear)


def _show_saved(name: str, dismiss: Callable[[], None]) -> None:
    def close() -> None:
        dismiss()
        saved.close()

    head = _head(name)
    with head:
        saved.link("corpus", name)
    head.button(tr("Close"), on_click=close)
    snapshot = session.snapshot()
    unit = snapshot.corpora.set_index("corpus").unit[name]
    stored = snapshot.compression[snapshot.compression.corpus == name].drop(columns=["mine", "block_tokens"])
    stored = stored.merge(snapshot.tokenizers[["tokenizer", "bos_eos"]]).assign(
        model=lambda rows: rows.tokenizer, unit=unit
    )
    rows = list(records(stored))
    if measured := [row for row in rows if row["max_tokens"] is not None]:
        lengths.show(measured)
    if earlier := [row["tokenizer"] for row in rows if row["max_tokens"] is None and row["documents"]]:
        caption = tr(
            "No lengths were kept for {tokenizers}. Measure the same text again to add them.",
            tokenizers=listed(earlier, 8),
        )
        notices.caption(caption)


def _outcome(purpose: JobPurpose, result: JobResult, dismiss: Callable[[], None]) -> None:
    head = _head(
        tr("Saved: {name}", name=purpose.name)
        if result.saved_as
        else tr("Not saved: {name}", name=purpose.name)
    )
    if result.failure:
        notices.error(purpose.restore_names(result.failure.message))
    if purpose.kind == "corpus":
        rows, figures = (
            [row | {"corpus": purpose.name} for row in each] for each in (result.rows, result.product)
        )
        _corpus(replace(result, rows=rows, product=figures), head)
    elif purpose.kind == "parallel":
        if result.saved_as:
            _premiums(purpose.name, purpose.tokenizers[0])
        _table(result, ["model", "language", "tokens", "premium", "gini"])
    else:
        _new_tokenizer(purpose.name)
    if result.saved_as:
        with head:
            saved.link(purpose.kind, purpose.name)
    head.button(tr("Close"), on_click=dismiss)
    notices.caption(*map(purpose.restore_names, result.notes))


def _head(title: str) -> Any:
    head = page.row("center")
    head.subheader(markup.markdown(title), anchor=False)
    return head


def _corpus(result: JobResult, head: Any) -> None:
    if name := result.saved_as:
        snapshot = session.snapshot()
        mix = rank_mix(snapshot, {name: 1}, usual_baseline(snapshot, [name]))
        among = say_count(
            "This text is measured with {count:,} tokenizer.",
            "This text is measured with {count:,} tokenizers.",
            len(mix.table),
        )
        typed = filters.keep_all([row["model"] for row in result.rows], mix.table)
        named = replace(mix, table=typed.apply(snapshot, mix.table))
        page.answer(
            wording.verdict(snapshot, named, typed),
            sentences(wording.runners_up(named), among, *wording.caveats(snapshot, mix)),
        )
        board.show(replace(board.of_mix(snapshot, named, typed, None), export=pd.DataFrame(result.rows)))
        with head:
            report.button(snapshot, mix, typed)
    else:
        _table(result, ["model", "tokens", "bytes_per_token", "fidelity", "lost_share"])
    lengths.show([_named_by_its_files(row) for row in result.product])


def _named_by_its_files(row: Row) -> Row:
    """Name a row by its tokenizer where the model only shares its vocabulary, as BOS and EOS may differ."""
    model = session.resolver().model(row["model"])
    return row | {"model": row["tokenizer"]} if model and model.vocabulary_only else row


def _new_tokenizer(name: str) -> None:
    """Say how it does beside a well-known one, and lead to the leaderboard where it does best."""
    snapshot = session.snapshot()
    rows, labels = snapshot.compression, names.corpus_labels(snapshot)
    own, other = (rows[rows.tokenizer == each].set_index("corpus") for each in (name, YARDSTICK))
    own = own[own.index.isin(catalog.corpora())]
    lost = int((own.fidelity == "loses").sum())
    changes = (own.tokens[own.fidelity != "loses"] / other.tokens - 1).dropna()
    loses = (
        say_count("It loses text on {count:,} corpus.", "It loses text on {count:,} corpora.", lost)
        if lost
        else ""
    )
    if changes.empty or name == YARDSTICK:
        page.answer(loses or tr("It is on every page now."))
        return
    best, worst = changes.idxmin(), changes.idxmax()
    verdict = tr(
        "{name} takes fewer tokens than {other} on {fewer:,} of {total:,} corpora.",
        name=name,
        other=YARDSTICK,
        fewer=int((changes < 0).sum()),
        total=len(own),
    )
    extremes = say(
        "Its tokens differ by {least:+.1%} on {best}, its best, and by {most:+.1%} on {worst}, its worst.",
        least=changes[best],
        best=labels[best],
        most=changes[worst],
        worst=labels[worst],
    )
    page.answer(verdict, sentences(extremes, loses))
    links.page_link("Compress_Rate", tr("See it on the leaderboard"), c=best)


def _premiums(name: str, first: str) -> None:
    """Answer for the first tokenizer, or for another if it loses the reference or has been deleted."""
    snapshot = session.snapshot()
    group = languages.parallel(snapshot, name)
    if tokenizer := usual_baseline(snapshot, [group.reference], preferred=[first]):
        table = languages.across_languages(snapshot, tokenizer, group)
        page.answer(*wording.premiums_answer(table, names.tokenizer_labels(snapshot)[tokenizer], group))


def _table(result: JobResult, columns: list[str]) -> None:
    frame = pd.DataFrame(result.rows)
    shown = frame.assign(model_detail=frame.tokenizer.mask(frame.tokenizer == frame.model))
    if "fidelity" in columns:
        shown = shown.assign(fidelity=wording.kind_names(frame))
    tables.show(shown, "measurement", columns, export=frame)
