"""One ranking for a weighted mix of corpora, with ties."""

import streamlit as st

from core.analysis.labels import tokenizer_labels
from core.store.snapshot import Snapshot

from .. import figures, page, report
from . import bar_charts, controls, grids, wording

KEYS = ()
_COLUMNS = {
    "rank": st.column_config.NumberColumn(
        "Rank", width=50, help="1 + the number of tokenizers that are significantly better."
    ),
    "name": None,
    "percent": st.column_config.NumberColumn(
        "vs baseline", format="%+.1f%%", help="Tokens against the baseline; below 0 is fewer."
    ),
    "interval": st.column_config.TextColumn(
        "95% interval", help="From a paired bootstrap: 2,000 resamples of blocks of documents."
    ),
    "tied": st.column_config.TextColumn(
        "Ties with", width=100, help="The 95% interval of the difference includes 0."
    ),
    "mark": None,
    "bytes_per_token": None,
    "vocab_size": None,
    "maker": None,
    "note": None,
}


def show(snapshot: Snapshot) -> None:
    top = st.container()
    with controls.row():
        weights = controls.mixed_corpora(snapshot)
        controls.preset(snapshot, weights)
        baseline = controls.baseline(snapshot, list(weights))
    with controls.row():
        controls.weight_inputs(snapshot, weights)
        st.space("stretch")
        filters = controls.filters(snapshot)
        result = controls.ranked_mix(snapshot, weights, baseline, filters)
        report.button(snapshot, result, filters.bos_eos)
    with top:
        page.answer(*wording.mix_answer(snapshot, result))

    table = wording.mix_table(snapshot, result)
    heaviest = max(result.shares, key=result.shares.__getitem__)
    chart = bar_charts.mix_chart(table, tokenizer_labels(snapshot).get(result.baseline or ""), heaviest)
    left, right = grids.halves()
    with left:
        figures.show(
            chart,
            "mix",
            caption="Lines are 95% intervals. = ties with another. ≈ rewrites text. ▸ is off the scale.",
        )
    with right:
        grids.show(
            table, "mix", _COLUMNS, lambda row: grids.pair(row, heaviest), chart.layout.height, result.table
        )
