"""How each tokenizer gets from one word to its ids."""

from collections.abc import Sequence
from itertools import islice

import regex
import streamlit as st

from core import explain
from core.errors import TokenloupeError
from core.explain import Merge, Method, Steps, WordSteps
from core.explain.pipelines import pipeline
from core.formats import Token, Tokenizer, repair
from core.text.markup import html, shorten
from core.text.messages import listed, say, say_count
from core.text.spelling import readable, token_text

from ..parts.names import term_name
from ..parts.tokens import apart, chips, id_list, mark_spaces
from ..shell import page
from ..shell.language import local, tr, tr_count
from ..url import links
from . import drawing, selection
from .selection import LoadedPick

MAX_WORDS = 300
MAX_MERGES = 60
_WORD = regex.compile(r" ?\S{1,40}")
_METHODS = {
    "BPE": (say("Merge"), say("the earliest merge that fits, until none does")),
    "Unigram": (say("Score"), say("the cut with the highest sum wins")),
    "WordPiece": (say("Match"), say("the longest piece that fits, from the left")),
}
_LOOK_UP = (say("Look up"), say("each part has its own id"))


def show(text: str, loaded: Sequence[LoadedPick]) -> None:
    selection.show_notes(loaded)
    words = list(dict.fromkeys(found[0] for found in islice(_WORD.finditer(text), MAX_WORDS)))
    answer, choice = st.columns([13, 8], vertical_alignment="center")
    with choice:
        word = _choose(words, [each.tokenizer for each in loaded])
    if not word:
        answer.info(tr("Type some text above, or a word of your own."), icon=":material/edit:")
        return
    cards, counts = [], {}
    for pick, tokenizer in loaded:
        try:
            steps = explain.steps(tokenizer, _as_in_text(tokenizer, word))
            counts[pick.label] = len(steps.ids)
            body = _steps(tokenizer, steps)
        except TokenloupeError as error:
            body = f'<p class="warn">{html(local(error.message))}</p>'
        facts = " · ".join(filter(None, (pick.detail, term_name(tokenizer.algorithm))))
        cards.append(
            f'<section class="card"><header><h3>{html(pick.label)}</h3>'
            f'<span class="quiet">{html(facts)}</span></header>{body}</section>'
        )
    with answer:
        page.answer(
            _answer(word, counts), tr("Each is replayed step by step, and checked against its library.")
        )
    drawing.draw(f'<div class="{"grid even" if len(cards) in (2, 4) else "grid"}">{"".join(cards)}</div>')


def _as_in_text(tokenizer: Tokenizer, word: str) -> str:
    """Drop a word's leading space where the normalizer adds one, or the word would get two."""
    adds_space = word.strip() and pipeline(tokenizer).normalize("a").startswith(" ")
    return word.removeprefix(" ") if adds_space else word


def _choose(words: list[str], tokenizers: list[Tokenizer]) -> str:
    """Ask for a word. The default is the short one whose token counts differ most."""
    counts = [
        [len(ids) for ids in tokenizer.encode_batch([_as_in_text(tokenizer, word) for word in words])]
        for tokenizer in tokenizers
    ]
    spread = {
        word: (len(word.encode()) <= 18, any(map(str.isalpha, word)), max(n) - min(n), max(n))
        for word, *n in zip(words, *counts, strict=True)
    }

    word = links.read("word", repair, "") or max(words, key=spread.__getitem__, default="")
    options = list(dict.fromkeys([*words, word]))
    binding = links.bind("word", word, lambda new: {"word": new}, options)
    st.selectbox(tr("A word of your text, or type another"), options, accept_new_options=True, **binding)
    return word


def _answer(word: str, counts: dict[str, int]) -> str:
    shown = f"\u2068{shorten(readable(word), 40)}\u2069"
    if not counts:
        return tr("The steps of “{word}” could not be shown.", word=shown)
    fewest, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    fields = {"word": shown, "tokens": say_count("{count:,} token", "{count:,} tokens", counts[fewest])}
    if counts[fewest] == counts[most]:
        return tr("“{word}” is {tokens} in {names}.", names=listed(counts, 3), **fields)
    return tr(
        "“{word}” is {tokens} in {name}, and {most} in {other}.",
        name=fewest,
        most=counts[most],
        other=most,
        **fields,
    )


