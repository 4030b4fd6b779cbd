"""Work that goes on between runs, so that the page answers keys and clicks meanwhile."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

import streamlit as st

Task = Future[None]
_POLL_SECONDS = 0.4


def start(work: Callable[[Task], object]) -> Task:
    """`work` can't use Streamlit. It gets its own task, and should stop once that is `cancelled()`."""
    task = Task()

    def run() -> None:
        with suppress(InvalidStateError):  # It was cancelled meanwhile.
            try:
                work(task)
            except Exception as error:
                task.set_exception(error)
            else:
                task.set_result(None)

    threading.Thread(target=run, daemon=True).start()
    return task


@st.fragment(run_every=_POLL_SECONDS)
def rerun_after(tasks: Collection[Task], *, label: str = "") -> None:
    """Run the page again once all of them have ended. `label` is Markdown, with room for `{done}`."""
    done = sum(task.done() and not task.cancelled() for task in tasks)
    if done == len(tasks):
        st.rerun()
    if label:
        st.caption(":material/hourglass_top: " + label.replace("{done}", f"{done:,}"))
