"""The chosen models, loaded, and their cuts of the text."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import streamlit as st

from core.compare.cut import Cut, Row, cut
from core.errors import TokenloupeError
from core.formats import Tokenizer
from core.jobs.workers import RunningJob
from core.progress import Progress, silent
from core.text import markup
from core.text.messages import prefix, sentences

from ..parts import cache
from ..parts.pickers import Pick
from ..shell import notices, page, running, session
from ..shell.language import local, tr
from ..url import links
from . import downloads

MAX_TOKENIZERS = 8
_COUNTED_AT_ONCE = 50_000  # Characters. A longer text is counted in the background.
_QUICK_DOWNLOAD_SECONDS = 0.5


class LoadedPick(NamedTuple):
    pick: Pick
    tokenizer: Tokenizer

    def row(self, its_cut: Cut) -> Row:
        return Row(self.tokenizer, its_cut, self.pick.name, self.pick.label)


@dataclass
class _Cuts:
    found: dict[str, Cut | TokenloupeError] = field(default_factory=dict)  # By fingerprint.
    job: RunningJob | None = None


def load(picks: Sequence[Pick]) -> list[LoadedPick]:
    """Return those that are ready. Each other gets a line: that it is downloading, or why it failed."""
    asked = downloads.of_session()
    new = [id_ for id_ in {pick.tokenizer for pick in picks} - asked.keys() if not session.is_here(id_)]
    for id_ in new:
        downloads.start(id_)
    for id_ in new:
        asked[id_].wait(_QUICK_DOWNLOAD_SECONDS / len(new))
    loaded = []
    for pick in picks:
        if (job := asked.get(pick.tokenizer)) and job.running:
            _wait_for(job, pick)
        elif tokenizer := _load(pick, job.error if job else None):
            loaded.append(LoadedPick(pick, tokenizer))
    return loaded


def _wait_for(job: RunningJob, pick: Pick) -> None:
    said = tr("Downloading {name}. It joins the others when it is here.", name=pick.title)
    running.rerun_after([job], lambda done: said)


def _load(pick: Pick, error: TokenloupeError | None) -> Tokenizer | None:
    """Load a tokenizer, or draw why not. A failure is kept, or each key would try the download again."""
    failures = st.session_state.setdefault("compare.failures", {})
    if not (error := error or failures.get(pick.tokenizer)):
        try:
            with st.spinner(tr("Loading…")):
                return session.tokenizer(pick.tokenizer)
        except TokenloupeError as failure:
            error = failures[pick.tokenizer] = failure
    with page.row("center"):
        notices.error(error.message, pick.title)
        if st.button(tr("Try again"), key=f"compare-retry-{pick.name}"):
            failures.pop(pick.tokenizer, None)
            downloads.of_session().pop(pick.tokenizer, None)
            st.rerun()
    return None


def show_notes(loaded: Sequence[LoadedPick]) -> None:
    for pick, tokenizer in loaded:
        if tokenizer.notes:
            said = local(prefix(pick.title, sentences(*tokenizer.notes)))
            st.caption(f":material/info: {markup.markdown(said)}")


def from_link(key: str, loaded: Sequence[LoadedPick]) -> LoadedPick | None:
    """Find the one that a link key names. One that has been removed is no fault of the link."""
    name = links.read(key, str, "")
    by_id = {each.pick.tokenizer: each for each in reversed(loaded)}
    return next((each for each in loaded if each.pick.name == name), by_id.get(name))


def select(
    label: str, key: str, loaded: Sequence[LoadedPick], shown: LoadedPick, also: links.Params, **kwargs: Any
) -> None:
    titles = {each.pick.name: each.pick.title for each in loaded}
    binding = links.bind(key, shown.pick.name, lambda new: {**also, key: new}, titles)
    st.selectbox(label, list(titles), format_func=lambda name: titles.get(name, name), **binding, **kwargs)


def rows(text: str, loaded: Sequence[LoadedPick], special: bool) -> list[Row] | None:
    """Return each one's cut of the whole text, or None while that is being counted.

    The cuts are kept for this session until the text changes, so that turning a page counts nothing.
    """
    stop_counting(unless=(text, special))
    cuts = cache.latest("compare.cuts", (text, special), _Cuts)
    wanted = {each.tokenizer.blueprint.fingerprint: each.tokenizer for each in loaded}
    for fingerprint in cuts.found.keys() - wanted.keys():
        del cuts.found[fingerprint]

    def work(progress: Progress) -> None:
        for done, (fingerprint, tokenizer) in enumerate(wanted.items()):
            progress("", done, len(wanted))  # It raises once the job is cancelled.
            if fingerprint not in cuts.found:
                cuts.found[fingerprint] = _attempt(tokenizer, text, special)

    if len(text) <= _COUNTED_AT_ONCE:
        work(silent)
    elif wanted.keys() - cuts.found.keys():
        if cuts.job and cuts.job.error:
            raise cuts.job.error
        if cuts.job is None or not cuts.job.running:
            cuts.job = running.start_here(work)
        running.rerun_after([cuts.job])
        return None
    found = []
    for each in loaded:
        result = cuts.found[each.tokenizer.blueprint.fingerprint]
        if isinstance(result, Cut):
            found.append(each.row(result))
        else:
            notices.error(result.message, each.pick.title)
    return found


def stop_counting(unless: Hashable = None) -> None:
    """Give up a count whose text has changed, and leave the processor to the keys."""
    inputs, cuts = st.session_state.get("compare.cuts", (None, _Cuts()))
    if cuts.job and inputs != unless:
        cuts.job.cancel()
        cuts.job = None


def _attempt(tokenizer: Tokenizer, text: str, special: bool) -> Cut | TokenloupeError:
    try:
        return cut(tokenizer, text, special=special)
    except TokenloupeError as error:
        return error
