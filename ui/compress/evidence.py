"""Everything behind one measurement, and on request the documents themselves."""

from typing import Any

import pandas as pd
import streamlit as st

from core import catalog, corpora
from core.analysis import mix
from core.analysis.evidence import MIN_TOKENS, Evidence, examine
from core.analysis.labels import corpus_labels, tokenizer_labels
from core.errors import TokenloupeError
from core.store.snapshot import Snapshot

from .. import figures, links, page, pickers, session, tables, text
from . import controls, grids, wording
from .block_chart import block_chart

KEYS = ("t", "on", "documents")
_FIGURES = {
    "tokens": ("Tokens", "{:,}"),
    "bytes_per_token": ("Bytes per token", "{:.3f}"),
    "documents": ("Documents", "{:,}"),
    "bytes": ("Bytes", "{:,}"),
    "chars": ("Characters", "{:,}"),
    "fidelity": ("Fidelity", "{}"),
    "exact_documents": ("Exact documents", "{:,}"),
    "lost_share": ("Lost share", "{:.2%}"),
    "fertility": ("Fertility, tokens per word", "{:.3f}"),
    "fragment_share": ("Fragment share", "{:.2%}"),
    "renyi_efficiency": ("Rényi efficiency", "{:.3f}"),
}
_DEFINITIONS = (
    "**Exact documents** decode to their input. **Lost share** is the characters that don't come back. "
    "**Fertility** has no value for scripts without spaces. **Fragments** are tokens that are not whole "
    "characters. **Rényi efficiency** (α = 2.5) is how evenly the ids are used, up to 1."
)
_EXCERPT_CHARS = 500  # Even as escaped four-byte characters, this fits in a link.
_COMPARE = st.column_config.LinkColumn("Tokens side by side", display_text="Open in Compare")


def show(snapshot: Snapshot) -> None:
    names, labels = tokenizer_labels(snapshot), corpus_labels(snapshot)
    top = st.container()
    with controls.row():
        tokenizer = pickers.tokenizer("Tokenizer", "o200k", measured=True)
        usual = next((id_ for id_ in st.query_params.get_all("c") if id_ in labels), "cc100/en")
        corpus = pickers.corpus("Corpus", usual, "on")
        baseline = controls.baseline(snapshot, [corpus])
    controls.require(snapshot, [corpus])
    rows = snapshot.compression[snapshot.compression["corpus"] == corpus].set_index("tokenizer", drop=False)
    if tokenizer not in rows.index:
        raise TokenloupeError(
            f"{names[tokenizer]} is not measured on {labels[corpus]}. Measure it on Your Data."
        )
    rows = rows.loc[[id_ for id_ in dict.fromkeys([tokenizer, baseline]) if id_ in rows.index]]
    with top:
        page.answer(
            *_answer(snapshot, rows.iloc[0], names, labels[corpus], baseline),
            wording.note_on(snapshot, tokenizer, baseline),
        )

    source = snapshot.corpora.set_index("corpus").loc[corpus]
    left, right = grids.halves()
    with left:
        _totals(rows, names)
    with right:
        figures.show(block_chart(rows, source["block_bytes"], names), "evidence")
    _documents(corpus, tokenizer, baseline, names)
    _provenance(snapshot, rows, source, labels[corpus])


def _answer(
    snapshot: Snapshot, row: pd.Series, names: dict[str, str], corpus: str, baseline: str
) -> list[str]:
    name = names[row["tokenizer"]]
    if row["fidelity"] == "loses":
        return [
            f"{name} loses {row['lost_share']:.1%} of the characters of {corpus}, so it has no rank.",
            f"Its {row['tokens']:,} tokens don't hold the text, so they can't be compared with another's.",
        ]
    sentence = f"{name} needs {row['tokens']:,} tokens for {corpus}"
    if not row["tokens"]:
        return [f"{sentence}, so it has no ratio and no rank."]
    result = mix.rank_mix(snapshot, {row["corpus"]: 1}, baseline)
    own = result.table.set_index("tokenizer").loc[row["tokenizer"]]
    details = [f"With ties counted, it ranks {own['rank']} of {len(result.ranked)}.", *result.caveats]
    if result.baseline not in (None, row["tokenizer"]):
        sentence += f": {mix.compared(own['change'])} {names[baseline]}"
        if pd.notna(own["change_low"]):
            tie = ", which is a tie" * (baseline in own["ties"])
            details.insert(
                0, f"The 95% interval is {own['change_low']:+.1%} to {own['change_high']:+.1%}{tie}."
            )
    return [f"{sentence}.", " ".join(details)]


def _totals(rows: pd.DataFrame, names: dict[str, str]) -> None:
    shown = {"Figure": [label for label, _ in _FIGURES.values()]}
    for row in rows.to_dict("records"):
        shown[f"id:{row['tokenizer']}"] = [
            "–" if pd.isna(row[column]) else form.format(row[column])
            for column, (_, form) in _FIGURES.items()
        ]
    tables.show(
        pd.DataFrame(shown),
        "evidence",
        export=rows.drop(columns="block_tokens"),
        caption=_DEFINITIONS,
        column_config={
            f"id:{id_}": st.column_config.TextColumn(names[id_], alignment="right", width=130)
            for id_ in rows.index
        },
        row_height=grids.ROW_HEIGHT,
        height="content",
    )


