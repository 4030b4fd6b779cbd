"""The first view: the stored statistics of every vocabulary. It loads no tokenizer."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from core import catalog
from core.analysis import ranking, tokenizers
from core.errors import TokenloupeError
from core.store.snapshot import Snapshot
from core.text import markup
from core.text.columns import COLUMNS, Column
from core.text.messages import listed, say, sentences
from core.text.scripts import LANGUAGES, SCRIPTS, script_name

from ..parts import cache, figures, pickers, shortlist, tables
from ..parts.names import term_name
from ..shell import page
from ..shell.language import local, tr
from ..url import links, widgets
from . import choices, overview_charts
from .vocabularies import Vocabularies

_SCRIPT_COUNTS = [f"{script.lower()}_count" for script in SCRIPTS]
_GROUPS = {"digit": say("Digit"), "whitespace": say("Whitespace")} | {
    s.lower(): script_name(s) for s in SCRIPTS
}
_OF_GROUP = say("Of the tokens that have at least one such character. Lengths are in code points.")
_FIGURES = {key: COLUMNS[key] for key in ("vocab_size", "base_size", "partial_utf8", "unreachable")} | {
    "byte_tokens": Column(say("Byte tokens"), ",.0f", say("Tokens that stand for one raw byte.")),
    "special_tokens": Column(say("Special tokens"), ",.0f", say("Markers such as the end of a text.")),
    "added_tokens": Column(say("Added tokens"), ",.0f", say("Matched in the text before the model runs.")),
}
for _group, _name in _GROUPS.items():
    _FIGURES[f"{_group}_count"] = Column(say("{group} tokens", group=_name), ",.0f", _OF_GROUP)
    _FIGURES[f"{_group}_min"] = Column(say("{group}, shortest length", group=_name), ",.0f", _OF_GROUP)
    _FIGURES[f"{_group}_median"] = Column(say("{group}, median length", group=_name), ",.10g", _OF_GROUP)
    _FIGURES[f"{_group}_max"] = Column(say("{group}, longest length", group=_name), ",.0f", _OF_GROUP)
_DEFAULT_COLUMNS = ("vocab_size", "han_count", "partial_utf8", "unreachable")
_DESCRIBED = ["tokenizer", "name", "maker", "models", "algorithm", "note"]
_TABLE = "vocabulary-statistics"


def show(snapshot: Snapshot) -> None:
    vocabularies, top = Vocabularies(snapshot), st.container()
    with page.row():
        label = tr("Name, model or maker")
        wanted = widgets.text(
            label, "name", placeholder="gpt-5, llama, OpenAI…", width=170, live=True
        ).strip()
        options = _options()
        chart = pickers.choose(tr("Chart"), "chart", options | {"scripts": tr("Share by script")}, width=200)
        extra = pickers.choose_many(tr("Columns"), "col", options, _DEFAULT_COLUMNS)
    if snapshot.vocab_stats.empty:
        raise TokenloupeError(say("No vocabulary has been measured yet. Open Search to read some."))
    by = "vocab_size" if chart == "scripts" else chart
    figure_keys = list(dict.fromkeys([by, *extra]))
    alike = list(dict.fromkeys([*figure_keys, *(_SCRIPT_COUNTS if chart == "scripts" else ())]))
    ids = sorted(ranking.filter_ids(snapshot.tokenizers, wanted)) if wanted else None
    everything = _statistics(snapshot, ids, alike)
    if everything.empty:
        unknown = say(
            "No measured tokenizer has that name, model or maker. Clear the filter to see them all."
        )
        top.info(markup.markdown(local(catalog.why_unpublished(wanted) or unknown)))
        return
    picks = [choices.from_link("t")] if links.has("t") else []
    picks += filter(None, (pickers.pick(name.strip()) for name in wanted.split(",") if name.strip()))
    vocabularies.name_as(picks)
    known = tokenizers.contenders(everything.dropna(subset=by))
    ends = known.iloc[[0, -1]] if len(known) > 1 else known
    with top:
        _answer(vocabularies, everything, ends, by, wanted)
    chosen = [pick.tokenizer for pick in picks]
    listed_rows = _shortlist(snapshot, ids, alike, [*ends.tokenizer, *chosen], shortlist.wants_all())
    listed_rows.switch()
    columns = (
        {"name": None} | {key: _FIGURES[key] for key in figure_keys} | dict.fromkeys(("algorithm", "maker"))
    )
    labels = overview_charts.row_labels(vocabularies, listed_rows.rows, picks)
    rows = tables.in_order(
        listed_rows.rows.assign(name=labels, algorithm=listed_rows.rows.algorithm.map(term_name)),
        _TABLE,
        columns,
    )

    file = f"vocabularies-{chart}-{wanted}"
    figure = (
        overview_charts.script_shares(rows)
        if chart == "scripts"
        else overview_charts.bars(rows, by, local(_FIGURES[by].heading), chosen)
    )
    figures.show(figure, "vocabularies", file=file, caption=tr("Click a row for its make-up."))
    tables.show(
        rows,
        _TABLE,
        columns,
        title=tr("Vocabulary statistics"),
        file=file,
        export=lambda: everything[_DESCRIBED].merge(snapshot.vocab_stats, on="tokenizer"),
    )
    vocabularies.show_notes(id_ for members in rows.members for id_ in members)


@cache.keep
def _options() -> dict[str, str]:
    """Name the languages too, so that "Chinese" finds Han."""
    languages = {script.lower(): names for script, names in LANGUAGES.items()}
    return {
        key: tr("{name} ({detail})", name=column.heading, detail=names)
        if (names := languages.get(key.partition("_")[0]))
        else local(column.heading)
        for key, column in _FIGURES.items()
    }


@cache.keep
def _statistics(snapshot: Snapshot, ids: Sequence[str] | None, columns: Sequence[str]) -> pd.DataFrame:
    """Sort by the first column. Each selection of rows copies every column, so only these are taken."""
    described = snapshot.tokenizers[_DESCRIBED]
    needed = list(dict.fromkeys(["tokenizer", *columns, "partial_utf8", "unreachable"]))
    table = described.merge(snapshot.vocab_stats[needed], on="tokenizer")
    table = table if ids is None else table[table.tokenizer.isin(ids)]
    return table.sort_values(columns[0], ascending=False, kind="stable", ignore_index=True)


@cache.keep
def _shortlist(
    snapshot: Snapshot, ids: Sequence[str] | None, alike: Sequence[str], keep: Sequence[str], every: bool
) -> shortlist.Shortlist:
    rows = _statistics(snapshot, ids, alike)
    return shortlist.of(snapshot, rows, alike=[*alike, "note"], keep=keep, every=every)


def _answer(
    vocabularies: Vocabularies, table: pd.DataFrame, ends: pd.DataFrame, by: str, wanted: str
) -> None:
    """Give the range of one column. `ends` are its first and last rows, with baselines left out."""
    subject, values = _FIGURES[by].heading, ends[by].tolist()
    match list(map(vocabularies.marked_name, ends.tokenizer)):
        case [first, last]:
            headline = tr(
                "{subject}: from {most:,.10g} in {first} down to {least:,.10g} in {last}.",
                subject=subject,
                most=values[0],
                first=first,
                least=values[1],
                last=last,
            )
        case [name]:
            headline = tr(
                "{subject}: {figure:,.10g} in {name}.", subject=subject, figure=values[0], name=name
            )
        case _:
            headline = tr("{subject}: no vocabulary has such a token.", subject=subject)
    known = table.dropna(subset=by)
    baselines = listed(
        vocabularies.names[id_] for id_ in known.tokenizer.drop(tokenizers.contenders(known).index)
    )
    odd = say(
        "Of {count}, {partial} have partial tokens and {unreachable} have unreachable ones.",
        count=len(table),
        partial=(table.partial_utf8 > 0).sum(),
        unreachable=(table.unreachable > 0).sum(),
    )
    page.answer(
        tr("Of those shown: {sentence}", sentence=headline) if wanted else headline,
        sentences(
            wanted and say("Only those that match “{filter}” are shown.", filter=wanted),
            baselines and say("That leaves out the baselines {names}.", names=baselines),
            odd if len(table) > 2 else "",
        ),
    )
