"""Everything behind one measurement, and on request the documents themselves."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core import catalog
from core.analysis import mix
from core.catalog import corpus_files
from core.compare.evidence import MIN_TOKENS, Evidence, examine
from core.errors import TokenloupeError
from core.store.snapshot import Snapshot
from core.text import markup
from core.text.columns import COLUMNS, Column, cell
from core.text.messages import say, sentences
from core.text.tables import records

from ..parts import cache, chart_parts, figures, names, pickers, tables
from ..parts.phrases import percent
from ..parts.pickers import Pick
from ..parts.ranking import wording
from ..parts.ranking.filters import Filters
from ..shell import language, page, running, session
from ..shell.language import local, tr, tr_count
from ..url import links, widgets
from . import controls

_FIGURES = (
    *("tokens", "bytes_per_token", "documents", "bytes", "chars", "fidelity", "exact_documents"),
    *("garbled_documents", "lost_share", "fertility", "fragment_share", "renyi_efficiency"),
)
_MANY_MORE = 0.5  # From here on a multiple is easier to read than a percentage.
_EXCERPT_CHARS = 500  # Even as escaped four-byte characters, this fits in a link.
_COMPARE = Column(say("Cuts"), say("Open in Compare"), kind="link")


def show(snapshot: Snapshot) -> None:
    top, labels = st.container(), names.corpus_labels(snapshot)
    with page.row("top"):
        model = pickers.model(tr("Model"), "o200k", measured=True)
        usual = next((id_ for id_ in links.read_all("c", str, []) if id_ in labels), "cc100/en")
        corpus = pickers.corpus(tr("Corpus"), usual, "on")
        baseline = controls.baseline(snapshot, [corpus])
    answer, rows, totals, chart, files = _figures(snapshot, model, baseline, corpus)
    with top:
        page.answer(*answer)
    file, headings = f"evidence {model.name} {corpus}", dict(enumerate(rows["name"]))
    left, right = st.columns(2, gap="medium")
    with left:
        tables.show(
            totals,
            "evidence",
            {"figure": Column(say("Figure"))}
            | {str(at): Column(name, kind="number") for at, name in headings.items()},
            title=tr("{name} on {corpus}", name=model.title, corpus=labels[corpus]),
            file=file,
            export=lambda: rows.drop(columns=["block_tokens", "lengths", "length_documents"]),
        )
    with right:
        figures.show(chart, "evidence", file=file)
        st.caption(
            tr(
                "Exact documents decode to their input. In garbled ones, decoding breaks characters. "
                "Fragments are parts of characters. Rényi efficiency is 1 if all ids are used equally."
            )
        )
    _documents(corpus, model, baseline)
    st.subheader(tr("Files and libraries"), anchor=False)
    origins = {"versions": Column(say("Counted with")), "source": Column(say("Source or terms"))}
    tables.show(files, "files", {"name": None, "sha256": None} | origins, title=tr("Files and libraries"))


@cache.keep
def _figures(
    snapshot: Snapshot, model: Pick, baseline: Pick, corpus: str
) -> tuple[list[str], pd.DataFrame, pd.DataFrame, go.Figure, pd.DataFrame]:
    """Return the answer, the stored rows, their totals as text, the chart and the files used."""
    controls.require(snapshot, [corpus])
    label = names.corpus_labels(snapshot)[corpus]
    stored = snapshot.compression[snapshot.compression["corpus"] == corpus].set_index("tokenizer", drop=False)
    if model.tokenizer not in stored.index:
        raise TokenloupeError(
            say(
                "{name} is not measured on {corpus}. Measure it on Your Data.", name=model.title, corpus=label
            )
        )
    pair = [each for each in dict.fromkeys([model, baseline]) if each.tokenizer in stored.index]
    rows = stored.loc[[each.tokenizer for each in pair]]
    rows = rows.assign(model=[each.name for each in pair], name=[each.title for each in pair])
    totals = {"figure": [local(COLUMNS[key].heading) for key in _FIGURES]} | {
        str(at): [cell(row, key, COLUMNS[key], language.current()) for key in _FIGURES]
        for at, row in enumerate(records(rows.assign(fidelity=wording.marks(rows))))
    }
    source = snapshot.corpora.set_index("corpus").loc[corpus]
    files = {
        "name": [*rows["name"], label],
        "sha256": [*rows["tokenizer_sha256"], source["sha256"]],
        "versions": [*map(names.term_name, rows["versions"]), None],
        "source": [
            *snapshot.tokenizers.set_index("tokenizer").loc[rows.index, "source"],
            names.from_catalog(source["licence"]),
        ],
    }
    answer = [*_answer(snapshot, rows.iloc[0], label, baseline), wording.notes_on(snapshot, *rows.index)]
    return answer, rows, pd.DataFrame(totals), _block_chart(rows, source["block_bytes"]), pd.DataFrame(files)


def _answer(snapshot: Snapshot, row: pd.Series, corpus: str, baseline: Pick) -> list[str]:
    fields = {"name": row["name"], "tokens": row["tokens"], "corpus": corpus, "baseline": baseline.title}
    if row["fidelity"] == "loses":
        return [
            say(
                "{name} loses {share:.1%} of the characters of {corpus}, so it has no rank.",
                share=row["lost_share"],
                **fields,
            ),
            say(
                "Its {tokens:,} tokens don't hold the text, so they can't be compared with another's.",
                **fields,
            ),
        ]
    if not row["tokens"]:
        return [say("{name} needs 0 tokens for {corpus}, so it has no ratio and no rank.", **fields)]
    result = mix.rank_mix(snapshot, {row["corpus"]: 1}, baseline.tokenizer)
    own = result.table.set_index("tokenizer").loc[row["tokenizer"]]
    details = sentences(
        say(
            "With ties counted, it ranks {rank} among all {count} that keep the text.",
            rank=own["rank"],
            count=len(result.ranked),
        ),
        *wording.caveats(snapshot, result, Filters(baseline=baseline)),
        wording.note_garbling(row["name"], own["garbled_example"]) if own["garbled_documents"] else "",
        say("An older loader measured {names}: measure again on Your Data.", names=row["name"])
        if row["outdated"]
        else "",
    )
    if result.baseline is None or row["name"] == baseline.title:
        return [say("{name} needs {tokens:,} tokens for {corpus}.", **fields), details]
    change, low, high = own[["change", "change_low", "change_high"]]
    if pd.notna(low) and (low or high):
        ends = wording.interval(low, high)
        tie = say("The 95% interval is {interval}, which is a tie.", interval=ends)
        clear = say("The 95% interval is {interval}.", interval=ends)
        details = sentences(tie if baseline.tokenizer in own["ties"] else clear, details)
    return [_comparison(change, fields), details]


def _comparison(change: float, fields: dict[str, Any]) -> str:
    fields = fields | {"share": percent(abs(change)), "times": change + 1}
    if change < 0:
        return say("{name} needs {tokens:,} tokens for {corpus}: {share} fewer than {baseline}.", **fields)
    if change == 0:
        return say("{name} needs {tokens:,} tokens for {corpus}: as many as {baseline}.", **fields)
    if change < _MANY_MORE:
        return say("{name} needs {tokens:,} tokens for {corpus}: {share} more than {baseline}.", **fields)
    return say("{name} needs {tokens:,} tokens for {corpus}: {times:.1f}× as many as {baseline}.", **fields)


def _documents(corpus: str, model: Pick, baseline: Pick) -> None:
    st.subheader(tr("The documents"), anchor=False)
    pair = list(dict.fromkeys([model.name, baseline.name]))
    if corpus not in catalog.corpora():
        st.caption(
            tr("Only the totals of your own corpus are kept, not its text. Paste a passage into Compare.")
        )
        links.page_link("Compare", tr("Compare"), t=pair)
        return
    help_ = tr("Downloads the corpus and both tokenizers if they are not here yet, and encodes it again.")
    if not widgets.toggle(tr("Show the worst documents and the lost characters"), "documents", help=help_):
        return
    with page.guard():
        found = _examine(corpus, model.tokenizer, baseline.tokenizer)
        if found.lost.empty:
            _heading(tr("{name} loses no character of this corpus.", name=model.title))
        else:
            _lost(found.lost, pair, model.title)
        if model.tokenizer == baseline.tokenizer:
            st.caption(tr("Choose another baseline to see the documents where this tokenizer does worst."))
        else:
            title = tr(
                "Where {name} does worst against {baseline}", name=model.title, baseline=baseline.title
            )
            _worst(found.worst, pair, title)


def _examine(corpus: str, tokenizer: str, baseline: str) -> Evidence:
    """Encode the corpus with both. The latest result is kept, so that a sort doesn't encode again."""
    fetching = tr("Fetching the corpus and the tokenizers…")
    with st.spinner(fetching):
        pair = session.tokenizer(tokenizer), session.tokenizer(baseline)

    def encode() -> Evidence:
        with running.progress_bar() as report:
            report(fetching, 0, 1)
            return examine(corpus_files.documents(corpus), *pair, progress=report)

    return cache.latest("evidence", (corpus, *(each.blueprint.fingerprint for each in pair)), encode)


