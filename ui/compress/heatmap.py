"""Where each tokenizer is strong and weak: tokenizers × corpora."""

import pandas as pd
import streamlit as st

from core.analysis import heatmap, ranking
from core.analysis.labels import corpus_labels, tokenizer_labels
from core.store.snapshot import Snapshot

from .. import figures, links, page, tables, text
from . import controls, grids, wording
from .heatmap_chart import heatmap_chart

KEYS = ("set", "against")
_AGAINST = {"best": "The best", "baseline": "A baseline"}


def show(snapshot: Snapshot) -> None:
    top = st.container()
    with controls.row():
        corpora = _corpora(snapshot)
        against = links.segmented("Relative to", "against", _AGAINST)
        baseline = controls.baseline(snapshot, corpora) if against == "baseline" else None
        filters = controls.filters(snapshot)
    controls.require(snapshot, corpora)
    cells = heatmap.relative(
        snapshot, corpora, baseline, bos_eos=filters.bos_eos, hide_rewrites=filters.hide_rewrites
    )
    table = filters.apply(ranking.described(snapshot, cells.ratio.index.tolist()))
    cells = cells.only(filters.shown)
    names, labels = tokenizer_labels(snapshot), corpus_labels(snapshot)
    with top:
        _answer(snapshot, cells, baseline)
    figures.show(
        heatmap_chart(cells, names, labels, baseline),
        "heatmap",
        caption="Click a cell for its evidence. Rows with no empty cell come first. ≈ rewrites text.",
    )

    _table(cells, table["name"].tolist(), labels)


def _table(cells: heatmap.Relative, names: list[str], labels: dict[str, str]) -> None:
    def export() -> pd.DataFrame:
        kinds = cells.fidelity.stack().dropna().map(lambda at: ranking.FIDELITIES[int(at)])
        pairs = pd.DataFrame({"fidelity": kinds}).join(cells.ratio.stack().rename("relative_tokens"))
        return pairs.rename_axis(["tokenizer", "corpus"]).reset_index()

    # The prefix keeps a corpus that the user called "name" apart from the column of names.
    shown = cells.ratio.add_prefix("on:")
    columns = {f"on:{id_}": st.column_config.NumberColumn(labels[id_], format="%.2f") for id_ in cells.ratio}
    shown.insert(0, "name", names)
    selected = tables.show(
        shown,
        "heatmap",
        export=export,
        caption="Select a cell for its evidence. A dash is a corpus that is lost, or not measured.",
        column_config={"name": grids.COLUMNS["name"]} | columns,
        row_height=grids.ROW_HEIGHT,
        on_select="rerun",
        selection_mode="single-cell",
    )
    # Arrow keys select too, so a selection offers the evidence and does not jump to it.
    for row, column in selected.selection.cells:
        if column in columns:
            corpus = column.removeprefix("on:")
            st.button(
                text.markdown(f"Evidence for {names[row]} on {labels[corpus]}"),
                on_click=links.update,
                kwargs={"view": "evidence", "t": shown.index[row], "on": corpus, "documents": None},
            )


def _corpora(snapshot: Snapshot) -> list[str]:
    mine = snapshot.corpora.loc[snapshot.corpora["mine"], "corpus"].tolist()
    listed = snapshot.corpora["corpus"].tolist()
    public = [id_ for id_ in listed if not id_.startswith("flores/") and id_ not in mine]
    sets = {
        "all": ("Everything but FLORES", mine + public),
        "web": ("Web text", [id_ for id_ in public if id_.startswith("cc100/")]),
        "technical": ("Code, maths, chat and data", [id_ for id_ in public if not id_.startswith("cc100/")]),
        "mine": ("Yours", mine),
    }
    names = {key: name for key, (name, ids) in sets.items() if ids} | {"chosen": "Your choice"}
    default = "chosen" if len(st.query_params.get_all("c")) > 1 else "all"
    chosen = links.select("Columns", "set", names, default, width=230)
    if chosen == "chosen":
        return controls.corpora(["cc100/en", "cc100/nl", "code/python"], also={"set": "chosen"})
    return sets[chosen][1]


def _answer(snapshot: Snapshot, cells: heatmap.Relative, baseline: str | None) -> None:
    names, count = tokenizer_labels(snapshot), cells.ratio.shape[1]
    if baseline is not None:
        beaten = int((cells.ratio.min() < 1).sum())
        gaps = int(cells.ratio.isna().all().sum())
        page.answer(
            f"{names[baseline]} is beaten on {beaten} of {count} corpora.",
            "Below 1× is fewer tokens than the baseline."
            + f" {gaps} have no figures, since the baseline loses them or lacks a measurement." * (gaps > 0),
            wording.note_on(snapshot, baseline),
        )
        return
    leader, steady = cells.wins.idxmax(), cells.mean.dropna().index[:1].tolist()
    wins = f"{names[leader]} needs the fewest tokens on {cells.wins[leader]} of {count} corpora."
    if not cells.wins[leader]:
        wins = "None of those shown needs the fewest tokens on any of these corpora."
    overall = [
        f"{names[id_]} is the best all-rounder, at {cells.mean[id_]:.2f}× the tokens of each corpus's best "
        "on average."
        for id_ in steady
    ]
    page.answer(*overall, wins, wording.note_on(snapshot, leader, *steady))
