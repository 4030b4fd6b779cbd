"""The new tokens with their counts, and one sentence before and after."""

from functools import partial

import pandas as pd
import streamlit as st

from core.compare import view
from core.compare.cut import Row, cut
from core.design.study import Study
from core.formats import Tokenizer, repair
from core.text.columns import Column
from core.text.messages import say
from core.text.spelling import spell, spell_exactly

from ..parts import cache, figures, tables
from ..shell import language
from ..shell.language import tr
from ..url import widgets

SENTENCE_CHARACTERS = 140
CANDIDATES = 200
_COLUMNS = {
    "id": None,
    "token": Column(say("Token"), kind="token"),
    "was": Column(say("Was"), help=say("The base's tokens that it replaces."), kind="token"),
    "count": Column(say("Count"), ",.0f", say("Its uses in the training text when it was learned.")),
}
# st.html drops a script that holds markup, so the view needs a component.
_SCRIPT = view.SCRIPT + "\nexport default ({ parentElement, data }) => { draw(parentElement, data); };"


def show(study: Study, add: int) -> str | None:
    """Draw the new tokens and a sentence before and after, and return that sentence."""
    if not add:
        return None
    left, right = st.columns(2, gap="medium")
    with right:
        st.subheader(tr("The new tokens"), anchor=False)
        _table(study, add)
    with left:
        st.subheader(tr("Before and after"), anchor=False)
        busy = tr("Building the tokenizer")
        pair = [
            study.base.tokenizer,
            cache.latest("design.extended", (study, add), partial(study.with_first_tokens, add), busy),
        ]
        sentence = widgets.text(
            tr("A sentence"), "text", _typical(study, *pair), limit=2000, label_visibility="collapsed"
        )
        _draw_aligned(repair(sentence), pair, study.base.name)
    return sentence


def _draw_aligned(sentence: str, pair: list[Tokenizer], base: str) -> None:
    rows = [Row(tokenizer, cut(tokenizer, sentence)) for tokenizer in pair]
    data = view.describe_part(sentence, rows, layout="aligned", bos_eos=False, language=language.current())
    before, after = data["rows"]
    before.update(name=tr("Before"), maker=base, colour=figures.MUTED)
    after.update(name=tr("After"), maker=pair[1].name, colour=figures.colour(base))
    component = st.components.v2.component("tokenloupe_before_after", css=view.STYLE, js=_SCRIPT)
    component(key="design-aligned", data=data)


def _table(study: Study, add: int) -> None:
    base, tokens = study.base, study.tokens[:add]
    first = max(base.draft.pieces) + 1
    data = [base.draft.data(token.piece) for token in tokens]
    was = ["·".join(spell(base.tokenizer.token_bytes(old)) for old in token.old_ids) for token in tokens]
    ids, counts = range(first, first + add), [token.uses for token in tokens]
    frame = pd.DataFrame({"id": ids, "token": map(spell, data), "was": was, "count": counts})
    exact = frame.assign(token=list(map(spell_exactly, data)))
    tables.show(frame, "design-tokens", _COLUMNS, title=tr("The new tokens"), export=exact, height=320)


def _typical(study: Study, before: Tokenizer, after: Tokenizer) -> str:
    """A held-out line whose gain is nearest to that of all of them, so that it doesn't flatter."""
    documents = study.material.own_texts[0].documents
    spread = documents[:: max(1, len(documents) // CANDIDATES)]
    lines = [
        max(document[:2000].split("\n"), key=len).strip()[:SENTENCE_CHARACTERS].rstrip()
        for document in spread
    ]
    lines = [line for line in lines if len(line) > 40] or lines
    old, new = ([len(ids) or 1 for ids in tokenizer.encode_batch(lines)] for tokenizer in (before, after))
    overall = sum(new) / sum(old)
    return min(zip(lines, old, new, strict=True), key=lambda each: abs(each[2] / each[1] - overall))[0]
