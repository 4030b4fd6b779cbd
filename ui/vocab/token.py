"""One token's own page."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st

from core.errors import TokenloupeError
from core.explain import merged_from
from core.formats import Tokenizer
from core.store.snapshot import Snapshot
from core.text import markup
from core.text.columns import Column
from core.text.fidelity import gains_replacements
from core.text.messages import listed, say, sentences
from core.text.scripts import script_name
from core.text.spelling import spell
from core.vocab import probing, records, relatives, search
from core.vocab.table import SCHEMA, rows_by_id

from ..parts import cache, pickers, tables
from ..parts.names import term_name
from ..parts.pickers import Pick
from ..shell import notices, page
from ..shell.language import local, tr
from ..url import link_values, links
from . import chips, choices, listing
from .search import widen
from .vocabularies import Vocabularies

WHOLE_TREE_BYTES = 32  # A longer token shows only its last merges.
LAST_MERGES = 3
_MAX_ID = 2**32
_KINDS = {
    "special": say("A special token: a marker, and not text that the vocabulary learned."),
    "added": say("An added token: it is matched in the text before the model runs."),
    "byte": say("A single byte, for text that no longer token covers."),
    "partial": say("A partial token: its bytes are not whole characters."),
    "unreachable": say("Unreachable: its own text encodes to other ids."),
}
_POINTS = {
    "character": Column(say("Character"), kind="token"),
    "code_point": Column(say("Code point")),
    "name": None,
    "script": None,
    "category": Column(say("Category")),
    "bytes": Column(say("Bytes, in hex")),
}
TokenRow = dict[str, Any]
# A table's name is its fingerprint.
_example, _holders_of = cache.keep(relatives.example), cache.keep(search.holders)
_variants_of, _containing = cache.keep(relatives.variants), cache.keep(relatives.find_longer_tokens)


def show(snapshot: Snapshot) -> None:
    vocabularies, controls = Vocabularies(snapshot), page.row()
    with controls:
        pick = choices.pick_one(vocabularies)
    table = vocabularies.table(pick.tokenizer)
    token_id, missing = _find_asked(vocabularies, pick, table)
    with controls:
        binding = links.bind("id", token_id, lambda typed: {"id": typed, "of": None})
        st.number_input(tr("Id"), 0, _MAX_ID, width=170, **binding)
    if token_id is None:
        _not_a_token(vocabularies, pick, missing)
        return
    try:
        token = relatives.token(table, token_id, pick.title)
    except TokenloupeError as error:
        page.answer(error.message)
        return
    with controls:
        _links_and_download(pick, token)
    _card(token, vocabularies.note(pick.tokenizer))

    left, right = st.columns(2, gap="large")
    with right:
        said = tr("The same text in another case, or with or without a leading space.")
        st.subheader(tr("Variants"), anchor=False, help=said)
        _draw_ids(pick, table, _variants_of(table, token), tr("None in this vocabulary."))
        longer = _containing(table, token)
        st.subheader(title := tr("Longer tokens that contain it: {count:,}", count=len(longer)), anchor=False)
        if len(longer):
            columns, file = ["id", "token", "length", "kind"], f"containing-{token_id}"
            listing.of_ids(
                vocabularies, pick.tokenizer, longer, "containing", title, columns, file=file, height=230
            )
    with left:
        origin = st.container()
        _code_points(pick, token)
    with right:
        _holders(vocabularies, pick, token)
    with origin, page.guard():  # Last, as it alone needs the tokenizer.
        _warn_of_garbling(vocabularies, pick, token)
        _origin(vocabularies, pick, table, token)


def _find_asked(vocabularies: Vocabularies, pick: Pick, table: Path) -> tuple[int | None, bytes]:
    """Find the id to show. After a change of tokenizer it is the same text's, or None with that text."""
    token_id = links.read("id", partial(link_values.number, low=0, high=_MAX_ID, whole=True), None)
    if token_id is None:
        return _example(table), b""
    owner = choices.from_link("of", pick.name).tokenizer
    if owner == pick.tokenizer or not (
        rows := rows_by_id(vocabularies.table(owner), [int(token_id)]).to_pylist()
    ):
        return int(token_id), b""
    return _holders_of({"": table}, rows[0]["key"]).get(""), rows[0]["key"]


def _not_a_token(vocabularies: Vocabularies, pick: Pick, key: bytes) -> None:
    headline = tr(
        "{text} is not a token in {where}.", text=f"“{markup.shorten(spell(key), 40)}”", where=pick.title
    )
    page.answer(headline, vocabularies.note(pick.tokenizer))
    if (text := key.decode(errors="ignore")).encode() == key:
        st.subheader(tr("It is cut into"), anchor=False)
        cut = vocabularies.ask(pick.tokenizer, ("cut", text), lambda tokenizer: probing.cut(tokenizer, text))
        chips.draw(chips.of_tokens(pick.name, cut) or markup.html(tr("No tokens at all.")))


def _links_and_download(pick: Pick, token: TokenRow) -> None:
    if token["text"]:
        pair = [pick.name, "mistral-tekken" if pick.tokenizer == choices.DEFAULT else choices.DEFAULT]
        special = token["kind"] == "special" or None
        links.page_link("Compare", tr("Open in Compare"), text=token["key"].decode(), t=pair, special=special)
    [record] = records.records(pa.Table.from_pylist([token], SCHEMA))
    content = json.dumps(
        {"model": pick.name, "tokenizer": pick.tokenizer, **record}, ensure_ascii=False, indent=2
    )
    with tables.download_row("token", ""):
        file = tables.file_name(f"{pick.name}-{token['id']}", ".json")
        tables.download_button("JSON", content.encode, file, "application/json", "token")