def _provenance(snapshot: Snapshot, rows: pd.DataFrame, source: pd.Series, corpus: str) -> None:
    st.subheader("Files and libraries", anchor=False)
    known = snapshot.tokenizers.set_index("tokenizer").loc[rows.index]
    files = pd.DataFrame(
        {
            "Name": [*known["name"], corpus],
            "SHA-256": [*rows["tokenizer_sha256"], source["sha256"]],
            "Counted with": [*rows["versions"], None],
            "Source or terms": [*known["source"], source["licence"]],
        }
    )
    tables.show(files, "files", row_height=grids.ROW_HEIGHT)


def _documents(corpus: str, tokenizer: str, baseline: str, names: dict[str, str]) -> None:
    st.subheader("The documents", anchor=False)
    if corpus not in catalog.corpora():
        st.caption("Only the totals of your own corpus are kept, not its text. Paste a passage into Compare.")
        links.page_link("Compare", "Compare", t=list(dict.fromkeys([tokenizer, baseline])))
        return
    if not links.toggle(
        "Show the worst documents and the lost characters",
        "documents",
        help="Downloads the corpus and both tokenizers if they are not here yet, and encodes it again.",
    ):
        return
    with page.guard():
        found = _examined(corpus, tokenizer, baseline)
        pair = list(dict.fromkeys([tokenizer, baseline]))
        if found.lost.empty:
            st.markdown(f"**{text.markdown(names[tokenizer])} loses no character of this corpus.**")
        else:
            _lost(found.lost, pair, names[tokenizer])
        if tokenizer == baseline:
            st.caption("Choose another baseline to see the documents where this tokenizer does worst.")
        else:
            _worst(found.worst, pair, names)


def _examined(corpus: str, tokenizer: str, baseline: str) -> Evidence:
    """The latest result is kept for the session, so that sorting or downloading doesn't encode again."""
    with st.spinner("Fetching the corpus and the tokenizers…"):
        pair = session.tokenizer(tokenizer), session.tokenizer(baseline)
        key = (corpus, *(each.blueprint.fingerprint for each in pair))
        kept: dict[Any, Evidence] = st.session_state.get("evidence", {})
        if key in kept:
            return kept[key]
        documents = corpora.documents(corpus)
    bar = st.progress(0.0, "Encoding…")
    try:
        found = examine(documents, *pair, progress=lambda done: bar.progress(done, "Encoding…"))
    finally:
        bar.empty()
    st.session_state["evidence"] = {key: found}
    return found


def _compare_links(texts: pd.Series, tokenizers: list[str]) -> list[str]:
    return [links.link("Compare", text=each[:_EXCERPT_CHARS], t=tokenizers) for each in texts]


def _lost(lost: pd.DataFrame, pair: list[str], name: str) -> None:
    st.markdown(f"**{text.markdown(name)} loses {len(lost):,} different characters.**")
    shown = lost.head(500)
    tables.show(
        shown.assign(
            character=shown["character"].replace({"\n": "␊", "\t": "␉"}),
            example=shown["example"].map(text.visible),
            link=_compare_links(shown["example"], pair),
        )[["character", "code_point", "name", "lost", "link", "example"]],
        "lost-characters",
        export=lost,
        caption=f"The {len(shown)} most lost. An accent counts as a character of its own.",
        column_config={
            "character": "Character",
            "code_point": "Code point",
            "name": "Name",
            "lost": st.column_config.NumberColumn("Times lost", format="localized"),
            "link": _COMPARE,
            "example": "Example",
        },
        row_height=grids.ROW_HEIGHT,
    )


def _worst(worst: pd.DataFrame, pair: list[str], names: dict[str, str]) -> None:
    name, base = (names[id_] for id_ in pair)
    st.markdown(f"**Where {text.markdown(name)} does worst against {text.markdown(base)}.**")
    shown = worst.drop(columns="text").assign(
        link=_compare_links(worst["text"], pair),
        text=[text.visible(text.shorten(each, _EXCERPT_CHARS)) for each in worst["text"]],
    )
    tables.show(
        shown,
        "worst-documents",
        export=worst,
        caption=f"Documents of at least {MIN_TOKENS} baseline tokens come first. "
        f"A link holds the first {_EXCERPT_CHARS} characters.",
        column_config={
            "document": "Document",
            "tokens": "Tokens",
            "baseline_tokens": "Baseline's",
            "ratio": st.column_config.NumberColumn("Ratio", format="%.2f×"),
            "link": _COMPARE,
            "text": st.column_config.TextColumn("Text", width="large"),
        },
        row_height=grids.ROW_HEIGHT,
    )
