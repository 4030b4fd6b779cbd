"""What may be saved under a name, and what it would take the place of."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace as changed
from typing import TYPE_CHECKING

from .. import catalog
from ..database import Connection
from ..errors import TokenloupeError
from ..store import rows
from ..text.messages import advise, listed, say, sentences

if TYPE_CHECKING:
    from ..measuring.results import Measurement

MAX_NAME_CHARS = 120
_ONE_PART_BYTES = 16 << 20  # A smaller file was never cut into parts, so its hash decides.
# What messages call each kind of saved thing.
KINDS = {
    "tokenizer": say("tokenizer"),
    "corpus": say("corpus"),
    "parallel": say("parallel corpus"),
    "log": say("chat log"),
}


class NameInUse(TokenloupeError):
    """Saving would replace something else of that name."""


def check_name(name: str, kind: str) -> None:
    if not name or name != name.strip() or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise TokenloupeError(
            say("{name!r} can't be a name. Give one line of text with no space at either end.", name=name)
        )
    if len(name) > MAX_NAME_CHARS:
        raise TokenloupeError(
            say("A name may have {limit} characters at most. Choose a shorter one.", limit=MAX_NAME_CHARS)
        )
    if kind == "corpus" and catalog.find_corpus(name):
        raise TokenloupeError(
            say("The catalog has a corpus called {name!r}. Choose another name.", name=name)
        )


def check_free(name: str, kind: str, stored: Mapping[str, str], identity: str, replace: bool) -> None:
    check_name(name, kind)
    if stored.get(name, identity) != identity and not replace:
        raise _different(kind, name)


def check_tokenizer(db: Connection, row: rows.Row, *, is_own: bool, replace: bool) -> None:
    stored, name = rows.tokenizer_rows(db), row["tokenizer"]
    if is_own:
        fingerprints = {name: row["fingerprint"] for name, row in stored.items()}
        check_free(name, "tokenizer", fingerprints, row["fingerprint"], replace)
    elif name in stored and stored[name]["blueprint"]:
        raise NameInUse(
            say(
                "Your saved tokenizer {name!r} has the name of this one from the catalog. Rename yours on "
                "the Your Data page.",
                name=name,
            )
        )


def as_stored(db: Connection, results: Sequence["Measurement"], replace: bool) -> list["Measurement"]:
    """Pair new figures with the saved ones, where their name holds the same text packed in another way."""
    stored = rows.column(db, "corpora", "corpus", "corpora")
    return [
        _pair_blocks(each, stored[each.name])
        if each.name in stored and _is_same(db, each, stored[each.name], replace)
        else each
        for each in results
    ]


def make_room(db: Connection, results: Sequence["Measurement"], replace: bool) -> None:
    """Refuse what would lose saved figures unasked, and keep a parallel corpus's languages alike."""
    stored = rows.column(db, "corpora", "corpus", "sha256")
    member_of = rows.column(db, "corpora", "corpus", "parallel")
    groups: dict[str, list[Measurement]] = {}
    for result in results:
        if "parallel" in result.corpus:
            groups.setdefault(result.corpus["parallel"], []).append(result)
        elif parallel := member_of.get(result.name):
            raise NameInUse(
                say(
                    "{name!r} is a language of the parallel corpus {parallel!r}, whose languages are "
                    "measured together. Choose another name.",
                    name=result.name,
                    parallel=parallel,
                )
            )
    for parallel, languages in groups.items():
        check_name(parallel, "parallel")
        before = {name: stored[name] for name in rows.languages(db, parallel)}
        if before and before != (now := {each.name: each.corpus["sha256"] for each in languages}):
            measured = {row["tokenizer"] for row in languages[0].rows}
            lost = sorted(rows.tokenizers_on(db, list(before)) - measured)
            if not replace and (lost or not before.items() <= now.items()):
                raise _different("parallel", parallel, lost)
            rows.delete(db, "parallel", parallel)
    for result in results:
        if result.corpus["rule"] is None:
            check_free(result.name, "corpus", stored, result.corpus["sha256"], replace)


def name_taken(kind: str, name: str) -> NameInUse:
    return NameInUse(
        say("A saved {kind} is already called {name!r}. Choose another name.", kind=KINDS[kind], name=name)
    )


def not_saved(kind: str, name: str) -> TokenloupeError:
    return TokenloupeError(
        say(
            "No saved {kind} is called {name!r}. It may have been renamed or deleted.",
            kind=KINDS[kind],
            name=name,
        )
    )


def _different(kind: str, name: str, lost: Sequence[str] = ()) -> NameInUse:
    fact = say("A different {kind} is already saved as {name!r}.", kind=KINDS[kind], name=name)
    if lost:
        fact = sentences(
            fact, say("Replacing it deletes the figures of {tokenizers}.", tokenizers=listed(lost, 8))
        )
    return NameInUse(advise(fact, say("Choose another name, or add --replace."), "replace"))


def _is_same(db: Connection, result: "Measurement", stored: rows.Row, replace: bool) -> bool:
    """Tell whether two texts are the same. Format 2's hash depends on the packing, so totals decide too."""
    corpus = result.corpus
    if corpus["rule"] is not None:
        return False
    if stored["sha256"] == corpus["sha256"] or stored["text_digest"] == corpus["text_digest"]:
        return True
    totals = ("documents", "bytes", "chars", "words")
    is_alike = corpus["bytes"] >= _ONE_PART_BYTES and all(stored[name] == corpus[name] for name in totals)
    if stored["text_digest"] or replace or not is_alike:
        return False
    found = db.execute("SELECT tokenizer, tokens FROM measurements WHERE corpus = ?", [result.name])
    saved = dict(found.fetchall())
    agree = [saved[row["tokenizer"]] == row["tokens"] for row in result.rows if row["tokenizer"] in saved]
    if not agree:
        raise NameInUse(
            say(
                "{name!r} was saved by an earlier release from other files, which may hold the same text. "
                "Measure with {tokenizers} too, so that it can be checked.",
                name=result.name,
                tokenizers=listed(saved, 3, either=True),
            )
        )
    return all(agree)


def _pair_blocks(result: "Measurement", stored: rows.Row) -> "Measurement":
    corpus = result.corpus
    if stored["block_bytes"] == corpus["block_bytes"]:
        return changed(result, corpus=corpus | {"sha256": stored["sha256"]})
    import numpy as np

    ours, theirs = (np.cumsum([0, *each["block_bytes"]]) for each in (corpus, stored))

    def in_their_blocks(tokens: Sequence[int]) -> list[int]:
        """Move tokens into the saved blocks. These serve only the intervals, so an even spread will do."""
        return np.diff(np.interp(theirs, ours, np.cumsum([0, *tokens])).round().astype(int)).tolist()

    return changed(
        result,
        corpus=corpus | {name: stored[name] for name in ("sha256", "block_bytes")},
        rows=[row | {"block_tokens": in_their_blocks(row["block_tokens"])} for row in result.rows],
    )
