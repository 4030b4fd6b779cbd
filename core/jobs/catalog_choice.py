"""Catalog entries by name, for the commands that work on the catalog alone."""

from collections.abc import Sequence

from .. import catalog
from ..errors import TokenloupeError


def tokenizers(names: Sequence[str]) -> list[catalog.Entry]:
    chosen = {}
    for name in names:
        if (entry := catalog.find_tokenizer(name)) is None:
            raise TokenloupeError(
                catalog.why_unpublished(name)
                or f"The catalog has no tokenizer called {name!r}. {catalog.nearest(name)} "
                "For one of your own, use `tokenloupe measure --save`."
            )
        chosen[entry.id] = entry
    return list(chosen.values())


def corpora(patterns: Sequence[str]) -> list[catalog.CorpusEntry]:
    """Find corpora by their ids, or by patterns such as "flores/*"."""
    chosen: dict[str, catalog.CorpusEntry] = {}
    for pattern in patterns:
        matches = {name: catalog.corpora()[name] for name in catalog.matching_corpora(pattern)}
        if not matches:
            raise TokenloupeError(
                f"The catalog has no corpus called {pattern!r}."
                f" {catalog.suggestion(pattern, catalog.corpora())} "
                "`tokenloupe list --corpora` shows them all."
            )
        chosen |= matches
    return list(chosen.values())
