"""The settings that several views share. Each has one link key, so it follows the user between views."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from core import catalog
from core.analysis import mix, ranking
from core.analysis.labels import corpus_labels
from core.errors import TokenloupeError
from core.store.snapshot import Snapshot

from .. import link_values, links, pickers, text

KEYS = ("c", "w", "base", "q", "maker", "vocab", "bos", "exact")
MAX_CORPORA = 40
_MAX_WEIGHT = 1_000_000
_DEFAULT_MIX = next(iter(mix.PRESETS.values()))


@dataclass(frozen=True)
class Filters:
    shown: set[str]
    bos_eos: bool
    hide_rewrites: bool

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        if table.empty:
            raise TokenloupeError(
                "No tokenizer is left to rank on all of these corpora. Choose fewer, show those that "
                "rewrite text, or measure more on Your Data."
            )
        table = table[table["tokenizer"].isin(self.shown)]
        if table.empty:
            raise TokenloupeError("No tokenizer matches the filters. Clear the search, or widen Filters.")
        return table


def row() -> Any:
    """A line of controls that wraps on a narrow screen."""
    return st.container(horizontal=True, vertical_alignment="bottom")


def corpora(default: Sequence[str], **kwargs: Any) -> list[str]:
    placeholder = "Choose a language, or a kind of text"
    return pickers.corpora("Corpora", default, max_selections=MAX_CORPORA, placeholder=placeholder, **kwargs)


def require(snapshot: Snapshot, chosen: Sequence[str]) -> None:
    if not chosen:
        raise TokenloupeError("No corpus is chosen. Pick one or more under Corpora.")
    if absent := [corpus for corpus in chosen if corpus not in corpus_labels(snapshot)]:
        raise TokenloupeError(
            f"Nothing is measured on {absent[0]} yet. Run “tokenloupe build -c {absent[0]}”."
        )


def mixed_corpora(snapshot: Snapshot) -> dict[str, float]:
    """The corpus picker of a mix. Returns the weights, which `weight_inputs` lets the user change."""
    given = dict(links.read_all("w", lambda raw: _weight(raw, snapshot), []))
    if "c" not in st.query_params:
        given = _DEFAULT_MIX | given
    chosen = corpora(list(_DEFAULT_MIX), also={"w": _weight_params(given) or None})
    known = [given[corpus] for corpus in chosen if corpus in given]
    usual = round(sum(known) / len(known), 2) if any(known) else 10
    return {corpus: float(given.get(corpus, usual)) for corpus in chosen}


def preset(snapshot: Snapshot, weights: dict[str, float]) -> None:
    known = corpus_labels(snapshot).keys()
    presets = {name: each for name, each in mix.PRESETS.items() if each.keys() <= known}
    current = next((name for name, each in presets.items() if each == weights), None)
    binding = links.bound("preset", current, lambda name: _mix_params(presets.get(name, weights)))
    st.selectbox("Preset", list(presets), placeholder="Your own mix", width=210, **binding)


def weight_inputs(snapshot: Snapshot, weights: dict[str, float]) -> None:
    labels, total = corpus_labels(snapshot), sum(weights.values()) or 1
    for corpus, weight in weights.items():
        st.number_input(
            f"{text.markdown(text.shorten(labels.get(corpus, corpus), 24))} · {weight / total:.0%}",
            0.0,
            float(_MAX_WEIGHT),
            step=5.0,
            format="%g",
            width=170,
            **links.bound(f"w-{corpus}", weight, lambda new, at=corpus: _mix_params(weights | {at: new})),  # type: ignore[misc]
        )


def compact_mix(snapshot: Snapshot) -> dict[str, float]:
    """The mix for a view that is about something else: its weights are one click away."""
    weights = mixed_corpora(snapshot)
    with st.popover("Weights", icon=":material/balance:"):
        st.caption("Shares of your text's bytes, on any scale.")
        preset(snapshot, weights)
        with row():
            weight_inputs(snapshot, weights)
    return weights


def baseline(snapshot: Snapshot, chosen: Sequence[str]) -> str:
    usual = mix.usual_baseline(snapshot, chosen)
    help_ = "The tokenizer that the others are compared with: the one that you use today, say."
    return pickers.tokenizer("Baseline", usual or "", "base", measured=True, width=220, help=help_)


def filters(snapshot: Snapshot, *, with_bos_eos: bool = True) -> Filters:
    """A search box and a popover. Filters hide rows and leave the ranks as they are."""
    rows = snapshot.tokenizers[snapshot.tokenizers["measured"]]
    search = links.text(
        "Tokenizer or model", "q", placeholder="llama, gpt-4…", width=160, icon=":material/search:"
    )
    top = math.ceil(max(rows["vocab_size"].fillna(0).max(), 1) / 1000) * 1000
    active = sum(
        st.query_params.get(key, "") not in ("", "0", f"0..{top}")
        for key in ("maker", "vocab", "exact", *["bos"] * with_bos_eos)
    )
    with st.popover(f"Filters ({active})" if active else "Filters", icon=":material/tune:", key="filters"):
        makers = links.multiselect(
            "Maker", "maker", sorted(set(rows["maker"].dropna()) - {""}, key=str.casefold), placeholder="Any"
        )
        sizes = links.span("Vocabulary size", "vocab", 0, top, step=1000, format="localized")
        hide_rewrites = links.toggle(
            "Hide tokenizers that rewrite text",
            "exact",
            help="Those that change case, spacing or Unicode form. The rest are ranked without them.",
        )
        unconfirmed = ", ".join(
            id_ for id_, entry in catalog.tokenizers().items() if entry.bos_eos_unconfirmed
        )
        bos_eos = with_bos_eos and links.toggle(
            "Count BOS and EOS",
            "bos",
            help="Add the tokens that the maker's loader puts around each document. "
            f"No file or published figure confirms their number for {unconfirmed}.",
        )
    shown = ranking.matching(rows, search, makers, () if sizes == (0, top) else sizes)
    return Filters(shown, bos_eos, hide_rewrites)


def ranked_mix(snapshot: Snapshot, weights: dict[str, float], base: str | None, chosen: Filters) -> mix.Mix:
    """With no baseline, the view needs costs only, and is spared the bootstrap."""
    require(snapshot, list(weights))
    result = mix.rank_mix(
        snapshot,
        weights,
        base,
        bos_eos=chosen.bos_eos,
        hide_rewrites=chosen.hide_rewrites,
        resample=base is not None,
    )
    return result.only(chosen.apply(result.table)["tokenizer"].tolist())


def _weight(raw: str, snapshot: Snapshot) -> tuple[str, float]:
    corpus, _, weight = raw.rpartition(":")
    if not snapshot.corpora["corpus"].eq(corpus).any():
        raise ValueError("not a corpus and its weight, such as cc100/en:50")
    return corpus, link_values.number(weight, 0, _MAX_WEIGHT, whole=False)


def _weight_params(weights: dict[str, float]) -> list[str]:
    return [f"{corpus}:{weight or 0:.10g}" for corpus, weight in weights.items()]


def _mix_params(weights: dict[str, float]) -> dict[str, list[str]]:
    return {"c": list(weights), "w": _weight_params(weights)}
