"""The page's jobs. Each belongs to the settings that started it, and is shown only while they hold."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from core.jobs.job import Job
from core.jobs.workers import RunningJob, Work
from core.text.messages import reword

from ..parts import pickers
from ..parts.texts import Chosen
from ..shell import notices, running
from ..shell.language import tr


@dataclass(frozen=True)
class DesignStage:
    name: str
    settings: Any  # All that the result depends on, the results of earlier stages included.
    text: Chosen | None = None  # An upload, whose files must outlast the job.

    @property
    def job(self) -> RunningJob | None:
        """The job of these settings. One that this tab started under others is stopped."""
        slot = running.slot(f"design {self.name}")
        if slot.job and slot.about.settings != self.settings:
            if slot.busy and st.session_state.get(f"design.{self.name}") is slot.job:
                slot.clear()
            return None
        st.session_state[f"design.{self.name}"] = slot.job
        return slot.job

    @property
    def busy(self) -> bool:
        return (job := self.job) is not None and job.running

    def button(
        self, label: str, work: Callable[[], Job | Work], *, disabled: bool = False, **look: Any
    ) -> None:
        if st.button(label, disabled=disabled or self.busy, key=f"design-start-{self.name}", **look):
            running.slot(f"design {self.name}").start(work(), self)
            st.rerun()

    def result(self) -> Any:
        """Return the result. Without one, draw the progress or say why there is none."""
        if (job := self.job) is None:
            return None
        if job.running:
            running.progress(job, self.restore_names)
            return None
        if job.error:
            notices.error(self.restore_names(job.error.message))
        elif job.cancelled:
            st.info(tr("Cancelled. Nothing was kept."), icon=":material/cancel:")
        return job.result

    def restore_names(self, message: str) -> str:
        """Call files and corpora as the page does."""
        return name_corpora(self.text.restore_names(message) if self.text else message)


def name_corpora(text: str) -> str:
    """Call the catalog's corpora by their names, not by their ids."""
    labels = pickers.corpus_labels(catalog_only=True)
    return reword(text, partial(re.sub, r"[\w-]+/[\w-]+", lambda found: labels.get(found[0], found[0])))
