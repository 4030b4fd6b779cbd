"""A source's totals from a sample of it, with an interval.

Each stretch of the source is taken to be as dense in tokens as the chunk drawn from it. The variance
comes from the differences between neighbouring chunks.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from ..formats import Tokenizer
from ..progress import Progress
from . import sampling
from .local import Runner
from .results import Measurement, Row, summarise
from .sampling import Stratum
from .sources import Source
from .tally import Tally

CRITICAL = 2.0  # Student's t for 95%, at the fewest draws that get an interval.
FEWEST_DRAWS = 50
# A chunk's figures: these, then for each tokenizer its tokens, exact documents and garbled documents.
TEXT_FIGURES = ("documents", "bytes", "chars", "words")
INTERVAL = ("tokens_low", "tokens_high", "bytes_per_token_low", "bytes_per_token_high")


class _Weighted:
    """The counts of characters and of ids over several tallies, each of which stands for more text."""

    def __init__(self, tokenizers: int) -> None:
        self.counters = [Counter[str]() for _ in range(1 + tokenizers)]
        self.histograms = [np.zeros(0) for _ in range(tokenizers)]

    def add(self, tally: Tally, weight: float) -> None:
        counters = [tally.text.characters, *(tokens.shortfall for tokens in tally.tokens)]
        for pooled, counts in zip(self.counters, counters, strict=True):
            pooled.update({character: round(1000 * weight * n) for character, n in counts.items()})
        for index, tokens in enumerate(tally.tokens):
            if (missing := len(tokens.histogram) - len(self.histograms[index])) > 0:
                self.histograms[index] = np.pad(self.histograms[index], (0, missing))
            seen = np.flatnonzero(tokens.histogram)
            self.histograms[index][seen] += 1000 * weight * tokens.histogram[seen]

    def append(self, following: "_Weighted") -> None:
        for pooled, counts in zip(self.counters, following.counters, strict=True):
            pooled.update(counts)
        for index, pair in enumerate(zip(self.histograms, following.histograms, strict=True)):
            shorter, longer = sorted(pair, key=len)
            self.histograms[index] = longer + np.pad(shorter, (0, len(longer) - len(shorter)))

    def put_into(self, tally: Tally) -> None:
        """Replace the tally's counts by these, which are in thousandths and so give only shares."""
        tally.text.characters = self.counters[0]
        for tokens, shortfall, histogram in zip(
            tally.tokens, self.counters[1:], self.histograms, strict=True
        ):
            tokens.shortfall, tokens.histogram = shortfall, np.rint(histogram).astype(np.int64)


def estimate(
    runner: Runner,
    source: Source,
    tokenizers: Sequence[Tokenizer],
    share: float,
    seed: int,
    progress: Progress,
) -> Measurement:
    def report(label: str, done: float, total: float) -> None:
        progress(source.name, before + (stratum.read if stratum.streamed else done), work)

    strata = sampling.strata(source.parts, share, seed, report)
    before, work = 0, sum(stratum.work for stratum in strata)
    sample, weighted = Tally(len(tokenizers)), _Weighted(len(tokenizers))
    totals = np.zeros(len(TEXT_FIGURES) + 3 * len(tokenizers))
    deviations = [np.zeros((0, len(totals)))]
    for stratum in strata:
        size = int(stratum.work * share) if stratum.streamed else stratum.work
        with closing(runner(stratum.chosen, size, report)) as tallies:
            figures = _gather(stratum, tallies, sample, weighted)
        before += stratum.work
        total, deviation = extrapolate(stratum, figures.reshape(-1, len(totals)))
        totals += total
        deviations.append(deviation)
    counted, spread = _figures(sample), np.vstack(deviations)
    # What was seen is a floor: a chunk at either end stands for no stretch, but its text is there.
    whole = [max(round(total), seen) for total, seen in zip(totals.tolist(), counted, strict=True)]
    weighted.put_into(sample)
    measured = summarise(source, tokenizers, sample)
    corpus = measured.corpus | dict(zip(TEXT_FIGURES, whole, strict=False))
    corpus["words"] = None if measured.corpus["words"] is None else corpus["words"]
    is_thin = any(not _is_whole(s) and sum(s.hits) < FEWEST_DRAWS for s in strata)
    rows, estimates = [], []
    for index, row in enumerate(measured.rows):
        column = len(TEXT_FIGURES) + 3 * index
        tokens, exact, garbled = whole[column : column + 3]
        inexact = sample.text.documents - row["exact_documents"]
        rows.append(
            row
            | {
                "tokens": tokens,
                "exact_documents": min(exact, corpus["documents"] - inexact),
                "garbled_documents": garbled,
                "fragments": round(row["fragments"] * tokens / (row["tokens"] or 1)),
                "renyi_efficiency": None,  # It depends on how much text is seen.
            }
        )
        interval = dict.fromkeys(INTERVAL) if is_thin else _intervals(whole, spread, column, counted[column])
        estimates.append({"estimate": True, "sampled_bytes": sample.text.bytes, "seed": seed} | interval)
    left_out = sum((stratum.left_out for stratum in strata), sample.text.left_out)
    notes = [_note(sample, corpus, seed, is_thin), *source.notes, *left_out.notes()]
    return replace(measured, corpus=corpus, rows=rows, estimates=estimates, notes=notes)


