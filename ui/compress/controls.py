"""The settings that several views share. Each has one link key, so it follows the user between views."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from core.analysis import mix
from core.errors import TokenloupeError
from core.store.snapshot import Snapshot
from core.text import markup
from core.text.messages import say

from ..parts import cache, names, pickers
from ..parts.pickers import Pick
from ..parts.ranking.filters import Filters
from ..shell import page
from ..shell.language import local, tr
from ..shell.page import NothingToShow
from ..url import link_values, links

MAX_CORPORA = 40
_MAX_WEIGHT = 1_000_000
_DEFAULT_MIX = next(iter(mix.PRESETS.values()))


def corpora(default: Sequence[str], **kwargs: Any) -> list[str]:
    placeholder = tr("Choose a language, or a kind of text")
    return pickers.corpora(
        tr("Corpora"), default, max_selections=MAX_CORPORA, placeholder=placeholder, **kwargs
    )


def require(snapshot: Snapshot, chosen: Sequence[str]) -> None:
    if not chosen:
        raise NothingToShow(say("No corpus is chosen. Pick one or more under Corpora."))
    if absent := [corpus for corpus in chosen if corpus not in names.corpus_labels(snapshot)]:
        raise TokenloupeError(
            say("Nothing is measured on {corpus} yet. Run “tokenloupe build -c {corpus}”.", corpus=absent[0])
        )


def mixed_corpora(snapshot: Snapshot) -> dict[str, float]:
    """Draw the corpus picker of a mix, and return the weights, which `weight_inputs` lets the user change."""
    given = _linked_weights(snapshot)
    if not links.has("c"):
        given = _DEFAULT_MIX | given
    chosen = corpora(list(_DEFAULT_MIX), also={"w": _weight_params(given) or None})
    known = [given[corpus] for corpus in chosen if corpus in given]
    usual = round(sum(known) / len(known), 2) if any(known) else 10
    return {corpus: float(given.get(corpus, usual)) for corpus in chosen}


def preset(snapshot: Snapshot, chosen: Mapping[str, float] | Sequence[str]) -> None:
    """Offer the ready-made mixes. `chosen` is the present one: weights, or corpora where none count."""
    known = names.corpus_labels(snapshot).keys()
    presets = {name: each for name, each in mix.PRESETS.items() if each.keys() <= known}
    labels = {str(name): local(name) for name in presets}
    current = next((str(name) for name, each in presets.items() if chosen in (each, list(each))), None)
    binding = links.bind("preset", current, lambda name: _mix_params(presets[name]) if name else {}, labels)
    st.selectbox(
        tr("Preset"),
        list(labels),
        format_func=labels.__getitem__,
        placeholder=tr("Your own"),
        width=230,
        **binding,
    )


def weight_inputs(snapshot: Snapshot, weights: dict[str, float]) -> None:
    labels, total = pickers.corpus_labels(), sum(weights.values()) or 1
    for corpus, weight in weights.items():
        label = tr("{corpus} · {share:.0%}", corpus=markup.shorten(labels[corpus], 24), share=weight / total)
        st.number_input(
            markup.markdown(label),
            0.0,
            float(_MAX_WEIGHT),
            step=5.0,
            format="%g",
            width=170,
            **links.bind(f"w-{corpus}", weight, partial(_change_weight, snapshot, weights, corpus)),
        )


def compact_mix(snapshot: Snapshot) -> dict[str, float]:
    """Draw the mix for a view that is about something else: its weights are one click away."""
    weights = mixed_corpora(snapshot)
    with links.popover(tr("Weights"), "weights", ":material/balance:"):
        st.caption(tr("Shares of your text's bytes, on any scale."))
        preset(snapshot, weights)
        with page.row("top"):
            weight_inputs(snapshot, weights)
    return weights


def baseline(snapshot: Snapshot, chosen: Sequence[str]) -> Pick:
    help_ = tr("What the others are compared with, such as the model that you use today.")
    return pickers.model(
        tr("Baseline"), usual_baseline(snapshot, chosen), "base", measured=True, width=240, help=help_
    )


@cache.keep
def usual_baseline(snapshot: Snapshot, chosen: Sequence[str], preferred: Sequence[str] = ()) -> str:
    return mix.usual_baseline(snapshot, chosen, preferred) or ""


@cache.keep
def ranked_mix(snapshot: Snapshot, weights: dict[str, float], chosen: Filters) -> mix.Mix:
    """Rank every tokenizer on the mix. A view with no baseline needs costs only, and skips the bootstrap."""
    require(snapshot, list(weights))
    return mix.rank_mix(
        snapshot,
        weights,
        chosen.baseline.tokenizer if chosen.baseline else None,
        bos_eos=chosen.bos_eos,
        hide_rewrites=chosen.hide_rewrites,
        resample=chosen.baseline is not None,
    )


def _linked_weights(snapshot: Snapshot) -> dict[str, float]:
    def parse(raw: str) -> tuple[str, float]:
        corpus, _, weight = raw.rpartition(":")
        if corpus not in names.corpus_labels(snapshot):
            raise ValueError(say("not a corpus and its weight, such as cc100/en:50"))
        return corpus, link_values.number(weight, 0, _MAX_WEIGHT, whole=False)

    return dict(links.read_all("w", parse, []))


def _change_weight(
    snapshot: Snapshot, drawn: dict[str, float], corpus: str, weight: float
) -> dict[str, list[str]]:
    """Return the link with one weight changed. It may hold an edit of another since these were drawn."""
    linked = _linked_weights(snapshot)
    return _mix_params({each: linked.get(each, old) for each, old in drawn.items()} | {corpus: weight})


def _weight_params(weights: dict[str, float]) -> list[str]:
    return [f"{corpus}:{weight or 0:.10g}" for corpus, weight in weights.items()]


def _mix_params(weights: dict[str, float]) -> dict[str, list[str]]:
    return {"c": list(weights), "w": _weight_params(weights)}
