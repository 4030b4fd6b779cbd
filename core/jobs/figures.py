"""The figures that `rank` and `languages` need: the stored ones, and new ones for the rest."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import pandas as pd

from .. import catalog, store
from ..catalog import tokenizer_files
from ..errors import TokenloupeError
from ..formats import Settings
from ..measuring.results import Measurement
from ..measuring.sources import Source, from_catalog
from ..progress import Progress
from ..resolve.lookup import Resolved, Resolver, each_or_all_errors, several
from ..store.snapshot import Snapshot
from ..text.messages import prefix
from . import counting
from .job import TokenizerName

SomeTokenizers = Annotated[
    TokenizerName | Sequence[TokenizerName] | None,
    "The rows to give. By default all that are measured, or for your own text all on this machine.",
]


@dataclass
class Figures:
    resolver: Resolver
    settings: Settings
    progress: Progress
    own_files: bool = False
    results: list[Measurement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _resolved: dict[str, Resolved] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.stored = store.read(self.resolver.folder)
        self.notes += self.stored.problems

    def identify(self, tokenizers: Any) -> dict[str, str]:
        """Give the tokenizer's id for each name typed. No file is downloaded for a catalog name."""
        if not (ids := dict(each_or_all_errors(self._identify, several(tokenizers)))):
            raise TokenloupeError("The list of tokenizers is empty. Name one, or leave it out for all.")
        return ids

    def on_this_machine(self) -> list[str]:
        """List the measured and saved tokenizers that load with no download."""
        return [
            row.tokenizer
            for row in self.stored.tokenizers.itertuples()
            if row.mine or (row.measured and tokenizer_files.is_here(catalog.tokenizers()[row.tokenizer]))
        ]

    def resolve(self, ids: Iterable[str]) -> list[Resolved]:
        known = Resolver(self.resolver.folder, known_only=True)
        for id_ in (unique := list(dict.fromkeys(ids))):
            if id_ not in self._resolved:
                self._resolved[id_] = known.resolve(id_)
        return [self._resolved[id_] for id_ in unique]

    def stored_corpora(self, given: Any) -> list[str]:
        """Find the catalog's or saved corpora that a name or glob stands for. A user's file comes first."""
        if isinstance(given, str) and (corpus := catalog.find_corpus(given)):
            return [corpus.id]
        if is_own_text(given):
            return []
        if given in self.stored.corpora["corpus"].tolist():
            return [given]
        return catalog.matching_corpora(given) if "/" in given else []

    def complete(self, ids: Sequence[str], corpora: Sequence[str]) -> None:
        """Measure these tokenizers on those of these catalog corpora that no store has for them."""
        rows, known = self.stored.compression, self.stored.tokenizers.set_index("tokenizer")["fingerprint"]
        others = {
            id_ for id_, each in self._resolved.items() if known.get(id_) != each.files.blueprint.fingerprint
        }
        measured = {
            pair for pair in zip(rows["tokenizer"], rows["corpus"], strict=True) if pair[0] not in others
        }
        lacking = defaultdict(list)
        for corpus in dict.fromkeys(corpora):
            lacking[tuple(id_ for id_ in ids if (id_, corpus) not in measured)].append(corpus)
        for some, names in lacking.items():
            if some:
                self.measure(some, [from_catalog(catalog.corpora()[name]) for name in names])

    def measure(self, ids: Sequence[str], sources: Sequence[Source]) -> list[Measurement]:
        if not ids or not sources:
            return []
        results = counting.measure_sources(sources, self.resolve(ids), self.progress)
        self.results += results
        self.notes += counting.notes_on(results)
        return results

    def snapshot(self) -> Snapshot:
        """Give the stored figures, with the new ones as if they were saved too."""
        measured = self.resolve(row["tokenizer"] for result in self.results for row in result.rows)
        if not measured:
            return self.stored
        workspace = self.resolver.workspace
        prepared = workspace.prepare([(each.files, each.loaded) for each in measured], vocabularies=False)
        return workspace.snapshot_with(prepared, self.results)

    def _identify(self, given: Any) -> tuple[str, str]:
        model = self.resolver.model(given)
        if model and not (model.vocabulary_only and self.own_files):
            self.notes += [prefix(model.tokenizer, note) for note in catalog.notes_on(model)]
            return given, model.tokenizer
        found = self.resolver.resolve(given, self.settings, own_files=self.own_files)
        self._resolved[found.files.name] = found
        self.notes += [prefix(found.files.name, note) for note in found.files.notes]
        return found.model, found.files.name


def with_models(table: pd.DataFrame, named: dict[str, str] | None) -> pd.DataFrame:
    """Put the name that was typed before each row. Names that share a tokenizer each get its rows."""
    ids = table["tokenizer"].unique()
    names = pd.DataFrame(
        named.items() if named else zip(ids, ids, strict=True), columns=["model", "tokenizer"]
    )
    return table.merge(names, on="tokenizer")[["model", *table.columns]]


def is_own_text(given: Any) -> bool:
    return not isinstance(given, str) or bool(glob.glob(os.path.expanduser(given))) or os.path.exists(given)
