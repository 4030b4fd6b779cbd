"""What tokenizers and corpora are called in a sentence, a table or a chart."""

from functools import lru_cache

import pandas as pd

from ..store.snapshot import Snapshot

_YOURS = " (yours)"
_COLLECTIONS = {"cc100": " (web)", "flores": " (FLORES)"}


@lru_cache(maxsize=8)
def tokenizer_labels(snapshot: Snapshot) -> dict[str, str]:
    rows = snapshot.tokenizers
    return _distinct(rows["tokenizer"], rows["name"] + rows["mine"].map({True: _YOURS, False: ""}))


@lru_cache(maxsize=8)
def corpus_labels(snapshot: Snapshot) -> dict[str, str]:
    """English is both a web corpus and a FLORES language, so each says which it is."""
    rows = snapshot.corpora
    ids, names, mine = (rows[column].tolist() for column in ("corpus", "name", "mine"))
    suffixes = [
        _YOURS if own else _COLLECTIONS.get(id_.partition("/")[0], "")
        for id_, own in zip(ids, mine, strict=True)
    ]
    labels = [
        f"{name[:-1]}, {suffix[2:]}" if suffix and not own and name.endswith(")") else name + suffix
        for name, suffix, own in zip(names, suffixes, mine, strict=True)
    ]
    return _distinct(rows["corpus"], pd.Series(labels))


def _distinct(ids: pd.Series, names: pd.Series) -> dict[str, str]:
    """Two rows with one label would be one bar in a chart."""
    rows = zip(ids.tolist(), names.tolist(), names.duplicated(keep=False).tolist(), strict=True)
    return {id_: f"{name} [{id_}]" if repeated else name for id_, name, repeated in rows}
