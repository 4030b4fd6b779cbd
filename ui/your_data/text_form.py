"""Choose a text or a parallel corpus, look at it, and measure it."""

from typing import Any

import streamlit as st

from core.errors import TokenloupeError
from core.jobs.languages import LanguagesJob, preview_languages
from core.jobs.measure import MeasureJob
from core.readers import ReadOptions
from core.text.messages import option_of, say

from ..parts import pickers, texts
from ..parts.texts import Chosen
from ..shell import limits, notices, page, session
from ..shell.language import local, tr
from ..url import widgets
from . import saved, starting

HOLDS = {"text": say("Plain text"), "parallel": say("Parallel languages")}
KINDS = {"text": "corpus", "parallel": "parallel"}
ORIGINS = {
    "upload": say("Upload files"),
    "paste": say("Paste text"),
    "folder": say("A folder on this machine"),
}
EMPTY = {
    "text": say(
        "Only counts are saved, never the text. To measure it with your own tokenizer, add that first."
    ),
    "parallel": say(
        "The same sentences in several languages: a file for each, a table with a column for each, or a TMX "
        "file. Only counts are saved."
    ),
}
PASTED_AS = {"text": ".txt", "parallel": ".csv"}
SHORTLIST = ("o200k", "cl100k", "llama3", "llama4", "qwen3", "deepseek-v3", "gemma3", "mistral-tekken")


def show() -> None:
    st.subheader(tr("Your text"), anchor=False)
    origins = {
        key: local(label) for key, label in ORIGINS.items() if key != "folder" or not session.is_shared()
    }
    holds = widgets.segmented(tr("What it is"), "as", HOLDS, label_visibility="collapsed")
    origin = widgets.segmented(
        tr("Where the text is"), "from", origins, label_visibility="collapsed", wrap=True
    )
    if origin == "upload":
        chosen = texts.ask_upload(keep_names=holds == "parallel")
    else:
        chosen = texts.ask_paste(PASTED_AS[holds]) if origin == "paste" else texts.on_this_machine()
    if chosen is None:
        st.caption(local(EMPTY[holds]))
        return
    if holds == "text":
        options, reference = texts.reading_options(chosen), None
    else:
        options, reference = _parallel(chosen) or (None, None)
    if options is None:
        return
    names = _models()
    with page.row():
        name = st.text_input(tr("Name of the corpus"), chosen.title).strip()
        pressed = st.button(
            tr("Measure and save"), type="primary", disabled=saved.job_slot().busy or not names
        )
    if pressed:
        given: dict[str, Any] = {
            "sources": chosen.spec,
            "tokenizers": list(names),
            "save": name,
        } | options.choices()
        job = MeasureJob(**given) if holds == "text" else LanguagesJob(**given, reference=reference)
        starting.start_or_ask(job, starting.JobPurpose(KINDS[holds], name, chosen, tuple(names.values())))


def _parallel(chosen: Chosen) -> tuple[ReadOptions, str] | None:
    options, preview = texts.controls(chosen, ReadOptions(), without=["unit"])
    if preview is None:
        return None
    try:
        languages = chosen.glimpse(preview_languages, options)
    except TokenloupeError as error:
        if option_of(error.message) != "column":
            raise
        notices.info(say("Upload a file for each language, or choose a column for each."), "translate")
        return None
    texts.show_documents(languages.first_lines)
    notices.caption(*map(chosen.restore_names, languages.notes))
    names = list(languages.first_lines)
    reference = st.selectbox(
        tr("Compared with"),
        names,
        names.index(languages.reference),
        help=tr("The language whose premium is 1."),
    )
    return options, reference


def _models() -> dict[str, str]:
    """Give the tokenizer of each name that is chosen."""
    limit, own = limits.current().tokenizers_measured, saved.names("tokenizer")
    here = [name for name in session.snapshot().tokenizers.tokenizer if session.is_here(name)]
    slot = st.container()
    if limit is None and widgets.toggle(tr("All {count} tokenizers on this machine", count=len(here)), "all"):
        return {name: name for name in here}
    with slot:
        default = [*own, *(name for name in SHORTLIST if name in here)]
        return {
            each.name: each.tokenizer
            for each in pickers.models(tr("Models"), default[:limit], max_selections=limit)
        }