def _heading(text: str) -> None:
    st.markdown(f"**{markup.markdown(text)}**")


def _compare_links(texts: pd.Series, models: list[str]) -> list[str]:
    return [links.link("Compare", text=each[:_EXCERPT_CHARS], t=models) for each in texts]


def _lost(lost: pd.DataFrame, pair: list[str], name: str) -> None:
    title = tr_count(
        "{name} loses {count:,} character",
        "{name} loses {count:,} different characters",
        len(lost),
        name=name,
    )
    _heading(title)
    tables.show(
        lost.assign(
            character=lost["character"].replace({"\n": "␊", "\t": "␉"}),
            link=_compare_links(lost["example"], pair),
        ),
        "lost-characters",
        {
            "character": Column(say("Character")),
            "code_point": Column(say("Code point")),
            "name": None,
            "lost": Column(say("Times lost")),
            "example": Column(say("Example")),
            "link": _COMPARE,
        },
        title=title,
        export=lost,
        caption=tr("An accent counts as a character of its own."),
        height=420,
    )


def _worst(worst: pd.DataFrame, pair: list[str], title: str) -> None:
    _heading(title)
    excerpts = [markup.shorten(each, _EXCERPT_CHARS) for each in worst["text"]]
    tables.show(
        worst.assign(link=_compare_links(worst["text"], pair), text=excerpts),
        "worst-documents",
        {
            "document": Column(say("Document")),
            "tokens": None,
            "baseline_tokens": Column(say("Baseline's tokens")),
            "ratio": Column(say("Ratio"), ".2f×"),
            "text": Column(say("Text")),
            "link": _COMPARE,
        },
        title=title,
        export=worst,
        caption=tr(
            "Documents of at least {tokens} baseline tokens come first. A row holds the first {chars} "
            "characters.",
            tokens=MIN_TOKENS,
            chars=_EXCERPT_CHARS,
        ),
        height=420,
    )


