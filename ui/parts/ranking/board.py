"""A ranking on a page: its answer, its chart and its table, with one list of rows and one sort."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from streamlit.delta_generator import DeltaGenerator

from core.analysis import tokenizers
from core.analysis.mix import Mix
from core.store.snapshot import Snapshot
from core.text.columns import COLUMNS, Column
from core.text.messages import say

from ...shell import page
from ...shell.language import tr
from ...url import links
from .. import cache, figures, names, shortlist, tables
from ..shortlist import Shortlist
from . import bar_charts, wording
from .filters import Filters

_PLACE = Column(say("Rank"), ",.0f", say("Among the rows listed here. One that loses text has none."))
_RANK = Column(
    say("Rank among all"), ",.0f", say("It also counts twins, and tokenizers that are not listed.")
)
_TOKENIZER = Column(say("Tokenizer"), "", say("Those with the same figures on every corpus share a row."))


@dataclass(frozen=True, eq=False)
class Board:
    name: str
    title: str
    snapshot: Snapshot
    filters: Filters
    table: pd.DataFrame
    """The rows that `filters` leave, best first, each with its `mark`."""
    export: pd.DataFrame
    figures: Mapping[str, Column | None]
    """The columns of this view, which stand between the name and the mark."""
    alike: Sequence[str]
    """The columns in which twins must agree to share a row."""
    named: Collection[str | None]
    """The tokenizers that the answer names, which even the short list has."""
    chart: Callable[[pd.DataFrame], go.Figure | None]
    corpus: str | None
    """Where a row's evidence opens."""
    answer: Sequence[str] = ()
    optional: Collection[str] = ()
    subject: Sequence[str] = ()
    """What the ranking is of, for the names of its downloads."""
    has_ranks: bool = True

    @property
    def columns(self) -> dict[str, Column | None]:
        name = {"name": COLUMNS["model"] if self.filters.models else _TOKENIZER}
        first = {"place": _PLACE} | name if self.has_ranks else name
        last = {"mark": COLUMNS["fidelity"]} | ({"rank": _RANK} if self.has_ranks else {})
        return {**first, **self.figures, **last, **dict.fromkeys(["vocab_size", "maker", "models", "note"])}


def show(board: Board, top: DeltaGenerator | None = None) -> None:
    """Draw the answer in `top`, above the view's settings, and the chart and the table here."""
    if top:
        with top:
            page.answer(*board.answer)
    columns = board.columns
    listed, chart = _rows_and_chart(board, shortlist.wants_all(), tables.order(board.name, columns))
    file = " ".join([board.name, *board.subject, *board.filters.file_words])

    def open_evidence(position: int) -> None:
        row = listed.rows.iloc[position]
        links.update(
            view="evidence", documents=None, t=row["model"], on=next(iter(row["loses"]), board.corpus)
        )

    if chart:
        figures.show(chart, board.name, file=file, extra=listed.switch)
    else:
        listed.switch()
    extras = {"vocab_size", "maker", "models", "note"} | (set() if board.filters.narrows else {"rank"})
    caption = tr("Ranks are among the rows listed. Click a row for its evidence.")
    tables.show(
        listed.rows,
        board.name,
        columns,
        optional=extras.difference(board.figures).union(board.optional),
        title=board.title,
        file=file,
        caption=caption if board.has_ranks and board.corpus else "",
        export=lambda: board.export if "model" in board.export else board.filters.with_models(board.export),
        on_row=open_evidence if board.corpus else None,
    )


def arrange(board: Board, every: bool) -> Shortlist:
    """List a row for each model named, or else for each set of twins. `title` names a row in full.

    `place` is a row's rank among those listed, so that no number is skipped for a row that can't be seen.
    """
    table = board.table.assign(note=board.table["note"].map(names.from_catalog))
    if models := {each.name: each for each in board.filters.models}:
        picks = [models[name] for name in table["model"]]
        rows = table.assign(title=table["name"], label=table["name"])
        rows = rows.assign(name=[each.label for each in picks], name_detail=[each.detail for each in picks])
        listed = Shortlist(rows, len(rows), can_shorten=False)
    else:
        alike = [*board.alike, "mark"]
        listed = shortlist.of(board.snapshot, table, alike=alike, keep=board.named, every=every)
        rows = listed.rows.assign(title=listed.rows["name"])
    return replace(listed, rows=_with_places(rows) if board.has_ranks else rows)


def of_mix(snapshot: Snapshot, result: Mix, filters: Filters, corpus: str | None) -> Board:
    """Make the board of a mix whose table `filters` have been applied to."""
    rivals = tokenizers.contenders(result.ranked).drop_duplicates("cost").sort_values("cost").head(2)
    baseline = result.baseline and filters.baseline_name(snapshot, result.baseline)
    labels = names.short_corpus_labels(snapshot, list(result.shares))
    blend = wording.mix_in_words(snapshot, result.shares)
    columns: dict[str, Any] = {"change": None} if baseline else {}
    return Board(
        "mix",
        tr("Tokens on {mix}, against {baseline}", mix=blend, baseline=baseline)
        if baseline
        else tr("Tokens on {mix}", mix=blend),
        snapshot,
        filters,
        result.table.assign(mark=wording.marks(result.table, labels)),
        result.table,
        columns | {"tied": COLUMNS["ties"], "bytes_per_token": None},
        alike=["cost"],
        named=[*rivals["tokenizer"], *(rivals["ties"].iloc[0] if len(rivals) else []), result.baseline],
        chart=partial(bar_charts.mix_chart, baseline=baseline, corpus=corpus),
        corpus=corpus,
        subject=list(labels.values())[:3],
    )


@cache.keep
def _rows_and_chart(
    board: Board, every: bool, order: tables.Order | None
) -> tuple[Shortlist, go.Figure | None]:
    listed = arrange(board, every)
    rows = tables.sort(listed.rows, order)
    return replace(listed, rows=rows), board.chart(rows)


def _with_places(rows: pd.DataFrame) -> pd.DataFrame:
    """Add each row's `place`: 1 + the number of listed rows that are better, and not tied with it."""
    ranked, ids = rows["rank"].notna().to_numpy(), rows["tokenizer"].tolist()
    scores = rows["cost" if "ties" in rows else "rank"].to_numpy(float, na_value=np.inf)
    ties = rows["ties"] if "ties" in rows else [()] * len(rows)
    tied = np.array([[id_ in own for id_ in ids] for own in ties], dtype=bool).reshape(len(ids), len(ids))
    places = 1 + ((scores < scores[:, None]) & ranked & ~tied).sum(axis=1)
    labels = rows["label"].to_numpy(object)
    rows = rows.assign(
        place=pd.Series(places, rows.index, dtype="Int64").where(ranked),
        tied=[", ".join(labels[row]) or None for row in tied],
    )
    return rows.sort_values("place", kind="stable")
