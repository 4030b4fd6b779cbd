"""tokenloupe vocab"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .. import loading
from ..errors import TokenloupeError
from ..formats import Tokenizer
from . import options
from .measure import Unit
from .options import Format
from .output import note, progress_bar, report

if TYPE_CHECKING:
    from ..readers import ReadOptions
    from ..vocab.audit import Finding

COLUMNS = ("tokenizer", "vocab_size", "base_size", "partial_utf8", "unreachable")
# The token comes last in a table, since one long token would widen every row.
TOKEN_COLUMNS = ("id", "length", "kind", "partial", "unreachable")
# The column of the summary that counts each check of the audit.
COUNTED_AS = {
    "partial": "partial_utf8",
    "unreachable": "unreachable",
    "duplicates": "duplicates",
    "runs": "long_runs",
    "added": "added_tokens",
    "gaps": "missing_ids",
    "bytes": "missing_bytes",
    "unused": "unused",
}


def run(
    name: Annotated[
        str, typer.Argument(metavar="TOKENIZER", help="A catalog id, model, Hub id, file or folder.")
    ],
    tokens: Annotated[bool, typer.Option("--tokens", help="List every token, not the summary.")] = False,
    check: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"List what one check found: {', '.join(COUNTED_AS)}.")
    ] = None,
    corpus: Annotated[
        list[str] | None,
        typer.Option(
            "--corpus",
            "-c",
            metavar="SOURCE",
            help="Find the tokens that a corpus, file or folder never uses.",
        ),
    ] = None,
    unit: Annotated[
        Unit | None, typer.Option(case_sensitive=False, help="What a text file's documents are.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column that holds the text.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="The files' encoding.")] = None,
    pattern: options.Pattern = None,
    special_tokens: options.SpecialTokens = None,
    lowercase: options.Lowercase = None,
    pre_tokenizer: options.PreTokenizer = None,
    format_: options.Output = Format.table,
) -> None:
    """Size up and audit a vocabulary, or list its tokens.

    \b
    tokenloupe vocab llama3
    tokenloupe vocab gpt-neox --check unreachable
    tokenloupe vocab ./tokenizer.json --corpus notes.txt --check unused
    tokenloupe vocab gpt2 --tokens --format json > gpt2.json
    """
    import pyarrow.parquet as pq

    from ..readers import ReadOptions
    from ..vocab import audit, records
    from ..vocab.stats import vocab_stats
    from ..vocab.table import ensure_table

    if check is not None and check not in COUNTED_AS:
        raise TokenloupeError(f"There is no check called {check!r}. Choose from {', '.join(COUNTED_AS)}.")
    if check == "unused" and not corpus:
        raise TokenloupeError("The check of unused tokens needs a text. Add --corpus with an id or a file.")
    settings = options.settings(pattern, special_tokens, lowercase, pre_tokenizer)
    tokenizer = loading.build(loading.locate(name, settings))
    note(f"{tokenizer.name}: {line}" for line in tokenizer.notes)
    with progress_bar(in_bytes=False) as show:
        table = ensure_table(tokenizer, lambda done, total: show(f"Reading {tokenizer.name}", done, total))
    findings = audit.audit(table)
    if corpus:
        reading = ReadOptions(unit.value if unit else None, column, encoding)
        seen, total = audit.usage(tokenizer, _documents(corpus, reading))
        findings.append(audit.unused(table, seen, total, ", ".join(corpus)))

    if check:
        _list(next(finding for finding in findings if finding.check == check), tokenizer, table, format_)
    elif tokens:
        rows = list(records.records(pq.read_table(table)))
        if corpus:
            used = set(seen)
            rows = [row | {"used": row["id"] in used} for row in rows]
        report(rows, [*TOKEN_COLUMNS, *["used"] * bool(corpus), "token"], format_)
    else:
        counts = {COUNTED_AS[finding.check]: finding.count for finding in findings}
        report([vocab_stats(tokenizer) | counts], list(dict.fromkeys([*COLUMNS, *counts])), format_)
        if format_ is Format.table:
            note(f"{f.title}, {f.count:,} (--check {f.check}): {f.why}" for f in findings if f.count)


def _list(finding: "Finding", tokenizer: Tokenizer, table: Path, format_: Format) -> None:
    from ..vocab import audit
    from ..vocab.records import records
    from ..vocab.table import rows_by_id

    if finding.ids is None:
        ranges = [{"first": first, "last": last, "count": last - first + 1} for first, last in finding.ranges]
        report(ranges, ["first", "last", "count"], format_)
    else:
        rows = rows_by_id(table, finding.ids)
        if finding.check == "partial":
            rows = audit.with_instead(rows, audit.reencoded(tokenizer, finding.ids))
        instead = finding.check in ("partial", "unreachable")
        report(
            list(records(rows)),
            ["id", "token", "encodes_to"] if instead else [*TOKEN_COLUMNS, "token"],
            format_,
        )
    note([f"{finding.title}, {finding.count:,}: {finding.why}"])


def _documents(specs: list[str], reading: "ReadOptions") -> Iterator[str]:
    from ..measuring import sources

    for source in [sources.open_source(spec, reading) for spec in specs]:
        note(source.notes)
        with progress_bar(in_bytes=True) as show:
            done = 0
            for batch in (batch for part in source.parts for batch in sources.batches(part)):
                yield from batch.documents.to_pylist()
                show(source.name, done := done + batch.consumed, source.size)
