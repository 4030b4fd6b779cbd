"""One ranking for a weighted mix of corpora, with ties."""

from dataclasses import replace

import streamlit as st

from core.store.snapshot import Snapshot

from ..parts import cache
from ..parts.ranking import board, filters, report, wording
from ..parts.ranking.board import Board
from ..parts.ranking.filters import Filters
from ..shell import page
from . import controls


def show(snapshot: Snapshot) -> None:
    top = st.container()
    with page.row("top"):
        weights = controls.mixed_corpora(snapshot)
        controls.preset(snapshot, weights)
    with page.row("top"):
        controls.weight_inputs(snapshot, weights)
    with page.row("top"):
        chosen = filters.choose(snapshot, baseline=controls.baseline(snapshot, list(weights)))
        last = st.container(width="content", key="beside-boxes")
    drawn = _board(snapshot, weights, chosen)
    with last:
        report.button(snapshot, controls.ranked_mix(snapshot, weights, chosen), chosen)
    board.show(drawn, top)


@cache.keep
def _board(snapshot: Snapshot, weights: dict[str, float], chosen: Filters) -> Board:
    everyone = controls.ranked_mix(snapshot, weights, chosen)
    result = replace(everyone, table=chosen.apply(snapshot, everyone.table))
    drawn = board.of_mix(snapshot, result, chosen, result.heaviest)
    return replace(drawn, export=everyone.table, answer=wording.mix_answer(snapshot, result, chosen))