def _block_chart(rows: pd.DataFrame, block_bytes: np.ndarray) -> go.Figure:
    """Draw a line for each row of `compression`: the model, and then the baseline, dotted and grey."""
    traces = []
    for row, is_baseline in zip(rows.itertuples(), (False, True), strict=False):
        tokens = np.asarray(row.block_tokens, dtype=float)
        rates = np.divide(block_bytes, tokens, out=np.full(len(tokens), np.nan), where=tokens > 0)
        name = markup.shorten(row.name, 30)
        line = (
            {"color": figures.MUTED, "dash": "dot"}
            if is_baseline
            else {"color": figures.colour(row.tokenizer)}
        )
        traces.append(
            {
                "x": list(range(1, len(rates) + 1)),
                "y": rates.tolist(),
                "name": markup.plotly(
                    tr("{name} ✕ loses text", name=name) if row.fidelity == "loses" else name
                ),
                "mode": "lines" if len(rates) > 20 else "lines+markers",
                "line": line,
                "hovertemplate": "%{y:.2f}",
            }
        )
    layout = {
        "title": chart_parts.title(tr("Bytes per token along the corpus")),
        "height": 340,
        "margin": {"t": 40},
        "hovermode": "x unified",
        "showlegend": True,
        "legend": chart_parts.LEGEND_BELOW,
        "xaxis": {"title": {"text": tr("Block of documents, first to last")}, "tickformat": "d"},
        "yaxis": {"title": {"text": tr("Bytes per token")}, "rangemode": "tozero"},
    }
    return go.Figure(traces, layout)
