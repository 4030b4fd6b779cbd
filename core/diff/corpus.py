"""Comparing ids document by document, since totals hide differences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..formats import Tokenizer
from ..measuring import sources
from ..measuring.sources import Source
from ..progress import Progress
from ..readers.model import UnreadText
from ..text.messages import prefix, say, sentences
from .findings import Difference, DiffExample, Observation, Stage

CUTTING_BUDGET = 2_000_000  # Characters to encode in cutting an example down, besides a few passes over it.

ExampleTest = Callable[[DiffExample], bool]


@dataclass
class _Matches:
    """The documents that pass some test: how many, and the shortest with its number from 1."""

    count: int = 0
    shortest: DiffExample | None = None
    number: int = 0

    def add(self, example: DiffExample, number: int) -> None:
        self.count += 1
        if self.shortest is None or len(example.text) < len(self.shortest.text):
            self.shortest, self.number = example, number


@dataclass(frozen=True)
class CorpusComparison:
    documents: int
    difference: Difference | None
    unexcused: int  # Documents that differ, and that `excused` did not pass.
    notes: Sequence[str]


def compare(
    a: Tokenizer, b: Tokenizer, source: Source, excused: ExampleTest, progress: Progress
) -> CorpusComparison:
    """Run both on every document. The example is one that `excused` doesn't pass, if there is any."""
    differing, unexcused = _Matches(), _Matches()
    documents = tokens_a = tokens_b = same_count = 0
    left_out = UnreadText()

    def run() -> Iterator[DiffExample]:
        nonlocal left_out
        done, size = 0, source.size
        for batch in (batch for part in source.parts for batch in sources.batches(part)):
            progress(source.name, done, size)
            texts = batch.documents.to_pylist()
            yield from map(DiffExample, texts, *(map(tuple, each.encode_batch(texts)) for each in (a, b)))
            done, left_out = done + batch.consumed, left_out + batch.left_out

    for documents, example in enumerate(run(), 1):
        tokens_a, tokens_b = tokens_a + len(example.ids_a), tokens_b + len(example.ids_b)
        if example.ids_a != example.ids_b:
            same_count += len(example.ids_a) == len(example.ids_b)
            differing.add(example, documents)
            if not excused(example):
                unexcused.add(example, documents)
    notes = [prefix(source.name, note) for note in source.notes + left_out.notes()]
    shown = unexcused if unexcused.count else differing
    if shown.shortest is None:
        return CorpusComparison(documents, None, 0, notes)
    example = _cut_down(a, b, shown.shortest, lambda e: shown is differing or not excused(e))
    claim = sentences(
        say(
            "The ids differ on {count:,} of {total:,} documents in {corpus}.",
            count=differing.count,
            total=documents,
            corpus=source.name,
        ),
        say("In all, A gives {a:,} tokens and B gives {b:,}.", a=tokens_a, b=tokens_b),
        say("On {count:,} of those that differ, the counts are equal.", count=same_count)
        if same_count
        else None,
        say("The example is document {number:,}.", number=shown.number)
        if example == shown.shortest
        else say("The example is cut down from document {number:,}.", number=shown.number),
    )
    finding = Observation(claim, example)
    return CorpusComparison(
        documents, Difference(Stage.CORPUS, (finding,), differing.count), unexcused.count, notes
    )


def _cut_down(a: Tokenizer, b: Tokenizer, example: DiffExample, wanted: ExampleTest) -> DiffExample:
    """Delete stretches of the text, from halves down to single characters, while the ids still differ."""
    budget, width = CUTTING_BUDGET + 8 * len(example.text), len(example.text) // 2
    while width:
        start, before = 0, example
        while start < len(example.text) and budget > 0:
            text = example.text[:start] + example.text[start + width :]
            shorter = DiffExample(text, tuple(a.encode(text)), tuple(b.encode(text)))
            budget -= len(text)
            if text and shorter.ids_a != shorter.ids_b and wanted(shorter):
                example = shorter
            else:
                start += width
        width = width // 2 or int(example != before)  # One deletion can make room for another.
    return example
