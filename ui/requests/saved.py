"""Saved logs: saving one, and opening, renaming and deleting them."""

from functools import partial

import streamlit as st

from core.billing import store_rows
from core.billing.logs import CountedLog
from core.jobs.requests import save_logs
from core.saved.conflicts import NameInUse
from core.text.messages import say, say_count
from core.text.tables import records

from ..parts import managing
from ..shell import page, session
from ..shell.language import tr
from ..url import links, widgets
from .shown_log import ShownLog


def choose() -> ShownLog | None:
    rows = records(session.snapshot().chat_logs)
    sizes = {row["corpus"]: int(row["documents"] + row["refused"]) for row in rows}
    if not sizes:
        st.caption(tr("Nothing is saved yet. Upload a log and save its counts."))
        return None
    labels = {
        name: tr("{name} · {size}", name=name, size=say_count("{count:,} record", "{count:,} records", size))
        for name, size in sizes.items()
    }
    name = widgets.select(tr("Saved log"), "log", labels, label_visibility="collapsed", width=320)
    managing.buttons("log", name, after=lambda: links.update(log=None))
    return ShownLog(
        CountedLog(name, [store_rows.from_row(row) for row in rows if row["corpus"] == name]), "saved"
    )


def offer(log: CountedLog) -> None:
    st.subheader(tr("Save"), anchor=False)
    page.lock_notice()
    with page.row():
        name = st.text_input(tr("Name of the log"), log.name, width=320).strip()
        pressed = st.button(tr("Save the counts"), type="primary")
    st.caption(tr("Only counts and the names of tools are kept, never the requests' text."))
    if pressed:
        try:
            _save(log, name, overwrite=False)
        except NameInUse:
            question = say("Another log is saved as “{name}”. Replace all its figures?", name=name)
            answers = tr("Replace it"), tr("Keep the old one")
            managing.confirm(
                tr("This name is in use"), question, *answers, partial(_save, log, name, overwrite=True)
            )


def _save(log: CountedLog, name: str, *, overwrite: bool) -> None:
    managing.check_room(name, set(session.snapshot().chat_logs["corpus"]))
    save_logs(session.workspace(), name, [log], overwrite)
    links.update(**{"from": "saved", "log": name})
    st.rerun()
