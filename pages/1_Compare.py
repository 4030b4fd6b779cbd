"""How several tokenizers cut one text."""

import streamlit as st

from ui import links, page, pickers
from ui.compare import chips, chosen, decode_view, editor, everyone_view, examples, tokens

LAYOUTS = {"aligned": "Aligned", "side": "Side by side"}
VIEWS = {
    "everyone": ("Everyone", everyone_view),
    "decode": ("Decode", decode_view),
}

page.setup(
    "Compare",
    "See how tokenizers cut the same text, where they differ, and why.",
    keys=["text", "t", "view", *tokens.KEYS, *(key for _, view in VIEWS.values() for key in view.KEYS)],
)
chips.load_style()

with st.container(key="compare-top"):
    left, right = st.columns([3, 2])
    with left:
        text = editor.draw(examples.OPENING)
    with right.container(gap="xsmall"):
        names = pickers.tokenizers(
            "Tokenizers",
            examples.PACKAGED,
            max_selections=chosen.MAX_TOKENIZERS,
            label_visibility="collapsed",
            placeholder="Choose up to eight tokenizers",
        )
        point = examples.draw(text)
    view = links.view(LAYOUTS | {id_: title for id_, (title, _) in VIEWS.items()})
    tokenizers = chosen.load(names)
    if view not in (*LAYOUTS, "everyone"):  # Those show each note beside its tokenizer.
        chosen.notes(tokenizers)

with page.guard():
    if not names:
        st.info("Choose one or more tokenizers above, or pick an example.", icon=":material/arrow_upward:")
    elif tokenizers and view in LAYOUTS:
        tokens.render(text, tokenizers, view, point)
    elif tokenizers:
        VIEWS[view][1].render(text, tokenizers)
