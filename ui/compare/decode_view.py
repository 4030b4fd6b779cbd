"""From ids back to text."""

from collections.abc import Sequence

import streamlit as st

from core.compare import decoding
from core.compare.id_lists import MAX_CHARACTERS, IdList, Pasted, parse_lists
from core.errors import TokenloupeError
from core.formats import Tokenizer
from core.text import markup
from core.text.fidelity import gains_replacements
from core.text.messages import listed, say_count
from core.text.spelling import in_reading_order, token_text

from ..parts import tables, text_box
from ..parts.tokens import chips
from ..shell import notices, page
from ..shell.language import local, tr, tr_count
from . import examples, selection
from .selection import LoadedPick

_DRAWN = 1500  # Tokens of one tokenizer, shared among the lists.
_LISTS_DRAWN = 20
_EXAMPLE_CHARACTERS = 80


def show(text: str, loaded: Sequence[LoadedPick]) -> None:
    selection.show_notes(loaded)
    first = loaded[0]
    sample = (text.strip() or examples.OPENING).partition("\n")[0][:_EXAMPLE_CHARACTERS]
    example = str(first.tokenizer.encode(sample))
    answer = st.container()
    placeholder = tr("Paste ids: numbers, lists, a printed tensor or lines of a log")
    given = text_box.show(
        tr("Token ids"), "ids", example, placeholder=placeholder, limit=MAX_CHARACTERS, code=True
    )
    try:
        pasted = parse_lists(given)
    except TokenloupeError as error:  # It may be half typed, so this is no alarm.
        with answer:
            page.answer(tr("No ids yet."), error.message)
        return
    with answer:
        if given == example:
            headline = tr(
                "An example: the ids that {name} gives the start of your text.", name=first.pick.title
            )
            page.answer(
                headline, tr("Paste your own. Ids mean something only to the tokenizer that made them.")
            )
        else:
            page.answer(*_answer(pasted, placeholder))
    for at, (pick, tokenizer) in enumerate(loaded if pasted.lists else []):
        with st.container(border=True, gap="xsmall"), page.guard():
            st.markdown(f"**{markup.markdown(pick.title)}**")
            cut_short = _draw_lists(tokenizer, pasted.lists)
            if cut_short:
                with tables.download_row(f"decoded-{at}", cut_short):
                    _download(LoadedPick(pick, tokenizer), pasted.lists)


def _answer(pasted: Pasted, advice: str) -> tuple[str, ...]:
    if not pasted.lists:
        return tr("No ids yet."), advice
    count, lists = sum(len(each.ids) for each in pasted.lists), len(pasted.lists)
    skipped = listed([f"“{each}”" for each in dict.fromkeys(pasted.skipped)], 4)
    return (
        tr("{count:,} ids in {lists:,} lists, each decoded apart.", count=count, lists=lists)
        if lists > 1
        else tr_count(
            "{count:,} id, as each tokenizer reads it.", "{count:,} ids, as each tokenizer reads them.", count
        ),
        tr("Ids mean something only to the tokenizer that made them."),
        skipped and tr("Not taken for ids: {numbers}.", numbers=skipped),
    )


def _draw_lists(tokenizer: Tokenizer, lists: list[IdList]) -> str:
    """Draw as much as a page can hold, and return a sentence if that is not all."""
    drawn = lists[:_LISTS_DRAWN]
    limit = _DRAWN // len(drawn)
    for number, (label, ids) in enumerate(drawn, 1):
        if len(lists) > 1:
            parts = (number, label, local(say_count("{count:,} id", "{count:,} ids", len(ids))))
            notices.caption(" · ".join(str(part) for part in parts if part))
        _draw(decoding.stretches(tokenizer, ids[:limit]))
    absent = list(dict.fromkeys(id_ for each in lists for id_ in each.ids if id_ not in tokenizer.ids))
    if decoding.MASK in absent:
        absent.remove(decoding.MASK)
        st.caption(tr("-100 is no token: training code masks labels with it."))
    if absent:
        st.caption(tr("It has no token for {ids}.", ids=listed(map(str, absent), 5)))
    if len(drawn) < len(lists):
        return tr(
            "The first {lists} lists are drawn, up to {limit:,} tokens of each.",
            lists=len(drawn),
            limit=limit,
        )
    is_cut = any(len(each.ids) > limit for each in drawn)
    return tr("Up to {limit:,} tokens of a list are drawn.", limit=limit) if is_cut else ""


def _draw(stretches: Sequence[decoding.DecodedRun]) -> None:
    text, tokens, garbled = "", "", ""
    for each in stretches:
        if not each.tokens:
            gap = f'<bdi class="tl-gap" dir="ltr">{each.marker}</bdi>'
            text, tokens = text + gap, tokens + gap
            continue
        # Libraries decode half a character as U+FFFD, which hides the bytes that were there.
        data = b"".join(token.data for token in each.tokens) if "\ufffd" in each.text else each.text.encode()
        text += markup.html(in_reading_order(token_text(data)))
        tokens += chips(each.tokens)
        if gains_replacements(data.decode(errors="replace"), each.text):
            garbled = markup.shorten(each.text[max(0, each.text.index("\ufffd") - 20) :], 60)
    st.html(
        f'<div class="tl-decoding"><div class="tl-decoded">{text}</div>'
        f'<div class="tl-chips">{tokens}</div></div>'
    )
    if garbled:
        said = tr("Its own decoder garbles this, and gives “{text}”.", text=garbled)
        st.caption(f":material/warning: {markup.markdown(said)}")


def _download(loaded: LoadedPick, lists: list[IdList]) -> None:
    def whole() -> str:
        texts = (decoding.as_text(loaded.tokenizer, each.ids) for each in lists)
        headed = (
            f"--- {at} {each.label}\n{text}"
            for at, (each, text) in enumerate(zip(lists, texts, strict=True), 1)
        )
        return "\n".join(headed if len(lists) > 1 else texts)

    name = loaded.pick.name
    tables.download_button(tr("All the text"), whole, tables.file_name(name, ".txt"), "text/plain", name)
