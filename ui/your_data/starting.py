"""Starting the visitor's one measurement, which saves under a name."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import streamlit as st

from core.jobs.add_tokenizer import AddTokenizerJob
from core.jobs.languages import LanguagesJob
from core.jobs.measure import MeasureJob
from core.saved.conflicts import KINDS, check_name
from core.text.messages import listed, say

from ..parts import managing
from ..parts.texts import Chosen
from ..shell.language import tr
from . import saved

SavingJob = MeasureJob | LanguagesJob | AddTokenizerJob


class JobPurpose(NamedTuple):
    """What a job is for."""

    kind: str
    name: str
    text: Chosen | None = None  # Holds an upload's files, and knows the names that the visitor gave them.
    tokenizers: tuple[str, ...] = ()

    def restore_names(self, message: str) -> str:
        return self.text.restore_names(message) if self.text else message


def start(job: SavingJob, purpose: JobPurpose) -> None:
    if not saved.job_slot().busy:
        st.session_state[saved.SCROLL] = True
        saved.close()
        saved.job_slot().start(job, purpose)
    st.rerun()


def start_or_ask(job: SavingJob, purpose: JobPurpose) -> None:
    """Start a job, or ask first where its name is in use."""
    kind, name = purpose.kind, purpose.name
    check_name(name, kind)
    managing.check_room(name, taken := saved.names(kind))
    if name not in taken:
        start(job, purpose)
        return
    question = say(
        "You already have a {kind} called “{name}”. If this is the same one, the new figures are added to "
        "it. If anything differs, all of it is replaced.",
        kind=KINDS[kind],
        name=name,
    )
    lost = listed((each for each in saved.measured_with(kind, name) if each not in purpose.tokenizers), 12)
    loss = lost and say("Replacing it deletes the figures of {tokenizers}.", tokenizers=lost)
    answers = (tr("Add or replace"), tr("Keep the old one"))
    save = partial(start, replace(job, replace=True), purpose)
    managing.confirm(tr("This name is in use"), question, *answers, save, loss=loss)


def scroll_up() -> None:
    """Scroll to the top, where progress and results are, after a click on a button far below."""
    if st.session_state.pop(saved.SCROLL, False):
        script = "document.querySelector('h1').scrollIntoView({block: 'center', behavior: 'smooth'})"
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