def _card(token: TokenRow, note: str) -> None:
    label, kind = spell(token["data"], token["piece"]), records.kind(token)
    facts = {
        tr("Id"): str(token["id"]),
        tr("Kind"): local(listing.KINDS[kind]),
        tr("Script"): local(listed(map(script_name, token["scripts"]))) or "–",
        tr("Length"): "–" if token["length"] is None else str(token["length"]),
        **({} if token["score"] is None else {tr("Score"): f"{token['score']:.6g}"}),
        tr("Piece"): markup.shorten(spell(token["piece"].encode()), 80),
        tr("Bytes ({count})", count=len(token["data"])): markup.shorten(token["data"].hex(" "), 96),
    }
    items = "".join(
        f"<div><dt>{markup.html(name)}</dt><dd><code><bdi>{markup.html(value)}</bdi></code></dd></div>"
        for name, value in facts.items()
    )
    big = f'<bdi class="{"long" if len(label) > 30 else ""}">{markup.html(label)}</bdi>'
    chips.draw(f'{big}<dl class="vx-facts">{items}</dl>', "vx-token")
    starts = say("It starts a word, so it compares with other formats' tokens that begin with a space.")
    notices.caption(sentences(_KINDS.get(kind), starts if token["key"] != token["data"] else "", note))


def _warn_of_garbling(vocabularies: Vocabularies, pick: Pick, token: TokenRow) -> None:
    if records.kind(token) != "added" or not token["text"]:
        return
    [decoded] = vocabularies.ask(
        pick.tokenizer, ("decoded", token["id"]), lambda t: t.decode_batch([[token["id"]]])
    )
    if gains_replacements(token["text"], decoded):
        said = tr("Its own decoder garbles this, and gives “{text}”.", text=decoded)
        notices.warning(said)


def _origin(vocabularies: Vocabularies, pick: Pick, table: Path, token: TokenRow) -> None:
    if token["unreachable"]:
        st.subheader(tr("Its text encodes to"), anchor=False)
        _draw_ids(pick, table, token["instead"], tr("No tokens at all."))
    st.subheader(tr("How it is made"), anchor=False)
    tokenizer = vocabularies.tokenizer(pick.tokenizer)
    if merge := merged_from(tokenizer, token["id"]):
        depth = WHOLE_TREE_BYTES if len(token["data"]) <= WHOLE_TREE_BYTES else LAST_MERGES
        chips.draw(_tree(pick.name, tokenizer, token["id"], depth), "vx-tree")
        st.caption(
            tr("Each token stands on the two that merge into it, with its score.")
            if merge[2] is None
            else tr("Each token stands on the two that merge into it, with the rank of its merge.")
        )
    elif tokenizer.algorithm == "Unigram" and token["kind"] == "ordinary":
        st.markdown(tr("Unigram has no merges. A text gets the cut whose scores have the highest sum."))
    elif tokenizer.algorithm == "BPE":
        st.markdown(
            tr("No merge of its own text makes it. It is a base symbol, matched whole, or unreachable.")
        )
    else:
        kind = term_name(tokenizer.algorithm)
        st.markdown(notices.plain(say("This vocabulary ({kind}) has no merges.", kind=kind)))


def _tree(name: str, tokenizer: Tokenizer, token_id: int, depth: int) -> str:
    token, detail, below = tokenizer.token(token_id), "", ""
    if merge := merged_from(tokenizer, token_id):
        rank = merge[2]
        detail = f"{token.score or 0:.6g}" if rank is None else f"{rank:,}"
        inner = "".join(_tree(name, tokenizer, part, depth - 1) for part in merge[:2]) if depth else "…"
        below = f"<div>{inner}</div>"
    chip = chips.chip(name, token_id, spell(token.data, token.piece), detail)
    return f'<div class="vx-node">{chip}{below}</div>'


def _draw_ids(pick: Pick, table: Path, ids: Any, if_none: str) -> None:
    rows = rows_by_id(table, ids).to_pylist()
    drawn = (
        chips.chip(pick.name, row["id"], spell(row["data"], row["piece"]), str(row["id"])) for row in rows
    )
    chips.draw("".join(drawn) or markup.html(if_none))


def _holders(vocabularies: Vocabularies, pick: Pick, token: TokenRow) -> None:
    found = st.container()
    picks = widen(vocabularies, list(filter(None, map(pickers.pick, choices.usual(vocabularies)))))
    vocabularies.offer_missing()
    with found:
        others = vocabularies.tables([each.tokenizer for each in picks if each.tokenizer != pick.tokenizer])
        holders = _holders_of(others, token["key"]) if others else {}
        st.subheader(
            tr("Also in {count} of {others} other vocabularies", count=len(holders), others=len(others)),
            anchor=False,
        )
        chips.draw_holders(vocabularies, holders)
        vocabularies.show_notes(holders)


def _code_points(pick: Pick, token: TokenRow) -> None:
    st.subheader(title := tr("Code points"), anchor=False)
    rows = [
        row
        | {
            "character": spell(row["data"]),
            "bytes": row["data"].hex(" "),
            "name": local(row["name"]),
            "script": row["script"] and local(script_name(row["script"])),
        }
        for row in relatives.code_points(token["data"])
    ]
    file = f"{pick.name}-{token['id']}-code-points"
    frame = pd.DataFrame(rows, columns=list(_POINTS))
    tables.show(
        frame, "code-points", _POINTS, optional=["script", "category"], title=title, file=file, height=380
    )
