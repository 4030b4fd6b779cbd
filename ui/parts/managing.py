"""Saving, replacing, renaming and deleting."""

from collections.abc import Callable, Collection
from functools import partial

import streamlit as st

from core.errors import TokenloupeError
from core.saved.conflicts import KINDS
from core.text.messages import say

from ..shell import limits, notices, page, session
from ..shell.language import tr


def buttons(kind: str, name: str, *, after: Callable[[], None], disabled: bool = False) -> None:
    """Draw Rename and Delete for something of one of the `KINDS`. `after` follows either."""
    if st.button(tr("Rename"), f"rename-{kind}-{name}", disabled=disabled):
        st.dialog(tr("Rename"))(_rename)(kind, name, after)
    if st.button(tr("Delete"), f"delete-{kind}-{name}", disabled=disabled):
        warning = say(
            "The {kind} “{name}” and all its figures will be deleted. This can't be undone.",
            kind=KINDS[kind],
            name=name,
        )
        delete = partial(session.workspace().delete, kind, name)
        confirm(tr("Delete for good?"), warning, tr("Delete it"), tr("Keep it"), delete, after)


def confirm(
    title: str, question: str, yes: str, no: str, *steps: Callable[[], object], loss: str = ""
) -> None:
    """Ask in a dialog before taking `steps`. `loss` is a warning of what they would delete."""

    @st.dialog(title)
    def ask() -> None:
        st.markdown(notices.plain(question))
        if loss:
            notices.warning(loss, "delete")
        with st.container(horizontal=True):
            is_confirmed, is_refused = st.button(yes, type="primary"), st.button(no)
        with page.guard():
            for step in steps if is_confirmed else ():
                step()
            if is_confirmed or is_refused:
                st.rerun()

    ask()


def check_room(name: str, taken: Collection[str]) -> None:
    """Refuse a new name where a shared server keeps no more of its kind."""
    limit = limits.current().saved_of_a_kind
    if limit is not None and name not in taken and len(taken) >= limit:
        raise TokenloupeError(
            say("This server keeps {limit} of each kind for a visitor. Delete one first.", limit=limit)
        )


def _rename(kind: str, name: str, after: Callable[[], None]) -> None:
    with st.form("rename", border=False):
        new = st.text_input(tr("New name"), name).strip()
        pressed = st.form_submit_button(tr("Save the name"), type="primary")
    with page.guard():
        if pressed:
            session.workspace().rename(kind, name, new)
            after()
            st.rerun()
