"""The first view: tokenizers by their tokens on the chosen corpora."""

import pandas as pd
import streamlit as st

from core.analysis import ranking
from core.analysis.labels import corpus_labels
from core.analysis.units import UNITS, listed
from core.store.snapshot import Snapshot

from .. import figures, links, page, text
from . import bar_charts, controls, grids, wording

KEYS = ("unit",)
_UNIT_OPTIONS = {id_: unit.label for id_, unit in UNITS.items()} | {"all": "All six units"}


def show(snapshot: Snapshot) -> None:
    top = st.container()
    with controls.row():
        corpora = controls.corpora(["cc100/en"])
        choice = links.select("Unit", "unit", _UNIT_OPTIONS, width=210)
        filters = controls.filters(snapshot)
    controls.require(snapshot, corpora)
    everyone = ranking.leaderboard(
        snapshot, corpora, bos_eos=filters.bos_eos, hide_rewrites=filters.hide_rewrites
    )
    table = filters.apply(everyone)
    table = table.assign(mark=wording.fidelity(snapshot, table, name_corpora=len(corpora) > 1))
    labels = corpus_labels(snapshot)
    subject = listed([labels[corpus] for corpus in corpora], 2)
    unit_id = "bytes_per_token" if choice == "all" else choice
    with top:
        _answer(table, unit_id, subject, len(corpora), wording.not_measured(snapshot, corpora))

    values = {id_: _unit_column(id_) for id_ in (UNITS if choice == "all" else [choice])}
    if len(corpora) > 1:
        each = ranking.by_corpus(snapshot, corpora, unit_id, filters.bos_eos)
        table = table.join(each.add_prefix(f"{unit_id}:"), on="tokenizer")
        values |= {f"{unit_id}:{corpus}": _unit_column(unit_id, labels[corpus]) for corpus in corpora}
    rest = dict.fromkeys(["tokens", "vocab_size", "maker", "models", "note"])
    first = dict(list(values.items())[:1])
    columns = {"rank": None, "name": None} | first | {"mark": None} | values | rest

    title = text.shorten(subject, 44) + (", with BOS/EOS" if filters.bos_eos else "")
    chart = bar_charts.unit_chart(table, table[unit_id], UNITS[unit_id], title, corpora[0])
    # Six units need the whole width.
    left, right = reversed([st.container(), st.container()]) if choice == "all" else grids.halves()
    with left:
        figures.show(chart, "leaderboard", caption="≈ rewrites text. ✕ loses text, and has no bar.")
    with right:
        height = 520 if choice == "all" else chart.layout.height
        grids.show(table, "leaderboard", columns, lambda row: grids.pair(row, corpora[0]), height)


def _unit_column(unit_id: str, heading: str = "") -> object:
    unit = UNITS[unit_id]
    return st.column_config.NumberColumn(
        heading or unit.label,
        format="%.2f" if unit.higher_is_better else "%.3f",
        help=f"`{unit_id}`: {unit.definition}; {unit.direction}.",
    )


def _answer(table: pd.DataFrame, unit_id: str, subject: str, corpora: int, left_out: str) -> None:
    ranked = table[table["rank"].notna()]
    if ranked.empty:
        page.answer(
            f"None of these tokenizers can be ranked on {subject}.", wording.unranked(table), left_out
        )
        return
    best, unit = ranked.iloc[0], UNITS[unit_id]
    equals = ranked[ranked["rank"] == best["rank"]]
    who = listed(equals["name"].tolist(), 2) + (" needs" if len(equals) == 1 else " need")
    among = "" if best["rank"] == 1 else f" of those shown (rank {best['rank']})"
    label = unit.label if "iB" in unit.label[:3] else unit.label[0].lower() + unit.label[1:]
    these = "this corpus" if corpora == 1 else "these corpora, taken together,"
    page.answer(
        f"{who} the fewest tokens{among} for {subject}: {best[unit_id]:.2f} {label}.",
        f"1 TiB of {these} is {best['t_tokens/t_bytes']:.2f} trillion tokens. "
        f"{wording.rewriting(equals)} {wording.unranked(table)} {left_out}",
        *(wording.note(row) for row in equals.to_dict("records")),
    )
