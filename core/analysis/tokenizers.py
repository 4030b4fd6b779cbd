"""Which tokenizer a name means, which are twins, and which may lead an answer."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd

from .. import catalog
from ..errors import TokenloupeError
from ..store.snapshot import Snapshot
from ..text.messages import ENGLISH, Language, say, sentences
from .labels import apart_from_brackets, tokenizer_labels

_FIGURES = ["tokens", "exact_documents", "lost_share"]

_BETWEEN_VERSIONS = re.compile(r"(?<=\d) [^\W\d]+ (?=\d)")  # "and", in any language.


def resolve(snapshot: Snapshot, name: str) -> str:
    """The id that a saved name, a catalog id or a model's name stands for."""
    if name in tokenizer_labels(snapshot):
        return name
    if entry := catalog.find_tokenizer(name):
        return entry.id
    unknown = sentences(
        say("No tokenizer is called {name!r}.", name=name), catalog.nearest(name, saved_ids(snapshot))
    )
    advice = say("`tokenloupe list` shows those that are known.")
    raise TokenloupeError(sentences(catalog.why_unpublished(name) or unknown, advice))


def current() -> list[str]:
    return [id_ for id_, entry in catalog.tokenizers().items() if entry.current]


def precedence(ids: Iterable[str]) -> list[int]:
    """A sort key among equals: those in current use, then the rest, each as the catalog lists them.

    So o200k comes before Phi-4-mini, which borrowed it. The user's own come last.
    """
    entries = sorted(catalog.tokenizers().values(), key=lambda entry: not entry.current)
    places = {entry.id: place for place, entry in enumerate(entries)}
    return [places.get(id_, len(places)) for id_ in ids]


def baselines() -> list[str]:
    """List yardsticks such as plain bytes, which no one would choose for their compression."""
    return [id_ for id_, entry in catalog.tokenizers().items() if entry.baseline]


@lru_cache(maxsize=8)
def in_use(snapshot: Snapshot) -> frozenset[str]:
    """List the tokenizers that the catalog marks as current, and the user's own."""
    return frozenset([*current(), *saved_ids(snapshot)])


def contenders(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that may lead a headline: not the baselines, unless there are no others."""
    others = table[~table["tokenizer"].isin(baselines())]
    return others if len(others) else table


@lru_cache(maxsize=8)
def twins(snapshot: Snapshot) -> dict[str, str]:
    """Map each catalog tokenizer to the first that has the same figures on every catalog corpus."""
    rows = snapshot.compression[~snapshot.compression["mine"]]
    figures = pd.util.hash_pandas_object(rows[["corpus", *_FIGURES]], index=False)
    signatures = figures.groupby(rows["tokenizer"], sort=False).sum()
    first: dict[int, str] = {}
    return {id_: first.setdefault(signature, id_) for id_, signature in signatures.items()}


def fold(
    snapshot: Snapshot, table: pd.DataFrame, alike: Sequence[str], language: Language = ENGLISH
) -> pd.DataFrame:
    """Give twins that also agree in the columns `alike` one row: that of the first in current use.

    `members` lists their ids, `name` names them all, and so does `label`, more briefly.
    `maker`, `note` and `models` are those of all.
    """
    ids, names = table["tokenizer"].tolist(), tokenizer_labels(snapshot, language)
    groups = defaultdict(list)
    for at, (id_, figures) in enumerate(zip(ids, table[list(alike)].to_numpy().tolist(), strict=True)):
        groups[twins(snapshot).get(id_, id_), repr(figures)].append(at)
    places = [sorted(group, key=lambda at: ids[at] not in in_use(snapshot)) for group in groups.values()]
    members = [[ids[at] for at in group] for group in places]
    rows = table.iloc[[group[0] for group in places]]
    shared = {column: table[column].tolist() for column in _MERGED if column in table}
    return rows.assign(
        **{
            column: pd.Series([_MERGED[column]([cells[at] for at in group]) for group in places], rows.index)
            for column, cells in shared.items()
        },
        members=pd.Series(members, rows.index, dtype=object),
        name=[join_names([names[id_] for id_ in group]) for group in members],
        label=[
            join_names(
                [apart_from_brackets(names[id_])[0] if len(group) > 1 else names[id_] for id_ in group]
            )
            for group in members
        ],
    )


def join_names(names: Sequence[str]) -> str:
    """Join the names of twins. A family's name is said once, before its versions in order.

    >>> joined(["Qwen 2.5", "Phi-4", "Qwen 3", "Qwen 1.5 and 2"])
    'Qwen 1.5 / 2 / 2.5 / 3 / Phi-4'
    """
    families: dict[str, list[str]] = defaultdict(list)
    for name in names:
        family, _, version = name.partition(" ")
        families[family] += _BETWEEN_VERSIONS.split(version) if len(names) > 1 else [version]
    return " / ".join(f"{family} {' / '.join(sorted(own))}".strip() for family, own in families.items())


@lru_cache(maxsize=8)
def saved_ids(snapshot: Snapshot) -> list[str]:
    """List the user's own tokenizers."""
    return snapshot.tokenizers.loc[snapshot.tokenizers["mine"], "tokenizer"].tolist()


def _distinct(cells: list[Any], separator: str) -> str | None:
    return separator.join(dict.fromkeys(cell for cell in cells if isinstance(cell, str))) or None


_MERGED: dict[str, Callable[[list[Any]], Any]] = {
    "maker": lambda makers: _distinct(makers, " / "),
    "note": lambda notes: _distinct(notes, " "),
    "models": lambda lists: [model for models in lists for model in models],
}
