"""Check the fast engines against the shipped store, for every tokenizer that has one, on every corpus.

python -m benchmarks.measure_agreement [TOKENIZER...]
"""

import math
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from core import building, catalog, engines, loading, paths
from core.formats import Tokenizer
from core.measuring import sources
from core.measuring.local import Local
from core.measuring.results import summarise
from core.measuring.tally import Tally
from core.store import files

CORPUS_FIGURES = ("documents", "bytes", "chars", "words", "block_bytes")
FIGURES = ("tokens", "exact_documents", "lost_share", "fragments", "renyi_efficiency", "block_tokens")


def stored(tokenizer: str) -> dict[str, dict[str, Any]]:
    names = (*CORPUS_FIGURES, *FIGURES)
    query = (
        f"SELECT corpus, {', '.join(names)} FROM measurements JOIN corpora USING (corpus) WHERE tokenizer = ?"
    )
    with files.reading(paths.SHIPPED_STORE) as db:
        rows = db.execute(query, [tokenizer]).fetchall()
    return {corpus: dict(zip(names, values, strict=True)) for corpus, *values in rows}


def check(tokenizers: Sequence[Tokenizer], corpora: Sequence[str]) -> Iterator[tuple[str, float, list[str]]]:
    """For each tokenizer: its name, the share of documents that its engine took, and what differs."""
    expected = [stored(tokenizer.name) for tokenizer in tokenizers]
    faults, fast, documents = [list[str]() for _ in tokenizers], [0] * len(tokenizers), 0
    with Local(tokenizers, "auto", engines.REPAID_AFTER_BYTES) as runner:
        for corpus in corpora:
            source, total = sources.from_catalog(catalog.corpora()[corpus]), Tally(len(tokenizers))
            for tally in runner(source.parts, source.size, lambda consumed: None):
                total.append(tally)
            measured = summarise(source, tokenizers, total)
            documents += total.text.documents
            for index, row in enumerate(measured.rows):
                fast[index] += total.tokens[index].fast
                wanted, found = expected[index].get(corpus), measured.corpus | row
                differing = (
                    [n for n in wanted if not _same(n, found[n], wanted[n])] if wanted else ["not stored"]
                )
                faults[index] += [f"{corpus}: {name}" for name in differing]
    for tokenizer, taken, differing in zip(tokenizers, fast, faults, strict=True):
        yield tokenizer.name, taken / documents, differing


def _same(name: str, found: Any, wanted: Any) -> bool:
    if name == "renyi_efficiency" and found and wanted:  # Processors round a power's last bit differently.
        return math.isclose(found, wanted, rel_tol=1e-12)
    return bool(found == wanted)


def main() -> None:
    failed, waiting = False, list[Tokenizer]()
    names = sys.argv[1:] or [entry.id for entry in building.default_tokenizers()]
    for position, name in enumerate(names, 1):
        tokenizer = loading.build(loading.locate(name), keep=False)
        if engines.engine_for(tokenizer, engines.REPAID_AFTER_BYTES):
            waiting.append(tokenizer)
        else:
            print(f"{name}: no fast engine", flush=True)
        if waiting and (len(waiting) == engines.KEPT_ENGINES or position == len(names)):
            for checked, share, faults in check(waiting, list(catalog.corpora())):
                verdict = f"{len(faults)} DIFFER, as {'; '.join(faults[:5])}" if faults else "all agree"
                print(f"{checked}: {share:.1%} of documents by its engine, {verdict}", flush=True)
                failed |= bool(faults)
            waiting = []
    sys.exit(failed)


if __name__ == "__main__":
    main()