def _steps(tokenizer: Tokenizer, steps: Steps) -> str:
    changed = steps.normalized != steps.text
    pieces = [word.data for word in steps.words]
    if pipeline(tokenizer).cuts_text or len(pieces) > 1:
        drawn = "".join(
            f'<span class="tl-chip muted">{mark_spaces(token_text(data))}</span>' for data in pieces
        )
        cutting = (tr_count("{count:,} piece", "{count:,} pieces", len(pieces)), apart(drawn))
    else:
        cutting = (tr("none; the model gets it whole"), "")
    title, rule = map(local, _METHODS.get(tokenizer.algorithm, _LOOK_UP))
    work = "".join(f'<div class="word">{_work(word)}</div>' for word in steps.words)
    result = chips([drawing.with_mark(tokenizer.token(token_id)) for token_id in steps.ids])
    mismatch = tr(
        "These are the library’s. The replay does not reach them, so it does more than the steps above."
    )
    verdict = (
        f'<span class="good">✓ {html(tr("the same as the library’s"))}</span>'
        if steps.matches
        else f'<span class="warn">⚠ {html(mismatch)}</span>'
    )
    normalized = apart(mark_spaces(readable(steps.normalized))) if changed else ""
    items = [
        (tr("Normalize"), html(tr("rewritten") if changed else tr("no change")), normalized),
        (tr("Pre-tokenize"), html(cutting[0]), cutting[1]),
        (
            title,
            html(rule),
            f'<div class="work" tabindex="0" role="group" aria-label="{html(title)}">{work}</div>',
        ),
        (tr("Ids"), verdict, apart(result) + id_list(steps.ids, 1000)),
    ]
    lines = (
        f'<li><b>{html(name)}</b> <span class="quiet">{note}</span>{body}</li>' for name, note, body in items
    )
    return f'<ol class="steps">{"".join(lines)}</ol>'


def _row(markup: str, label: str) -> str:
    return f'<div class="row">{apart(markup)}<span class="tl-ids">{html(label)}</span></div>'


def _work(word: WordSteps) -> str:
    tokens = [drawing.with_mark(token) for token in word.tokens]
    note = f'<p class="quiet">{html(local(word.note))}</p>' if word.note else ""
    if word.method is Method.MERGES:
        return _draw_merges(word) + note
    if word.method is Method.SCORES:
        return _draw_scores(word)
    if word.method is Method.LONGEST:
        rows = (
            _row(drawing.one_by_one(tokens[: at + 1], at), tr("id {id}", id=t.id))
            for at, t in enumerate(tokens)
        )
        return "".join(rows) + note
    label = {Method.ADDED: tr("added token"), Method.WHOLE: tr("found whole")}.get(word.method, "")
    return _row(chips(tokens), label)


def _draw_merges(word: WordSteps) -> str:
    rows, last = [_row(drawing.one_by_one(word.start), tr("start"))], word.start
    for number, (merge, last) in enumerate(word.states()):
        if number < MAX_MERGES:
            rows.append(_row(drawing.one_by_one(last, merge.at), _order(merge)))
    if len(word.merges) > MAX_MERGES:
        rows.append(
            _row(
                drawing.one_by_one(last),
                tr_count("{count:,} merge later", "{count:,} merges later", len(word.merges) - MAX_MERGES),
            )
        )
    return "".join(rows) + _fallback(last, word)


def _order(merge: Merge) -> str:
    if merge.rank is None:
        return tr("score {score:,.7g}", score=merge.result.score)
    return tr("rank {rank:,}", rank=merge.rank)


def _draw_scores(word: WordSteps) -> str:
    best, *others = word.cuts
    scored = "".join(
        f'<span class="scored">{chips([token])}<span class="tl-ids">{token.score or 0:.2f}</span></span>'
        for token in best.tokens
    )
    rows = [_row(scored, tr("best {score:.2f}", score=best.score))]
    rows += [_row(drawing.one_by_one(cut.tokens), f"{cut.score:.2f}") for cut in others]
    return "".join(rows) + _fallback(best.tokens, word)


def _fallback(reached: tuple[Token, ...], word: WordSteps) -> str:
    if [token.id for token in reached] == [token.id for token in word.tokens]:
        return ""
    return _row(drawing.one_by_one(word.tokens), tr("where no token fits"))
