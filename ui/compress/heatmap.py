"""Where each tokenizer is strong and weak: tokenizers × corpora."""

import pandas as pd
import streamlit as st

from core.analysis import heatmap, ranking, tokenizers
from core.store.snapshot import Snapshot
from core.text.columns import Column
from core.text.messages import say, sentences

from ..parts import cache, names
from ..parts.ranking import board, filters, wording
from ..parts.ranking.board import Board
from ..parts.ranking.filters import Filters
from ..parts.ranking.heatmap_chart import heatmap_chart
from ..shell import page
from ..shell.language import tr
from ..url import links, widgets
from . import controls

_SUMMARY = {
    "mean": Column(
        say("Mean multiple of the best"), ".2f×", say("The geometric mean. A row with a gap has none.")
    ),
    "wins": Column(say("Corpora won"), ",.0f", say("Where no measured tokenizer needs fewer tokens.")),
}
_CORPUS_COLUMNS = 6  # More would not fit a laptop's screen.


def show(snapshot: Snapshot) -> None:
    top = st.container()
    with page.row("top"):
        corpora = _corpora(snapshot)
        against = widgets.segmented(
            tr("Relative to"), "against", {"best": tr("The best"), "baseline": tr("A baseline")}
        )
        baseline = controls.baseline(snapshot, corpora) if against == "baseline" else None
        chosen = filters.choose(snapshot, baseline=baseline)
    board.show(_board(snapshot, corpora, chosen), top)


def _corpora(snapshot: Snapshot) -> list[str]:
    sets = _sets(snapshot)
    options = {key: name for key, (name, ids) in sets.items() if ids} | {"chosen": tr("Your choice")}
    default = "chosen" if len(links.read_all("c", str, [])) > 1 else "all"
    chosen = widgets.select(tr("Columns"), "set", options, default, width=220)
    if chosen == "chosen":
        return controls.corpora(["cc100/en", "cc100/nl", "code/python"], also={"set": "chosen"})
    return sets[chosen][1]


@cache.keep
def _sets(snapshot: Snapshot) -> dict[str, tuple[str, list[str]]]:
    rows = snapshot.corpora
    plain = rows.loc[rows["mine"] & rows["parallel"].isna(), "corpus"].tolist()
    public = [id_ for id_ in rows.loc[~rows["mine"], "corpus"] if not id_.startswith("flores/")]
    return {
        "all": (tr("All but parallel text"), plain + public),
        "web": (tr("Web text"), [id_ for id_ in public if id_.startswith("cc100/")]),
        "technical": (
            tr("Code, maths, chat and data"),
            [id_ for id_ in public if not id_.startswith("cc100/")],
        ),
        "mine": (tr("Yours"), rows.loc[rows["mine"], "corpus"].tolist()),
    }


@cache.keep
def _board(snapshot: Snapshot, corpora: list[str], chosen: Filters) -> Board:
    controls.require(snapshot, corpora)
    base, labels = chosen.baseline, names.short_corpus_labels(snapshot, corpora)
    cells = heatmap.relative(
        snapshot,
        corpora,
        base.tokenizer if base else None,
        bos_eos=chosen.bos_eos,
        hide_rewrites=chosen.hide_rewrites,
    )
    # The prefix keeps a corpus that the user called "name" apart from the column of names.
    everyone = cells.tokenizers.assign(mean=cells.mean, wins=cells.wins).join(cells.ratio.add_prefix("on:"))
    table = chosen.apply(snapshot, everyone)
    table = table.assign(mark=wording.marks(table, labels))
    ratios = {f"on:{corpus}": Column(labels[corpus], ".2f×") for corpus in corpora}
    if base:
        lines = _against_a_baseline(table[list(ratios)], cells.baseline_gaps, base.title, chosen)
        named = [base.tokenizer]
    else:
        lines, named = _against_the_best(table, cells, chosen)
        lines.append(wording.left_out(snapshot, table.assign(fidelity=None), corpora, chosen))
    kinds = cells.fidelity.stack().dropna().map(lambda at: ranking.FIDELITIES[int(at)])
    pairs = pd.DataFrame({"fidelity": kinds}).join(cells.ratio.stack().rename("relative_tokens"))
    return Board(
        "heatmap",
        tr("Tokens as a multiple of {name}", name=base.title)
        if base
        else tr("Tokens as a multiple of the best"),
        snapshot,
        chosen,
        table,
        pairs.rename_axis(["tokenizer", "corpus"]).reset_index(),
        _SUMMARY | ratios,
        alike=list(ratios),
        named=named,
        chart=lambda rows: heatmap_chart(cells, rows, labels, base.title if base else None),
        corpus=corpora[0],
        answer=[*lines, wording.notes_on(snapshot, *named)],
        optional=list(ratios) if len(corpora) > _CORPUS_COLUMNS else (),
        subject=[base.name] if base else (),
        has_ranks=False,
    )


def _against_a_baseline(ratios: pd.DataFrame, gaps: int, name: str, chosen: Filters) -> list[str]:
    fields = {"name": name, "beaten": int((ratios.min() < 1).sum()), "count": ratios.shape[1]}
    headline = say("{name} is beaten on {beaten} of {count} corpora.", **fields)
    if chosen.narrows:
        headline = say("{name} is beaten by one of those shown on {beaten} of {count} corpora.", **fields)
    empty = say("The baseline loses or lacks {gaps} of the corpora, which have no figures.", gaps=gaps)
    return [
        headline,
        sentences(chosen.scope, say("Below 1× is fewer tokens than the baseline."), empty if gaps else ""),
    ]


def _against_the_best(
    rows: pd.DataFrame, cells: heatmap.Relative, chosen: Filters
) -> tuple[list[str], list[str]]:
    """Return the lines of the answer, and the tokenizers that they name."""
    complete, rivals = rows[rows["mean"].notna()], tokenizers.contenders(rows)
    leader = rivals.loc[rivals["wins"].idxmax()]
    wins = say("None of those shown needs the fewest tokens on any of these corpora.")
    if leader["wins"]:
        wins = say(
            "{name} needs the fewest tokens on {wins} of {count} corpora.",
            name=leader["name"],
            wins=leader["wins"],
            count=cells.ratio.shape[1],
        )
    if complete.empty:
        headline = say("None of these is measured on every corpus here and keeps all of the text.")
        return [headline, sentences(chosen.scope, wins)], [leader["tokenizer"]]
    measured = cells.fidelity.loc[rows["tokenizer"]].notna().all(axis=1)

    def claim(ranked: pd.DataFrame) -> str:
        fields = ranked.iloc[0][["name", "mean"]].to_dict()
        if measured.all():
            return say(
                "{name} is the best all-rounder, at {mean:.2f}× each corpus's fewest tokens on average.",
                **fields,
            )
        return say(
            "{name} is the best all-rounder of the {count} measured on every corpus here, at {mean:.2f}× "
            "each corpus's fewest tokens on average.",
            count=int(measured.sum()),
            **fields,
        )

    leading = tokenizers.contenders(complete).head(1)
    details = sentences(
        chosen.scope, wording.equals(complete, leading.iloc[0], "mean"), wins, wording.note_rewriting(leading)
    )
    return [wording.headline(claim, complete, chosen), details], [*leading["tokenizer"], leader["tokenizer"]]
