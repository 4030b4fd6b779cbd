"""The tokenizers, models and corpora that Tokenloupe knows by name, and how their files get here."""

from .entries import (
    Corpus,
    Entry,
    Model,
    corpora,
    find_corpus,
    folded,
    matching_corpora,
    suggestion,
    tokenizers,
)
from .names import find_model, find_tokenizer, is_reserved, models, nearest, search, unpublished

__all__ = [
    "Corpus",
    "Entry",
    "Model",
    "corpora",
    "find_corpus",
    "find_model",
    "find_tokenizer",
    "folded",
    "is_reserved",
    "matching_corpora",
    "models",
    "nearest",
    "search",
    "suggestion",
    "tokenizers",
    "unpublished",
]
