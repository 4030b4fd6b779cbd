"""The tokenizers, models and corpora that Tokenloupe knows by name, and how their files get here."""

from .entries import (
    CorpusEntry,
    Entry,
    Model,
    corpora,
    find_corpus,
    fold_name,
    matching_corpora,
    squeeze,
    suggestion,
    tokenizers,
)
from .names import find_model, find_tokenizer, local_names, models, nearest, notes_on, search, why_unpublished

__all__ = [
    "CorpusEntry",
    "Entry",
    "Model",
    "corpora",
    "find_corpus",
    "find_model",
    "find_tokenizer",
    "fold_name",
    "local_names",
    "matching_corpora",
    "models",
    "nearest",
    "notes_on",
    "search",
    "squeeze",
    "suggestion",
    "tokenizers",
    "why_unpublished",
]
