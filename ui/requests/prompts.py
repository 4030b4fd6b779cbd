"""A request token by token, and the place where two requests part."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import streamlit as st

from core.billing.changes import PrefixBreak
from core.chat import ChatRequest
from core.jobs.request_views import DrawnPrompt, draw_prompts
from core.text.markup import html, markdown
from core.text.messages import say

from ..parts import cache, tokens
from ..shell import notices, page, running, session
from ..shell.language import local, tr
from .shown_log import ShownLog

TOKENS_ON_A_PAGE = 2000
SHARED_SHOWN, DIFFERING_SHOWN = 40, 120
ROLES = {"system": say("system"), "user": say("user"), "assistant": say("assistant"), "tool": say("tool")}
_STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")


def longest_button(shown: ShownLog) -> None:
    if shown.log.longest and st.button(tr("Open the longest request"), icon=":material/open_in_full:"):
        st.dialog(tr("The longest request"), width="large")(_guarded_longest)(shown)


def break_button(shown: ShownLog, model: str) -> None:
    if shown.log.breaks and st.button(tr("Open the first broken prefix"), icon=":material/open_in_full:"):
        first = min(shown.log.breaks.values(), key=lambda found: found.later.number)
        st.dialog(tr("The first broken prefix"), width="large")(_broken)(shown, model, first)


def longest(shown: ShownLog) -> None:
    if not (names := list(shown.log.longest)):
        return
    if shown.is_pasted:
        st.subheader(tr("Token by token"), anchor=False)
    row = page.row()
    model = row.selectbox(tr("As received by"), names, width=280)
    logged = shown.log.longest[model]
    [prompt] = _write_prompts(model, [logged.request])
    pages = -(-len(prompt.ids) // TOKENS_ON_A_PAGE)
    number = row.number_input(tr("Page, of {pages:,}", pages=pages), 1, pages, width=150) if pages > 1 else 1
    start = (number - 1) * TOKENS_ON_A_PAGE
    size = tr(
        "{place}: {count:,} tokens.",
        place=shown.restore_names(logged.place),
        count=len(prompt.ids) + prompt.unseen,
    )
    lines = [size, tr("Grey tokens hold no message's text: they are the format, tools and calls.")]
    if prompt.unseen:
        lines.append(
            tr(
                "This is our estimate of an unpublished format, with {count:,} tokens that can't be drawn.",
                count=prompt.unseen,
            )
        )
    notices.caption(*lines)
    _draw("".join(_runs(prompt, logged.request, start, start + TOKENS_ON_A_PAGE)))
    with st.expander(tr("Ids")):
        st.html(tokens.id_list(prompt.ids[start : start + TOKENS_ON_A_PAGE], TOKENS_ON_A_PAGE))


def _guarded_longest(shown: ShownLog) -> None:
    with page.guard():
        longest(shown)


def _broken(shown: ShownLog, model: str, found: PrefixBreak) -> None:
    with page.guard():
        both = _write_prompts(model, [found.earlier.request, found.later.request])
        pairs = enumerate(zip(both[0].ids, both[1].ids, strict=False))
        shared = next((at for at, (a, b) in pairs if a != b), min(len(prompt.ids) for prompt in both))
        summary = tr(
            "On {model}, these two requests share their first {shared:,} of {total:,} drawn tokens, in grey. "
            "The second can reuse no more of the first.",
            model=model,
            shared=shared,
            total=len(both[1].ids),
        )
        st.markdown(markdown(summary))
        for logged, prompt in zip(found[:2], both, strict=True):
            notices.caption(shown.restore_names(logged.place))
            before = _chips(prompt, max(0, shared - SHARED_SHOWN), shared, muted=True)
            after = _chips(prompt, shared, shared + DIFFERING_SHOWN)
            cut = (
                "… " if shared > SHARED_SHOWN else "",
                " …" if len(prompt.ids) > shared + DIFFERING_SHOWN else "",
            )
            _draw(f'{cut[0]}{before}<span class="after">{after}</span>{cut[1]}')


def _write_prompts(model: str, requests: list[ChatRequest]) -> list[DrawnPrompt]:
    """Write the prompts in a worker. The last are kept, so that turning a page asks nothing of it."""
    draw = partial(running.call, draw_prompts, session.resolver(), model, requests)
    return cache.latest("requests.drawn", (model, requests), draw, tr("Writing the prompt…"))


def _runs(prompt: DrawnPrompt, request: ChatRequest, start: int, stop: int) -> Iterator[str]:
    at = start
    for first, last, index in prompt.texts:
        if first < stop and last > start:
            yield _chips(prompt, at, max(first, at), muted=True)
            role = html(local(ROLES[request.messages[index].role]))
            said = _chips(prompt, max(first, at), min(last, stop))
            yield f'<span class="content" data-role="{role}">{said}</span>'
            at = min(last, stop)
    yield _chips(prompt, at, stop, muted=True)


def _chips(prompt: DrawnPrompt, start: int, stop: int, *, muted: bool = False) -> str:
    return tokens.chips([prompt.tokens[token_id] for token_id in prompt.ids[start:stop]], muted=muted)


def _draw(chips: str) -> None:
    tokens.load_style()
    label = html(tr("Prompt"))
    box = f'class="tl-chips tl-prompt" tabindex="0" role="group" aria-label="{label}"'
    st.html(f"<style>{_STYLE}</style><div {box}>{chips}</div>")
