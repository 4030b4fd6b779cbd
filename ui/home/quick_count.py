"""Home's text box. It counts as you type, and leads into Compare."""

import streamlit as st

from core.formats import Tokenizer
from core.text import markup
from core.text.fidelity import LOSES_ABOVE

from ..parts import cache, figures, pickers, text_box
from ..parts.pickers import Pick
from ..shell import page, session
from ..shell.language import tr, tr_count
from ..url import links

_SAMPLE = "Tokens are what you pay for. トークンの数で料金が決まります。"
_SHOWN, _MAX_MODELS = 3, 8
# The last three come with the installed packages, so there are always enough that need no download.
_WANTED = ("gpt-5", "llama4", "mistral-tekken", "llama3")


@st.fragment
def show() -> None:
    usual = [name for name in _WANTED if session.is_here(name)][:_SHOWN]
    links.pin(t=usual)
    left, right = st.columns(2, gap="medium")
    with left:
        label = tr("Count the tokens of a text")
        text = text_box.show(label, "text", _SAMPLE, placeholder=tr("Type or paste any text"), lines=3)
    with right.container(gap="xsmall"):
        models = pickers.models(tr("Models"), usual, max_selections=_MAX_MODELS, label_visibility="collapsed")
        with page.row("center", horizontal_alignment="distribute"):
            counts = st.empty()
            links.page_link(
                "Compare", tr("See the tokens"), text=text, t=[each.name for each in models] or None
            )
    cards = []
    for model in models:
        with page.guard(model.title):
            cards.append(_card(model, *_count(session.tokenizer(model.tokenizer), text)))
    counts.html(f'<div class="tl-counts" role="status">{"".join(cards)}</div>', width="content")


def _count(tokenizer: Tokenizer, text: str) -> tuple[int, float]:
    """Return the tokens and the lost share. They are kept, so that other controls count nothing."""
    counts = cache.latest("home.counts", text, dict[str, tuple[int, float]])
    key = tokenizer.blueprint.fingerprint
    if key not in counts:
        ids = tokenizer.encode(text)
        counts[key] = len(ids), tokenizer.round_trip(text, ids).lost_share or 0.0
    return counts[key]


def _card(model: Pick, count: int, lost_share: float) -> str:
    lines = [
        model.title,
        tr("✕ loses {share:.0%} of the text", share=lost_share) if lost_share > LOSES_ABOVE else "",
    ]
    amount = markup.html(tr_count("{count:,} token", "{count:,} tokens", count))
    below = "".join(f"<small>{markup.html(line)}</small>" for line in lines if line)
    return f'<div style="border-color: {figures.colour(model.tokenizer)}"><b>{amount}</b>{below}</div>'
