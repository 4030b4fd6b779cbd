"""Running work for a visitor: starting it, its progress and its Cancel button."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from core.jobs.job import Job
from core.jobs.workers import RunningJob, Work, machine_memory, without_progress
from core.progress import Progress
from core.text import markup

from . import limits, notices, session, visitors
from .language import local, tr

T = TypeVar("T")
_LONG_TURNS = threading.Semaphore(limits.SHARED_RUNNING_JOBS)
_SHORT_TURNS = threading.Semaphore(limits.SHARED_RUNNING_JOBS)


@dataclass
class JobSlot:
    """A visitor's one job of a kind. It outlives a reload of the page."""

    job: RunningJob | None = None
    about: Any = None  # What the page needs to show the result, such as the settings that it belongs to.

    @property
    def busy(self) -> bool:
        return self.job is not None and self.job.running

    def start(self, work: Job | Work, about: Any = None) -> None:
        """Start work in place of the last. `about` is kept alive too, so it can hold an upload's files."""
        self.clear()
        self.job, self.about = start(work), about

    def clear(self) -> None:
        if self.job:
            self.job.cancel()
            self.job.wait()
        self.job = self.about = None


_owners_slots: dict[str, JobSlot] = {}


def slot(name: str) -> JobSlot:
    if not session.is_shared():
        return _owners_slots.setdefault(name, JobSlot())
    session.workspace()  # First, so that the job has ended before the visitor's folder goes.
    return visitors.get_or_make(f"job slot {name}", JobSlot, JobSlot.clear)


def start(work: Job | Work) -> RunningJob:
    """Start a job, or a picklable function of a `Progress`, in a worker. A shared visit waits its turn."""
    run = partial(work.run, session.resolver()) if isinstance(work, Job) else work
    return _in_worker(run, _LONG_TURNS, limits.current().seconds)


def call(function: Callable[..., T], *arguments: Any) -> T:
    """Do something short in a worker and wait for it: a preview, or the first load of an upload."""
    job = _in_worker(
        partial(without_progress, function, arguments), _SHORT_TURNS, limits.current().preview_seconds
    )
    try:
        while not job.wait(0.1):
            st.session_state.get("visitor")  # Streamlit stops a run that is out of date only at such a call.
    finally:
        job.cancel()
    if job.error:
        raise job.error
    return job.result


def start_here(work: Work) -> RunningJob:
    """Start trusted work in a thread, such as loading a tokenizer for the pages. It can't use Streamlit."""
    return RunningJob(work)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Give a bar for work that the page waits for. It takes no room before its first report, nor after."""
    slot = st.empty()
    try:
        yield lambda label, done, total: slot.progress(min(done / (total or 1), 1.0), notices.plain(label))
    finally:
        slot.empty()


@st.fragment(run_every=0.5)
def progress(job: RunningJob, named: Callable[[str], str] | None = None) -> None:
    """Draw the progress and Cancel, and run the page again at the end. `named` gives uploads their names."""
    if not job.running:
        st.rerun()
    label, left = local(named(job.label) if named else job.label), job.seconds_left
    if left is not None and left < 90:
        label = tr("{doing} · about {seconds:.0f} s left", doing=label, seconds=left)
    elif left is not None:
        label = tr("{doing} · about {minutes:.0f} min left", doing=label, minutes=left / 60)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(job.share, markup.markdown(label))
        st.button(tr("Cancel"), on_click=job.cancel)


@st.fragment(run_every=0.4)
def rerun_after(jobs: Collection[RunningJob], label: Callable[[int], str] | None = None) -> None:
    """Run the page again once all have ended. `label` gives plain text from the number that have."""
    done = sum(not job.running and not job.cancelled for job in jobs)
    if done == len(jobs):
        st.rerun()
    if label:
        st.caption(":material/hourglass_top: " + markup.markdown(label(done)))


def _in_worker(work: Work, turns: threading.Semaphore, seconds: int | None) -> RunningJob:
    memory = int(machine_memory() * limits.current().share_of_memory)
    return RunningJob(
        work, max_bytes=memory, max_seconds=seconds, turns=turns if session.is_shared() else None
    )
