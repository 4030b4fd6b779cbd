"""Choose the requests and the models, count them, and save the counts."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from core import catalog
from core.billing.logs import CountedLog
from core.billing.prices import Terms
from core.jobs.measure import MeasureJob
from core.jobs.request_views import first_models
from core.jobs.workers import WorkFailed
from core.measuring.sources import Corpus
from core.readers import ReadOptions
from core.text.messages import fact_of, say

from ..parts import pickers, text_box, texts
from ..parts.texts import Chosen
from ..parts.uploads import Spool
from ..shell import limits, notices, page, running, session
from ..shell.language import tr
from ..url import links, widgets
from . import example, saved
from .shown_log import ShownLog

ORIGINS = {
    "example": say("Example"),
    "paste": say("Paste a request"),
    "upload": say("Upload a log"),
    "saved": say("Saved logs"),
}
HOSTED = {"gpt-5": "o200k", "gemini-2.5-flash": "gemma3"}
PACKAGED = "mistral-nemo"  # It needs no download.
EXAMPLE_TERMS = {PACKAGED: Terms(price=0.2, cached_price=0.02, output_price=0.6)}
MAX_MODELS = 8
PASTED = "request.json"  # What messages call a pasted request.


def choose() -> ShownLog | None:
    """Draw the choices. With no log to show, the reason is on the page."""
    default = "saved" if links.has("log") else "paste" if links.has("request") else "example"
    row = page.row()
    with row:
        origin = widgets.segmented(
            tr("Requests"), "from", ORIGINS, default, label_visibility="collapsed", wrap=True
        )
    if origin == "saved":
        with row:
            return saved.choose()
    if origin == "example":
        with row:
            names = _models(_models_here())
        return _example(names) if names else None
    text, options = (_ask_paste(), ReadOptions()) if origin == "paste" else _ask_upload()
    named = text.glimpse(first_models, options) if text and origin == "upload" else []
    with row:
        names = _models([name for name in named if _is_billable(name)][:MAX_MODELS] or _models_here())
    if not (text and names):
        return None
    choices = {
        name: getattr(options, name) for name in ("column", "encoding", "header", "delimiter", "quoting")
    }
    log = _count(MeasureJob(text.spec, names, chat=True, **choices), text, is_typed=origin == "paste")
    return ShownLog(replace(log, name=text.title), origin, text) if log else None


def finish(shown: ShownLog) -> None:
    """Draw what follows the figures: where records were left out, and Save."""
    if shown.log.notes:
        with st.expander(tr("Notes on the records")):
            notices.caption(*map(shown.restore_names, shown.log.notes))
    if shown.origin == "upload":
        with page.guard():
            saved.offer(shown.log)


def _models(default: Sequence[str]) -> list[str]:
    picks = pickers.models(
        tr("Models"), default, chats=True, max_selections=MAX_MODELS, label_visibility="collapsed"
    )
    if not picks:
        st.info(tr("Choose one or more models."))
    links.pin(t=[pick.name for pick in picks])
    return [pick.name for pick in picks]


def _models_here() -> list[str]:
    return [*(name for name, tokenizer in HOSTED.items() if session.is_here(tokenizer)), PACKAGED]


def _is_billable(name: str) -> bool:
    model = catalog.find_model(name)
    return bool(model.chat if model else catalog.why_unpublished(name))


def _example(names: list[str]) -> ShownLog | None:
    if names == _models_here() and not set(names) & set(session.resolver().saved_names()):
        with st.spinner(tr("Counting the example…")):
            log: CountedLog | None = _opening_example(tuple(names))
    else:
        log = _count(_example_job(names), None)
    # Or a first visit, with nothing downloaded, would see no bill at all.
    return (
        ShownLog(log, "example", default_terms=EXAMPLE_TERMS if names == [PACKAGED] else {}) if log else None
    )


def _example_job(names: Sequence[str]) -> MeasureJob:
    return MeasureJob(Corpus(example.records(), "example"), names, chat=True)


@st.cache_resource(show_spinner=False)
def _opening_example(names: tuple[str, ...]) -> CountedLog:
    return running.call(_example_job(names).run, session.resolver()).product[0]


def _ask_paste() -> Chosen | None:
    typed = text_box.show(
        tr("Request"),
        "request",
        placeholder='{"messages": [{"role": "user", "content": "…"}], "tools": […]}',
        limit=limits.current().pasted_characters,
        lines=5,
        code=True,
        hint=tr("Upload it as a file."),
    )
    if not typed.strip():
        st.caption(tr("Paste the JSON that you send to a model, in any provider's shape."))
        return None
    return texts.keep_files(typed, PASTED, lambda: Spool([(PASTED, typed.encode("utf-8-sig"))]))


def _ask_upload() -> tuple[Chosen | None, ReadOptions]:
    label = tr("JSONL, JSON, CSV, TSV, Excel, Parquet or Arrow; plain, compressed or zipped")
    if (text := texts.ask_upload(label=label)) is None:
        st.caption(tr("One request in each record, with its reply, usage and time where you have them."))
        return None, ReadOptions()
    box = st.container()
    with st.expander(tr("How the log is read")):
        options, preview = texts.controls(text, ReadOptions(records=True), without=["unit"])
    if preview is None:
        box.error(tr("This file can't be read as it is. See “How the log is read”."), icon=":material/error:")
    return (text if preview else None), options


def _count(job: MeasureJob, text: Chosen | None, *, is_typed: bool = False) -> CountedLog | None:
    """Start the job unless it is the last one, and give its log once that is counted."""
    slot = st.session_state.setdefault("requests.slot", running.JobSlot())
    about, named = (replace(job, sources=""), text), text.restore_names if text else lambda message: message
    if slot.about != about:
        slot.start(job, about)
    if slot.job.running:
        running.progress(slot.job, named)
    elif slot.job.cancelled:
        st.button(tr("Count again"), on_click=slot.clear)
    elif (error := slot.job.error) is None:
        return slot.job.result.product[0]
    elif is_typed and not isinstance(error, WorkFailed):  # It may be half typed, so this is no alarm.
        notices.info(fact_of(named(error.message)), "edit")
    else:
        notices.error(named(error.message))
    return None
