"""What is odd in a vocabulary. Each finding says what was measured, and no more."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..formats import Tokenizer
from ..text.fidelity import gains_replacements
from ..text.messages import Message, say, sentences
from ..text.spelling import quote
from . import query

LONG_RUN = 16
NEVER_IN_UTF8 = frozenset({0xC0, 0xC1, *range(0xF5, 0x100)})
BATCH_CHARS = 200_000
UNUSED = say("Unused tokens")

# Each check's title, which tokens it lists, and why they matter.
_TOKEN_CHECKS = {
    "partial": (
        say("Partial tokens"),
        "partial",
        say(
            "Their bytes are not whole UTF-8 characters. Decoded alone, as in streaming, each gives U+FFFD "
            "for its stray bytes, and that text encodes to other ids."
        ),
    ),
    "unreachable": (
        say("Unreachable tokens"),
        "unreachable",
        say(
            "Their own text encodes to other ids. A longer text may still produce them, but a script "
            "that looks one up by its text gets different tokens."
        ),
    ),
    "duplicates": (
        say("Duplicates"),
        """kind != 'byte'
            AND key IN (SELECT key FROM tokens WHERE kind != 'byte' GROUP BY key HAVING count(*) > 1)""",
        say(
            "They stand for the same bytes as another id, so decoding and encoding again can change the ids."
        ),
    ),
    "runs": (
        say("Long runs"),
        rf"""kind != 'special' AND length >= {LONG_RUN} AND (regexp_full_match(text, '\s+')
            OR len(list_distinct(string_split(regexp_replace(text, '^\s|\s+$', '', 'g'), ''))) = 1)""",
        say(
            "Each is {length} or more characters of whitespace, or of one repeated character. They make "
            "indentation and rules cheap, and each length takes a row of the embedding.",
            length=LONG_RUN,
        ),
    ),
    "added": (
        say("Added tokens"),
        "kind = 'added'",
        say("They are matched before the model runs, so they can hide ordinary tokens that contain them."),
    ),
}


@dataclass(frozen=True)
class CheckResult:
    check: str
    title: str
    count: int
    why: str
    ids: np.ndarray | None = None  # Tokens,
    ranges: list[tuple[int, int]] = field(default_factory=list)  # or ids or bytes, both ends included.
    used: Sequence[int] = ()  # For the check of unused tokens, the ids that the text does use.


def audit(table: Path) -> list[CheckResult]:
    """Run the checks that need only the table, and report also those that find nothing."""
    findings = []
    for check, (title, condition, why) in _TOKEN_CHECKS.items():
        order = {"duplicates": "key, id", "runs": "length DESC, id"}.get(check, "id")
        ids = query.ids(table, f"WHERE {condition} ORDER BY {order}")
        findings.append(CheckResult(check, title, len(ids), why, ids))
    with query.tokens(table) as db:
        gaps = db.execute(
            """SELECT lag(id, 1, -1) OVER (ORDER BY id) + 1 AS low, id - 1 AS high FROM tokens
                QUALIFY low <= high ORDER BY low"""
        ).fetchall()
        single = db.execute(
            "SELECT data, byte FROM tokens WHERE octet_length(data) = 1 AND kind != 'special'"
        ).fetchall()
    why = say("No token has these ids. An embedding still needs rows for them, and they can't be decoded.")
    findings.append(
        CheckResult("gaps", say("Gaps in the ids"), sum(b - a + 1 for a, b in gaps), why, ranges=gaps)
    )
    missing = sorted(set(range(256)) - {data[0] for data, _ in single})
    why = _why_bytes_matter(missing, has_bytes=any(byte for _, byte in single))
    return [*findings, CheckResult("bytes", say("Missing bytes"), len(missing), why, ranges=_ranges(missing))]


def find_garbled(tokenizer: Tokenizer, table: Path) -> CheckResult:
    """Find the tokens that are whole text, yet decode to U+FFFD."""
    with query.tokens(table) as db:
        texts = dict(
            db.execute("SELECT id, text FROM tokens WHERE strlen(text) > length ORDER BY id").fetchall()
        )
    decoded = dict(zip(texts, tokenizer.decode_batch([[id_] for id_ in texts]), strict=True))
    ids = [id_ for id_, text in texts.items() if gains_replacements(text, decoded[id_])]
    why = say(
        "Their text is whole, but they decode to U+FFFD. A byte-level decoder does this to an added token, "
        "whose letters it reads as bytes. The ids keep the text; what the model writes comes out garbled."
    )
    if ids:
        example = say(
            "For example, {text} decodes to {decoded}.",
            text=quote(texts[ids[0]]),
            decoded=quote(decoded[ids[0]]),
        )
        why = sentences(why, example)
    return CheckResult("garbled", say("Garbling tokens"), len(ids), why, np.array(ids, np.int64))


def _why_bytes_matter(missing: list[int], *, has_bytes: bool) -> Message:
    if not has_bytes:
        return say(
            "This vocabulary has no byte tokens to fall back on, so a character that it lacks "
            "becomes unknown or is dropped."
        )
    used = len(set(missing) - NEVER_IN_UTF8)
    if missing and not used:
        return say("These bytes have no token, but none occurs in valid UTF-8, so no text is affected.")
    count = say("Of these, {count} can occur in valid UTF-8.", count=used) if missing else ""
    return sentences(say("A text with a byte that has no token may lose it, or get an unknown token."), count)


def _ranges(numbers: list[int]) -> list[tuple[int, int]]:
    present = set(numbers)
    starts, ends = ([n for n in numbers if n + step not in present] for step in (-1, 1))
    return list(zip(starts, ends, strict=True))


def reencode(tokenizer: Tokenizer, ids: Iterable[int]) -> dict[int, list[int]]:
    """Decode each partial token alone, and encode the result again."""
    texts = {int(id_): tokenizer.token_bytes(int(id_)).decode(errors="replace") for id_ in ids}
    return dict(zip(texts, tokenizer.encode_bare(list(texts.values())), strict=True))


def with_instead(rows: pa.Table, instead: Mapping[int, list[int]]) -> pa.Table:
    """Fill in `instead` for rows of the per-token table, which has it only for unreachable tokens."""
    column = pa.array([instead[id_] for id_ in rows["id"].to_pylist()], rows["instead"].type)
    return rows.set_column(rows.column_names.index("instead"), "instead", column)


def in_batches(documents: Iterable[str]) -> Iterator[list[str]]:
    """Batch whole documents, few enough at a time to bound the library's memory."""
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        if (size := size + len(document) + 1) >= BATCH_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def usage(tokenizer: Tokenizer, documents: Iterable[str]) -> tuple[list[int], int]:
    """The ids that the documents use, and how many tokens they are in all."""
    seen: set[int] = set()
    total = 0
    for batch in in_batches(documents):
        for ids in tokenizer.encode_batch(batch):
            seen.update(ids)
            total += len(ids)
    return sorted(seen), total


def find_unused(table: Path, seen: list[int], total: int, corpus: str) -> CheckResult:
    """The tokens that a corpus never produced. Special tokens are left out, as text isn't meant to."""
    found = np.setdiff1d(query.ids(table, "WHERE kind != 'special'"), seen)
    why = say(
        "They never occur in the {total:,} tokens of {corpus}, so they save nothing on it. "
        "That does not show that they are under-trained: a larger or different corpus may use them.",
        total=total,
        corpus=corpus,
    )
    return CheckResult("unused", UNUSED, len(found), why, found, used=seen)
