"""Choose the requests and the models, count them, and save the counts."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from core import catalog
from core.billing.logs import CountedLog
from core.billing.prices import Terms
from core.jobs.job import JobResult
from core.jobs.measure import MeasureJob
from core.jobs.request_views import first_models
from core.measuring.sources import Corpus
from core.readers import ReadOptions
from core.text.markup import markdown
from core.text.messages import fact_of, say

from ..parts import notes, pickers, text_box, texts
from ..parts.texts import Chosen
from ..parts.uploads import Spool
from ..shell import limits, page, running, session
from ..shell.language import local, tr
from ..url import links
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
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        labels = {key: local(label) for key, label in ORIGINS.items()}
        origin = links.segmented(
            tr("Requests"), "from", labels, default, label_visibility="collapsed", wrap=True
        )
    if origin == "saved":
        with row:
            return saved.choose()
    if origin == "example":
        with row:
            names = _models(_models_here())
        return _example(names) if names else None
    text, options = (_pasted(), ReadOptions()) if origin == "paste" else _uploaded()
    named = text.glimpse(first_models, options) if text and origin == "upload" else []
    with row:
        names = _models([name for name in named if _is_billable(name)][:MAX_MODELS] or _models_here())
    if not (text and names):
        return None
    choices = {
        name: getattr(options, name) for name in ("column", "encoding", "header", "delimiter", "quoting")
    }
    result = _counted(MeasureJob(text.spec, names, chat=True, **choices), text)
    if result is None:
        return None
    [log] = result.product
    return ShownLog(replace(log, name=text.title), origin, text)


def finish(shown: ShownLog) -> None:
    """Draw what follows the figures: where records were left out, and Save."""
    if shown.log.notes:
        with st.expander(tr("Notes on the records")):
            notes.show(map(shown.named, shown.log.notes))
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
    return bool(model.chat if model else catalog.unpublished(name))


def _example(names: list[str]) -> ShownLog | None:
    if names == _models_here() and not set(names) & set(session.resolver().saved_names()):
        with st.spinner(tr("Counting the example…")):
            log = _opening_example(tuple(names))
    elif result := _counted(_example_job(names), None):
        [log] = result.product
    else:
        return None
    # Or a first visit, with nothing downloaded, would see no bill at all.
    return ShownLog(log, "example", default_terms=EXAMPLE_TERMS if names == [PACKAGED] else {})


def _example_job(names: Sequence[str]) -> MeasureJob:
    return MeasureJob(Corpus(example.records(), "example"), names, chat=True)


@st.cache_resource(show_spinner=False)
def _opening_example(names: tuple[str, ...]) -> CountedLog:
    return running.call(_example_job(names).run, session.resolver()).product[0]


def _pasted() -> Chosen | None:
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
    held: Chosen | None = st.session_state.get("requests.pasted")
    if held is None or held.identity != typed:
        spool = Spool([(PASTED, typed.encode("utf-8-sig"))])
        held = st.session_state["requests.pasted"] = Chosen(typed, PASTED, spool.spec, spool)
    return held


def _uploaded() -> tuple[Chosen | None, ReadOptions]:
    if (text := texts.uploaded()) is None:
        st.caption(tr("One request in each record, with its reply, usage and time where you have them."))
        return None, ReadOptions()
    box = st.container()
    with st.expander(tr("How the log is read")):
        options, preview = texts.controls(text, ReadOptions(records=True), without=["unit"])
    if preview is None:
        box.error(tr("This file can't be read as it is. See “How the log is read”."), icon=":material/error:")
    return (text if preview else None), options


def _counted(job: MeasureJob, text: Chosen | None) -> JobResult | None:
    """Start the job unless it is the last one, and give its result once it has one."""
    slot = st.session_state.setdefault("requests.slot", running.JobSlot())
    about = (replace(job, sources=""), text)
    if slot.about != about:
        slot.start(job, about)
    if slot.job.running:
        running.progress(slot.job, named=lambda label: text.named([label])[0] if text else label)
    elif slot.job.cancelled:
        st.button(tr("Count again"), on_click=slot.clear)
    elif error := slot.job.error:
        message = text.named([error.message])[0] if text else error.message
        if text and text.title == PASTED:  # It may be half typed, so this is no alarm.
            st.info(markdown(local(fact_of(message))), icon=":material/edit:")
        else:
            st.error(markdown(local(notes.for_page(message))), icon=":material/error:")
    else:
        return slot.job.result
    return None
