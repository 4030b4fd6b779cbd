"""How several tokenizers cut one text."""

from collections.abc import Callable

import streamlit as st

from core.text.messages import say
from ui.compare import (
    decode_view,
    diff_view,
    drawing,
    everyone_view,
    examples,
    selection,
    steps_view,
    token_view,
)
from ui.parts import pickers, text_box
from ui.shell import page, session
from ui.shell.language import tr
from ui.url import links, widgets

page.setup(say("Compare"), say("See how tokenizers cut the same text, where they differ, and why."))
page.problems(session.snapshot().problems)
drawing.load_style()

views: dict[str, tuple[str, Callable[..., None]]] = {
    "aligned": (tr("Aligned"), token_view.show_aligned),
    "side": (tr("Side by side"), token_view.show_side_by_side),
    "everyone": (tr("Everyone"), everyone_view.show),
    "steps": (tr("Steps"), steps_view.show),
    "diff": (tr("Why do they differ?"), diff_view.show),
    "decode": (tr("Decode"), decode_view.show),
}
with st.container(key="compare-top"):
    left, right = st.columns([13, 8])
    with left.container(gap="xsmall"):
        text = text_box.show(
            tr("Text"),
            "text",
            examples.opening_text(),
            placeholder=tr("Type or paste any text"),
            hint=tr("Shorten it, or measure it as a file in Your Data."),
            on_edit=token_view.turn_to_edit,
        )
        links.pin(text=text)  # The opening text depends on the language.
        examples.draw(text)
    with right.container(gap="xsmall"):
        picks = pickers.models(
            tr("Models or tokenizers"),
            examples.PACKAGED,
            max_selections=selection.MAX_TOKENIZERS,
            label_visibility="collapsed",
        )
        st.caption(tr("Type up to eight models or tokenizers. Add your own in Your Data."))
    view = widgets.view({id_: title for id_, (title, _) in views.items()})
    loaded = selection.load(picks)

with page.guard():
    if not picks:
        st.info(tr("Choose a model above, or pick an example."), icon=":material/arrow_upward:")
    elif loaded:
        views[view][1](text, loaded)
