"""Choose a base and a text, and get the study of just those."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from core import catalog
from core.design.study import Study, likely_best
from core.jobs.studying import OwnText, StudyChoices
from core.progress import silent
from core.resolve.lookup import Resolver
from core.text.messages import say

from ..parts import pickers, texts
from ..shell import session
from ..shell.language import tr
from ..url import links, widgets
from .work import DesignStage

ORIGINS = {
    "upload": say("Upload files"),
    "catalog": say("Catalog corpora"),
    "folder": say("A folder on this machine"),
}
EXAMPLE = StudyChoices("mistral-v1")  # It comes with a package, so it needs no network.
SHARED_CORPORA = 12  # In each list, for a visitor of a shared server.


def is_asked_for() -> bool:
    """Whether the link that opened the page chose anything. Later, the form stays as the user has it."""
    return st.session_state.setdefault("design.asked", any(map(links.has, ("from", "t", "test", "check"))))


def show() -> DesignStage:
    """Draw the form. The stage's settings are its choices, or None while the text can't be read."""
    shared = session.is_shared()
    left, right = st.columns([3, 2], gap="medium")
    most = SHARED_CORPORA if shared else len(catalog.corpora())
    corpora = partial(pickers.corpora, catalog_only=True, max_selections=most)
    with left:
        origins = {key: label for key, label in ORIGINS.items() if key != "folder" or not shared}
        origin = widgets.segmented(tr("The text to learn from"), "from", origins, wrap=True)
        sources = corpora(tr("Corpora"), ["cc100/nl"]) if origin == "catalog" else []
        chosen = None
        if origin != "catalog":
            chosen = texts.ask_upload() if origin == "upload" else texts.on_this_machine()
        reading = texts.reading_options(chosen) if chosen else None
        if not (has_text := bool(sources or chosen)):
            st.caption(tr("Until you give a text, the page uses source code that comes with Python."))
    with right:
        place, model = st.container(), "" if shared else _model()
        with place:
            help_ = tr("To start from your own, add it on Your Data first.")
            base = (
                model
                or pickers.model(tr("Start from"), "llama3" if has_text else EXAMPLE.base, help=help_).name
            )
        tests = corpora(tr("Test on"), [], "test", placeholder=tr("A tenth of the text, held out"))
        checks = corpora(tr("Also check"), [], "check", placeholder=tr("English and code are always checked"))
        own = OwnText(chosen.title, chosen.spec, reading) if chosen and reading else None
        choices = StudyChoices(base, tuple(sources), own, tuple(tests), tuple(checks), with_model=bool(model))
        stage = DesignStage("study", None if chosen and not own else choices, chosen)
        rivals = partial(likely_best, session.snapshot().compression, tests or sources)
        # Only the owner's own typing may name a path or the Hub.
        resolver = replace(session.resolver(), known_only=not model)
        stage.button(
            tr("See what it buys"),
            lambda: partial(choices.run, resolver, rivals(), not shared),
            disabled=stage.settings in (None, EXAMPLE),
            type="primary",
        )
    return stage


def study_of(stage: DesignStage) -> Study | None:
    if stage.settings == EXAMPLE:
        with st.spinner(tr("Working out the example")):
            return _example()
    if stage.job is None:
        st.info(tr("Press “See what it buys” to try these settings."), icon=":material/play_arrow:")
    return stage.result()


def _model() -> str:
    return st.text_input(
        tr("Or from a model, to get its weights too"),
        key="design-model",
        placeholder=tr("Its folder or Hub id"),
        help=tr("A model on the Hub is downloaded when you press “See what it buys”."),
    ).strip()


@st.cache_resource(show_spinner=False)
def _example() -> Study:
    rivals = likely_best(session.snapshot().compression, ["code/python"])
    nothing_saved = Resolver(Path(os.devnull), known_only=True)  # Every visitor gets this one.
    return EXAMPLE.run(nothing_saved, rivals, False, silent)
