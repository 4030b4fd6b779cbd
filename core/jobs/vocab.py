"""`vocab`: a vocabulary's size, its audit and its tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

import pyarrow.parquet as pq

from ..errors import TokenloupeError
from ..formats import FileChoices, Tokenizer
from ..measuring.sources import Source, batches, open_sources
from ..progress import Progress, silent
from ..readers import ReadChoices
from ..resolve.lookup import Resolver
from ..text.messages import listed
from ..vocab import audit
from ..vocab.audit import CheckResult
from ..vocab.records import records
from ..vocab.stats import vocab_stats
from ..vocab.table import ensure_table, rows_by_id
from .counting import Sources
from .job import Job, JobResult, OneTokenizer, gather_notes

SHOWN = ("model", "tokenizer", "vocab_size", "base_size", "partial_utf8", "unreachable")
TOKEN_COLUMNS = ("id", "length", "kind", "partial", "unreachable")
# The column of the summary that counts each check of the audit.
COUNTED_AS = {
    "partial": "partial_utf8",
    "unreachable": "unreachable",
    "duplicates": "duplicates",
    "runs": "long_runs",
    "added": "added_tokens",
    "garbled": "garbling_tokens",
    "gaps": "missing_ids",
    "bytes": "missing_bytes",
    "unused": "unused",
}


@dataclass(frozen=True)
class VocabJob(ReadChoices, FileChoices, Job):
    """Audit a vocabulary. Where the rows are its summary, the `product` is a row for each check."""

    tokenizer: OneTokenizer
    corpus: Annotated[Sources | None, "Find the tokens that these sources never use."] = None
    _: KW_ONLY
    tokens: Annotated[bool, "List every token."] = False
    check: Annotated[str | None, f"List what one check found: {', '.join(COUNTED_AS)}."] = None
    fail_on: Annotated[str | Sequence[str], "Fail where one of these checks finds something."] = ()

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        gates = self._gates()
        resolved = resolver.resolve(self.tokenizer, self.settings)
        tokenizer, sources = resolved.load(), open_sources(self.corpus, self.read_options())
        table = ensure_table(tokenizer, progress)
        findings = {each.check: each for each in [*audit.audit(table), audit.find_garbled(tokenizer, table)]}
        if sources:
            seen, total = audit.usage(tokenizer, _documents(sources, progress))
            findings["unused"] = audit.find_unused(
                table, seen, total, listed([source.name for source in sources])
            )
        if self.check:
            result = _list_finding(findings[self.check], tokenizer, table)
        elif self.tokens:
            result = _list_tokens(tokenizer, table, findings.get("unused"))
        else:
            result = _summarise(resolved.model, tokenizer, list(findings.values()))
        result.notes[:0] = [*gather_notes([tokenizer]), *gather_notes(sources)]
        if failed := [findings[name] for name in gates if findings[name].count]:
            result.failed_check = " ".join(
                f"Failed: {each.title.lower()}, {each.count:,}. --check {each.check} lists them."
                for each in failed
            )
        return result

    def _gates(self) -> list[str]:
        given = [self.fail_on] if isinstance(self.fail_on, str) else self.fail_on
        gates = [name.strip().lower() for names in given for name in names.split(",")]
        asked = gates if self.check is None else [self.check, *gates]
        if unknown := [each for each in asked if each not in COUNTED_AS]:
            raise TokenloupeError(
                f"There is no check called {unknown[0]!r}. Choose {listed(COUNTED_AS, either=True)}."
            )
        if "unused" in asked and self.corpus is None:
            raise TokenloupeError(
                "The check of unused tokens needs a text. Add --corpus with an id or a file."
            )
        return gates


def _summarise(model: str, tokenizer: Tokenizer, findings: Sequence[CheckResult]) -> JobResult:
    counts = {COUNTED_AS[each.check]: each.count for each in findings}
    return JobResult(
        [{"model": model} | vocab_stats(tokenizer) | counts],
        list(dict.fromkeys([*SHOWN, *counts])),
        f"The vocabulary of {model}",
        [
            f"{each.title}, {each.count:,} (--check {each.check}): {each.why}"
            for each in findings
            if each.count
        ],
        product=[
            {"model": model, "tokenizer": tokenizer.name, "check": each.check, "count": each.count}
            | {
                "why": str(each.why),
                "ids": [] if each.ids is None else each.ids.tolist(),
                "ranges": each.ranges,
            }
            for each in findings
        ],
    )


def _list_tokens(tokenizer: Tokenizer, table: Path, unused: CheckResult | None) -> JobResult:
    rows = list(records(pq.read_table(table)))
    if unused:
        used = set(unused.used)
        rows = [row | {"used": row["id"] in used} for row in rows]
    # The token comes last, since one long token would widen every row.
    return JobResult(
        rows, [*TOKEN_COLUMNS, *["used"] * bool(unused), "token"], f"The tokens of {tokenizer.name}"
    )


def _list_finding(finding: CheckResult, tokenizer: Tokenizer, table: Path) -> JobResult:
    if finding.ids is None:
        rows = [{"first": first, "last": last, "count": last - first + 1} for first, last in finding.ranges]
        shown = ["first", "last", "count"]
    else:
        found = rows_by_id(table, finding.ids)
        if finding.check == "partial":
            found = audit.with_instead(found, audit.reencode(tokenizer, finding.ids))
        rows = list(records(found))
        is_reencoded = finding.check in ("partial", "unreachable")
        shown = ["id", "token", "encodes_to"] if is_reencoded else [*TOKEN_COLUMNS, "token"]
    note = f"{finding.title}, {finding.count:,}: {finding.why}"
    return JobResult(rows, shown, f"{finding.title} of {tokenizer.name}", [note])


def _documents(sources: Sequence[Source], progress: Progress) -> Iterator[str]:
    for source in sources:
        done = 0
        for batch in (batch for part in source.parts for batch in batches(part)):
            yield from batch.documents.to_pylist()
            progress(source.name, done := done + batch.consumed, source.size)
