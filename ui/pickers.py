"""Pickers of tokenizers and corpora. Their choices live in the URL, as ids."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from core import catalog

from . import links, session

MINE = "yours"


def tokenizer_labels(*, measured: bool = False) -> dict[str, str]:
    """The user's own come first. A label holds the id and the name, so that typing either finds it."""
    frame = session.snapshot().tokenizers.sort_values("mine", ascending=False, kind="stable")
    frame = frame[frame.measured] if measured else frame
    return {
        row.tokenizer: _label(row.tokenizer, MINE if row.mine else row.name) for row in frame.itertuples()
    }


def corpus_labels(*, catalog_only: bool = False) -> dict[str, str]:
    """`catalog_only` is for work that needs the text, which a saved corpus doesn't keep."""
    frame = session.snapshot().corpora
    own = {} if catalog_only else {name: f"{name} · {MINE}" for name in frame.corpus[frame.mine]}
    return own | {corpus.id: f"{corpus.name} · {corpus.id}" for corpus in catalog.corpora().values()}


def tokenizers(
    label: str, default: Sequence[str], key: str = "t", *, measured: bool = False, **kwargs: Any
) -> list[str]:
    _resolve_models(key)
    return links.multiselect(label, key, tokenizer_labels(measured=measured), default, **kwargs)


def tokenizer(label: str, default: str, key: str = "t", *, measured: bool = False, **kwargs: Any) -> str:
    _resolve_models(key)
    return links.select(label, key, tokenizer_labels(measured=measured), default, **kwargs)


def corpora(label: str, default: Sequence[str], key: str = "c", **kwargs: Any) -> list[str]:
    return links.multiselect(label, key, corpus_labels(), default, **kwargs)


def corpus(label: str, default: str, key: str = "c", *, catalog_only: bool = False, **kwargs: Any) -> str:
    return links.select(label, key, corpus_labels(catalog_only=catalog_only), default, **kwargs)


def _label(id_: str, name: str) -> str:
    return name if name != MINE and name.lower().startswith(id_) else f"{id_} · {name}"


def _resolve_models(key: str) -> None:
    """A link may name a model or its Hub id, as the command line may."""
    given = st.query_params.get_all(key)
    ids = [entry.id if (entry := catalog.find_tokenizer(name)) else name for name in given]
    if ids != given:
        links.update(**{key: ids})


def embedding() -> tuple[int, bool]:
    """A model's hidden size, and whether its output layer is tied to the input embedding."""
    hidden = links.number("Hidden size", "hidden", 4096, 1, 1_000_000, step=256, width=130)
    return hidden, not links.toggle("Untied", "untied", help="The output layer has a matrix of its own.")
