"""The headline and the tokens, which follow each key without a run of the whole page.

A key reruns only this fragment, with a draft: a short text whole, or of a long one the part around
the caret. The rest of the page follows when the typing pauses.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.analysis.tokenizers import baselines
from core.compare import agreement, paging, view
from core.compare.cut import Row, cut
from core.errors import TokenloupeError
from core.formats import repair
from core.text.messages import listed, say_count

from ..parts import figures, text_box
from ..shell import page
from ..shell.language import tr, tr_count
from ..url import address, links
from . import examples, selection
from .selection import LoadedPick

_KEY = "compare-tokens"
_SCRIPT = view.SCRIPT + Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


@dataclass(frozen=True)
class ViewChoices:
    """The view's settings that don't depend on the text."""

    loaded: Sequence[LoadedPick]
    display: view.Display
    special: bool
    overlap: dict[str, str]  # A line for each card.

    def cut(self, text: str) -> list[Row]:
        rows = []
        for each in self.loaded:
            with suppress(TokenloupeError):  # The count of the whole text reports it.
                rows.append(each.row(cut(each.tokenizer, text, special=self.special)))
        return rows

    def decorate(self, data: view.Data, *, linked: bool) -> view.Data:
        """Add the app's colours and the overlap, and with `linked` the way to Vocab Explorer."""
        ids = {each.pick.name: each.pick.tokenizer for each in self.loaded}
        for row in data["rows"]:
            name = row["typed"]
            row.update(colour=figures.colour(ids[name]), overlap=self.overlap.get(name))
            row["link"] = links.link("Vocab_Explorer", view="token", t=name) if linked else None
        return data


class TokenPage(NamedTuple):
    answer: tuple[str, ...]
    data: view.Data


def whole_page(choices: ViewChoices, text: str, rows: Sequence[Row], index: int) -> TokenPage:
    """Describe page `index` of a text that has been cut whole."""
    data = view.describe(rows, paging.page(text, [row.cut for row in rows], index), choices.display)
    if not text or not rows:
        return TokenPage((tr("Type or paste a text, or pick an example."),), data)
    return TokenPage((_answer(rows, choices.display.bos_eos), examples.point(text) or _agreement(rows)), data)


def provisional(choices: ViewChoices, text: str, index: int, skipped: int = 0) -> TokenPage:
    """Describe page `index`, cut with only the text near it. `text` may lack `skipped` characters."""
    near, skipped = paging.excerpt(text, index, skipped)
    rows = choices.cut(near)
    shown = paging.page(near, [row.cut for row in rows], index, skipped=skipped)
    meanwhile = tr("Meanwhile, page {number:,} is cut with only the text near it.", number=index + 1)
    return TokenPage(
        (tr("Counting the whole text…"), meanwhile),
        view.describe(rows, shown, choices.display, counted=False),
    )


def draw(choices: ViewChoices, shown: TokenPage, headline: DeltaGenerator) -> None:
    _follow(choices, shown, headline, text_box.stamp("text"), address.query())


@st.fragment
def _follow(
    choices: ViewChoices,
    shown: TokenPage,
    headline: DeltaGenerator,
    stamp: dict[str, object],
    query: address.Query,
) -> None:
    if address.query() != query:  # The browser sent a click together with a key, to this fragment alone.
        st.rerun()
    draft = st.session_state.get(_KEY, {}).get("draft")
    if draft and text_box.is_new("text", draft):
        selection.stop_counting()
        shown = _draft_page(choices, draft)
        stamp = {"serial": draft["serial"], "edit": draft["edit"], "draft": True}
    component = st.components.v2.component("tokenloupe_tokens", css=view.STYLE, js=_SCRIPT)
    data = {"view": choices.decorate(shown.data, linked=True), **stamp}
    component(key=_KEY, data=data, on_draft_change=lambda: None)
    with headline:
        page.answer(*shown.answer)
    if draft and draft["whole"]:
        text_box.accept("text", draft)


def _draft_page(choices: ViewChoices, draft: text_box.Typed) -> TokenPage:
    text, skipped = repair(draft["text"]), draft["skipped"]
    index = paging.index_at(text, draft["caret"] or 0, skipped)
    if draft["whole"]:
        return whole_page(choices, text, choices.cut(text), index)
    return provisional(choices, text, index, skipped)


def _agreement(rows: Sequence[Row]) -> str:
    by_all, by_any = agreement.shared_boundaries(*(row.cut for row in rows))
    if len(rows) == 1 or not by_any:
        return ""
    return tr_count(
        "They agree on {agreed:,} of the {count:,} boundary drawn.",
        "They agree on {agreed:,} of the {count:,} boundaries drawn.",
        by_any,
        agreed=by_all,
    )


def _answer(rows: Sequence[Row], bos_eos: bool) -> str:
    whole = [row for row in rows if row.cut.fidelity != "loses"]
    if not whole and len(rows) == 1:
        return tr("{name} loses part of this text.", name=rows[0].label)
    if not whole:
        return tr("Each of these loses part of this text.")
    leaders = [row for row in whole if row.tokenizer.name not in baselines()] or whole
    fewest = min(row.total(bos_eos) for row in leaders)
    dearest = max(whole, key=lambda row: row.total(bos_eos))
    best = [row.label for row in leaders if row.total(bos_eos) == fewest]
    fields = {"names": listed(best, 2), "tokens": say_count("{count:,} token", "{count:,} tokens", fewest)}
    if dearest.total(bos_eos) == fewest:
        return tr_count("{names} needs {tokens}.", "{names} need {tokens}.", len(best), **fields)
    return tr_count(
        "{names} needs {tokens}; {dearest} needs {most:,}.",
        "{names} need {tokens}; {dearest} needs {most:,}.",
        len(best),
        dearest=dearest.label,
        most=dearest.total(bos_eos),
        **fields,
    )