def extrapolate(stratum: Stratum, figures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The totals from a row of figures for each chunk, and rows whose squares add up to their variance."""
    if _is_whole(stratum) or not sum(stratum.hits):
        return figures.sum(axis=0), figures[:0]
    stretches = figures / np.array(stratum.sizes)[:, None] * stratum.size / sum(stratum.hits)
    return np.array(stratum.hits) @ stretches, np.diff(stretches, axis=0) / math.sqrt(2)


def _is_whole(stratum: Stratum) -> bool:
    return sum(stratum.sizes) == stratum.size


def _gather(stratum: Stratum, tallies: Iterable[Tally], sample: Tally, weighted: _Weighted) -> np.ndarray:
    """Count each chunk. Add the chunks to the `sample`, and what they stand for to `weighted`."""
    own, drawn, figures = Tally(len(sample.tokens)), _Weighted(len(sample.tokens)), []
    for index, tally in enumerate(tallies):
        figures.append(_figures(tally))
        drawn.add(tally, stratum.hits[index] * stratum.stretch / (stratum.sizes[index] or 1))
        own.append(tally)
    if _is_whole(stratum):
        weighted.add(own, 1)
    else:
        weighted.append(drawn)
    sample.append(own)
    return np.array(figures, float)


def _figures(tally: Tally) -> list[int]:
    text = tally.text
    counts = (n for t in tally.tokens for n in (int(t.histogram.sum()), t.exact, t.garbled))
    return [text.documents, text.bytes, text.characters.total(), text.words, *counts]


def _intervals(totals: list[int], deviations: np.ndarray, column: int, counted: int) -> Row:
    size, tokens = totals[1], totals[column]
    margin = CRITICAL * float(np.linalg.norm(deviations[:, column]))
    low = high = None
    if tokens:
        ratio = size / tokens
        residuals = deviations[:, 1] - ratio * deviations[:, column]
        ratio_margin = CRITICAL * float(np.linalg.norm(residuals)) / tokens
        low, high = max(ratio - ratio_margin, 0), ratio + ratio_margin
    bounds = max(round(tokens - margin), counted), round(tokens + margin), low, high
    return dict(zip(INTERVAL, bounds, strict=True))


def _note(sample: Tally, corpus: Row, seed: int, is_thin: bool) -> str:
    if not sample.text.documents:
        return "The sample holds no document, so this estimate says nothing. Raise --sample, or leave it out."
    interval = (
        "There is no interval: the source held far less text than its start suggested, so too few places "
        "were drawn. Raise --sample, or leave it out."
        if is_thin
        else "tokens_low to tokens_high is a 95% interval."
    )
    return (
        f"Every figure is an estimate, from {sample.text.documents:,} documents "
        f"({100 * sample.text.bytes / (corpus['bytes'] or 1):.3g}% of the text, seed {seed}). "
        f"{interval} A sample can show a rewrite or a loss, but not that there is none."
    )
