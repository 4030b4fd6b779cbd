"""The tokenizers, models and corpora that Tokenloupe knows by name, and how their files get here."""

from .entries import (
    CorpusEntry,
    Entry,
    Model,
    corpora,
    find_corpus,
    folded,
    matching_corpora,
    squeezed,
    suggestion,
    tokenizers,
)
from .names import find_model, find_tokenizer, local_names, models, nearest, notes_on, search, unpublished

__all__ = [
    "CorpusEntry",
    "Entry",
    "Model",
    "corpora",
    "find_corpus",
    "find_model",
    "find_tokenizer",
    "folded",
    "local_names",
    "matching_corpora",
    "models",
    "nearest",
    "notes_on",
    "search",
    "squeezed",
    "suggestion",
    "tokenizers",
    "unpublished",
]
