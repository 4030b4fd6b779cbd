"""How much of their vocabularies the chosen tokenizers share."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import streamlit as st

from core.store.snapshot import Snapshot
from core.text.messages import listed, say
from core.vocab.stats import shared_count
from core.vocab.table import ensure_table

from ..parts import cache
from ..shell import session
from ..shell.language import tr
from .selection import LoadedPick


def shares(loaded: Sequence[LoadedPick]) -> dict[tuple[str, str], float]:
    """Give, for the ids (a, b), the share of a's ordinary tokens that b has too."""
    tokenizers = {each.pick.tokenizer: each.tokenizer for each in loaded}
    stored, shared = _stored_counts(session.snapshot()), {}
    for a, b in combinations_with_replacement(tokenizers, 2):
        if (count := stored.get((a, b))) is None:
            with st.spinner(tr("Comparing the vocabularies…")):
                count = shared_count(ensure_table(tokenizers[a]), ensure_table(tokenizers[b]))
        shared[a, b] = shared[b, a] = count
    return {(a, b): count / max(shared[a, a], 1) for (a, b), count in shared.items()}


def lines(loaded: Sequence[LoadedPick]) -> dict[str, str]:
    """Write a sentence for each, by the name that was typed."""
    picks, share, found = [each.pick for each in loaded], shares(loaded), {}
    for a in picks if len(picks) > 1 else []:
        others = (
            say("{share} with {name}", share=_percent(share[a.tokenizer, b.tokenizer]), name=b.label)
            for b in picks
            if b is not a
        )
        found[a.name] = tr("Vocabulary shared: {shares}", shares=listed(others))
    return found


def _percent(share: float) -> str:
    """Round, but never to all or nothing."""
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


@cache.keep
def _stored_counts(snapshot: Snapshot) -> dict[tuple[str, str], int]:
    return {(a, b): count for a, b, count in snapshot.overlap[["a", "b", "shared"]].itertuples(index=False)}
