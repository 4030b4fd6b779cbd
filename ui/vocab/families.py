"""Which vocabularies are related, and what a pair has in common."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core.store.snapshot import Snapshot
from core.text.messages import say, sentences
from core.vocab import families
from core.vocab.stats import shared_count

from ..parts import cache, figures, pickers, shortlist
from ..parts.pickers import Pick
from ..shell import notices, page
from ..shell.language import local, tr, tr_count
from ..url import widgets
from . import choices, listing, overview_charts
from .vocabularies import Vocabularies

_OTHER = "mistral-tekken"
_TITLES = {
    "jaccard": say("Shared tokens, as a share of both together"),
    "smaller": say("Shared tokens, as a share of the smaller"),
}
_one_side = cache.keep(families.one_side)  # A table's name is its fingerprint.


def show(snapshot: Snapshot) -> None:
    vocabularies, top = Vocabularies(snapshot), st.container()
    left, right = st.columns([2, 1], gap="medium")
    with right:
        a = pickers.model("A", choices.DEFAULT)
        b = pickers.model("B", choices.DEFAULT if a.tokenizer == _OTHER else _OTHER, "b")
    with left:
        added = _missing_overlaps(vocabularies, snapshot)
        listed = shortlist.of(
            snapshot,
            snapshot.vocab_stats[["tokenizer", "ordinary_tokens"]],
            alike=["ordinary_tokens"],
            keep=(a.tokenizer, b.tokenizer),
        )
        with page.row():
            measures = {"jaccard": tr("Both together"), "smaller": tr("The smaller")}
            said = tr(
                "Both together is the Jaccard index. The smaller gives 100% where one extends the other."
            )
            measure = widgets.segmented(tr("Overlap as a share of"), "measure", measures, help=said)
            listed.switch()
        labels = overview_charts.row_labels(vocabularies, listed.rows, (a, b))
        if drawn := _matrix(snapshot, added, dict(zip(listed.rows.tokenizer, labels, strict=True)), measure):
            chart, clusters = drawn
            with top:
                _answer(clusters)
            caption = tr("Click a cell to list that pair's tokens.")
            figures.show(
                chart, "families", file=f"families-{measure}", caption=caption, rows=_overlap(snapshot, added)
            )
            vocabularies.show_notes(clusters.order)
    with right, page.guard():
        _pair(vocabularies, a, b)


def _missing_overlaps(vocabularies: Vocabularies, snapshot: Snapshot) -> list[tuple[str, str, int]]:
    """Count the pairs that the store lacks. Saving compares a tokenizer only with those read by then."""
    if not vocabularies.mine:
        return []
    stored = set(zip(snapshot.overlap["a"], snapshot.overlap["b"], strict=True))
    known = [id_ for id_ in vocabularies.names if (id_, id_) in stored]
    lacking = [(a, b) for a in vocabularies.mine if a in known for b in known if (a, b) not in stored]
    needed = list(dict.fromkeys(id_ for pair in lacking for id_ in pair))
    ready = vocabularies.ready(needed)
    label = tr("Read {count} more vocabularies to place yours", count=len(needed) - len(ready))
    if len(ready) < len(needed) and st.button(label, help=tr("They are fetched as needed.")):
        ready = vocabularies.tables(needed)
    return [(a, b, shared_count(ready[a], ready[b])) for a, b in lacking if a in ready and b in ready]


@cache.keep
def _overlap(snapshot: Snapshot, added: list[tuple[str, str, int]]) -> pd.DataFrame:
    stored = snapshot.overlap
    rows = pd.DataFrame([*added, *((b, a, count) for a, b, count in added)], columns=stored.columns)
    return pd.concat([stored, rows.astype(stored.dtypes)]).drop_duplicates(["a", "b"])


@cache.keep
def _matrix(
    snapshot: Snapshot, added: list[tuple[str, str, int]], labels: dict[str, str], measure: str
) -> tuple[go.Figure, families.Clusters] | None:
    shared = families.shared_matrix(_overlap(snapshot, added), list(labels))
    if shared.empty:
        return None
    similar = families.similarity(shared, measure)
    clusters = families.cluster(similar)
    return overview_charts.families(similar, shared, clusters, labels, local(_TITLES[measure])), clusters


def _answer(clusters: families.Clusters) -> None:
    rows, sizes = len(clusters.order), list(map(len, clusters.families))
    if not sizes:
        page.answer(tr("No two of these {rows} vocabularies share half their tokens.", rows=rows))
        return
    page.answer(
        tr_count(
            "{members} of the {rows} vocabularies shown form {count} family, boxed below.",
            "{members} of the {rows} vocabularies shown form {count} families, boxed below.",
            len(sizes),
            members=sum(sizes),
            rows=rows,
        ),
        tr(
            "Groups join at a mean overlap of {share:.0%}, which similar training text can give too.",
            share=families.FAMILY_ABOVE,
        ),
    )


def _pair(vocabularies: Vocabularies, a: Pick, b: Pick) -> None:
    vocabularies.name_as((a, b))
    first, second = vocabularies.table(a.tokenizer), vocabularies.table(b.tokenizer)
    sides = {
        "both": (tr("Shared"), a, _one_side(first, second, shared=True)),
        "a": (tr("Only A"), a, _one_side(first, second, shared=False)),
        "b": (tr("Only B"), b, _one_side(second, first, shared=False)),
    }
    options = {
        side: tr("{name} ({count:,})", name=label, count=len(ids)) for side, (label, _, ids) in sides.items()
    }
    side = widgets.select(tr("Ordinary tokens"), "side", options)
    label, owner, ids = sides[side]
    notes = dict.fromkeys(vocabularies.note(pick.tokenizer) for pick in (a, b))
    notices.caption(sentences(tr("Ids are those of {name}.", name=owner.title), *notes))
    title = tr("{subject}: {a} (A) and {b} (B)", subject=label, a=a.title, b=b.title)
    file = f"{'shared-with' if side == 'both' else 'not-in'}-{(a if side == 'b' else b).name}"
    listing.of_ids(vocabularies, owner.tokenizer, ids, "pair", title, ["id", "token"], file=file, height=440)
