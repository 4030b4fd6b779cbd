"""From ids back to text."""

import streamlit as st

from core.compare.id_lists import MAX_CHARACTERS, parse_ids
from core.compare.spelling import token_text
from core.errors import TokenloupeError
from core.formats import Tokenizer

from .. import links, page, tables
from .. import text as literal
from .chips import chips

KEYS = ("ids",)
_DRAWN = 1500
_SAMPLE_CHARACTERS = 200


def render(text: str, tokenizers: list[Tokenizer]) -> None:
    pasted = links.text(
        "Token ids",
        "ids",
        area=True,
        limit=MAX_CHARACTERS,
        placeholder="[9906, 1917]   or   9906 1917   or   tensor([[9906, 1917]])",
        help="A list, numbers between commas or spaces, or a printed tensor. Ctrl+Enter applies it.",
    )
    if not links.fits(pasted):
        st.caption("These ids are too long for a link, which keeps the other choices only.")
    ids = parse_ids(pasted)
    if not pasted.strip():
        ids = tokenizers[0].encode(text[:_SAMPLE_CHARACTERS])
        listed = literal.shorten(str(ids), 120)
        page.answer(f"Until you paste some: the ids that {tokenizers[0].name} gives your text.", listed)
    else:
        page.answer(
            f"{len(ids):,} id{'s' * (len(ids) != 1)}, as each tokenizer reads them.",
            "Ids mean something only to the tokenizer that made them.",
        )
    for tokenizer in tokenizers if ids else []:
        with st.container(border=True, gap="xsmall"):
            st.markdown(f"**{literal.markdown(tokenizer.name)}**")
            with page.guard():
                _decoded(tokenizer, ids)


def _decoded(tokenizer: Tokenizer, ids: list[int]) -> None:
    if -100 in ids:
        raise TokenloupeError("-100 is not a token: training code uses it to mask labels. Remove it.")
    decoded = tokenizer.decode(ids)
    tokens = [tokenizer.token(token_id) for token_id in ids[:_DRAWN]]
    shown = decoded if len(ids) <= _DRAWN else tokenizer.decode(ids[:_DRAWN])
    # Libraries decode half a character as U+FFFD, which hides the bytes that were there.
    data = b"".join(token.data for token in tokens) if "\ufffd" in shown else shown.encode()
    left, right = st.columns(2, gap="medium")
    left.html(f'<div class="tl-decoded">{literal.html(token_text(data))}</div>')
    right.html(f'<div class="tl-chips">{chips(tokens)}</div>')
    if len(ids) > _DRAWN:
        with tables.download_row(f"decoded-{tokenizer.name}", f"The first {_DRAWN:,} tokens are drawn."):
            tables.download_button(
                "All the text", lambda: decoded, f"{tables.file_stem(tokenizer.name)}.txt", "text/plain"
            )
